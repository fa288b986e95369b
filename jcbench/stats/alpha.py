"""Chance-corrected agreement of many raters: Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability".

`ratings` is units x raters with NaN for a missing rating. Over the n ratings in units of `size` two or more,

    alpha = 1 − (n − 1)·observed / expected
    observed = Σ_units Σ_(a, b in it) δ²(a, b) / (size − 1),   expected = Σ_(a, b in all ratings) δ²(a, b)

Pairs are ordered. δ is [a ≠ b] (nominal), the midranks' gap (ordinal), a − b (interval) or (a − b)/(a + b) (ratio).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from ..language import phrase
from .estimate import Estimate, FloatArray, IntArray, ratio
from .ratings import distinct, present
from .resampling import Bootstrap, Statistic, centred_midranks, crossed, packed, summing, tally

Level = Literal["nominal", "ordinal", "interval", "ratio"]

NO_PAIRS = phrase("no answer was scored by two judges")
NO_VARIATION = phrase("every score is the same, so there is no variation to agree on")
MOST_RATIO_VALUES = 256  # the ratio level costs the square of this per resample


@dataclass(frozen=True)
class _Pairable:
    """The units that have two or more ratings. An entry is a value that some of one unit's ratings have."""

    cluster: IntArray
    clusters: int
    size: FloatArray  # ratings per unit
    values: FloatArray  # the distinct ratings, sorted
    unit: IntArray  # per entry, in order
    code: IntArray  # per entry: a position in `values`
    count: IntArray  # per entry

    @classmethod
    def of(cls, ratings: FloatArray, cluster: IntArray, clusters: int) -> "_Pairable":
        given = np.isfinite(ratings)
        size = given.sum(axis=1)
        code, values = pd.factorize(ratings[given & (size > 1)[:, None]], sort=True)
        cluster, size = cluster[size > 1], size[size > 1]
        unit = np.arange(len(size)).repeat(size)
        first, entry = distinct(unit, code)
        return cls(
            cluster, clusters, size.astype(float), np.asarray(values), unit[first], code[first], np.bincount(entry)
        )

    def summed(self, per_entry: FloatArray | IntArray) -> FloatArray:
        """Over each unit's ratings."""
        return np.bincount(self.unit, self.count * per_entry).astype(float)

    def tallies(self, weight: FloatArray) -> sparse.csr_array:
        """Values x clusters: how often each value occurs, with each unit's ratings counted `weight` times."""
        shape = (len(self.values), self.clusters)
        return tally(self.code, self.cluster[self.unit], self.count * weight[self.unit], shape)

    def squared_totals(self, weight: FloatArray) -> Statistic:
        """The sum over values of their squared frequency."""
        sums = self.tallies(weight)
        # Continuous scores seldom recur, and a value seen in one cluster needs no row of its own.
        lone = np.diff(sums.indptr) == 1
        shared, squares = packed(sums[~lone]), sums[lone].power(2).sum(axis=0)
        return lambda counts: ((shared @ counts) ** 2).sum(axis=0) + squares @ counts**2

    def coincidences(self) -> tuple[IntArray, IntArray, Statistic]:
        """The pairs of unequal values that meet in some unit, and how often, in both orders."""
        entries = np.arange(len(self.unit))
        later = np.searchsorted(self.unit, self.unit, "right") - entries - 1
        low = entries.repeat(later)
        high = low + 1 + np.arange(len(low)) - (np.cumsum(later) - later)[low]
        (first, row), unit = distinct(self.code[low], self.code[high]), self.unit[low]
        weight = 2 * self.count[low] * self.count[high] / (self.size[unit] - 1)
        sums = packed(tally(row, self.cluster[unit], weight, (len(first), self.clusters)))
        return self.code[low[first]], self.code[high[first]], lambda counts: sums @ counts

    def unequal_pairs(self) -> FloatArray:
        """Per unit, the ordered pairs of ratings that differ."""
        return self.size**2 - self.summed(self.count)

    def per_cluster(self, *columns: FloatArray) -> FloatArray:
        return np.asarray(summing(self.cluster, self.clusters) @ np.column_stack(columns)).T


def _nominal(units: _Pairable) -> Statistic:
    squared = units.squared_totals(np.ones(len(units.size)))
    sums = units.per_cluster(units.size, units.unequal_pairs() / (units.size - 1))

    def statistic(counts: FloatArray) -> FloatArray:
        n, observed = sums @ counts
        return 1 - ratio((n - 1) * observed, n**2 - squared(counts))[None]

    return statistic


def _ordinal(units: _Pairable) -> Statistic:
    """Krippendorff's ordinal distance is the difference of midranks, which each resample has its own of."""
    totals = packed(units.tallies(np.ones(len(units.size))))
    disagreement = _by_value_pair(units) if len(units.values) ** 2 < 4 * len(units.size) else _by_unit(units)

    def statistic(counts: FloatArray) -> FloatArray:
        each = totals @ counts
        ranks, n = centred_midranks(each)
        squares = ranks * ranks
        expected = 2 * n * np.einsum("vb,vb->b", each, squares)
        return 1 - ratio((n - 1) * disagreement(counts, ranks, squares), expected)[None]

    return statistic


_Disagreement = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]


