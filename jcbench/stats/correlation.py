"""Rank correlation between two short lists of means."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, ratio, t_p_value
from .resampling import percentiles, rank_range, widening

MOST_EXACT = 9
RANDOM_PERMUTATIONS = 99_999


@dataclass(frozen=True)
class Correlation:
    """`estimate` has the permutation p-value, and an interval that treats the models as a sample."""

    estimate: Estimate
    p_value_t: float | None = None


def _centred_ranks(values: FloatArray) -> FloatArray:
    low, high = rank_range(values.round(9))
    return np.where(np.isnan(values).any(axis=0), np.nan, (low + high - len(values) - 1) / 2)


def rho(x: FloatArray, y: FloatArray) -> FloatArray:
    """Spearman's rho of each column of x with the same column of y; NaN where either is constant."""
    x, y = _centred_ranks(x), _centred_ranks(y)
    return ratio((x * y).sum(axis=0), np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0)))


def rank_correlation(x: FloatArray, y: FloatArray, *, seed: int = 0) -> Correlation:
    """Spearman's rho with a permutation p-value, exact up to nine pairs.

    With eight models the usual t approximation is too small, so it is only reported for comparison with published
    tables. The interval is tanh(arctanh(rho) ± z·√((1 + rho² / 2) / (n − 3))) (Bonett and Wright 2000).
    """
    n = len(x)
    if n < 3:
        return Correlation(Estimate(reason=phrase("it needs three models")))
    value = float(rho(x[:, None], y[:, None])[0])
    if np.isnan(value):
        return Correlation(Estimate(reason=phrase("all models have the same mean on one side")))
    p_value = _permutation_p(_centred_ranks(x), _centred_ranks(y), seed)
    p_value_t = t_p_value(value * np.sqrt((n - 2) / (1 - value**2)), n - 2) if abs(value) < 1 else 0.0
    if n == 3:
        return Correlation(Estimate(value, p_value=p_value, reason=phrase("an interval needs four models")), p_value_t)
    # Fisher's z is infinite at 1, so a perfect match is treated as one swap of neighbours away from it.
    most = 1 - 12 / (n**3 - n)
    centre = np.clip(value, -most, most)
    half = special.ndtri(1 - TAIL) * np.sqrt((1 + centre**2 / 2) / (n - 3))
    low, high = np.tanh(np.arctanh(centre) + np.array([-half, half]))
    return Correlation(Estimate(value, float(min(low, value)), float(max(high, value)), p_value), p_value_t)


def resampled_correlation(value: float, x: FloatArray, y: FloatArray, clusters: int) -> Estimate:
    """An interval for the rho of these very models' true means, from their means in each resample of items.

    Noise biases rho: towards zero on separate items, and upwards on the same answers. Resampling adds the noise again,
    so percentiles lie further from the truth still. The interval is therefore value ± the longer percentile arm,
    extended against drift = 2·(the resamples' mean − value), since a first dose of noise does more than a second.
    That is a rule of thumb, which only simulation supports.
    """
    replicates = rho(x, y)
    replicates = replicates[np.isfinite(replicates)]
    if clusters < 2 or not len(replicates):
        return Estimate(value, reason=phrase("there is only one item to resample"))
    low, middle, high = percentiles(replicates)
    # Rho is bounded and moves in steps, so the shorter arm may be short for those reasons alone.
    arm, drift = widening(clusters) * max(middle - low, high - middle), 2 * (replicates.mean() - value)
    return Estimate(value, float(max(value - arm - max(drift, 0), -1)), float(min(value + arm - min(drift, 0), 1)))


@cache
def _all_orders(n: int) -> NDArray[np.int8]:
    if n == 1:
        return np.zeros((1, 1), dtype=np.int8)
    return np.vstack([np.insert(_all_orders(n - 1), place, n - 1, axis=1) for place in range(n)])


def _permutation_p(x: FloatArray, y: FloatArray, seed: int) -> float:
    observed = abs(x @ y) - 1e-9
    # Sorted, so that neither the models' order nor the sides' changes the draws.
    x, y = sorted((np.sort(x), np.sort(y)), key=tuple)
    if len(x) <= MOST_EXACT:
        return float((np.abs(y[_all_orders(len(x))] @ x) >= observed).mean())
    shuffled = np.random.default_rng(seed).permuted(np.tile(y, (RANDOM_PERMUTATIONS, 1)), axis=1)
    return float(((np.abs(shuffled @ x) >= observed).sum() + 1) / (RANDOM_PERMUTATIONS + 1))
