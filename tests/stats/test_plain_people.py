"""The methods that set judges beside people, against plain versions."""

import numpy as np
import pytest
from scipy import optimize, stats

from jcbench.stats.annotators import annotator_test, likeness
from jcbench.stats.corrected import corrected_means
from jcbench.stats.resampling import Bootstrap

pytestmark = pytest.mark.parametrize("seed", range(3))


def rated(seed, answers, noises):
    rng = np.random.default_rng(seed)
    return np.clip((rng.normal(3, 0.9, (answers, 1)) + rng.normal(0, noises, (answers, len(noises)))).round(), 1, 5)


def judge_and_people(seed):
    scores = rated(seed, 90, [0.5, 0.3, 0.6, 0.9, 1.4])
    scores[np.random.default_rng(seed).random(scores.shape) < 0.15] = np.nan
    return scores[:, 0], scores[:, 1:], np.arange(90) // 2


def shared_answers(judge, people, person):
    """Each answer that the judge, the person and somebody else scored, with the others' scores."""
    for answer, row in enumerate(people):
        others = [score for at, score in enumerate(row) if at != person and not np.isnan(score)]
        if others and not np.isnan(judge[answer] + row[person]):
            yield answer, np.array(others)


def test_the_annotator_test_with_gaps_and_clusters(seed):
    (judge, people, cluster), p_values, shares = judge_and_people(seed), [], []
    for person in range(4):
        by_cluster = {}
        for answer, others in shared_answers(judge, people, person):
            ours, theirs = (np.sqrt(np.mean((one - others) ** 2)) for one in (judge[answer], people[answer, person]))
            by_cluster.setdefault(cluster[answer], []).append(int(theirs <= ours) - int(ours <= theirs))
        behind, n = np.concatenate(list(by_cluster.values())), len(by_cluster)
        squares = sum((sum(some) - len(some) * behind.mean()) ** 2 for some in by_cluster.values())
        p_values.append(stats.t.cdf((behind.mean() - 0.1) * len(behind) / np.sqrt(squares * n / (n - 1)), n - 1))
        shares.append(np.mean(behind <= 0))
    step = 0.05 / 4 / (1 + 1 / 2 + 1 / 3 + 1 / 4)
    bar = max((p for rank, p in enumerate(sorted(p_values), 1) if p <= rank * step), default=0)
    found = annotator_test(judge, people, cluster, Bootstrap(45, 20), 0.1)
    assert found.p_values == pytest.approx(p_values)
    assert list(found.wins) == [p <= bar for p in p_values]
    assert found.advantage.value == pytest.approx(np.mean(shares))


def test_correlations_with_the_other_people_weigh_persons_by_their_answers(seed):
    (judge, people, cluster), rhos, sizes = judge_and_people(seed), [], []
    for person in range(4):
        rows, others = zip(*shared_answers(judge, people, person), strict=True)
        means = [one.mean() for one in others]
        rhos.append([stats.spearmanr(side[list(rows)], means).statistic for side in (people[:, person], judge)])
        sizes.append(len(rows))
    found = likeness(judge, people, cluster, Bootstrap(45, 20))
    assert (found.person.value, found.judge.value) == pytest.approx(np.average(rhos, axis=0, weights=sizes))


def test_prediction_powered_means_their_intervals_and_a_gap(seed):
    (f, y), (item, model) = rated(seed, 80, [0.6, 0.6]).T, np.divmod(np.arange(80), 2)
    y[item >= 14] = np.nan

    def plain(keep):
        samples = [keep & (model == m) & (item < 14) for m in (0, 1)]
        x, target = (np.concatenate([side[rows] - side[rows].mean() for rows in samples]) for side in (f, y))
        weight = np.clip(x @ target / (x @ x), 0, 1)
        shortfall = [f[keep & (model == m)].mean() - f[rows].mean() for m, rows in enumerate(samples)]
        return np.array([y[rows].mean() for rows in samples]) + weight * np.array(shortfall)

    value, sizes = plain(item >= 0), [14] * 14 + [40] * 26
    jackknife = np.array([(value - plain(item != one)) * np.sqrt((n - 1) / n) for one, n in enumerate(sizes)])
    covariance, t = jackknife.T @ jackknife, stats.t.ppf(0.975, 13)
    dispersion = np.trace(covariance) / sum((value - 1) * (5 - value))

    def wilson(mean, centre):
        return (mean - centre) ** 2 - t**2 * dispersion * (mean - 1) * (5 - mean)

    found = corrected_means(f, y, model, item, 2, (1, 5))
    for mean, centre, error in zip(found.means, value, np.sqrt(np.diag(covariance)), strict=True):
        low, high = (optimize.brentq(wilson, centre, end, (centre,)) for end in (1, 5))
        expected = centre, min(low, centre - t * error), max(high, centre + t * error)
        assert (mean.value, mean.low, mean.high) == pytest.approx(expected)
    (a, b), r = found.means, covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    down, up = a.value - a.low, b.high - b.value
    assert found.gap(0, 1).low == pytest.approx(a.value - b.value - np.sqrt(down**2 + up**2 - 2 * r * down * up))
