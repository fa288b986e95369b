"""From a pilot, the cheapest study that would detect a gap between models or a judge's self-preference."""

from .sample_size import power

__all__ = ["power"]
