"""The latent model against plain integration, finite differences and known truth."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from jcbench.stats.estimate import Estimate
from jcbench.stats.latent.categories import categorise
from jcbench.stats.latent.conclusion import Finding
from jcbench.stats.latent.fitting import fit
from jcbench.stats.latent.layout import Layout, Shift
from jcbench.stats.latent.likelihood import Likelihood
from jcbench.stats.latent.one_step import OneStep
from jcbench.stats.placebo import Specificity, against_line
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.simulation import Scenario, draw

OWN, SIBLINGS = Shift(0, (0,)), Shift(0, (3, 4))


def answers_of(scenario):
    scores = draw(scenario).scores.mean(axis=(3, 4)).reshape(-1, scenario.judges)
    item, model = np.divmod(np.arange(len(scores)), scenario.models)
    return AnswerTable(scores, item, model, item).where(np.isfinite(scores).any(axis=1))


@pytest.fixture(scope="module")
def fitted():
    answers = answers_of(Scenario(items=25, models=5, judges=3, criteria=2, bias=0.4, missing=0.15))
    covariate = np.random.default_rng(0).normal(size=(len(answers.item), 1))
    return fit(Layout(answers, 5, [OWN, SIBLINGS], [0], covariate))


def test_the_likelihood_matches_plain_integration(fitted):
    layout, p, total = fitted.layout, fitted.parameters, 0.0
    theta = np.linspace(-10, 10, 2001)
    for row, model in enumerate(layout.answers.model):
        density = stats.norm.pdf(theta, p[layout.mean[model]], np.exp(p[layout.log_spread[0]]) if model == 0 else 1)
        for judge in np.flatnonzero(layout.rated[row]):
            shift = sum(p[fitted.column(s)] for s in (OWN, SIBLINGS) if s.judge == judge and model in s.models)
            seen = p[layout.slope[judge]] * theta + shift + p[layout.covariate[judge]] @ layout.covariates[row]
            cuts, code = [-np.inf, *p[layout.thresholds[judge]], np.inf], layout.code[row, judge]
            density = density * (stats.norm.cdf(cuts[code + 1] - seen) - stats.norm.cdf(cuts[code] - seen))
        total += np.log(integrate.simpson(density, x=theta))
    assert Likelihood(layout)(p, fitted.grid).log_likelihood == pytest.approx(total, abs=1e-3)


def test_the_derivatives_match_finite_differences(fitted):
    likelihood = Likelihood(fitted.layout, placebos=True)
    at = np.pad(fitted.parameters * 0.9, (0, 15))
    here = likelihood(at, fitted.grid, derivatives=True)
    gradient = optimize.approx_fprime(at, lambda p: likelihood(p, fitted.grid).log_likelihood, 1e-7)
    hessian = optimize.approx_fprime(at, lambda p: likelihood(p, fitted.grid, True).scores.sum(axis=0), 1e-7)
    np.testing.assert_allclose(here.scores.sum(axis=0), gradient, atol=1e-3)
    np.testing.assert_allclose(here.information, -hessian, atol=2e-3)


@pytest.mark.parametrize("shift", [OWN, SIBLINGS])
def test_the_gradient_in_points_matches_finite_differences(fitted, shift):
    _, gradient, by_size = fitted.points(shift, 0.7)
    numeric = optimize.approx_fprime(fitted.parameters, lambda p: replace(fitted, parameters=p).points(shift, 0.7)[0])
    np.testing.assert_allclose(gradient, numeric, atol=1e-6)
    assert by_size == pytest.approx((fitted.points(shift, 0.7001)[0] - fitted.points(shift, 0.6999)[0]) / 2e-4)


@pytest.mark.parametrize("shift", [OWN, SIBLINGS])
def test_a_shift_in_points_is_the_expected_score_that_it_adds(fitted, shift):
    layout, p, gains = fitted.layout, fitted.parameters, []
    z, cuts = np.linspace(-9, 9, 181), np.array([-np.inf, *p[layout.thresholds[0]], np.inf])
    for model in layout.answers.model[layout.rated[:, 0] & np.isin(layout.answers.model, shift.models)]:
        theta = p[layout.mean[model]] + z * (np.exp(p[layout.log_spread[0]]) if model == 0 else 1)
        shifted, fair = (
            np.diff(stats.norm.cdf(cuts - p[layout.slope[0]] * theta[:, None] - size)) @ layout.values[0]
            for size in (0.7, 0)
        )
        gains.append(integrate.simpson((shifted - fair) * stats.norm.pdf(z), x=z))
    assert fitted.points(shift, 0.7)[0] == pytest.approx(np.mean(gains))


def test_the_error_is_the_sandwich_of_the_clusters_scores(fitted):
    here, penalty = Likelihood(fitted.layout)(fitted.parameters, fitted.grid, True), fitted.layout.penalty
    bread, column = np.linalg.inv(here.information + penalty), fitted.column(OWN)
    meat = sum(np.outer(one, one) for one in here.scores - here.scores.mean(axis=0)) * 25 / 24 + penalty
    expected = np.sqrt((bread @ meat @ bread)[column, column])
    assert fitted.error(np.eye(len(bread))[column], 25) == pytest.approx(expected, rel=1e-3)


def test_a_placebos_single_step_is_close_to_a_full_fit():
    answers, other = answers_of(Scenario(taste=0.2)), Shift(0, (2,))
    step = OneStep(fit(Layout(answers, 8, [OWN], [0]))).placebo(other)
    full = fit(Layout(answers, 8, [OWN, other], [0])).effect(other)
    assert (step.value, step.low, step.high) == pytest.approx((full.value, full.low, full.high), abs=0.015)


@pytest.mark.parametrize("variance", [1e-4, 10.0])
def test_with_equal_precision_the_placebo_test_is_the_textbook_prediction_test(variance):
    x, shifts = np.linspace(-1, 1, 7), np.random.default_rng(0).normal(size=8)
    line = sm.OLS(shifts[:-1], sm.add_constant(x)).fit()
    predicted = line.get_prediction([1, 2.0])
    t = (shifts[-1] - predicted.predicted_mean[0]) / predicted.se_obs[0]
    found = against_line(shifts, variance * np.eye(8), x, 2.0, trend=True)
    assert (found.p_value, found.p_trend) == pytest.approx((2 * stats.t.sf(abs(t), 5), line.pvalues[1]))


@given(st.lists(st.floats(0, 100), min_size=12, max_size=200))
def test_categories_keep_the_order_and_none_is_thin(scores):
    found = categorise(np.sort(scores))
    assert set(np.diff(found.code)) <= {0, 1}
    assert np.bincount(found.code).min() >= 12


CLEAR, SPECIFIC = Estimate(0.4, 0.2, 0.6), Specificity(0.01, 1, 0.5)


@pytest.mark.parametrize(
    ("finding", "conclusion"),
    [
        (Finding(Estimate(reason="why")), "not_identifiable"),
        (Finding(Estimate(0.05, 0.01, 0.09), SPECIFIC), "negligible"),
        (Finding(Estimate(0.0, -0.05, 0.05), Specificity(0.5, 1, 0.01)), "inconclusive"),
        (Finding(CLEAR, SPECIFIC, 0.5), "favours_self"),
        (Finding(CLEAR, Specificity(0.01, 1, 0.01)), "favours_self"),
        (Finding(Estimate(-0.4, -0.6, -0.2), Specificity(0.01, -1)), "disfavours_self"),
        (Finding(Estimate(-0.4, -0.6, -0.2), SPECIFIC), "deflated"),
        (Finding(CLEAR), "inflated"),
        (Finding(CLEAR, SPECIFIC, 0.8), "inflated"),
        (Finding(CLEAR, SPECIFIC, with_length=Finding(Estimate(0.1, -0.1, 0.3), SPECIFIC)), "inflated"),
        (Finding(CLEAR, Specificity(0.3, 1, 0.01)), "inconclusive"),
        (Finding(Estimate(0.1, -0.1, 0.3), SPECIFIC), "inconclusive"),
    ],
)
def test_conclusions(finding, conclusion):
    assert finding.conclusion(margin=0.1) == conclusion
