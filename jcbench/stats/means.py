"""Models' mean scores, adjusted where judges or items are missing, and the ranks that follow."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse, special
from scipy.sparse import csgraph
from scipy.spatial import distance

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, IntArray
from .ratings import Ratings, distinct, present
from .resampling import crossed, rank_range, summing, widening


@dataclass(frozen=True)
class Means:
    """NaN marks a model without scores. `unadjusted` names what keeps pools of models from being compared."""

    value: FloatArray
    influence: FloatArray  # clusters x models: each cluster's share of the sampling error
    clusters: IntArray  # how many clusters each model's mean rests on
    complete: bool
    unadjusted: tuple[str, ...] = ()


@dataclass(frozen=True)
class Effects:
    """One additive fit. Differences are identified within a pool alone, and levels only if there is one pool."""

    value: FloatArray
    influence: FloatArray  # clusters x models
    pool: IntArray  # -1 for a model without scores


def model_means(ratings: Ratings) -> Means:
    """Least-squares means (Searle, Speed and Milliken 1980) of score = model + judge + item, fitted pool by pool.

    value = model + the mean judge effect + the mean item effect, the plain mean where nothing is missing. A cluster's
    influence is its term of the sandwich, target·(XᵀX)⁻·Xᵀ·residual, plus its items' share of the mean item effect.
    """
    found, clusters = model_effects(ratings), ratings.distinct_per_model(ratings.cluster)
    if found.pool.max() < 1:
        return Means(found.value, found.influence, clusters, _is_complete(ratings))
    for pool in range(found.pool.max() + 1):
        alone, members = model_means(ratings.where(found.pool[ratings.model] == pool)), found.pool == pool
        found.value[members], found.influence[:, members] = alone.value[members], alone.influence[:, members]
    apart = tuple(name for name in ("item", "judge") if _divides(getattr(ratings, name), ratings.model))
    return Means(found.value, found.influence, clusters, False, apart or ("item", "judge"))


def _is_complete(ratings: Ratings) -> bool:
    sizes = [len(present(codes)) for codes in (ratings.item, ratings.model, ratings.judge)]
    return bool(len(ratings.score) == np.prod(sizes))


def _divides(codes: IntArray, model: IntArray) -> bool:
    shared = _indicators(model).T @ _indicators(codes)
    return bool(csgraph.connected_components(shared @ shared.T)[0] > 1)


def model_effects(ratings: Ratings, covariate: FloatArray | None = None) -> Effects:
    """A pool is the models that chains of shared items and judges link: those whose differences are estimable.

    With a `covariate`, a value for each rating, the differences are those at equal values of it.
    """
    scored, influence = present(ratings.model), np.zeros((ratings.clusters, ratings.models))
    found = Effects(np.full(ratings.models, np.nan), influence, np.full(ratings.models, -1))
    if len(scored):
        adjust = covariate is not None or not _is_complete(ratings)
        found.value[scored], influence[:, scored], found.pool[scored] = _additive(ratings, adjust, covariate)
    return found


def _indicators(codes: IntArray) -> sparse.csr_array:
    first, dense = distinct(codes)
    return summing(dense, len(first)).T.tocsr()


def _additive(ratings: Ratings, adjust: bool, covariate: FloatArray | None) -> tuple[FloatArray, FloatArray, IntArray]:
    model, score = distinct(ratings.model)[1], ratings.score
    models = int(model.max()) + 1
    if not adjust:
        value = np.bincount(model, score) / (count := np.bincount(model))
        influence = crossed(ratings.cluster, model, (ratings.clusters, models), score - value[model]) / count
        return value, influence, np.zeros(models, dtype=np.int64)
    judge, item = distinct(ratings.judge)[1], distinct(ratings.item)[1]
    size, judges, ones = np.bincount(item), int(judge.max()) + 1, np.ones(len(score))
    terms = [(model, ones), (models + judge, ones)]
    terms += [] if covariate is None else [(np.full(len(score), models + judges), covariate)]
    columns, values = (np.column_stack(part).ravel() for part in zip(*terms, strict=True))
    design = sparse.csr_array((values, columns, np.arange(len(score) + 1) * len(terms)))
    # Item effects are swept out, so the equations stay as small as models + judges.
    item_design, item_score = summing(item, len(size), 1 / size[item]) @ design, np.bincount(item, score) / size
    score = score - item_score[item]
    normal = (design.T @ design - item_design.T @ item_design.multiply(size[:, None])).toarray()
    inverse = linalg.pinvh(normal, atol=1e-7, rtol=1e-12)
    unidentified = np.eye(len(normal)) - inverse @ normal
    target = np.eye(models, len(normal)) - item_design.sum(axis=0) / len(size)
    target[:, models : models + judges] += 1 / judges
    if covariate is not None or not np.allclose(target @ unidentified, 0, atol=1e-6):
        target[:, models:] = 0  # where judges go with items, each counts by its share of them

    effects = inverse @ (design.T @ score)
    residual = score - design @ effects + (item_design @ effects)[item]
    difficulty = item_score - item_design @ effects
    of_items = np.bincount(
        ratings.cluster, ((difficulty - difficulty.mean()) / size / len(size))[item], ratings.clusters
    )
    by_cluster = (summing(ratings.cluster, ratings.clusters, residual) @ design).toarray()
    influence = of_items[:, None] + by_cluster @ (inverse @ target.T)
    apart = distance.squareform(distance.pdist(unidentified[:models])) > 1e-6
    return target @ effects + item_score.mean(), influence, np.unique(apart.argmin(axis=1), return_inverse=True)[1]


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
    rank = rank_range(-value.round(9))[0]
    low, high, first = np.full(len(value), np.nan), np.full(len(value), np.nan), np.full(deviations.shape, np.nan)
    known = clusters > 1
    if known.any():
        factor = np.array([widening(int(count)) for count in clusters[known]])
        resampled = (value[known, None] + factor[:, None] * deviations[known]).round(9)
        best, worst = rank_range(-resampled)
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
