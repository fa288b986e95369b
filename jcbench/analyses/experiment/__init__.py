"""What do the judges do when one thing in their prompt is changed?"""

from .study import experiment

__all__ = ["experiment"]
