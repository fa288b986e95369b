"""What do the judges do when one thing in their prompt is changed?"""

from .study import experiment, has_experiments

__all__ = ["experiment", "has_experiments"]
