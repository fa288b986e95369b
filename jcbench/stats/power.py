"""The chance that a two-sided test at the 5% level finds an effect on its true side, and the items that takes.

power = P(T > t_critical(df)) for a noncentral t with signal = size·√(items / variance) and df = clusters − 1.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from .estimate import TAIL, Estimate, FloatArray

SIGNED_RANK_EFFICIENCY = 3 / np.pi  # of Wilcoxon's test, relative to the t test on normal differences
_CERTAIN = 30.0  # a noncentrality beyond which power is 1, and SciPy's distribution function may fail


def t_power(size: float, variance: float | FloatArray, df: float, tail: float = TAIL) -> FloatArray:
    """The chance that an estimate with this variance passes the t test's upper critical value."""
    signal, df = size / np.sqrt(np.maximum(variance, 1e-30)), max(df, 1)
    missed = special.nctdtr(df, np.minimum(signal, _CERTAIN), special.stdtrit(df, 1 - tail))
    return np.where(signal > _CERTAIN, 1.0, 1 - np.nan_to_num(missed))


def first_reaching(power: Callable[[int], float], target: float, least: int) -> int:
    """The smallest count from `least` on whose power reaches the target. Some count must."""
    most = least
    while power(most) < target:
        most *= 2
    return least + bisect_left(range(least, most), target, key=power)


@dataclass(frozen=True)
class Precision:
    """`variance` is an estimate's variance times its number of items, with the interval that the pilot leaves."""

    variance: Estimate
    cluster_size: float = 1.0
    fewest_clusters: int = 10

    def _variances(self) -> tuple[float, float, float]:
        value, low, high = self.variance.value or 0.0, self.variance.low, self.variance.high
        return value, value if low is None else low, value if high is None else high

    def _power(self, size: float, items: float, variance: float) -> float:
        return float(t_power(size, variance / items, items / self.cluster_size - 1))

    @property
    def fewest_items(self) -> int:
        return int(np.ceil(self.fewest_clusters * self.cluster_size - 1e-9))

    def power(self, size: float, items: float) -> Estimate:
        value, high, low = (self._power(size, items, variance) for variance in self._variances())
        return Estimate(value, reason=self.variance.reason) if self.variance.low is None else Estimate(value, low, high)

    def items(self, size: float, target: float) -> tuple[int, int, int]:
        """The fewest that reach the target, and the same at each end of the variance's interval."""

        def fewest(variance: float) -> int:
            return first_reaching(lambda items: self._power(size, items, variance), target, self.fewest_items)

        value, low, high = map(fewest, self._variances())
        return value, low, high
