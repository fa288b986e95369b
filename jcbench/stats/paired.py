"""Tests of paired differences, and the correction for making many."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .estimate import FloatArray, IntArray
from .ratings import present

MOST_EXACT = 50
_MOST_RANK_SUM = 50_000  # the exact count takes memory and time in proportion


@dataclass(frozen=True)
class SignedRank:
    p_value: float
    effect_r: float  # Z / sqrt(N), over the N differences that are not zero
    rank_biserial: float


def signed_rank(differences: FloatArray, cluster: IntArray | None = None) -> SignedRank:
    """Wilcoxon's (1945) two-sided signed-rank test; zeros are set aside, and a cluster's signs flip together.

    With `signed` a cluster's sum of signed midranks, p is the share of sign patterns with as large a |Σ signed|.
    Above 50 differences or clusters it is that of z = Σ signed / √Σ signed².
    """
    # Means of criteria that are equal on paper differ in the last bit, which would break their ties.
    differences = differences.round(9)
    kept = differences != 0
    sizes = np.abs(differences[kept])
    ordered = np.sort(sizes)
    ranks = (ordered.searchsorted(sizes) + ordered.searchsorted(sizes, "right") + 1) / 2
    signed = ranks * np.sign(differences[kept])
    if cluster is not None:
        signed = np.bincount(cluster[kept], signed)[present(cluster[kept])]
    if not signed.any():
        return SignedRank(1.0, 0.0, 0.0)
    z = signed.sum() / np.sqrt(signed @ signed)
    exact = len(signed) <= MOST_EXACT and ranks.sum() <= _MOST_RANK_SUM
    p_value = _exact_p(signed) if exact else float(2 * special.ndtr(-abs(z)))
    return SignedRank(p_value, float(z / np.sqrt(len(signed))), float(signed.sum() / ranks.sum()))


def _exact_p(signed: FloatArray) -> float:
    """Counts all sign patterns by convolution; SciPy's exact method allows neither ties nor clusters."""
    steps = (2 * np.abs(signed[signed != 0])).round().astype(int)
    frequency = np.zeros(steps.sum() + 1)
    frequency[0] = 1
    for step in steps:
        frequency[step:] = frequency[step:] + frequency[:-step]
    totals = np.arange(len(frequency)) - steps.sum() / 2
    return float(frequency[np.abs(totals) >= abs(signed.sum()) - 1e-9].sum() / frequency.sum())


def holm(p_values: FloatArray) -> FloatArray:
    """Holm (1979): the i-th smallest of m becomes the largest (m − j + 1)·p_j for j ≤ i. NaN is no test and stays."""
    tests = int(np.isfinite(p_values).sum())
    order = np.argsort(p_values)[:tests]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * np.arange(tests, 0, -1)))
    return adjusted
