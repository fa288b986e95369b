"""The judges against people, and model means corrected by people's ratings."""

from .validity import humans

__all__ = ["humans"]
