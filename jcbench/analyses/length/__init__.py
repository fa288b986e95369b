"""Does a judge pay for length, and does it notice answers that are over their limit?"""

from .study import length

__all__ = ["length"]
