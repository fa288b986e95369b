import math
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import special

from jcbench.stats import simulation, tastes
from jcbench.stats.bias_bounds import Bound, Bounds, bias_bounds
from jcbench.stats.bias_power import VarianceParts
from jcbench.stats.estimate import Estimate
from jcbench.stats.judge_table import JudgeTable, score_table, win_rate_table
from jcbench.stats.latent.identification import Kinship
from jcbench.stats.latent.layout import Shift
from jcbench.stats.log_odds import LogOdds
from jcbench.stats.pairwise import simulated_verdicts
from jcbench.stats.ratings import Ratings

OWN = Shift(0, (0,))


def ratings_of(scores):
    item, model, judge = np.nonzero(np.isfinite(scores))
    items, models, judges = scores.shape
    return Ratings(scores[item, model, judge], item, model, judge, item, models, judges, items)


def kinship_of(model_family, judge_family):
    """Each family's first judge wrote its first model's answers."""
    models, judges = list(model_family), list(judge_family)
    own = [(models.index(f),) if f in models and judges.index(f) == at else () for at, f in enumerate(judges)]
    return Kinship(np.array(judges), np.array(models), tuple(own))


def panel(seed=0, **settings):
    """Overall scores, the kinship of judges that each answer too, the lengths, and judge 0's true bias."""
    scenario = simulation.Scenario(**{"items": 40, "taste": 0.1, "lead": 0.2, **settings})
    drawn = simulation.draw(scenario, seed)
    kinship = kinship_of(simulation.families(scenario), range(scenario.judges))
    return drawn.scores.mean(axis=(3, 4)), kinship, drawn.lengths, drawn.true_bias


def bounds_of(scores, kinship):
    return bias_bounds(score_table(ratings_of(scores), 1, 5), kinship)


def covers(bound, truth):
    return bound.bias.low <= truth <= bound.bias.high


def numbers(bound):
    return pytest.approx(astuple(bound.bias)[:4], abs=1e-4)


def test_complete_scores_give_plain_means_and_their_covariance():
    scores = panel()[0]
    table, cells = score_table(ratings_of(scores), 1, 5), scores.reshape(40, -1)
    assert table.mean == pytest.approx(cells.mean(axis=0))
    assert table.influence.T @ table.influence == pytest.approx(np.cov(cells.T) / 40, abs=1e-8)


def test_judges_with_gaps_are_compared_on_shared_answers_as_in_statsmodels():
    scores = panel(missing=0.3)[0]
    table = score_table(ratings := ratings_of(scores), 1, 5)
    rows = pd.DataFrame({"z": ratings.score / table.spread[ratings.judge], "i": ratings.item, "j": ratings.judge})
    fitted = smf.ols("z ~ C(j) + C(i)", rows[ratings.model == 0]).fit().params
    z = table.mean[:4] / table.spread
    assert z[1:] - z[0] == pytest.approx(fitted.filter(like="C(j)").to_numpy(), abs=1e-4)


def test_win_rates_are_the_least_squares_ratings_of_statsmodels():
    contest = simulated_verdicts.Contest(items=30, models=4, missing=0.3)
    verdicts = simulated_verdicts.draw(contest, 0)[0]
    table, mine = win_rate_table(verdicts), verdicts.where(verdicts.judge == 0)
    rows = pd.DataFrame({f"m{model}": mine.involve((model,)) for model in (1, 2, 3)}).assign(won=100 * mine.outcome)
    fitted = smf.ols("won ~ m1 + m2 + m3", rows).fit(
        cov_type="cluster", cov_kwds={"groups": mine.item, "use_correction": False}
    )
    assert table.mean[1:4] - table.mean[0] == pytest.approx(fitted.params.to_numpy()[1:])
    errors = np.linalg.norm(table.influence[:, 1:4] - table.influence[:, :1], axis=0)
    assert errors == pytest.approx(fitted.bse.to_numpy()[1:] * math.sqrt(30 / 29))


