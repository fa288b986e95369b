"""The chance that a two-sided test at the 5% level finds an effect on its true side, and the items that takes.

power = P(T > t_critical(df)) for a noncentral t with signal = size·√(items / variance) and df = clusters − 1.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import special

from .estimate import TAIL, Estimate, t_critical

SIGNED_RANK_EFFICIENCY = 3 / np.pi  # of Wilcoxon's test, relative to the t test on normal differences
_CERTAIN = 30.0  # a noncentrality beyond which power is 1, and SciPy's distribution function may fail
_MOST_ITEMS = 2**50


@dataclass(frozen=True)
class Precision:
    """`variance` is an estimate's variance times its number of items, with the interval that the pilot leaves."""

    variance: Estimate
    cluster_size: float = 1.0
    fewest_clusters: int = 10

    def _variances(self) -> tuple[float, float, float]:
        value, low, high = self.variance.value or 0.0, self.variance.low, self.variance.high
        return value, value if low is None else low, value if high is None else high

    def _power(self, size: float, items: int, variance: float) -> float:
        df = max(items / self.cluster_size - 1, 1)
        signal = size * np.sqrt(items / max(variance, 1e-30))
        return 1.0 if signal > _CERTAIN else float(1 - np.nan_to_num(special.nctdtr(df, signal, t_critical(df))))

    @property
    def fewest_items(self) -> int:
        return int(np.ceil(self.fewest_clusters * self.cluster_size - 1e-9))

    def power(self, size: float, items: int) -> Estimate:
        value, high, low = (self._power(size, items, variance) for variance in self._variances())
        return Estimate(value, reason=self.variance.reason) if self.variance.low is None else Estimate(value, low, high)

    def items(self, size: float, target: float) -> tuple[int, int, int]:
        """The fewest that reach the target, and the same at each end of the variance's interval."""

        def fewest(variance: float) -> int:
            counts = range(self.fewest_items, _MOST_ITEMS)
            return counts[bisect_left(counts, True, key=lambda items: self._power(size, items, variance) >= target)]

        value, low, high = map(fewest, self._variances())
        return value, low, high


def variance_from_interval(estimate: Estimate, clusters: int) -> float | None:
    """The squared standard error behind a t interval."""
    if estimate.low is None or estimate.high is None:
        return None
    return ((estimate.high - estimate.low) / 2 / t_critical(clusters - 1)) ** 2


def uncertain_variance(value: float, df: float) -> Estimate:
    """A variance that was estimated on so many degrees of freedom, with its chi-square interval."""
    low, high = value * df / special.chdtri(df, [TAIL, 1 - TAIL])
    return Estimate(value, float(low), float(high))
