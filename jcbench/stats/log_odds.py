"""Judges' means on a scale without ends.

Near the top or bottom of a scale, gaps between models and tastes both shrink. So a mean is taken as a `share` of its
scale, and compared as y = logit(share) / unit, where `unit` is the judge's spread in log-odds at its usual score.
The variance of a score is taken as proportional to share · (1 − share), as in Wedderburn (1974).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .estimate import FloatArray
from .judge_table import JudgeTable

MARGIN = 0.02  # added at each end of the scale, so that a perfect mean has finite log-odds


@dataclass(frozen=True)
class LogOdds:
    """An entry per cell of a table."""

    share: FloatArray
    width: FloatArray  # points per whole share
    unit: FloatArray
    noise: FloatArray  # the variance of y, up to a constant

    @classmethod
    def of(cls, table: JudgeTable) -> "LogOdds":
        judge, count = table.judge, table.count
        low, high = table.low[judge], table.high[judge]
        width = (high - low) / (1 - 2 * MARGIN)
        share = MARGIN + (np.clip(table.mean, low, high) - low) / width
        usual = np.bincount(judge, share * count)[judge] / np.bincount(judge, count)[judge]
        room = usual * (1 - usual)
        return cls(share, width, table.spread[judge] / width / room, room / (share * (1 - share)) / count)

    @property
    def y(self) -> FloatArray:
        return special.logit(self.share) / self.unit

    @property
    def per_point(self) -> FloatArray:
        """The derivative of y by the mean."""
        return 1 / (self.share * (1 - self.share) * self.width * self.unit)

    def points(self, shift: float | FloatArray) -> FloatArray:
        """How much of each mean is due to this much of its y."""
        without = special.expit((self.y - shift) * self.unit)
        return self.width * (self.share - np.clip(without, MARGIN, 1 - MARGIN))
