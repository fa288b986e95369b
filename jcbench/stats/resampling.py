"""The cluster bootstrap that every interval shares.

Ratings of one item share its difficulty, so items (or larger clusters) are resampled whole. A resample is a
column of counts, one per cluster, so a statistic built from per-cluster sums is a matrix product.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import sparse, special

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, IntArray, t_critical
from .ratings import present

Statistic = Callable[[FloatArray], FloatArray]
"""Takes counts (clusters x resamples); returns values with the resamples on the last axis."""

_BLOCK_CELLS = 100_000  # keeps a block of resamples in the processor's cache
_KEPT_CELLS = 1_000_000  # so few counts are drawn once, and kept
_FILLED = 0.1  # the share of its cells at which a matrix is quicker dense than sparse


@dataclass(frozen=True)
class Bootstrap:
    """Seeded resamples of `clusters` clusters. Every statistic sees the same ones."""

    clusters: int
    resamples: int = 2000
    seed: int = 0

    def observed(self, statistic: Statistic) -> FloatArray:
        return statistic(np.ones((self.clusters, 1)))[..., 0]

    def replicates(self, statistic: Statistic, width: int = 0) -> FloatArray:
        """`statistic` on each resample. `width` is how many numbers it holds per resample at once."""
        block = max(8, _BLOCK_CELLS // max(width, self.clusters))
        return np.concatenate([statistic(counts) for counts in self._blocks(block)], axis=-1)

    def deviations(self, influence: FloatArray) -> FloatArray:
        """How far estimates move in each resample, from each cluster's influence (clusters x estimates)."""
        if self.clusters * self.resamples <= _KEPT_CELLS:
            return influence.T @ _kept(self)[1]
        return self.replicates(lambda counts: influence.T @ (counts - 1))

    def _blocks(self, size: int) -> Iterator[FloatArray]:
        if self.clusters * self.resamples > _KEPT_CELLS:
            return self._drawn(size)
        return (_kept(self)[0][:, start : start + size] for start in range(0, self.resamples, size))

    def _drawn(self, size: int) -> Iterator[FloatArray]:
        """The counts are the same whatever the size of a block."""
        rng = np.random.default_rng(self.seed)
        for start in range(0, self.resamples, size):
            width = min(size, self.resamples - start)
            draws = rng.integers(self.clusters, size=(width, self.clusters), dtype=np.int32)
            cells = (draws * width + np.arange(width)[:, None]).ravel()
            yield np.bincount(cells, minlength=len(cells)).reshape(-1, width).astype(float)

    def estimates(self, statistic: Statistic, clusters: int, undefined: str, width: int = 0) -> list[Estimate]:
        """An Estimate per row of a coefficient that cannot exceed 1 and rests on `clusters` clusters."""
        values, replicates = self.observed(statistic), self.replicates(statistic, width)
        return [
            interval(value, row, clusters, bounds=(-np.inf, 1.0), recentre=True)
            if np.isfinite(value)
            else Estimate(reason=undefined)
            for value, row in zip(values, replicates, strict=True)
        ]


@lru_cache(maxsize=2)
def _kept(bootstrap: Bootstrap) -> tuple[FloatArray, FloatArray]:
    """The counts, and the counts less one."""
    counts = next(bootstrap._drawn(bootstrap.resamples))
    counts.flags.writeable = False
    return counts, counts - 1


@cache
def widening(clusters: int) -> float:
    """How much too narrow a percentile interval is with n clusters: √(n / (n − 1))·t(n − 1) / z (Hesterberg 2015)."""
    return float(np.sqrt(clusters / (clusters - 1)) * t_critical(clusters - 1) / special.ndtri(1 - TAIL))


def percentiles(replicates: FloatArray) -> FloatArray:
    """An interval's ends, and the median between them: those of `np.quantile`, which is far slower."""
    places = np.array([TAIL, 0.5, 1 - TAIL]) * (len(replicates) - 1)
    return np.asarray(np.interp(places, np.arange(len(replicates)), np.sort(replicates)))


