"""What do the judges do when one thing in their prompt is changed?"""

from .effects import experiment

__all__ = ["experiment"]