def _by_value_pair(units: _Pairable) -> _Disagreement:
    """Observed disagreement from the coincidence matrix, which is small for a scale of few values."""
    low, high, met = units.coincidences()
    return lambda counts, ranks, _: (met(counts) * (ranks[low] - ranks[high]) ** 2).sum(axis=0)


def _by_unit(units: _Pairable) -> _Disagreement:
    """The same from each unit's sum of ranks and of their squares, which is cheaper for many values."""
    share = units.count / np.sqrt(units.size[units.unit] - 1)
    summed = packed(tally(units.unit, units.code, share, (len(units.size), len(units.values))))
    weighted = packed(units.tallies(units.size / (units.size - 1)))
    by_cluster = summing(units.cluster, units.clusters)

    def disagreement(counts: FloatArray, ranks: FloatArray, squares: FloatArray) -> FloatArray:
        per_cluster = weighted.T @ squares - by_cluster @ (summed @ ranks) ** 2
        return 2 * np.einsum("cb,cb->b", per_cluster, counts)

    return disagreement


def _interval(units: _Pairable, group: IntArray | None = None) -> Statistic:
    """1 − (observed / 2n) / (spread / (n − groups)), where spread is the sum of squares within each `group`."""
    group = np.zeros(len(units.size), dtype=np.int64) if group is None else group
    scaled = units.values[units.code]
    scaled = (scaled - np.average(scaled, weights=units.count)) / (np.ptp(units.values) or 1)
    total, squares = units.summed(scaled), units.summed(scaled**2)
    sums = units.per_cluster((units.size * squares - total**2) / (units.size - 1), squares)
    shape = (int(group.max()) + 1, units.clusters)
    sizes, totals = (crossed(group, units.cluster, shape, each) for each in (units.size, total))

    def statistic(counts: FloatArray) -> FloatArray:
        (observed, square), size = sums @ counts, sizes @ counts
        spread = square - np.nansum(ratio((totals @ counts) ** 2, size), axis=0)
        n = size.sum(axis=0)
        return 1 - ratio(observed * (n - (size > 0).sum(axis=0)), n * spread)[None]

    return statistic


def _ratio(units: _Pairable) -> Statistic:
    totals = packed(units.tallies(np.ones(len(units.size))))
    low, high, met = units.coincidences()
    column = units.values[:, None]
    distance = np.nan_to_num(ratio(column - units.values, column + units.values)) ** 2

    def statistic(counts: FloatArray) -> FloatArray:
        each = totals @ counts
        observed = distance[low, high] @ met(counts)
        return 1 - ratio((each.sum(axis=0) - 1) * observed, (each * (distance @ each)).sum(axis=0))[None]

    return statistic


def _fleiss(units: _Pairable) -> Statistic:
    """Fleiss (1971): (P − Σ p²) / (1 − Σ p²); P and p are units' mean shares of equal pairs and of each value."""
    squared = units.squared_totals(1 / units.size)
    sums = units.per_cluster(np.ones(len(units.size)), units.unequal_pairs() / units.size / (units.size - 1))

    def statistic(counts: FloatArray) -> FloatArray:
        n, observed = sums @ counts
        return 1 - ratio(n * observed, n**2 - squared(counts))[None]

    return statistic


def _estimate(
    build: Callable[[_Pairable], Statistic], ratings: FloatArray, cluster: IntArray, bootstrap: Bootstrap, wide: bool
) -> Estimate:
    if not len((units := _Pairable.of(ratings, cluster, bootstrap.clusters)).size):
        return Estimate(reason=NO_PAIRS)
    width = len(units.values) if wide else 0  # a wide statistic holds a number per distinct value
    return bootstrap.estimates(build(units), len(present(units.cluster)), NO_VARIATION, width)[0]


def has_ratio_level(ratings: FloatArray) -> bool:
    values = pd.unique(ratings[np.isfinite(ratings)])
    return 0 < len(values) <= MOST_RATIO_VALUES and bool(values.min() >= 0)


def alpha(ratings: FloatArray, cluster: IntArray, bootstrap: Bootstrap, level: Level) -> Estimate:
    """Krippendorff's alpha. Time and memory are linear in the ratings, continuous ones included."""
    build = _interval if level == "interval" else {"nominal": _nominal, "ordinal": _ordinal, "ratio": _ratio}[level]
    return _estimate(build, ratings, cluster, bootstrap, wide=level != "interval")


def ordinal_alpha(ratings: FloatArray, cluster: IntArray, clusters: int) -> Statistic:
    """For setting two alphas against each other on the same resamples. Some unit must have two ratings."""
    statistic = _ordinal(_Pairable.of(ratings, cluster, clusters))
    return lambda counts: statistic(counts)[0]


def alpha_within(ratings: FloatArray, cluster: IntArray, group: IntArray, bootstrap: Bootstrap) -> Estimate:
    """Interval alpha that gives no credit for telling the groups (models) apart."""
    pairable = group[np.isfinite(ratings).sum(axis=1) > 1]
    return _estimate(lambda units: _interval(units, pairable), ratings, cluster, bootstrap, wide=False)


def fleiss_kappa(ratings: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    return _estimate(_fleiss, ratings, cluster, bootstrap, wide=True)
