"""The bootstrap and the agreement coefficients against plain versions, on the data and on literal resamples."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from jcbench.stats import alpha, rater_pair, repeats
from jcbench.stats.icc import intraclass
from jcbench.stats.resampling import Bootstrap, clustered_mean
from jcbench.stats.retrieval import reciprocal_ranks, unit_means

CLUSTERS, RESAMPLES = 9, 20
CLUSTER = np.arange(2 * CLUSTERS) // 2
BOOTSTRAP = Bootstrap(CLUSTERS, RESAMPLES)

pytestmark = pytest.mark.parametrize("seed", range(3))


def panel(seed, missing=0.0):
    rng = np.random.default_rng(seed)
    ratings = np.clip(3 + rng.normal(size=(len(CLUSTER), 1)) + rng.normal(0, 0.8, (len(CLUSTER), 3)), 1, 5).round()
    return np.where(rng.random(ratings.shape) < missing, np.nan, ratings)


def plain_bootstrap(statistic, rows, recentre=True, bounds=(-np.inf, 1), clusters=CLUSTERS):
    """The statistic and its interval, from copying the rows of each drawn cluster."""
    draws = np.random.default_rng(0).integers(CLUSTERS, size=(RESAMPLES, CLUSTERS), dtype=np.int32)
    resampled = [statistic(np.concatenate([rows[one == CLUSTER] for one in drawn])) for drawn in draws]
    value, (low, median, high) = statistic(rows), np.quantile(resampled, [0.025, 0.5, 0.975])
    factor = np.sqrt(clusters / (clusters - 1)) * stats.t.ppf(0.975, clusters - 1) / stats.norm.ppf(0.975)
    ends = [value + factor * (end - (median if recentre else value)) for end in (low, high)]
    return pytest.approx((value, *np.clip(ends, *bounds)), abs=1e-9)


def numbers(estimate):
    return estimate.value, estimate.low, estimate.high


def pairable(ratings):
    return [unit for row in ratings if len(unit := [a for a in row if not np.isnan(a)]) > 1]


def paired_clusters(ratings):
    return len(set(CLUSTER[np.isfinite(ratings).sum(axis=1) > 1]))


def midrank(value, values):
    return sum(other < value for other in values) + (sum(other == value for other in values) + 1) / 2


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha(seed, level):
    def plain(ratings):
        units = pairable(ratings)
        values = [a for unit in units for a in unit]
        rank = {a: midrank(a, values) for a in set(values)}
        delta = {
            "nominal": lambda a, b: int(a != b),
            "ordinal": lambda a, b: rank[a] - rank[b],
            "interval": lambda a, b: a - b,
            "ratio": lambda a, b: (a - b) / (a + b),
        }[level]
        observed = sum(delta(a, b) ** 2 / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
        return 1 - (len(values) - 1) * observed / sum(delta(a, b) ** 2 for a, b in permutations(values, 2))

    ratings = panel(seed, 0.2)
    expected = plain_bootstrap(plain, ratings, clusters=paired_clusters(ratings))
    assert numbers(alpha.alpha(ratings, CLUSTER, BOOTSTRAP, level)) == expected


def test_alpha_within_models(seed):
    def plain(rows):
        units = pairable(rows[:, 1:])
        groups = [[a for unit in pairable(rows[rows[:, 0] == model, 1:]) for a in unit] for model in (0, 1)]
        n = sum(map(len, units))
        observed = sum((a - b) ** 2 / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
        return 1 - (observed / 2 / n) / (sum(len(group) * np.var(group) for group in groups) / (n - 2))

    ratings, model = panel(seed, 0.2), np.arange(len(CLUSTER)) % 2
    expected = plain_bootstrap(plain, np.column_stack([model, ratings]), clusters=paired_clusters(ratings))
    assert numbers(alpha.alpha_within(ratings, CLUSTER, model, BOOTSTRAP)) == expected


def test_fleiss_kappa_with_gaps(seed):
    def plain(ratings):
        units = pairable(ratings)
        agreement = np.mean([np.mean([a == b for a, b in permutations(unit, 2)]) for unit in units])
        chance = sum(np.mean([unit.count(value) / len(unit) for unit in units]) ** 2 for value in range(1, 6))
        return (agreement - chance) / (1 - chance)

    ratings = panel(seed, 0.2)
    expected = plain_bootstrap(plain, ratings, clusters=paired_clusters(ratings))
    assert numbers(alpha.fleiss_kappa(ratings, CLUSTER, BOOTSTRAP)) == expected


def test_all_six_iccs(seed):
    def plain(y):
        (n, k), unit, rater = y.shape, y.mean(axis=1), y.mean(axis=0)
        cells = list(product(range(n), range(k)))
        bms, jms = k * unit.var(ddof=1), n * rater.var(ddof=1)
        wms = sum((y[i, j] - unit[i]) ** 2 for i, j in cells) / n / (k - 1)
        ems = sum((y[i, j] - unit[i] - rater[j] + y.mean()) ** 2 for i, j in cells) / (n - 1) / (k - 1)
        return {
            "icc1_1": (bms - wms) / (bms + (k - 1) * wms),
            "icc2_1": (bms - ems) / (bms + (k - 1) * ems + k * (jms - ems) / n),
            "icc3_1": (bms - ems) / (bms + (k - 1) * ems),
            "icc1_k": (bms - wms) / bms,
            "icc2_k": (bms - ems) / (bms + (jms - ems) / n),
            "icc3_k": (bms - ems) / bms,
        }

    for name, found in intraclass(panel(seed), CLUSTER, BOOTSTRAP).items():
        assert numbers(found) == plain_bootstrap(lambda y, name=name: plain(y)[name], panel(seed))


def test_weighted_kappa(seed):
    def plain(rows):
        x, y = rows.T
        return 1 - len(x) * sum((a - b) ** 2 for a, b in rows) / sum((a - b) ** 2 for a in x for b in y)

    rows = panel(seed)[:, :2]
    assert numbers(rater_pair.weighted_kappa(*rows.T, CLUSTER, BOOTSTRAP)) == plain_bootstrap(plain, rows)


def test_spearman(seed):
    def plain(rows):
        return np.corrcoef([[midrank(a, side) for a in side] for side in rows.T])[0, 1]

    rows = panel(seed)[:, :2]
    assert numbers(rater_pair.spearman(*rows.T, CLUSTER, BOOTSTRAP)) == plain_bootstrap(plain, rows, bounds=(-1, 1))


def test_the_spread_of_repeats(seed):
    def plain(scores):
        answers = pairable(scores)
        return np.sqrt(sum(len(one) * np.var(one) for one in answers) / sum(len(one) - 1 for one in answers))

    scores = panel(seed)
    scores[::3, 0] = np.nan
    assert numbers(repeats.spread(scores, CLUSTER, BOOTSTRAP)) == plain_bootstrap(plain, scores, False, (0, np.inf))


def test_means_of_values_between_0_and_1(seed):
    ranks = panel(seed)[:, :1]
    values = np.array([1 / rank if rank <= 3 else 0 for [rank] in ranks])
    expected = plain_bootstrap(np.mean, values, False, (0, 1))
    assert numbers(clustered_mean(values, CLUSTER, BOOTSTRAP, (0, 1))) == expected
    assert numbers(unit_means(reciprocal_ranks(ranks, 3), CLUSTER, RESAMPLES)[0]) == expected
