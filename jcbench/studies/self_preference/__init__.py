"""Does a judge favour its own model, by how much, and does the ranking survive?"""

from .score_audit import self_preference

__all__ = ["self_preference"]
