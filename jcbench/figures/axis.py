"""From values to places along a line, with round numbers to mark on it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .drawing import text_width


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    left: float
    right: float

    @classmethod
    def over(cls, values: Iterable[float], left: float, right: float) -> "Axis":
        known = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(known), max(known)
        spare = 0.04 * (high - low) if high - low > 1e-6 else 0.5
        return cls(low - spare, high + spare, left, right)

    def __call__(self, value: float) -> float:
        return self.left + self.length * (value - self.low) / (self.high - self.low)

    @property
    def length(self) -> float:
        return self.right - self.left

    @cached_property
    def ticks(self) -> list[float]:
        """As many as leave their labels room to breathe, and two where they can be read."""
        span = self.high - self.low
        power, finer = 10.0 ** math.floor(math.log10(span / 20)), list[float]()
        for step in (power * factor for factor in (1, 2, 5, 10, 20, 50, 100, 200)):
            ticks = [round(n * step, 10) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
            if len(ticks) < 2:
                ends = [finer[0], finer[-1]]
                return ends if self._clear(ends, 4) else ends[:1]
            if self._clear(ticks, 14 if self.length < 200 else 34):
                break
            finer = ticks
        return ticks

    def _clear(self, ticks: list[float], gap: float) -> bool:
        return self(ticks[1]) - self(ticks[0]) >= gap + max(text_width(self.label(tick), 11) for tick in ticks)

    @staticmethod
    def label(tick: float) -> str:
        return f"{tick + 0.0:g}".replace("-", "−")
