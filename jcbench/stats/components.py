"""Variance components of score = model + item + judge + their interactions + repeat, with gaps allowed.

Half the squared difference of two scores estimates the sum of the components that they do not share (after Koch 1968).
Within an item, on residuals from the means of model x judge cells, and less the repeats' noise, these semivariances are

    models = item:model + item:model:judge            for another model and the same judge
    judges = item:judge + item:model:judge            for the same model and another judge
    both = item:model + item:judge + item:model:judge

The cells' means, less their sampling error, give model, judge and model:judge alike; item is the rest of the residual
variance. None goes below zero. On complete data these are the analysis of variance's estimates.
"""

from dataclasses import dataclass, replace

import numpy as np

from .estimate import Estimate, FloatArray, IntArray, ratio
from .ratings import Ratings
from .resampling import Bootstrap, interval, summing, tally

NAMES = ("model", "item", "judge", "item:model", "item:judge", "model:judge", "item:model:judge", "repeat")
FEWEST_ITEMS = 5  # clusters that a component rests on
_BACKFITS = 50


@dataclass(frozen=True)
class Components:
    """Each array holds the estimate and then its resamples. A component that is absent hides in another.

    Without repeats, `repeat` is in item:model:judge; with one judge, each interaction with it is in the other part.
    `clustering` is what items of one cluster add to item:model's part in the variance of a mean.
    """

    variances: dict[str, FloatArray]
    clustering: FloatArray
    clusters: int

    def estimate(self, name: str) -> Estimate:
        return self._with_interval(self.variances[name])

    def gap_variance(self, judges: int, repeats: int, among: int = 0) -> Estimate:
        """Of one item's difference between two models, each scored by the mean of a fixed panel.

        It is 2·(item:model + clustering + (item:model:judge + repeat / repeats) / judges). Judges who take
        turns `among` more add 2·model:judge·(1 / judges − 1 / among).
        """
        part = self.variances
        noise = (part.get("item:model:judge", 0.0) + part.get("repeat", 0.0) / repeats) / judges
        if among > judges:
            noise = noise + part.get("model:judge", 0.0) * (1 / judges - 1 / among)
        return self._with_interval(2 * (part["item:model"] + self.clustering + noise))

    def _with_interval(self, values: FloatArray) -> Estimate:
        """Taken on the cube root, which makes a variance's skewed distribution nearly normal."""
        root = interval(np.cbrt(values[0]), np.cbrt(values[1:]), self.clusters, bounds=(0, np.inf), recentre=True)
        if root.low is None or root.high is None:
            return Estimate(float(values[0]), reason=root.reason)
        return Estimate(float(values[0]), min(root.low**3, float(values[0])), max(root.high**3, float(values[0])))


