"""A judge's passes and fails against people's.

Each side's verdict on an answer is 1, 0, or ½ for an even split. With j the judge's and p people's, the four cells are

    true passes Σ j·p    false passes Σ j·(1 − p)    false fails Σ (1 − j)·p    true fails Σ (1 − j)·(1 − p)

Sensitivity is the true passes' share of people's passes, and specificity the true fails' share of people's fails.
Kappa (Cohen 1960) is 1 − the share of disagreement / the share that the two sides' pass rates give by chance.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, IntArray, ratio, t_critical
from .resampling import Bootstrap, summing

CELLS = ["true_passes", "false_passes", "false_fails", "true_fails"]


@dataclass(frozen=True)
class Confusion:
    counts: FloatArray  # in the order of CELLS
    sensitivity: Estimate
    specificity: Estimate
    kappa: Estimate


def majority(share: FloatArray) -> FloatArray:
    """The verdict of raters of whom this share passed an answer."""
    return np.asarray(np.sign(share.round(9) - 0.5) / 2 + 0.5)


def confusion(judge: FloatArray, people: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Confusion:
    cells = np.column_stack([ours * theirs for ours in (judge, 1 - judge) for theirs in (people, 1 - people)])
    sums = np.asarray(summing(cluster, bootstrap.clusters) @ cells).T

    def kappa(counts: FloatArray) -> FloatArray:
        a, b, c, d = sums @ counts
        return 1 - ratio((a + b + c + d) * (b + c), (a + b) * (b + d) + (a + c) * (c + d))[None]

    [agreement] = bootstrap.estimates(kappa, len(np.unique(cluster)), phrase("both sides gave one verdict throughout"))
    counts = sums.sum(axis=1)
    if agreement.value == 1:  # no resample shows an error that the sample lacks
        passed = counts[0] / counts.sum()
        most = _share(sums[1] + sums[2], sums.sum(axis=0), "").high or 1
        agreement = Estimate(1.0, max(float(1 - most / (2 * passed * (1 - passed))), -1.0), 1.0)
    return Confusion(
        counts,
        _share(sums[0], sums[0] + sums[2], phrase("people passed no answer")),
        _share(sums[3], sums[3] + sums[1], phrase("people failed no answer")),
        agreement,
    )


def _share(hits: FloatArray, sizes: FloatArray, undefined: str) -> Estimate:
    """Σ hits / Σ sizes over clusters, with Korn and Graubard's (1998) interval.

    That is Clopper and Pearson's, on the number of independent answers that would give the same variance. Unlike a
    bootstrap's, it allows for errors that went unseen. Where none was seen, a cluster counts as one answer.
    """
    total, clusters = sizes.sum(), int((sizes > 0).sum())
    if not total:
        return Estimate(reason=undefined)
    value = float(hits.sum() / total)
    variance = ((hits - value * sizes) ** 2).sum() / total**2
    size = min(total, value * (1 - value) / variance if variance > 1e-15 else clusters)
    if total > clusters > 1:
        size *= (t_critical(total - 1) / t_critical(clusters - 1)) ** 2
    passed, failed = size * value, size * (1 - value)
    low = special.betaincinv(passed, failed + 1, TAIL) if value > 0 else 0
    high = special.betaincinv(passed + 1, failed, 1 - TAIL) if value < 1 else 1
    return Estimate(value, float(low), float(high))
