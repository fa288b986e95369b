"""Models' mean scores, adjusted where judges or items are missing, and the ranks that follow."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import linalg, sparse, special

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, IntArray
from .ratings import Ratings
from .resampling import summing, widening


@dataclass(frozen=True)
class Means:
    """NaN marks a model without scores. `unadjusted` names effects that the gaps call for but do not identify."""

    value: FloatArray
    influence: FloatArray  # clusters x models: each cluster's share of the sampling error
    clusters: IntArray  # how many clusters each model's mean rests on
    complete: bool
    unadjusted: tuple[str, ...] = ()


def model_means(ratings: Ratings) -> Means:
    """Least-squares means (Searle, Speed and Milliken 1980) of score = model + judge + item.

    value = model + the mean judge effect + the mean item effect, the plain mean where nothing is missing. A cluster's
    influence is its term of the sandwich, target·(XᵀX)⁻·Xᵀ·residual, plus its items' share of the mean item effect.
    """
    value = np.full(ratings.models, np.nan)
    influence = np.zeros((ratings.clusters, ratings.models))
    clusters = ratings.distinct_per_model(ratings.cluster)
    if not len(ratings.score):
        return Means(value, influence, clusters, complete=True)
    sizes = [len(np.unique(codes)) for codes in (ratings.item, ratings.model, ratings.judge)]
    complete = len(ratings.score) == np.prod(sizes)
    attempts: list[tuple[str, ...]] = [()] * (not complete) + [("item",), ("judge",)] * (not complete)
    for left_out in [*attempts, ("item", "judge")]:
        if fitted := _additive(ratings, "item" not in left_out, "judge" not in left_out):
            break
    assert fitted is not None  # the last attempt is the plain mean, which always exists
    value[clusters > 0], influence[:, clusters > 0] = fitted
    return Means(value, influence, clusters, bool(complete), () if complete else left_out)


def _indicators(codes: IntArray) -> sparse.csr_array:
    present, dense = np.unique(codes, return_inverse=True)
    return summing(dense, len(present)).T.tocsr()


def _additive(ratings: Ratings, items: bool, judges: bool) -> tuple[FloatArray, FloatArray] | None:
    """The means and their influence values, or None where the effects are confounded with the models."""
    design = _indicators(ratings.model)
    target = np.eye(design.shape[1])
    if judges:
        by_judge = _indicators(ratings.judge)
        design = sparse.hstack([design, by_judge], format="csr")
        target = np.hstack([target, np.full((len(target), by_judge.shape[1]), 1 / by_judge.shape[1])])
    by_cluster = summing(ratings.cluster, ratings.clusters)
    score, normal = ratings.score, (design.T @ design).toarray()
    if items:  # item effects are swept out, so the equations stay as small as models + judges
        by_item = _indicators(ratings.item)
        size = by_item.sum(axis=0)
        item_design, item_score = (by_item.T @ design).toarray() / size[:, None], by_item.T @ score / size
        score = score - by_item @ item_score
        normal -= item_design.T @ (item_design * size[:, None])
        target = target - item_design.mean(axis=0)
    inverse = linalg.pinvh(normal, atol=1e-7)
    if not np.allclose(target @ inverse @ normal, target, atol=1e-6):
        return None
    effects = inverse @ (design.T @ score)
    residual = score - design @ effects
    value = target @ effects
    influence = np.zeros((ratings.clusters, 1))
    if items:
        residual += by_item @ (item_design @ effects)
        value += item_score.mean()
        difficulty = item_score - item_design @ effects
        share = by_item @ ((difficulty - difficulty.mean()) / size / len(size))
        influence = (by_cluster @ share)[:, None]
    gradient = (by_cluster.multiply(residual) @ design).toarray()
    return value, influence + gradient @ inverse @ target.T


def judge_severity(ratings: Ratings) -> Means:
    """Each judge's mean less the average judge's, on the same answers."""
    answer = ratings.item * ratings.models + ratings.model
    swapped = replace(ratings, item=answer, model=ratings.judge, judge=answer * 0, models=ratings.judges, judges=1)
    means = model_means(swapped)
    present = means.clusters > 0
    influence = means.influence - means.influence[:, present].mean(axis=1, keepdims=True)
    return replace(means, value=means.value - means.value[present].mean(), influence=influence)


@dataclass(frozen=True)
class Ranking:
    """Rank 1 is the highest mean. The other fields are NaN for a model with a single cluster."""

    rank: IntArray
    low: FloatArray
    high: FloatArray
    first: FloatArray  # models x resamples: each model's share of first place


def ranking(value: FloatArray, deviations: FloatArray, clusters: IntArray) -> Ranking:
    """Ranks with intervals, from the same resamples for all models, widened as the means' intervals are."""
    rank = scipy.stats.rankdata(-value.round(9), method="min").astype(np.int64)
    low, high, first = np.full(len(value), np.nan), np.full(len(value), np.nan), np.full(deviations.shape, np.nan)
    known = clusters > 1
    if known.any():
        factor = np.array([widening(int(count)) for count in clusters[known]])
        resampled = (value[known, None] + factor[:, None] * deviations[known]).round(9)
        best, worst = (scipy.stats.rankdata(-resampled, method=method, axis=0) for method in ("min", "max"))
        low[known] = np.minimum(np.quantile(best, TAIL, axis=1, method="lower"), rank[known])
        # Any of the models that cannot be resampled might be better.
        high[known] = np.maximum(np.quantile(worst, 1 - TAIL, axis=1, method="higher") + (~known).sum(), rank[known])
        first[known] = (best == 1) / (best == 1).sum(axis=0)
    return Ranking(rank, low, high, first)


def reliability(means: Means) -> Estimate:
    """The share of the variance between the models' means that is not item sampling error: 1 − error / variance.

    The interval takes `error` as known. spread = df·variance / error is then χ²(df, λ), and the truth λ / (λ + df).
    """
    present = means.clusters > 1
    if present.sum() < 2 or np.ptp(means.value[present]) < 1e-9:
        return Estimate(reason=phrase("it needs two models that differ, on two items"))
    fewest, df = int(means.clusters[present].min()), int(present.sum()) - 1
    # What all models share, such as an item's difficulty, does not reorder them.
    error = means.influence[:, present].var(axis=1, ddof=1).sum() * fewest / (fewest - 1)
    spread = df * means.value[present].var(ddof=1) / max(error, 1e-30)
    if spread > 1e6:
        return Estimate(1 - df / spread, reason=phrase("there is next to no sampling error"))
    low, high = (
        special.chndtrinc(spread, df, tail) if special.chdtr(df, spread) > tail else 0.0 for tail in (1 - TAIL, TAIL)
    )
    return Estimate(max(0.0, 1 - df / spread), float(low / (low + df)), float(high / (high + df)))