def test_without_noise_or_slopes_the_interval_is_that_of_ordinary_least_squares(monkeypatch):
    monkeypatch.setattr(tastes, "SLOPE_SD", 1e-5)
    monkeypatch.setattr(tastes, "BEND_SD", 0.0)
    monkeypatch.setattr(tastes, "PANEL_DF", 1e9)
    rng, (model, judge) = np.random.default_rng(0), np.indices((6, 3)).reshape(2, -1)
    rows = pd.DataFrame({"m": model, "j": judge, "own": 1.0 * (model + judge == 0)})
    rows["y"] = 0.3 * model + 0.2 * judge + 0.4 * rows["own"] + rng.normal(0, 0.1, 18)
    ones, seen = np.ones(3), np.ones((50, 18), dtype=bool)
    noise = rng.normal(0, 3e-4, seen.shape)
    # So wide a scale is straight in log-odds.
    table = JudgeTable(
        judge, model, judge, rows["y"].to_numpy(), noise, seen, np.full(18, 50.0), ones, -1e3 * ones, 1e3 * ones
    )
    bias = bias_bounds(table, kinship_of(range(6), [0, 8, 9])).shifts[OWN].bias
    fitted = smf.ols("y ~ C(m) + C(j) + own", rows).fit()
    expected = [fitted.params["own"], *fitted.conf_int().loc["own"], fitted.pvalues["own"]]
    assert [bias.value, bias.low, bias.high, bias.p_value] == pytest.approx(expected, abs=1e-3)


def test_the_grid_matches_generalised_least_squares_at_each_point():
    scores, kinship, *_ = panel(family_size=2, missing=0.1, bias=0.3)
    kinship = kinship_of(kinship.model_family, [0, 7, 7, 8])
    table = score_table(ratings_of(scores), 1, 5)
    own = kinship.related[table.model, table.judge]
    model = tastes.Tastes(table, ~own, kinship.judge_family, kinship.model_family)
    design = np.column_stack([model.design[:, 1:], own])
    logs, centres = [], []
    for kernel in model.kernels():
        for taste in model.sizes():
            inverse = np.linalg.inv(taste * kernel + np.diag(model.noise) + model.curves @ model.curves.T)
            information = design.T @ inverse @ design
            fitted = np.linalg.solve(information, design.T @ inverse @ model.y)
            left = model.y - design @ fitted
            logs.append((np.linalg.slogdet(inverse)[1] - np.linalg.slogdet(information)[1] - left @ inverse @ left) / 2)
            centres.append(fitted[-1])
    expected = LogOdds.of(table).points(special.softmax(logs) @ centres)[0]
    assert bias_bounds(table, kinship).shifts[OWN].bias.value == pytest.approx(expected)


def rotated(scores):
    pairs = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]], dtype=bool)
    return np.where(np.resize(pairs, (len(scores), 4))[:, None], scores, np.nan)


@pytest.mark.full
@pytest.mark.parametrize(
    ("settings", "design"),
    [
        ({"family_size": 2, "taste": 0.2, "spread": 1.3, "leniency": 0.5}, None),
        ({}, rotated),
        ({"items": 10, "criteria": 1, "missing": 0.1}, None),
        ({"judges": 2}, None),
        ({"judges": 3, "models": 3}, None),
    ],
    ids=["families share tastes", "rotation", "ten items", "two judges", "three by three"],
)
def test_intervals_cover_a_planted_bias(settings, design):
    covered = []
    for seed in range(40):
        scores, kinship, _, truth = panel(seed, bias=0.3, **settings)
        covered.append(covers(bounds_of(design(scores) if design else scores, kinship).shifts[OWN], truth))
    assert sum(covered) >= 35


@pytest.mark.full
def test_the_panel_wide_test_finds_a_common_bias_and_seldom_invents_one():
    def found(bias):
        panels = (panel(seed, bias=bias, panel_bias=bias, answering_judges=4) for seed in range(30))
        return sum(bounds_of(scores, kinship).suggests_bias for scores, kinship, *_ in panels)

    assert found(0.0) <= 4
    assert found(0.3) >= 25


def test_a_win_rate_bias_is_covered_in_percentage_points():
    contest = simulated_verdicts.Contest(items=40, models=5, lead=-0.5, taste=0.2, bias=1.0)
    draws = [simulated_verdicts.draw(contest, seed) for seed in range(30)]
    found = [(bias_bounds(win_rate_table(verdicts), contest.kinship).shifts[OWN], truth) for verdicts, truth in draws]
    assert sum(covers(*one) for one in found) >= 26
    assert np.mean([bound.bias.value - truth for bound, truth in found]) == pytest.approx(0, abs=2)


def test_allowing_for_length_removes_a_liking_for_brevity():
    scores, kinship, lengths, _ = panel(items=200, taste=0.02, length_effect=-0.4, own_length=0.4)
    ratings = ratings_of(scores)
    adjusted = score_table(ratings, 1, 5, lengths[ratings.item, ratings.model].astype(float))
    assert bounds_of(scores, kinship).shifts[OWN].bias.low > 0.2
    assert covers(bias_bounds(adjusted, kinship).shifts[OWN], 0)


