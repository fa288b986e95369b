"""The methods for pairwise verdicts against plain versions."""

from collections import defaultdict
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy import optimize, special, stats

from jcbench.stats.latent.layout import Shift
from jcbench.stats.pairwise.bradley_terry import bradley_terry
from jcbench.stats.pairwise.order import order_effects
from jcbench.stats.pairwise.shares import share_interval
from jcbench.stats.pairwise.showings import Patterns
from jcbench.stats.pairwise.simulated_verdicts import Contest, draw
from jcbench.stats.pairwise.thurstone import Model
from jcbench.stats.resampling import Bootstrap

OWN = Shift(0, (0,))
GRID = np.linspace(-9, 9, 361)
MASS = stats.norm.pdf(GRID) * (GRID[1] - GRID[0])

pytestmark = pytest.mark.parametrize("seed", range(3))


def verdicts_of(seed, items=12):
    return draw(Contest(items=items, models=3, lead=0.3, span=0.8, tie=0.5, missing=0.2), seed)[0]


def test_bradley_terry_on_the_data_and_on_a_resample(seed):
    v, bootstrap = verdicts_of(seed), Bootstrap(12, 1)

    def plain(copies):
        def loss(p):
            level = p[v.first] - p[v.second] + p[3 + v.judge]
            each = v.outcome * special.log_expit(level) + (1 - v.outcome) * special.log_expit(-level)
            return p @ p / 200 - copies[v.item] @ each

        strength, position = np.split(optimize.minimize(loss, np.zeros(6), jac="3-point", tol=1e-9).x, 2)
        chance = [np.mean([special.expit(strength[m] - strength[k]) for k in range(3) if k != m]) for m in range(3)]
        return np.array([strength - strength.mean(), chance, position])

    [found], copies = bradley_terry(v, bootstrap), bootstrap.replicates(lambda counts: counts)[:, 0]
    np.testing.assert_allclose([found.strength, found.chance, found.position], plain(np.ones(12)), atol=1e-6)
    np.testing.assert_allclose([found.strengths[:, 0], found.chances[:, 0]], plain(copies)[:2], atol=1e-6)


def test_order_effects_with_repeats(seed):
    v = verdicts_of(seed)
    v, shown = replace(v, repeat=v.judge, judge=v.judge * 0), defaultdict(list)
    for item, first, second, outcome in zip(v.item, v.first, v.second, v.outcome, strict=True):
        shown[item, first, second].append(outcome)
    pairs = [(one, shown[item, b, a]) for (item, a, b), one in shown.items() if a < b and (item, b, a) in shown]
    first, second = (sum(one.count(side) / len(one) for pair in pairs for one in pair) for side in (1, 0))
    consistency = np.mean([np.mean([a == 1 - b for a, b in product(*pair)]) for pair in pairs])
    same = np.mean([np.mean([a == b for a, b in permutations(one, 2)]) for one in shown.values() if len(one) > 1])
    found = order_effects(v, Bootstrap(12, 20))
    assert (found.consistency.value, found.same_order.value) == pytest.approx((consistency, same))
    assert (found.first_rate.value, found.pairs) == pytest.approx((first / (first + second), len(pairs)))


def test_with_the_binomial_variance_a_shares_interval_is_agresti_and_coulls(seed):
    wins, n = 20 + 10 * seed, 60
    centre, deviation = (wins + 2) / (n + 4), np.sqrt(wins / n * (1 - wins / n) / n * (n - 1) / n)
    padded = np.array([1] * (wins + 2) + [0] * (n - wins + 2))
    half = stats.t.ppf(0.975, n - 1) * np.sqrt(padded.var() / (n + 4))
    found = share_interval(wins / n, wins / n + np.array([-deviation, deviation]), n, n)
    assert (found.low, found.high) == pytest.approx((centre - half, centre + half), abs=1e-4)


def latent(seed, lengths=False):
    """Verdicts, their model at some parameters, and a verdict's P(second), P(tie) and P(first) along the grid."""
    v, rng = verdicts_of(seed, items=8), np.random.default_rng(seed)
    size = rng.normal(size=(8, 3))
    ratio = size[v.item, v.first] - size[v.item, v.second]
    length = np.rint(4 * ratio / np.sqrt(np.mean(ratio**2))) / 4
    model = Model(Patterns.of(v, np.arange(3), ratio if lengths else None), [OWN], np.array([0]))
    at = model.start + rng.normal(0, 0.3, len(model.start))
    quality, variance = at[model.quality], [np.exp(2 * at[model.spread[0]]) / 2, 0.5, 0.5]
    shift, position, per_length = np.split(at[model.terms], [1, 4])

    def chances(row, z, shifted=True):
        a, b, judge = v.first[row], v.second[row], v.judge[row]
        d = quality[a] - quality[b] + np.sqrt(variance[a] + variance[b]) * z
        level = 5 * np.tanh(at[model.slope[judge]] / 5) * d + position[judge]
        level += shifted * shift[0] * (judge == 0) * (int(a == 0) - int(b == 0))
        level += per_length[judge] * length[row] if lengths else 0
        second, first = (special.ndtr(side * level - np.exp(at[model.tie[judge]])) for side in (-1, 1))
        return second, 1 - first - second, first

    return v, model, at, chances


@pytest.mark.parametrize("lengths", [False, True])
def test_the_composite_likelihood_is_an_integral_for_each_showing(seed, lengths):
    v, model, at, chances = latent(seed, lengths)
    rows = {key: row for row, key in enumerate(zip(v.item, v.first, v.second, v.judge, strict=True))}
    total = 0.0
    for item, a, b in {key[:3] for key in rows}:
        mass = MASS
        for judge in range(3):  # a judge that saw only the other order stands in with that
            for key, z in (((item, a, b, judge), GRID), ((item, b, a, judge), -GRID)):
                if key in rows:
                    mass = mass * chances(rows[key], z)[int(2 * v.outcome[rows[key]])]
                    break
        total += np.log(mass.sum())
    # The model's own grid ends at 4.4 standard deviations.
    assert model.value(at) == pytest.approx(total - model.precision @ (at - model.start) ** 2 / 2, abs=0.01)


def test_a_shift_in_points_is_the_win_rate_that_it_adds(seed):
    v, model, at, chances = latent(seed)
    gains = []
    for row in np.flatnonzero((v.judge == 0) & ((v.first == 0) | (v.second == 0))):
        shifted, fair = (np.array([0, 0.5, 1]) @ chances(row, GRID, on) @ MASS for on in (True, False))
        gains.append(shifted - fair if v.first[row] == 0 else fair - shifted)
    found = model.points(at, model.column(OWN), at[model.terms[0]], fitted=True)[0]
    assert found == pytest.approx(100 * np.mean(gains))
