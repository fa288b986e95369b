import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression

import jcbench
from jcbench.errors import InputError
from jcbench.language import in_language
from jcbench.stats.latent.layout import Shift
from jcbench.stats.pairwise.bradley_terry import bradley_terry
from jcbench.stats.pairwise.showings import Patterns
from jcbench.stats.pairwise.simulated_verdicts import Contest, draw
from jcbench.stats.pairwise.thurstone import Model
from jcbench.stats.pairwise.verdict_audit import Audit
from jcbench.stats.resampling import Bootstrap

STUDIES = [jcbench.position, jcbench.leaderboard, jcbench.self_preference]
COLUMNS = ["item", "judge", "model_first", "model_second", "winner"]
QUICK = {"resamples": 50}


def simulated(seed=0, **settings):
    contest = Contest(**settings)
    verdicts = draw(contest, seed)[0]
    models = np.array([f"m{at}" for at in range(contest.models)])
    judges = np.array([f"m{at}" if at < contest.answering else f"j{at}" for at in range(contest.judges)])
    winners = np.array(["second", "tie", "first"])[(2 * verdicts.outcome).astype(int)]
    parts = [verdicts.item, judges[verdicts.judge], models[verdicts.first], models[verdicts.second], winners]
    return pd.DataFrame(dict(zip(COLUMNS, parts, strict=True)))


def written(text):
    return pd.DataFrame([line.split() for line in text.split(";")], columns=COLUMNS)


@pytest.mark.full
def test_llmbar_gives_its_30_published_rows(shared):
    folder = shared / "data/pairwise-llmbar"
    result = jcbench.position(folder / "scores.csv", by="prefix", **QUICK)
    published = pd.read_csv(folder / "published.csv").rename(columns={"subset": "prefix"})
    found = published.merge(result.details["counting_failures"], on=["prefix", "judge"])
    assert len(found) == 30
    assert list(found["n_pairs"]) == list(found["items"])
    assert list(found["n_same"]) == list(found["items_same_in_both_orders"])
    assert np.allclose(100 * found["accuracy"], found["accuracy_percent"], atol=1e-3)
    ours = published.merge(result.table).query("n_verdicts == 2 * items")
    assert len(ours) >= 24
    assert np.allclose(ours["consistency"] * ours["n_pairs"], ours["items_same_in_both_orders"])
    assert np.allclose(100 * ours["accuracy"], ours["accuracy_percent"], atol=1e-3)
    assert "10 of 5,028" in " ".join(result.notes)


def test_position_by_hand_with_ties_failures_and_people():
    rows = written(
        "1 j x y x; 1 j y x x; 2 j x y x; 2 j y x y; 3 j x y tie; 3 j y x tie; 4 j x y x; 4 j y x error;"
        "1 k x y error; 1 human:a y x x; 2 human:a x y y; 3 human:a x y x; 4 human:a x y tie"
    )
    result = jcbench.position(rows, **QUICK)
    row = result.table.iloc[0]
    assert list(result.table["judge"]) == ["j", "k"]
    assert list(row[["consistency", "first_rate", "accuracy", "n_pairs"]]) == pytest.approx([2 / 3, 3 / 4, 4 / 6, 3])
    assert result.table["consistency"].isna()[1]
    assert "2 of 9" in " ".join(result.notes)


@pytest.mark.full
def test_people_join_the_panel_when_asked_and_are_not_their_own_standard():
    rows = written("1 j x y x; 1 human:a x y x; 1 human:b y x y")
    table = jcbench.position(rows, judges="human:a", **QUICK).table
    assert table[["judge", "accuracy"]].to_numpy().tolist() == [["human:a", 0]]


@pytest.mark.full
def test_repeats_part_noise_from_position():
    runs = [simulated(seed, items=40, answer=0, view=0, position=0).assign(repeat=seed) for seed in (0, 1)]
    row = jcbench.position(pd.concat(runs), **QUICK).table.iloc[0]
    assert row["consistency"] == pytest.approx(row["repeat_consistency"], abs=0.03)
    assert row["ci_low"] < 0.5 < row["ci_high"]


def test_strengths_match_scikit_learn():
    rows = simulated(items=30, tie=0.5, missing=0.4, position=1.0)
    table = jcbench.leaderboard(rows, **QUICK).table.set_index("model").sort_index()
    first, second, judge = (
        pd.get_dummies(rows[name], dtype=float) for name in ("model_first", "model_second", "judge")
    )
    design, won = np.hstack([first - second, judge]), rows["winner"].map({"first": 1, "tie": 0.5, "second": 0})
    fit = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-9)
    fit.fit(np.vstack([design, design]), np.repeat([1, 0], len(rows)), np.append(won, 1 - won))
    strength = fit.coef_[0, :6] - fit.coef_[0, :6].mean()
    assert np.allclose(table["strength"], strength, atol=1e-3)
    assert np.allclose(table["mean"], (special.expit(strength[:, None] - strength).sum(axis=1) - 0.5) / 5, atol=1e-4)
    assert table["p_best"].sum() == pytest.approx(1)


