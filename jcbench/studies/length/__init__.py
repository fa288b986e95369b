"""Does a judge pay for length, and does it notice answers that are over their limit?"""

from .slopes import length

__all__ = ["length"]
