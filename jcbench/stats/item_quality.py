"""What each item's scores show: how far its judges differ, and how far its models do."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .estimate import TAIL, BoolArray, FloatArray, IntArray, mean_of, ratio
from .means import judge_severity, model_means
from .ratings import Ratings
from .resampling import rank_range

_LEAST_SKEW = 1.6e-5  # below it, the distribution is the normal one
MOST_BEST = 4
_FEWEST_PER_MODEL = 20


@dataclass(frozen=True)
class Disagreement:
    """By item: the standard deviation of judges' scores of one answer. NaN where no answer has two judges."""

    value: FloatArray
    low: FloatArray
    high: FloatArray
    p_value: FloatArray
    variances: FloatArray  # items x models


@dataclass(frozen=True)
class Separation:
    """By item. `best` marks the models, among those that answered it, that do best on the other items."""

    mean: FloatArray
    spread: FloatArray
    p_value: FloatArray
    discrimination: FloatArray
    best: BoolArray  # items x models
    best_mean: FloatArray
    best_drop: FloatArray


def levelled(ratings: Ratings) -> tuple[IntArray, FloatArray]:
    """The items that have scores, and items x models x judges scores less each judge's leniency."""
    items, place = np.unique(ratings.item, return_inverse=True)
    scores = np.full((len(items), ratings.models, ratings.judges), np.nan)
    scores[place, ratings.model, ratings.judge] = ratings.score - judge_severity(ratings).value[ratings.judge]
    return items, scores


def _variance(values: FloatArray, axis: int) -> FloatArray:
    squares = np.nansum((values - np.expand_dims(mean_of(values, axis), axis)) ** 2, axis)
    return ratio(squares, np.maximum(np.isfinite(values).sum(axis) - 1, 0)).round(12)


def disagreement(scores: FloatArray, rotated: bool = False) -> Disagreement:
    """value = √(total / count), where total is the sum over an item's answers of the variance between their judges.

    `p_value` is the chance of as large a total, were each answer any answer of the same model. Variances of few-valued
    scores are too skewed for a chi-square test, so the null is Pearson's type III with that sum's three cumulants.
    The interval is value·√(df / χ²(df)), with Satterthwaite's (1946) df = 2·expected² / variance.

    Where the panel is `rotated`, an answer is compared with those of the same judges, since some pairs always differ.
    """
    variances = _variance(scores, 2)
    known, judges = np.isfinite(variances), np.isfinite(scores).sum(2)
    # An answer with fewer judges has a less steady variance, so it is compared with its like.
    seen = np.isfinite(scores).reshape(-1, scores.shape[2])
    like = np.unique(seen, axis=0, return_inverse=True)[1].reshape(judges.shape) if rotated else judges
    cell = like * scores.shape[1] + np.arange(scores.shape[1])
    cumulants = np.zeros((3, *variances.shape))
    for code in np.unique(cell[known]):
        own = cell == code
        alike = like == code // scores.shape[1], judges == judges[own][0]
        pools = (variances[own], *(variances[those] for those in alike), variances[known])
        pool = next((found for found in pools if len(found) >= _FEWEST_PER_MODEL), pools[-1])
        centred = pool - pool.mean()
        cumulants[:, own] = np.array([pool.mean(), (centred**2).mean(), (centred**3).mean()])[:, None]
    expected, variance, third = cumulants.sum(axis=2)
    total, count = np.nansum(variances, axis=1), known.sum(axis=1)
    spread = np.sqrt(variance)
    skew = np.maximum(np.nan_to_num(ratio(third, spread**3)), 0)
    p_value = np.where(spread > 1e-9, _pearson_tail(ratio(total - expected, spread), skew), 1.0)
    value = np.sqrt(ratio(total, count))
    # Never more degrees of freedom than normal scores would give.
    df = np.minimum(ratio(2 * expected**2, variance), np.where(known, judges - 1, 0).sum(axis=1))
    low, high = (np.where(value > 0, value * np.sqrt(df / special.chdtri(df, q)), np.nan) for q in (TAIL, 1 - TAIL))
    tested = (count > 0) & ((count > 0).sum() > 1)
    return Disagreement(value, np.minimum(low, value), high, np.where(tested, p_value, np.nan), variances)


def separation(scores: FloatArray, ratings: Ratings) -> Separation:
    """`p_value` is of F = the item's mean square for models / the model x judge mean square, pooled over items.

    `discrimination` is the corrected item-total correlation: Pearson's r of `panel` with the models' means `elsewhere`.
    """
    panel = mean_of(scores, 2)
    there, judges = np.isfinite(panel), np.isfinite(scores).sum(axis=2)
    models, mean = there.sum(axis=1), mean_of(panel, 1)
    residual = scores - panel[:, :, None]
    residual -= mean_of(residual, 1)[:, None, :]  # a judge's taste for the whole item reorders nothing
    df = np.maximum(judges.sum(axis=1) - models - np.isfinite(scores).any(axis=1).sum(axis=1) + 1, 0).sum()
    p_value = np.full(len(panel), np.nan)
    if df:
        centre = np.nansum(scores, axis=(1, 2)) / judges.sum(axis=1)
        between = ratio(np.nansum(judges * (panel - centre[:, None]) ** 2, axis=1), models - 1)
        p_value = special.fdtrc(models - 1, df, between.round(12) / max(np.nansum(residual**2) / df, 1e-12))

    # Each model's level on the other items, so that an item does not vouch for itself.
    level, answered = model_means(ratings).value, there.sum(axis=0)
    elsewhere = np.where(there, ratio(level * answered - panel, answered - 1), np.nan).round(9)
    x, y = (np.where(np.isfinite(elsewhere), side, np.nan) for side in (panel, elsewhere))
    x, y = x - mean_of(x, 1)[:, None], y - mean_of(y, 1)[:, None]
    correlation = ratio(np.nansum(x * y, axis=1), np.sqrt(np.nansum(x**2, axis=1) * np.nansum(y**2, axis=1)))
    rank = np.where(np.isnan(elsewhere), np.inf, rank_range(-elsewhere.T)[0].T)
    best = rank <= np.clip((models + 1) // 2, 2, MOST_BEST)[:, None]
    discrimination = np.where(np.isfinite(elsewhere).sum(axis=1) > 2, correlation, np.nan)
    best_mean = mean_of(np.where(best, panel, np.nan), 1)
    best_drop = np.where(models > 1, mean_of(np.where(best, elsewhere - panel, np.nan), 1), np.nan)
    return Separation(mean, np.sqrt(_variance(panel, 1)), p_value, discrimination, best, best_mean, best_drop)


def false_discovery(p_values: FloatArray) -> FloatArray:
    """Benjamini and Hochberg (1995): the i-th smallest of m defined values becomes the least m·p_j / j for j ≥ i."""
    adjusted, known = np.full(len(p_values), np.nan), np.isfinite(p_values)
    if known.any():
        order = np.argsort(p_values)[: known.sum()][::-1]
        adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return adjusted


def _pearson_tail(z: FloatArray, skew: FloatArray) -> FloatArray:
    """Of Pearson's type III distribution. `scipy.stats` has it too, but takes longer to load than this study to run."""
    shape = 4 / np.maximum(skew, _LEAST_SKEW) ** 2
    gamma = special.gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    return np.where(skew < _LEAST_SKEW, special.ndtr(-z), gamma)
