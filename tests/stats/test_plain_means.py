"""Means, ranks, paired tests, variance components and item statistics against plain versions."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import optimize, stats

from jcbench.stats.components import variance_components
from jcbench.stats.correlation import rank_correlation, resampled_correlation
from jcbench.stats.discrimination import share_above
from jcbench.stats.estimate import Estimate
from jcbench.stats.item_quality import disagreement, false_discovery, levelled, separation
from jcbench.stats.means import judge_severity, model_means, ranking, reliability
from jcbench.stats.paired import signed_rank
from jcbench.stats.power import Precision
from jcbench.stats.ratings import Ratings
from jcbench.stats.resampling import Bootstrap, widening

pytestmark = pytest.mark.parametrize("seed", range(3))


def crossed(seed, shape=(12, 4, 3), missing=0.0):
    """Items x models x judges, with every main effect and interaction."""
    rng, scores = np.random.default_rng(seed), np.zeros(shape)
    for varies in product((False, True), repeat=3):
        scores += rng.normal(size=np.where(varies, shape, 1))
    return np.where(rng.random(shape) < missing, np.nan, scores)


def ratings_of(scores):
    item, model, judge = np.nonzero(np.isfinite(scores))
    return Ratings(scores[item, model, judge], item, model, judge, item, *scores.shape[1:], len(scores))


def dummies(*columns):
    return np.hstack([column[:, None] == np.unique(column) for column in columns]).astype(float)


def test_least_squares_means_and_their_influence(seed):
    r = ratings_of(crossed(seed, missing=0.2))
    design = dummies(r.model, r.judge, r.item)
    effects = np.linalg.lstsq(design, r.score)[0]
    target = np.hstack([np.eye(4), np.full((4, 3), 1 / 3), np.full((4, 12), 1 / 12)])
    residual, difficulty, found = r.score - design @ effects, effects[7:], model_means(r)
    assert found.value == pytest.approx(target @ effects)
    for item in range(12):
        sandwich = target @ np.linalg.pinv(design) @ (residual * (r.item == item))
        assert found.influence[item] == pytest.approx(sandwich + (difficulty[item] - difficulty.mean()) / 12)


def test_a_judges_severity_is_its_effect_beside_one_for_every_answer(seed):
    r = ratings_of(crossed(seed, missing=0.2))
    effects = np.linalg.lstsq(dummies(r.judge, r.item * 4 + r.model), r.score)[0][:3]
    assert judge_severity(r).value == pytest.approx(effects - effects.mean())


def test_reliability(seed):
    scores = crossed(seed, (40, 6, 1))
    table = scores[:, :, 0]
    residual = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    error, variance = (residual**2).sum() / 39 / 5 / 40, table.mean(axis=0).var(ddof=1)
    found = reliability(model_means(ratings_of(scores)))
    assert found.value == pytest.approx(1 - error / variance)
    for end, tail in ((found.low, 0.975), (found.high, 0.025)):
        assert stats.ncx2.cdf(5 * variance / error, 5, 5 * end / (1 - end)) == pytest.approx(tail)


def test_ranks(seed):
    rng = np.random.default_rng(seed)
    value, deviations = rng.normal(size=5), rng.normal(0, 0.4, (5, 201))
    found, resampled = ranking(value, deviations, np.full(5, 20)), value[:, None] + widening(20) * deviations
    for model in range(5):
        ranks = sorted(1 + sum(means > means[model]) for means in resampled.T)
        assert found.rank[model] == 1 + sum(value > value[model])
        assert (found.low[model], found.high[model]) == (ranks[5], ranks[195])
        assert found.first[model].mean() == pytest.approx(ranks.count(1) / 201)


def test_both_intervals_of_a_rank_correlation(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, 7))
    rho, found = stats.spearmanr(x, y).statistic, rank_correlation(x, y).estimate
    half = stats.norm.ppf(0.975) * np.sqrt((1 + rho**2 / 2) / 4)
    assert (found.low, found.high) == pytest.approx(np.tanh([np.arctanh(rho) - half, np.arctanh(rho) + half]))

    xs, ys = (side[:, None] + rng.normal(0, 0.2, (7, 30)) for side in (x, y))
    rhos = [stats.spearmanr(a, b).statistic for a, b in zip(xs.T, ys.T, strict=True)]
    arm = widening(50) * max(abs(np.quantile(rhos, tail) - np.median(rhos)) for tail in (0.025, 0.975))
    centres, found = (rho, rho - 2 * (np.mean(rhos) - rho)), resampled_correlation(rho, xs, ys, 50)
    assert (found.low, found.high) == pytest.approx(np.clip([min(centres) - arm, max(centres) + arm], -1, 1))


def test_the_signed_rank_test_with_ties_and_clusters_counts_every_pattern_of_signs(seed):
    differences, cluster = np.random.default_rng(seed).integers(-2, 4, 16).astype(float), np.arange(16) // 2
    kept = differences != 0
    signed = np.sign(differences[kept]) * stats.rankdata(abs(differences[kept]))
    totals = [signed @ np.array(signs)[cluster[kept]] for signs in product((1, -1), repeat=8)]
    assert signed_rank(differences, cluster).p_value == pytest.approx(np.mean(np.abs(totals) >= abs(signed.sum())))


def test_the_share_above_zero_inverts_the_binomial_test(seed):
    gaps = np.random.default_rng(seed).normal(0.3, 1, 25)
    found, wins = share_above(gaps, np.arange(25)), sum(gaps > 0)
    assert found.value == pytest.approx(wins / 25)
    assert (stats.binom.sf(wins - 1, 25, found.low), stats.binom.cdf(wins, 25, found.high)) == pytest.approx(
        [0.025] * 2
    )


def test_variance_components_with_gaps_and_repeats_from_every_pair_of_scores(seed):
    r, rng = ratings_of(crossed(seed, (25, 4, 3), missing=0.15)), np.random.default_rng(seed)
    repeats = rng.integers(1, 4, len(r.score)).astype(float)
    squares = 0.2 * (repeats - 1) * rng.random(len(repeats))
    repeat, cell = squares.sum() / (repeats - 1).sum(), r.model * 3 + r.judge
    means, size = np.linalg.lstsq(dummies(cell, r.item), r.score)[0][:12], np.bincount(cell)
    means += np.mean(r.score - means[cell])
    residual = (r.score - means[cell]) * np.sqrt(size / (size - 1))[cell]

    def by_kind(pairs, model, judge, value):
        kinds = [(True, False), (False, True), (True, True)]
        chosen = [[(a, b) for a, b in pairs if (model[a] != model[b], judge[a] != judge[b]) == kind] for kind in kinds]
        return np.array([np.mean([value(a, b) for a, b in some]) for some in chosen])

    def decomposed(models, judges, both):
        interaction = np.clip(models + judges - both, 0, max(models, 0))
        return max(models - interaction, 0), max(judges - interaction, 0), interaction

    pairs = [pair for item in range(25) for pair in combinations(np.flatnonzero(r.item == item), 2)]
    halves = by_kind(pairs, r.model, r.judge, lambda a, b: (residual[a] - residual[b]) ** 2 / 2)
    noise = by_kind(pairs, r.model, r.judge, lambda a, b: repeat * (1 / repeats[a] + 1 / repeats[b]) / 2)
    cells = list(combinations(range(12), 2))
    between = by_kind(cells, *np.divmod(np.arange(12), 3), lambda a, b: (means[a] - means[b]) ** 2 / 2)
    within = decomposed(*(halves - noise))
    expected = {"repeat": repeat, "item": max(np.mean(residual**2 - repeat / repeats) - sum(within), 0)}
    expected |= zip(("item:model", "item:judge", "item:model:judge"), within, strict=True)
    averaging = np.array([np.isin(range(25), r.item[cell == one]) / size[one] for one in range(12)])
    apart = by_kind(cells, *np.divmod(np.arange(12), 3), lambda a, b: ((averaging[a] - averaging[b]) ** 2).sum() / 2)
    between[1] -= apart[1] * within[0]
    expected |= zip(("model", "judge", "model:judge"), decomposed(*(between - halves * np.mean(1 / size))), strict=True)
    found = variance_components(r, repeats, squares, Bootstrap(25, 10))
    assert {name: values[0] for name, values in found.variances.items()} == pytest.approx(expected)
    gap = 2 * (expected["item:model"] + found.clustering[0] + (expected["item:model:judge"] + repeat / 2) / 5)
    assert found.gap_variance(judges=5, repeats=2).value == pytest.approx(gap)


def test_the_items_needed_are_the_first_that_reach_the_power(seed):
    size, variance = np.random.default_rng(seed).uniform(0.6, 1, 2)

    def power(items):
        df = items / 2 - 1
        return stats.nct.sf(stats.t.ppf(0.975, df), df, size * np.sqrt(items / variance))

    precision = Precision(Estimate(variance), cluster_size=2, fewest_clusters=2)
    assert precision.items(size, 0.8)[0] == np.ceil(optimize.brentq(lambda items: power(items) - 0.8, 4, 100))


def test_item_disagreement(seed):
    scores = crossed(seed, (25, 3, 3))
    variances, found = scores.var(axis=2, ddof=1), disagreement(scores)
    mean, variance, third = (
        sum(one.mean() if order == 1 else stats.moment(one, order) for one in variances.T) for order in (1, 2, 3)
    )
    shape, scale = 4 * variance**3 / third**2, third / variance / 2
    null, df = stats.gamma(shape, mean - shape * scale, scale), min(2 * mean**2 / variance, 3 * 2)
    for item, row in enumerate(variances):
        ends = np.sqrt(row.mean() * df / stats.chi2.ppf([0.975, 0.025], df))
        assert (found.value[item], found.low[item], found.high[item]) == pytest.approx((np.sqrt(row.mean()), *ends))
        assert found.p_value[item] == pytest.approx(null.sf(row.sum()))


def test_item_separation(seed):
    raw = crossed(seed)
    found, panel = separation(levelled(ratings_of(raw))[1], ratings_of(raw)), raw.mean(axis=2)
    design = dummies(*np.indices((4, 3)).reshape(2, -1))
    noise = sum(((y.ravel() - design @ np.linalg.lstsq(design, y.ravel())[0]) ** 2).sum() for y in raw) / (12 * 6)
    for item, row in enumerate(panel):
        elsewhere = np.delete(panel, item, axis=0).mean(axis=0)
        best = np.argsort(-elsewhere)[:2]
        assert found.p_value[item] == pytest.approx(stats.f.sf(3 * row.var(ddof=1) / noise, 3, 12 * 6))
        assert found.discrimination[item] == pytest.approx(np.corrcoef(row, elsewhere)[0, 1])
        assert found.best_drop[item] == pytest.approx((elsewhere - row)[best].mean())


def test_false_discovery(seed):
    p = np.random.default_rng(seed).random(9) ** 3
    expected = [min(9 * other / sum(p <= other) for other in p if other >= one) for one in p]
    assert false_discovery(np.append(p, np.nan)) == pytest.approx([*expected, np.nan], nan_ok=True)
