"""Shares of verdicts, with intervals that hold near 0 and 1."""

import numpy as np

from ..estimate import Estimate, FloatArray, IntArray, ratio, t_critical
from ..resampling import Bootstrap, interval, mean_interval, tally


def share(
    hits: FloatArray, sizes: FloatArray, cluster: IntArray, bootstrap: Bootstrap, undefined: str, added: float = 2.0
) -> Estimate:
    """The sum of `hits` over the sum of `sizes`, which count pairs of answers."""
    if not sizes.any():
        return Estimate(reason=undefined)
    return shares(hits, sizes, np.zeros_like(cluster), cluster, bootstrap, added)[0]


def shares(
    hits: FloatArray, sizes: FloatArray, group: IntArray, cluster: IntArray, bootstrap: Bootstrap, added: float = 2.0
) -> list[Estimate]:
    """A share for each code in `group`, from one pass over the resamples."""
    shape = (int(group.max()) + 1, bootstrap.clusters)
    top, bottom = (tally(group, cluster, values, shape) for values in (hits, sizes))
    replicates = bootstrap.replicates(lambda counts: ratio(top @ counts, bottom @ counts), shape[0])
    parts = zip(top.sum(axis=1), bottom.sum(axis=1), (bottom > 0).sum(axis=1), replicates, strict=True)
    return [share_interval(won / pairs, row, pairs, int(clusters), added) for won, pairs, clusters, row in parts]


def share_interval(value: float, replicates: FloatArray, pairs: float, clusters: int, added: float = 2.0) -> Estimate:
    """Agresti and Coull's (1998) interval, with the bootstrap's variance in place of the binomial one.

    Resamples cannot show an outcome that the data happen to lack, so `added` pairs are put at each end: it is
    centre ± t·√(pairs²·Var(value) + added·(centre² + (1 − centre)²)) / whole, for whole = pairs + 2·added.
    """
    value, defined = float(value), replicates[np.isfinite(replicates)]
    if clusters < 2 or len(defined) < 0.8 * len(replicates):
        return interval(value, replicates, clusters)
    if np.ptp(defined) < 1e-10:
        return mean_interval(value, np.zeros(1), clusters, (0.0, 1.0))
    whole = pairs + 2 * added
    centre = (value * pairs + added) / whole
    variance = defined.var() * clusters / (clusters - 1) * pairs**2 + added * (centre**2 + (1 - centre) ** 2)
    half = t_critical(clusters - 1) * np.sqrt(variance) / whole
    return Estimate(value, float(np.clip(centre - half, 0, value)), float(np.clip(centre + half, value, 1)))