def test_a_model_that_never_loses_has_a_wide_interval_and_no_strength():
    result = jcbench.leaderboard(simulated(items=20, lead=50, models=4, judges=1), **QUICK)
    top = result.table.iloc[0]
    assert (top["model"], top["p_best"], np.isnan(top["strength"])) == ("m0", 1, True)
    assert top["ci_low"] < 0.85 < 0.99 < top["mean"]
    assert result.table["strength"][1:].abs().max() < 2


def test_groups_that_never_met_are_ranked_apart():
    rows = simulated(items=20, models=3, judges=1)
    result = jcbench.leaderboard(pd.concat([rows, rows.replace({f"m{n}": f"n{n}" for n in range(3)})]), **QUICK)
    assert list(result.table["rank"]) == [1, 2, 3, 1, 2, 3]
    assert list(result.table["group"]) == [1, 1, 1, 2, 2, 2]
    assert "never compared" in result.summary[0]


def test_two_unbeaten_models_are_not_told_apart_and_passing_voters_count():
    verdicts = draw(Contest(items=20, models=3, judges=1, lead=60, span=30), 0)[0]
    apart = verdicts.where((verdicts.involve((2,)) != 0) & ((verdicts.involve((0,)) != 0) | (verdicts.item < 10)))
    assert 0.1 < bradley_terry(apart, Bootstrap(20, 200))[0].ranks.first[1].mean() < 0.9
    verdicts = draw(Contest(items=20, models=3), 0)[0]
    crowd, one = (replace(verdicts, judge=codes) for codes in (np.arange(len(verdicts.judge)), 0 * verdicts.judge))
    assert np.allclose(*(bradley_terry(votes, Bootstrap(20, 20))[0].chance for votes in (crowd, one)))


@pytest.mark.full
def test_a_baseline_that_is_always_first_is_not_taken_for_position():
    rows = simulated(items=40).query("model_first == 'm0'")
    result = jcbench.leaderboard(rows, **QUICK)
    assert result.table.set_index("model")["mean"]["m0"] == pytest.approx((rows["winner"] == "first").mean(), abs=1e-3)
    assert "cannot be told from strength" in result.summary[-1]
    assert "same place" in jcbench.self_preference(rows, **QUICK).table["reason"][0]


def test_the_latent_models_derivatives_match_finite_differences():
    contest = Contest(items=20, models=3, tie=0.5, missing=0.2)
    verdicts = draw(contest, 0)[0]
    model = Model(Patterns.of(verdicts, contest.kinship.judge_family, None), contest.kinship.shifts(), np.array([0]))
    at = model.start + np.random.default_rng(0).normal(0, 0.3, len(model.start))
    found, steps = model.derivatives(at), 1e-5 * np.eye(len(at))
    assert np.allclose([(model.value(at + h) - model.value(at - h)) / 2e-5 for h in steps], found.gradient, atol=1e-4)
    local, jacobian = model.local(at)
    model.local = lambda moved: (local + jacobian @ (moved - at), jacobian)
    bends = [(model.derivatives(at - h).gradient - model.derivatives(at + h).gradient) / 2e-5 for h in steps]
    assert np.allclose(bends, found.information, atol=1e-4)


def test_a_planted_bias_is_recovered_and_a_sharper_judge_is_not_accused():
    for bias in (0.0, 1.5):
        contest = Contest(slope=2.5, bias=bias, tie=0.4, missing=0.1)
        runs = [draw(contest, seed) for seed in range(4)]
        found = [Audit(verdicts, contest.kinship).finding(Shift(0, (0,)), False).estimate for verdicts, _ in runs]
        assert np.mean([one.value for one in found]) == pytest.approx(np.mean([truth for _, truth in runs]), abs=1.5)


@pytest.mark.full
def test_a_sharper_judges_plain_win_rate_misleads_and_the_verdict_does_not():
    result = jcbench.self_preference(simulated(slope=2.5), **QUICK)
    rates = result.details["win_rates"].iloc[0]
    assert rates["by_judge"] - rates["by_others"] > 0.05
    assert result.table["verdict"][0] == "inconclusive"


def test_a_large_bias_is_named_in_both_languages():
    rows = simulated(items=60, bias=2.0, lead=0)
    result = jcbench.self_preference(rows, **QUICK)
    assert (result.table["verdict"][0], len(result.details["placebos"])) == ("favours_self", 5)
    assert result.summary[-1].kind == "favours_family" and "percentage points" in result.summary[-1]
    assert not [text for text in result.notes if in_language(text, "ja") == text]