def variance_components(
    ratings: Ratings, repeats: FloatArray, squares: FloatArray, bootstrap: Bootstrap
) -> Components | None:
    """Each rating is the mean of `repeats` scores, whose squared deviations from it sum to `squares`.

    None unless some judge scored two models on each of a few items.
    """
    cell = ratings.model * ratings.judges + ratings.judge
    keep = np.bincount(cell)[cell] > 1
    if not keep.any():
        return None
    ratings, repeats, squares = ratings.where(keep), repeats[keep], squares[keep]
    (cells, cell), item = np.unique(cell[keep], return_inverse=True), _dense(ratings.item)
    size, cluster = np.bincount(cell), ratings.cluster
    effects, difficulty = _backfitted(ratings.score, cell, item)
    # Fitting a cell's mean takes one degree of freedom from its residuals.
    residual = (ratings.score - effects[cell]) * np.sqrt(size / (size - 1))[cell]
    squared, pairs = _pair_sums(residual[:, None], item, ratings.model, ratings.judge)
    by_cluster = summing(cluster, bootstrap.clusters)
    within = np.array([(by_cluster @ each.T).T for each in (squared[:, :, 0], pairs, pairs / repeats)])
    support = (within[1] > 0).sum(axis=1)
    if support[0] < FEWEST_ITEMS:
        return None
    panel = bool(support.min() >= FEWEST_ITEMS)
    repeated = len(np.unique(cluster[repeats > 1])) >= FEWEST_ITEMS
    totals = (by_cluster @ np.column_stack([squares, repeats - 1, residual**2, repeats * 0 + 1, 1 / repeats])).T
    deviation = (ratings.score - effects[cell] - difficulty[item]) / size[cell]
    influence = tally(cell, cluster, deviation, (len(cells), bootstrap.clusters))
    products = _clustering(ratings, residual, bootstrap.clusters)
    # Two judges who scored a model on different items also differ by this many times item:model.
    averaging = tally(cell, item, 1 / size[cell], (len(cells), int(item.max()) + 1)).toarray()
    apart, links = _pair_sums(averaging, cells * 0, *np.divmod(cells, ratings.judges))
    unshared = apart[1].sum() / max(links[1].sum(), 1)

    def statistic(counts: FloatArray) -> FloatArray:
        repeat_squares, freedom, total, count, single = totals @ counts
        repeat = ratio(repeat_squares, freedom) if repeated else repeat_squares * 0
        sums, number, noise = within @ counts
        semivariance = ratio(sums - repeat * noise, number)
        item_model, item_judge, triple = _decomposed(semivariance, panel)
        item_alone = (total - repeat * single) / np.maximum(count, 1) - item_model - item_judge - triple
        cell_means = effects[:, None] + influence @ (counts - 1)
        table, links = _pair_sums(cell_means, cells * 0, *np.divmod(cells, ratings.judges))
        between = ratio(table.sum(axis=1), links.sum(axis=1)[:, None]) - ratio(sums, number) * np.mean(1 / size)
        between[1] -= unshared * item_model
        model, judge, model_judge = _decomposed(between, panel)
        found = [
            model,
            item_alone,
            judge,
            item_model,
            item_judge,
            model_judge,
            triple,
            repeat,
            ratio(*(products @ counts)),
        ]
        return np.maximum(found, 0)

    values = np.column_stack([bootstrap.observed(statistic), bootstrap.replicates(statistic, len(cells))])
    known = [name for name in NAMES if (panel or "judge" not in name) and (repeated or name != "repeat")]
    return Components({name: values[NAMES.index(name)] for name in known}, values[-1], int(support[0]))


def _dense(codes: IntArray) -> IntArray:
    return np.unique(codes, return_inverse=True)[1]


def _backfitted(score: FloatArray, cell: IntArray, item: IntArray) -> tuple[FloatArray, FloatArray]:
    """The effects of cells and of items, so that a cell that missed the hard items does not look better for it."""
    difficulty = np.zeros(item.max() + 1)
    for _ in range(_BACKFITS):
        effects = np.bincount(cell, score - difficulty[item]) / np.bincount(cell)
        difficulty = np.bincount(item, score - effects[cell]) / np.bincount(item)
    return effects, difficulty


def _pair_sums(values: FloatArray, item: IntArray, model: IntArray, judge: IntArray) -> tuple[FloatArray, FloatArray]:
    """Each row's share of half the squared differences, and of the number, of three kinds of pairs within an item.

    The kinds: another model and the same judge, the same model and another judge, and another of both.
    """
    squared, pairs = [], []
    for group in (item * (judge.max() + 1) + judge, item * (model.max() + 1) + model, item):
        group = _dense(group)
        size = np.bincount(group)
        means = summing(group, len(size)) @ values / size[:, None]
        squared.append(size[group, None] * (values - means[group]) ** 2)
        pairs.append(size[group] - 1.0)
    squared[2], pairs[2] = squared[2] - squared[0] - squared[1], pairs[2] - pairs[0] - pairs[1]
    return np.array(squared), np.array(pairs)


def _decomposed(semivariance: FloatArray, panel: bool) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The model's part, the judge's and their interaction, from the three kinds of pairs."""
    models, judges, both = semivariance
    if not panel:
        return np.maximum(models, 0), np.zeros_like(models), np.zeros_like(models)
    # What one judge's scores of two models differ by is measured directly, so its two parts keep their sum.
    interaction = np.clip(models + judges - both, 0, np.maximum(models, 0))
    return np.maximum(models, 0) - interaction, np.maximum(judges - interaction, 0), interaction


def _clustering(ratings: Ratings, residual: FloatArray, clusters: int) -> FloatArray:
    """Per cluster: the products of one model's standing on different items, and the answers that they rest on."""
    answers = replace(ratings, score=residual).by_answer()
    standing, item = np.nanmean(answers.scores, axis=1), _dense(answers.item)
    size = np.bincount(item)
    standing = standing - (np.bincount(item, standing) / size)[item]
    sums = tally(answers.model, answers.cluster, standing, (ratings.models, clusters))
    products = sums.power(2).sum(axis=0) - np.bincount(answers.cluster, standing**2, clusters)
    return np.array([products, np.bincount(answers.cluster, (1 - 1 / size)[item], clusters)])
