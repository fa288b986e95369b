"""An order of units whose every beginning is a fair, stratified sample."""

import numpy as np

from .estimate import FloatArray, IntArray


def stratified_order(stratum: IntArray, priority: FloatArray, turn: float) -> IntArray:
    """With `turn` and each `priority` uniform on [0, 1), each of N units is among the first n with chance n / N.

    So a plain mean of the first n is unbiased for any n, which rounding each stratum's share would not give.
    Each stratum's places are spread evenly round one circle, which is walked from a random start. A place takes
    its stratum's next unit by priority, so new units change few choices.
    """
    by_stratum, sizes = np.lexsort((priority, stratum)), np.bincount(stratum)
    strata = stratum[by_stratum]
    angle = (np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[strata] + 0.5) / sizes[strata]
    visited = np.roll(strata[np.argsort(angle, kind="stable")], -int(turn * len(strata)))
    order = np.empty(len(strata), dtype=np.int64)
    order[np.argsort(visited, kind="stable")] = by_stratum
    return order