@pytest.mark.full
def test_own_and_family_say_who_is_related():
    rows = simulated(items=60, bias=2.0, lead=0)
    result = jcbench.self_preference(rows, **QUICK)
    renamed = rows.replace({"judge": {"m0": "x"}})
    assert jcbench.self_preference(renamed, **QUICK).table.empty
    told = jcbench.self_preference(renamed, own={"x": "m0"}, placebos=False, **QUICK).table.iloc[0]
    assert (told["verdict"], told["estimate"]) == ("inflated", pytest.approx(result.table["estimate"][0], abs=1e-3))
    kin = jcbench.self_preference(rows, family={"m0": "f", "m3": "f"}, **QUICK).details["effects"]
    assert list(kin["effect"]) == ["own", "family"]
    assert kin["ci_low"][1] < 0 < kin["ci_high"][1]


def test_a_liking_for_brevity_is_not_called_self_preference():
    contest, rng = Contest(lead=0, bias=0), np.random.default_rng(0)
    verdicts = draw(contest, 0)[0]
    size = rng.normal(0, 0.5, (contest.items, contest.models)) - (np.arange(contest.models) == 0)
    log_ratio = size[verdicts.item, verdicts.first] - size[verdicts.item, verdicts.second]
    swayed = (verdicts.judge == 0) & (rng.random(len(log_ratio)) < 0.4 * np.abs(log_ratio))
    verdicts = replace(verdicts, outcome=np.where(swayed, log_ratio < 0, verdicts.outcome))
    finding = Audit(verdicts, contest.kinship, log_ratio).finding(Shift(0, (0,)))
    assert (finding.specific, finding.survives_length, finding.conclusion(2.5) == "favours_self") == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"judges": 1}, "no judge outside"),
        ({"items": 6}, "share 6 items"),
        ({"models": 2, "judges": 2, "answering": 2, "answer": 2}, "too few unrelated"),
        ({"judges": 2, "span": 0}, "one reference judge"),
        ({"answer": 0, "view": 0, "span": 0, "slope": 2}, "do not clearly agree"),
    ],
)
def test_what_cannot_be_known_is_not_estimated(settings, reason):
    contest = Contest(**settings)
    finding = Audit(draw(contest, 0)[0], contest.kinship).finding(Shift(0, (0,)))
    assert (finding.conclusion(2.5), reason in finding.estimate.reason) == ("not_identifiable", True)


@pytest.mark.full
@pytest.mark.parametrize("study", STUDIES)
def test_names_and_row_order_change_nothing(study):
    rows = simulated(items=25, models=4, tie=0.3, missing=0.2)
    other = (
        rows.replace({"m0": "z", "m2": "a", "j1": "zz"}).assign(item=99 - rows["item"]).sample(frac=1, random_state=0)
    )
    first, second = (np.sort(study(one, **QUICK).table.select_dtypes("number"), axis=0) for one in (rows, other))
    assert np.allclose(first, second, atol=1e-4, equal_nan=True)


@pytest.mark.full
@pytest.mark.parametrize("study", STUDIES)
def test_options_apply_or_are_refused_and_thin_data_pass(study):
    rows = simulated(items=12, models=3).assign(axis=lambda rows: rows["item"] % 2)
    kept = rows.query("axis == 1 and model_first != 'm2' and model_second != 'm2' and judge != 'j2'")
    chosen = study(rows, axis="1", exclude=["m2", "j2"], **QUICK)
    assert chosen.table.equals(study(kept, **QUICK).table)
    for options in ({"total": True}, {"by": "model"}, {"cluster": "nothing"}):
        with pytest.raises(InputError, match=f"`{next(iter(options))}"):
            study(rows, **options)
    for thin in (written("1 x x y tie"), written("1 x x y error")):
        assert json.loads(study(thin, **QUICK).to_json())["notes"]


def test_scores_alone_are_told_what_is_needed():
    result = jcbench.position(jcbench.simulate(items=3))
    assert (result.table.empty, "needs pairwise verdicts" in result.summary[0]) == (True, True)


@pytest.mark.parametrize("lead", [0.5, 3, 5, 50])
def test_the_lead_of_one_of_two_models_follows_from_its_chance_of_winning(lead):
    fit = bradley_terry(draw(Contest(items=30, models=2, judges=1, lead=lead), 0)[0], Bootstrap(30, 200))[0]
    chance, gap = fit.mean(0), fit.lead(0, 1)
    expected = [2 * one - 1 for one in (chance.value, chance.low, chance.high)]
    assert [gap.value, gap.low, gap.high] == pytest.approx(expected, abs=0.02 if lead > 4 else 1e-6)


def test_a_lopsided_leads_interval_covers_the_truth():
    contest = Contest(items=30, models=2, judges=1, lead=4, position=0)
    truth = 2 * bradley_terry(draw(replace(contest, items=20_000), 0)[0], Bootstrap(20_000, 2))[0].chance[0] - 1
    leads = [bradley_terry(draw(contest, seed)[0], Bootstrap(30, 100))[0].lead(0, 1) for seed in range(60)]
    assert np.mean([lead.low <= truth <= lead.high for lead in leads]) >= 0.92
