"""Whether a judge puts a right answer above a wrong one more often than a coin would."""

from typing import Literal

import numpy as np
from scipy import special

from .estimate import TAIL, Estimate, FloatArray, IntArray

Conclusion = Literal["passes", "weak", "cannot_tell", "inconclusive"]

GOOD_ENOUGH = 0.9


def share_above(gaps: FloatArray, cluster: IntArray) -> Estimate:
    """The clusters' mean share of gaps above zero, a tie counting as half, with Clopper and Pearson's (1934) interval.

    It needs no scale, so a judge whose scores barely move, but move the right way, gets its due.
    """
    codes = np.unique(cluster, return_inverse=True)[1]
    shares = np.bincount(codes, (np.sign(gaps.round(9)) + 1) / 2) / np.bincount(codes)
    wins, losses = shares.sum(), (1 - shares).sum()
    low = special.betaincinv(wins, losses + 1, TAIL) if wins else 0.0
    high = special.betaincinv(wins + 1, losses, 1 - TAIL) if losses else 1.0
    return Estimate(float(shares.mean()), float(low), float(high))


def conclusion(share: Estimate) -> Conclusion:
    """`cannot_tell` needs evidence too: no better than a coin, as far as is known, and surely short of good enough."""
    assert share.value is not None and share.low is not None and share.high is not None
    if share.low > 0.5:
        return "passes" if share.value >= GOOD_ENOUGH else "weak"
    return "cannot_tell" if share.high < GOOD_ENOUGH else "inconclusive"