def interval(
    value: float,
    replicates: FloatArray,
    clusters: int,
    *,
    bounds: tuple[float, float] = (-np.inf, np.inf),
    recentre: bool = False,
) -> Estimate:
    """The percentile interval, widened for few clusters: value + widening·(percentile − centre).

    The centre is `value`. Repeated items make a resample less varied than the data, which drags agreement
    coefficients down; `recentre` takes that shift out, with the resamples' median as the centre.
    """
    value = float(value)
    if clusters < 2:
        return Estimate(value, reason=phrase("there is only one item to resample"))
    defined = replicates[np.isfinite(replicates)]
    if len(defined) < 0.8 * len(replicates):
        return Estimate(value, reason=phrase("it is undefined in over a fifth of the resamples"))
    low, middle, high = percentiles(defined)
    if high - low < 1e-10:
        return Estimate(value, reason=phrase("every resample gives the same value"))
    centre, factor = middle if recentre else value, widening(clusters)
    low = min(value, max(value + factor * (low - centre), bounds[0]))
    high = max(value, min(value + factor * (high - centre), bounds[1]))
    return Estimate(value, float(low), float(high))


def mean_interval(value: float, deviations: FloatArray, clusters: int, bounds: tuple[float, float]) -> Estimate:
    """The interval of a mean of values that lie within `bounds`.

    Thirty perfect scores do not prove a perfect model. Where all n clusters give the same value, the interval
    allows for a share 1 − 0.025^(1/n) of values at either bound that went unseen (Clopper and Pearson 1934).
    """
    found = interval(value, value + deviations, clusters, bounds=bounds)
    if found.low is not None or clusters < 2:
        return found
    unseen = 1 - TAIL ** (1 / clusters)
    low, high = (float(value + unseen * (bound - value)) for bound in bounds)
    return Estimate(float(value), low, high)


def clustered_mean(
    values: FloatArray, cluster: IntArray, bootstrap: Bootstrap, bounds: tuple[float, float]
) -> Estimate:
    """The plain mean of values that lie within `bounds`, with its interval."""
    influence = np.bincount(cluster, values - values.mean(), bootstrap.clusters)[:, None] / len(values)
    return mean_interval(values.mean(), bootstrap.deviations(influence)[0], len(present(cluster)), bounds)


def summing(groups: IntArray, size: int, values: FloatArray | None = None) -> sparse.csr_array:
    """The matrix that sums rows (times `values`) within each of `size` groups."""
    data = np.ones(len(groups)) if values is None else values
    return sparse.csc_array((data, groups, np.arange(len(groups) + 1)), shape=(size, len(groups))).tocsr()


def crossed(rows: IntArray, columns: IntArray, shape: tuple[int, int], values: FloatArray | None = None) -> FloatArray:
    """The sum of the values in each cell of a table, or their number."""
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape).astype(float)


def tally(rows: IntArray, cluster: IntArray, values: FloatArray, shape: tuple[int, int]) -> sparse.csr_array:
    """Per-cluster sums of `values`, one row per code in `rows`: times the counts, it gives resampled sums."""
    return sparse.csr_array((values, (rows, cluster)), shape=shape)


def packed(sums: sparse.csr_array) -> sparse.csr_array | FloatArray:
    """In the form that is quicker to multiply by."""
    return sums.toarray() if sums.nnz > _FILLED * sums.shape[0] * sums.shape[1] else sums


def rank_range(values: FloatArray) -> tuple[IntArray, IntArray]:
    """The lowest and the highest rank that each value shares with its ties, within its column."""
    order = np.argsort(values.T)
    ordered, place = np.take_along_axis(values.T, order, -1), np.arange(1, len(values) + 1)
    starts = np.diff(ordered, prepend=np.nan) != 0
    low, high = np.empty_like(order), np.empty_like(order)
    np.put_along_axis(low, order, np.maximum.accumulate(starts * place, -1), -1)
    ends = np.where(np.roll(starts, -1, -1), place, len(values))
    np.put_along_axis(high, order[..., ::-1], np.minimum.accumulate(ends[..., ::-1], -1), -1)
    return low.T, high.T


def centred_midranks(frequencies: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Sorted values' average ranks less the mean rank, and their number, from values x resamples frequencies."""
    ranks = np.cumsum(frequencies, axis=0)
    total = ranks[-1].copy()
    ranks *= 2
    ranks -= frequencies
    ranks -= total
    ranks /= 2
    return ranks, total