def test_neither_order_nor_codes_nor_a_judges_scale_change_a_bound():
    scores, kinship, *_ = panel(family_size=2, missing=0.2)
    found = bounds_of(scores, kinship)
    turned = scores[::-1, ::-1, ::-1].copy()
    turned[:, :, 0] = 25 * (turned[:, :, 0] - 1)
    mirrored = Kinship(9 - kinship.judge_family[::-1], 9 - kinship.model_family[::-1], ((), (), (), (7,)))
    ratings = ratings_of(turned)
    order = np.random.default_rng(0).permutation(len(ratings.score))
    ratings = replace(ratings, **{key: value[order] for key, value in vars(ratings).items() if np.ndim(value)})
    again = bias_bounds(score_table(ratings, np.array([0, 1, 1, 1]), np.array([100, 5, 5, 5])), mirrored)
    assert astuple(again.shifts[Shift(3, (7,))].bias)[:4] == numbers(found.shifts[OWN])
    assert again.panel.bias.p_value == pytest.approx(found.panel.bias.p_value, abs=1e-4)
    assert again.panel.bias.value == pytest.approx(25 * found.panel.bias.value, abs=1e-3)


def test_copies_of_a_judge_are_little_more_evidence_when_they_are_one_family():
    scores = panel(judges=2, items=200, taste=0.2)[0][:, :, [0, 0, 0, 1]]
    alone = bounds_of(scores[:, :, 2:], kinship_of(range(8), [0, 9])).families[0].bias
    copied = bounds_of(scores, kinship_of(range(8), [0, 0, 0, 9])).families[0].bias
    assert copied.high - copied.low > 0.4 * (alone.high - alone.low)


def test_a_pool_with_no_unrelated_model_has_a_reason_and_the_other_a_bound():
    scores = np.full((80, 9, 6), np.nan)
    scores[:40, :8, :4], scores[40:, 8, 4:] = panel()[0], panel(1)[0][:, 0, :2]
    found = bounds_of(scores, kinship_of(range(9), [0, 1, 2, 3, 8, 9]))
    assert covers(found.shifts[OWN], 0)
    assert "shares no unrelated model" in found.shifts[Shift(4, (8,))].bias.reason


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (np.s_[:, :, :1], "no judge outside its family"),
        (np.s_[:, :3, :2], "too few families"),
        (np.s_[:, :, [0, 0, 0]], "exactly together"),
        (np.s_[:4], "needs 5 items"),
        (np.s_[:0], "scored none"),
    ],
)
def test_a_design_that_cannot_bound_a_bias_says_why(part, reason):
    scores = panel()[0][part]
    bias = bounds_of(scores, kinship_of(range(scores.shape[1]), range(scores.shape[2]))).shifts[OWN].bias
    assert bias.low is None
    assert reason in bias.reason


def test_a_model_far_ahead_is_flagged_and_gets_a_wider_interval():
    near, far = (bounds_of(*panel(lead=lead, span=0.4, level=2.3)[:2]).shifts[OWN] for lead in (0, 1.5))
    assert (near.extrapolated, far.extrapolated, near.ceiling) == (False, True, False)
    assert far.parts.slope > 10 * near.parts.slope
    assert bounds_of(*panel(level=4.6, lead=0.6)[:2]).shifts[OWN].ceiling


def test_only_families_that_survive_holm_and_lean_towards_themselves_are_named():
    def family(p_value, sign=1):
        return Bound(Estimate(sign, sign - 0.5, sign + 0.5, p_value))

    families = {0: family(0.001, -1), 1: family(0.015), 2: family(0.03), 3: family(0.04)}
    assert Bounds({}, families, family(0.5)).favouring == [1]
    assert not Bounds({}, {1: replace(family(0.001), extrapolated=True)}, family(0.5)).suggests_bias


def test_more_items_raise_power_only_to_a_limit_that_more_families_lift():
    parts = VarianceParts(
        (0.02,), slope=0.001, items=0.005, others=0.2, clusters=50, families=4, anchors=2, df=6, tail=0.025
    )
    assert parts.power(0, 50, 4) == pytest.approx(0.025)
    assert parts.power(0.4, 50, 4) < parts.power(0.4, math.inf, 4) < 0.8 < parts.power(0.4, math.inf, 20)


@pytest.mark.full
def test_planned_power_matches_the_share_of_simulated_findings():
    pilots = [bounds_of(*panel(seed, items=30, models=6)[:2]).shifts[OWN].parts for seed in range(20)]
    larger = [panel(seed, items=100, models=12, bias=0.33) for seed in range(50)]
    planned = np.median([parts.power(np.mean([one[3] for one in larger]), 100, 11) for parts in pilots])
    found = np.mean([bounds_of(*one[:2]).shifts[OWN].bias.side > 0 for one in larger])
    assert planned == pytest.approx(found, abs=0.2)
