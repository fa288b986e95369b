"""The chance of finding a bias, when tastes are counted as error.

A bias is a related cell less the mean of f unrelated families, so from a pilot with n₀ clusters and f₀ families

    variance = (taste + items · n₀ / n) · (1 + 1 / f) / (1 + 1 / f₀) + slope · f₀ / f

and each added family gives `anchors` more degrees of freedom. Power is that of the noncentral t distribution.
More items shrink only one part, so power has a limit that only more families can raise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

_CERTAIN = 30.0  # a noncentrality beyond which power is 1, and SciPy's distribution function may fail


@dataclass(frozen=True)
class VarianceParts:
    """A bias's variance in squared points, and the design that it came from."""

    taste: float
    slope: float  # from not knowing how the judge stretches the gaps between models
    items: float
    clusters: int
    families: int  # of unrelated models
    anchors: int  # other families of judges
    df: float
    tail: float  # the test's chance of a false finding of favour

    def variance(self, clusters: float, families: int) -> float:
        averaging = (1 + 1 / families) / (1 + 1 / self.families)
        return (self.taste + self.items * self.clusters / clusters) * averaging + self.slope * self.families / families

    def power(self, size: float, clusters: float, families: int) -> float:
        """For a bias of `size` points. With `math.inf` clusters, it is the most that more items can reach."""
        df = max(self.df + (families - self.families) * self.anchors, 1)
        signal = size / np.sqrt(max(self.variance(clusters, families), 1e-30))
        if signal > _CERTAIN:
            return 1.0
        return float(1 - np.nan_to_num(special.nctdtr(df, signal, special.stdtrit(df, 1 - self.tail))))
