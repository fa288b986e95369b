"""From a pilot, the cheapest study that would detect a gap between models or a judge's self-preference."""

from .study import power

__all__ = ["power"]
