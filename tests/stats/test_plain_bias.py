"""The placebo test and the effect of length against plain versions."""

import numpy as np
import pytest
from scipy import optimize, stats

from jcbench.stats.length_bias import length_effect
from jcbench.stats.placebo import against_line, placebo_test
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.simulation import Scenario, draw

FAMILY, QUALITY = np.array([7, 7, 7, 3, 3, 5, 8, 9]), np.array([0.9, 0.5, 0.1, -0.2, 0.4, -1.0, 0.0, 1.2])


def plain_line(shift, known, x, own_x):
    """Paule and Mandel's variance by generalised least squares; then the p-values of the excess and the slope."""
    design, df = np.column_stack([np.ones(len(x)), x]), len(x) - 2

    def q(tau2):
        weight = np.linalg.inv(known[:-1, :-1] + tau2 * np.eye(len(x)))
        residual = shift[:-1] - design @ np.linalg.solve(design.T @ weight @ design, design.T @ weight @ shift[:-1])
        return residual @ weight @ residual

    tau2 = optimize.brentq(lambda tau2: q(tau2) - df, 0, 1e3) if q(0) > df else 0
    covariance, line = q(tau2) / df * (known + tau2 * np.eye(len(shift))), np.linalg.pinv(design)
    contrasts = np.append(-line[0] - own_x * line[1], 1), np.append(line[1], 0)
    return pytest.approx([2 * stats.t.sf(abs(c @ shift) / np.sqrt(c @ covariance @ c), df) for c in contrasts])


@pytest.mark.parametrize("noise", [0.1, 3], ids=["tastes", "noise alone"])
@pytest.mark.parametrize("seed", range(3))
def test_the_paule_mandel_line_with_unequal_and_correlated_errors(seed, noise):
    rng = np.random.default_rng(seed)
    x, shift, root = rng.normal(size=7), rng.normal(size=8), rng.normal(0, noise, (8, 12))
    found = against_line(shift, root @ root.T, x - x.mean(), 1.5 - x.mean(), trend=True)
    assert [found.p_value, found.p_trend] == plain_line(shift, root @ root.T, x, 1.5)


@pytest.mark.parametrize("seed", range(3))
def test_families_are_averaged_and_what_siblings_do_not_share_is_added_back(seed):
    rng = np.random.default_rng(seed)
    shift, variance = rng.normal(size=9), rng.uniform(0.01, 0.05, 9)
    families = [np.flatnonzero(code == FAMILY) for code in set(FAMILY)]
    residual = shift[:-1] - stats.linregress(QUALITY, shift[:-1]).slope * QUALITY
    squares = sum(len(rows) * residual[rows].var() - (len(rows) - 1) * variance[rows].mean() for rows in families)
    within, members = max(squares / (8 - 5), 0), [*families, [8]]
    known = np.diag([(variance[rows].mean() + within) / len(rows) for rows in members])
    means, x = np.array([shift[rows].mean() for rows in members]), [QUALITY[rows].mean() for rows in families]
    found = placebo_test(lambda _: (shift, np.diag(variance)), QUALITY, FAMILY, np.array([2.0]), True, "", "")
    assert [found.p_value, found.p_trend] == plain_line(means, known, x, 2.0)


def test_a_trend_that_the_data_do_not_determine_is_held_before_the_test_is_given_up():
    def run(most_directions, quality=QUALITY):
        def step(basis):
            return (np.sin(np.arange(9)), np.eye(9)) if basis.shape[1] <= most_directions else None

        return placebo_test(step, quality, FAMILY, np.array([2.0]), True, "flat", "undetermined")

    assert run(7).p_trend is not None
    assert run(6).p_trend is None and run(6).p_value is not None
    assert (run(5).reason, run(7, QUALITY * 0).reason) == ("undetermined", "flat")


@pytest.mark.parametrize("seed", range(3))
def test_the_length_effect_is_the_median_of_two_stage_least_squares_over_the_anchors(seed):
    panel = draw(
        Scenario(items=40, models=5, length_quality=0.8, length_effect=0.3, missing=0.1, panel_noise=0.3), seed
    )
    (item, model), doublings = np.indices((40, 5)).reshape(2, -1), np.log2(panel.lengths).ravel()
    scores = panel.scores.mean(axis=(3, 4)).reshape(200, 4)
    score, anchors = scores[:, 0], np.full((200, 3), np.nan)
    for at, column in enumerate(scores.T[1:]):
        both = np.flatnonzero(np.isfinite(score + column))
        for row in both:
            anchors[row, at] = np.sort(score[both])[np.sort(column[both]) == column[row]].mean()

    def mean(columns):
        return np.ma.masked_invalid(columns).mean(axis=1).filled(np.nan)

    def coefficient(anchor, instrument):
        rows = np.isfinite(score + anchor + instrument)
        fixed = np.column_stack([doublings, np.eye(40)[item], np.eye(5)[model]])[rows]
        first = np.column_stack([fixed, instrument[rows]])
        predicted = first @ np.linalg.lstsq(first, anchor[rows])[0]
        return np.linalg.lstsq(np.column_stack([fixed, predicted]), score[rows])[0][0]

    found = length_effect(AnswerTable(scores, item, model, item), 0, doublings, Bootstrap(40, 20))
    slopes = [coefficient(anchors[:, at], mean(np.delete(anchors, at, axis=1))) for at in range(3)]
    assert found.anchors == (1, 2, 3)
    assert found.beyond.value == pytest.approx(np.median(slopes))
    assert found.raw.value == pytest.approx(coefficient(np.zeros(200), np.zeros(200)))
    direct, reverse = coefficient(mean(anchors), mean(anchors)), coefficient(mean(anchors), score)
    assert found.bounds.low < reverse < found.bounds.value < direct < found.bounds.high
