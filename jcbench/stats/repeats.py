"""How far one judge's repeated scores of the same answers lie apart.

`scores` is answers x repeats with NaN for a missing score, and every answer has at least two.
"""

import numpy as np

from .estimate import BoolArray, Estimate, FloatArray, IntArray, ratio
from .resampling import Bootstrap, clustered_mean, interval


def identical(scores: FloatArray) -> BoolArray:
    """The answers on which all the repeats agree."""
    return np.nanmin(scores, axis=1) == np.nanmax(scores, axis=1)


def share_identical(scores: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    return clustered_mean(identical(scores).astype(float), cluster, bootstrap, (0, 1))


def spread(scores: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Estimate:
    """The pooled standard deviation of an answer's scores about their own mean: √(Σ squares / Σ (repeats − 1))."""
    squares = np.nansum((scores - np.nanmean(scores, axis=1, keepdims=True)) ** 2, axis=1) * ~identical(scores)
    freedom = np.isfinite(scores).sum(axis=1) - 1.0
    sums = np.array([np.bincount(cluster, each, bootstrap.clusters) for each in (squares, freedom)])

    def statistic(counts: FloatArray) -> FloatArray:
        return np.sqrt(ratio(*(sums @ counts)))

    value, clusters = float(bootstrap.observed(statistic)), len(np.unique(cluster))
    return interval(value, bootstrap.replicates(statistic), clusters, bounds=(0, np.inf))
