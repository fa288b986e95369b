"""The chance of finding a bias, when tastes are counted as error.

A bias is a weighted sum of cells. A share `others` of its squared weights lies on models that only show where each
judge's scale is, and only that part is averaged away by more families. From a pilot with n₀ clusters and f₀ families,

    variance = (taste + items · n₀ / n) · (1 − others + others · f₀ / f) + slope · f₀ / f

and each added family gives `anchors` more degrees of freedom. For one judge, others = 1 / (1 + f₀); for a panel whose
judges each have one relative, it is near 0. So neither items nor families remove the taste for the relatives.

Power is that of the noncentral t distribution, averaged over the tastes that the pilot leaves possible.
"""

import math
from dataclasses import dataclass

import numpy as np

from .estimate import Estimate, FloatArray
from .power import first_reaching, t_power

QUANTILES = (np.arange(20) + 0.5) / 20  # equally likely; the first and the last are the ends of a 95% interval
FEWEST_CLUSTERS = 20
_BARELY = 0.005  # a limit so little above the target takes all but endless items
_NEAR_LIMIT = 0.02


@dataclass(frozen=True)
class VarianceParts:
    """A bias's variance in squared points, and the design that it came from."""

    tastes: tuple[float, ...]  # at the QUANTILES of what the pilot leaves possible
    slope: float  # from not knowing how the judge stretches the gaps between models
    items: float
    others: float
    clusters: int
    families: int  # of unrelated models
    anchors: int  # other families of judges
    df: float
    tail: float  # the test's chance of a false finding of favour

    def powers(self, size: float, clusters: float, families: int) -> FloatArray:
        """For a bias of `size` points, at each of the tastes."""
        fewer = self.families / families
        scatter = np.array(self.tastes) + self.items * self.clusters / clusters
        variance = scatter * (1 - self.others + self.others * fewer) + self.slope * fewer
        return t_power(size, variance, self.df + (families - self.families) * self.anchors, self.tail)

    def power(self, size: float, clusters: float, families: int) -> float:
        """With `math.inf` clusters, it is the most that more items can reach."""
        return float(self.powers(size, clusters, families).mean())


@dataclass(frozen=True)
class BiasPrecision:
    """A study with so many `families`, and with `cluster_size` items for each cluster that the bias rests on."""

    parts: VarianceParts
    families: int
    cluster_size: float = 1.0

    @property
    def fewest_items(self) -> int:
        return math.ceil(FEWEST_CLUSTERS * self.cluster_size - 1e-9)

    def _powers(self, size: float, items: float) -> tuple[float, float, float]:
        """On average, at the least taste and at the most."""
        each = self.parts.powers(size, items / self.cluster_size, self.families)
        return float(each.mean()), float(each[0]), float(each[-1])

    def power(self, size: float, items: float) -> Estimate:
        value, *ends = self._powers(size, items)
        return Estimate(value, min(value, *ends), max(value, *ends))

    def items(self, size: float, target: float) -> tuple[int, int, int]:
        """The fewest that reach the target or, if none do, near the limit; and their range over the tastes' ends."""

        def fewest(at: int) -> int:
            limit = self._powers(size, math.inf)[at]
            aim = target if limit > target + _BARELY else limit - _NEAR_LIMIT
            return first_reaching(lambda items: self._powers(size, items)[at], aim, self.fewest_items)

        found = [fewest(at) for at in range(3)]
        return found[0], min(found), max(found)
