"""How high the right answers rank: reciprocal ranks, and means of such values with their intervals."""

import numpy as np

from .estimate import Estimate, FloatArray, IntArray
from .resampling import Bootstrap, mean_interval, summing


def reciprocal_ranks(ranks: FloatArray, k: int) -> FloatArray:
    """1 / rank, and 0 for a rank beyond k."""
    return np.where(ranks <= k, 1 / ranks, 0.0)


def unit_means(values: FloatArray, cluster: IntArray, resamples: int = 2000, seed: int = 0) -> list[Estimate]:
    """The mean of each column of values between 0 and 1, all from the same resamples of the rows' clusters."""
    present, codes = np.unique(cluster, return_inverse=True)
    means = values.mean(axis=0)
    influence = summing(codes, len(present)) @ (values - means) / len(values)
    deviations = Bootstrap(len(present), resamples, seed).deviations(influence)
    return [mean_interval(mean, row, len(present), (0, 1)) for mean, row in zip(means, deviations, strict=True)]
