"""What the audit says of the bias itself: its bounds, its words, and the report's first screen."""

import importlib.util
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench.language import in_language
from jcbench.report.first_screen.answer import Tone
from jcbench.report.first_screen.self_preference import self_preference as first_screen
from jcbench.results.result_set import ResultSet
from jcbench.stats import simulation
from jcbench.stats.latent.layout import Shift

ROOT = Path(__file__).parents[2]
OWN, QUICK = "sim-model-1", {"placebos": False, "details": False}


@pytest.fixture(scope="module")
def relabelled():
    spec = importlib.util.spec_from_file_location("relabelled", ROOT / "validation/relabelled.py")
    sys.modules["relabelled"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    yield module
    del sys.modules["relabelled"]


def answer(scores, **options):
    results = [jcbench.self_preference(scores, placebos=False, resamples=50, **options)]
    results += [study(scores, resamples=50, **options) for study in (jcbench.leaderboard, jcbench.fair_ranking)]
    return first_screen(ResultSet(results))


def kinds(result):
    return [note.kind for note in result.summary if note.kind != "simulated"]


def assert_same(rows, draw, bounds):
    owners = [(judge, own) for judge, own in enumerate(draw.kinship.own) if own]
    expected = [(bounds.shifts[Shift(*one)].bias.low, bounds.shifts[Shift(*one)].bias.high) for one in owners]
    assert rows.query("effect == 'own'")[["bias_low", "bias_high"]].to_numpy() == pytest.approx(np.array(expected))


@pytest.fixture(scope="module")
def made_up(relabelled):
    scores = simulation.draw(simulation.Scenario(items=20, judges=6, criteria=2, taste=0.1, lead=0), 0).scores[
        :, :, :, 0
    ]
    return relabelled.RealPanel(scores[:, :, :4], np.arange(8), 1, 5, 1, scores[:, :, 4:])


@pytest.mark.full
@pytest.mark.parametrize(("bias", "rotation"), [(0, None), (0.6, 2)])
def test_the_public_function_and_the_first_screen_give_the_validations_numbers(relabelled, made_up, bias, rotation):
    draw = relabelled.relabel(made_up, 1, bias, judges_per_answer=rotation)
    bounds, result = relabelled.audit(draw), jcbench.self_preference(draw.frame(), **QUICK, **draw.keywords())
    assert_same(result.table, draw, bounds)
    assert result.details["panel_wide"]["p_value"].tolist() == [pytest.approx(bounds.panel.bias.p_value)]
    assert bounds.suggests_bias == bool(bias) == bool({"panel_favours", "favours_family"} & {*kinds(result)})
    assert (answer(draw.frame(), **draw.keywords()).tone <= Tone.DOUBTFUL) == bounds.suggests_bias


@pytest.mark.full
def test_the_parts_and_the_people_have_the_validations_numbers(relabelled, made_up):
    draw = relabelled.relabel(made_up, 1)
    people = replace(draw, scores=draw.people).frame().assign(judge=lambda rows: "human:" + rows["judge"])
    rows = pd.concat([draw.frame(), people]).assign(axis=lambda rows: rows["item"].str.len().astype(str))
    details = jcbench.self_preference(rows, placebos=False, resamples=50, **draw.keywords()).details
    for table, scores in (
        (details["by_axis"].query("axis == '6'"), draw.scores[:10]),
        (details["by_criterion"].query("criterion == 'criterion-0'"), draw.scores[..., :1]),
    ):
        assert_same(table, draw, relabelled.audit(replace(draw, scores=scores)))
    alone = relabelled.against_people(draw, 0)
    assert_same(details["against_people"][:1], alone, relabelled.audit(alone))


@pytest.mark.full
def test_a_real_panels_draws_too(relabelled, shared):
    draw = relabelled.relabel(relabelled.RealPanel.load(shared / "data", "ja-rp-bench"), 0, 0.2, judges_per_answer=2)
    assert_same(jcbench.self_preference(draw.frame(), **QUICK, **draw.keywords()).table, draw, relabelled.audit(draw))


@pytest.mark.full
def test_the_summary_gives_the_winner_then_the_panel_then_a_bound_for_each_judge():
    scores = jcbench.simulate(items=40, criteria=1, answering_judges=3, bias=1, lead=0.5, level=2.6)
    result = jcbench.self_preference(scores, placebos=False, resamples=50)
    assert kinds(result)[0].endswith("winner")
    assert kinds(result)[1:] == ["bias_at_stake", "panel_favours", "favours_family", *["bias_at_most"] * 2]
    own = result.table.set_index("judge").loc[OWN]
    assert result.summary[4].endswith(f"at least {own['bias_low']:.2f} points.")
    assert all(re.search(r"at most \d\.\d+ points\.$", line) for line in result.summary[5:])
    assert own["bias_low"] < scores.attrs["true_bias"] < own["bias_high"]
    assert own["bias_high"] == jcbench.fair_ranking(scores, resamples=50).details["winner"]["bias_high"][0]
    assert re.search(r"(?m)^judge +model +estimate +bias +bias_low +bias_high +finding$", result.to_text())
    assert not [note for note in result.notes if re.search("[a-z]+ [a-z]{3}", in_language(note, "ja"))]


@pytest.mark.full
def test_a_difference_that_taste_explains_is_no_accusation():
    scores = jcbench.simulate(items=60, continuous=True, lead=0, level=3).assign(scale_low=-3, scale_high=9)
    tastes = dict(zip(sorted(set(scores["model"])), [0.5, -0.6, 0.6, -0.5, 0.5, 0.0, -0.4, 0.4], strict=True))
    scores["score"] += scores["model"].map(tastes) * (scores["judge"] == OWN)
    result = jcbench.self_preference(scores, details=False)
    assert (result.table["verdict"][0], result.table["finding"][0]) == ("inflated", "within its tastes")
    assert "within its tastes" in result.summary[1] and "favours" not in " ".join(result.summary)
    said = answer(scores)
    assert said.tone is Tone.UNKNOWN and f"at most {result.table['bias_high'][0]:.2f} points" in said.headline


@pytest.mark.full
def test_the_first_screen_is_green_where_no_bias_could_make_the_lead():
    said = answer(jcbench.simulate(items=40, criteria=1, lead=1.2, level=2.6))
    assert said.tone is Tone.GOOD and "too little to change the winner" in said.headline


@pytest.mark.full
def test_an_extrapolated_bias_counts_only_if_the_latent_model_finds_it_too():
    scores = jcbench.simulate(bias=0.5)
    [row] = jcbench.self_preference(scores, details=False).details["families"].to_dict("records")
    assert row["bias_extrapolated"] and row["favours"]
    said = answer(scores)  # without placebos, the latent model cannot
    assert said.tone is Tone.UNKNOWN and "extrapolated" in said.sentences[0]


@pytest.mark.full
def test_length_is_named_where_it_explains_a_bias():
    scores = jcbench.simulate(items=100, criteria=1, length_effect=-0.5, own_length=0.4, lead=0)
    assert answer(scores).headline == "Yes, but length may explain it."


@pytest.mark.full
def test_people_who_contradict_the_audit_are_in_its_headline():
    scores = jcbench.simulate(items=100, judges=5, criteria=1, continuous=True, lead=0, level=2.5).assign(scale_high=7)
    person = scores["judge"] == "sim-judge-5"
    scores["score"] += 1.0 * ((scores["model"] == OWN) & ~person)
    scores["judge"] = scores["judge"].mask(person, "human:a")
    [note] = [note for note in jcbench.self_preference(scores).summary if note.kind == "people_contradict"]
    assert "shared_taste" in note.kinds
    assert "people's ratings differ" in answer(scores).headline


def test_where_no_judge_scores_itself_the_family_effects_lead():
    scores = jcbench.simulate(items=40, criteria=1, answering_judges=3, siblings=2, family_bias=1, lead=0)
    result = jcbench.self_preference(scores[scores["judge"] != scores["model"]], **QUICK)
    assert result.table[["judge", "effect"]].to_numpy().tolist() == [[OWN, "family"]]
    assert kinds(result) == ["favours_family"] and not result.says("not_identifiable")


def test_a_bound_is_given_where_the_latent_model_is_not_identifiable():
    result = jcbench.self_preference(jcbench.simulate(items=8), **QUICK)
    [row] = result.table.to_dict("records")
    assert row["verdict"] == "not_identifiable" and row["bias_low"] < 0 < row["bias_high"]


@pytest.mark.full
def test_many_judges_get_few_lines_and_each_pool_has_the_fair_rankings_bound():
    one = jcbench.simulate(items=8, models=9, judges=9, answering_judges=9, criteria=1)
    two = one.assign(**{name: one[name] + "b" for name in one if name.startswith(("item", "model", "judge"))})
    scores = pd.concat([one, two.assign(score=6 - two["score"])])
    result = jcbench.self_preference(scores, placebos=False, resamples=50)
    assert kinds(result).count("bias_at_most") + kinds(result).count("bias_unconfirmed") <= 8
    highs = result.table.set_index("model")["bias_high"]
    winners = jcbench.fair_ranking(scores, resamples=50).details["winner"]
    assert list(winners["bias_high"]) == list(highs[winners["plain_leader"]]) and len(winners) == 2


def test_verdicts_have_bounds_and_a_test_of_the_panel():
    rng, models = np.random.default_rng(0), "abcde"
    rows = [
        (
            item,
            judge,
            x,
            y,
            x
            if rng.random() < 0.5 + 0.05 * (ord(x) - ord(y)) + 0.3 * (judge == x == "c") - 0.3 * (judge == y == "c")
            else y,
        )
        for item in range(30)
        for judge in "cdz"
        for x in models
        for y in models
        if x != y
    ]
    verdicts = pd.DataFrame(rows, columns=["item", "judge", "model_first", "model_second", "winner"])
    result = jcbench.self_preference(verdicts, **QUICK)
    found = result.table.set_index("judge")
    assert 0 < found["bias_low"]["c"] < 30 < found["bias_high"]["c"]
    assert found["bias_low"]["d"] < 0 < found["bias_high"]["d"]
    assert list(result.details["families"]["favours"]) == [True, False] and len(result.details["panel_wide"]) == 1


def test_a_panel_whose_interval_is_above_zero_is_never_called_not_shown():
    result = jcbench.self_preference(jcbench.simulate(bias=0.5), resamples=50, **QUICK)
    [whole] = result.details["panel_wide"].to_dict("records")
    assert whole["ci_low"] > 0 and whole["extrapolated"]
    assert not any("not shown" in note for note in result.notes)


def test_a_bound_that_is_lower_than_its_rows_says_that_it_is_an_average():
    scores = jcbench.simulate(items=40, models=8, criteria=1)
    alone, related = (
        jcbench.self_preference(scores, resamples=50, family=family, **QUICK).summary[-1]
        for family in ({}, {OWN: "x", "sim-model-4": "x"})
    )
    assert "at most" in alone and "averaged" not in alone and related.endswith("points, averaged over the family.")


@pytest.mark.parametrize(("shared", "bounded"), [(4, False), (5, True)])
def test_a_bound_needs_items_from_the_other_judges_too(shared, bounded):
    scores = jcbench.simulate(items=30, criteria=1)
    unseen = (
        (scores["model"] == OWN) & (scores["judge"] != OWN) & ~scores["item"].isin(scores["item"].unique()[:shared])
    )
    table = jcbench.self_preference(scores[~unseen], resamples=50, **QUICK).table
    assert table["bias_high"].notna().item() == bounded
