"""The studies of pairwise verdicts."""

from ..pairwise_leaderboard.strengths import leaderboard as leaderboard
from ..pairwise_self_preference.win_rate_audit import self_preference as self_preference
from .position_bias import position as position
