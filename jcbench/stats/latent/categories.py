"""One judge's scores as ordered categories that are each large enough to place a threshold."""

from dataclasses import dataclass

import numpy as np

from ..estimate import FloatArray, IntArray
from ..ratings import distinct

FEWEST_RATINGS = 12
MOST_CATEGORIES = 24


@dataclass(frozen=True)
class Categories:
    code: IntArray  # of each score
    value: FloatArray  # the mean score in each category


def categorise(scores: FloatArray) -> Categories:
    """Bins many-valued scores, then merges the thinnest category into its thinner neighbour until none is thin."""
    values, code = np.unique(scores, return_inverse=True)
    if len(values) > MOST_CATEGORIES:
        # Equal widths, not quantiles: a leading model would fill the top quantile and hide any shift within it.
        low, high = np.quantile(scores, [0.005, 0.995])
        position = ((scores - low) / ((high - low) or 1) * (MOST_CATEGORIES - 1)).round(9)
        code = distinct(np.clip(np.floor(position + 0.5), 0, MOST_CATEGORIES - 1).astype(np.int64))[1]
    sizes, category = np.bincount(code).tolist(), np.arange(code.max(initial=0) + 1)
    while len(sizes) > 1 and min(sizes) < FEWEST_RATINGS:
        thin = sizes.index(min(sizes))
        upward = thin == 0 or (thin < len(sizes) - 1 and sizes[thin + 1] < sizes[thin - 1])
        lower = thin if upward else thin - 1
        category -= category > lower
        sizes[lower : lower + 2] = [sum(sizes[lower : lower + 2])]
    return Categories(category[code], np.bincount(category[code], scores) / sizes)
