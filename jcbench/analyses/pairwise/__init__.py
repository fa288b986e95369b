"""The studies of pairwise verdicts."""

from .audit import self_preference
from .board import leaderboard
from .order import position

__all__ = ["leaderboard", "position", "self_preference"]
