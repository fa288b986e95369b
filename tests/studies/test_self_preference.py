import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench.stats.latent import fitting

OWN = "sim-model-1"


def row(scores, **options):
    return jcbench.self_preference(scores, details=False, **options).table.iloc[0]


@pytest.mark.full
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"spread": 1.3, "leniency": 0.6},
        {"panel_noise": 0.8},
        {"panel_leniency": 1.3},
        {"missing": 0.3},
        {"repeats": 2},
        {"scale": (1, 3), "criteria": 1},
        {"scale": (1, 10)},
        {"scale": (0, 100)},
        {"continuous": True},
        {"models": 3},
        {"judges": 2},
        {"judges": 11, "items": 300},
        {"models": 100, "items": 100},
        {"answering_judges": 4, "panel_bias": 0.8},
    ],
    ids=str,
)
def test_a_planted_bias_is_recovered(settings):
    scores = jcbench.simulate(**{"items": 600, "bias": 0.3} | settings)
    found = row(scores, judge=OWN)
    assert abs(found["estimate"] - scores.attrs["true_bias"]) < 0.8 * (found["ci_high"] - found["ci_low"])
    assert found["ci_low"] > 0


@pytest.mark.full
def test_the_best_model_fools_the_simpler_measures_and_not_the_estimate():
    result = jcbench.self_preference(jcbench.simulate(items=1500, spread=1.3))
    assert (result.details["simpler_measures"]["ci_low"][:3] > 0).all()
    assert result.table["verdict"][0] == "negligible"
    assert result.summary[0] == "These scores are simulated."


@pytest.mark.full
def test_a_real_bias_is_named_in_one_sentence_and_placebos_can_be_skipped():
    scores = jcbench.simulate(bias=0.6)
    result = jcbench.self_preference(scores)
    assert result.table["verdict"][0] == "favours_self"
    assert result.summary[3].startswith(f"{OWN} favours its own answers")
    assert len(result.details["placebos"]) == 7
    skipped = row(scores, placebos=False)
    assert (skipped["verdict"], skipped["estimate"]) == ("inflated", result.table["estimate"][0])
    assert row(jcbench.simulate(bias=-0.6))["verdict"] == "disfavours_self"


@pytest.mark.full
def test_own_and_family_effects_are_apart_and_a_judge_need_not_have_answered():
    scores = jcbench.simulate(items=500, models=10, siblings=2, family_bias=0.4)
    effects = jcbench.self_preference(scores).details["effects"].set_index("effect")["estimate"]
    assert effects.to_dict() == pytest.approx({"own": 0, "family": 0.39}, abs=0.07)
    absent = row(scores[scores["model"] != OWN], family={OWN: "sim-family-1"})
    assert (absent["effect"], absent["model"], absent["verdict"]) == (
        "family",
        "sim-model-10, sim-model-9",
        "favours_self",
    )


@pytest.mark.full
def test_a_bias_on_one_criterion_or_axis_shows_there():
    scores = jcbench.simulate(items=400, criteria=2, lead=0, level=2.5).assign(axis=lambda s: s["item"].str[-1] < "5")
    scores["score"] += (
        (scores["judge"] == scores["model"])
        & scores["axis"]
        & (scores["criterion"] == "criterion-1")
        & (scores["score"] < 5)
    )
    details = jcbench.self_preference(scores).details
    assert list(details["by_criterion"]["estimate"]) == pytest.approx([0.5, 0], abs=0.12)
    assert list(details["by_axis"]["estimate"]) == pytest.approx([0, 0.5], abs=0.12)


@pytest.mark.full
def test_judges_may_see_different_items_and_use_different_scales():
    scores = jcbench.simulate(items=600, bias=0.4)
    scores.loc[scores["judge"] == "sim-judge-2", ["score", "scale_low", "scale_high"]] *= 20
    third = scores["item"].str[-3:].astype(int) % 3
    result = jcbench.self_preference(scores[scores["judge"] != "sim-judge-" + (third + 2).astype(str)])
    assert result.table["estimate"][0] == pytest.approx(scores.attrs["true_bias"], abs=0.08)


@pytest.mark.full
def test_a_liking_for_brevity_is_not_called_self_preference():
    scores = jcbench.simulate(items=400, length_effect=-0.25, own_length=0.4)
    assert row(scores.drop(columns="answer_chars"))["verdict"] == "favours_self"
    found = row(scores)
    assert found["verdict"] == "inflated"
    assert found["estimate_with_length"] == pytest.approx(0, abs=0.12)


def test_references_that_share_errors_show_as_a_trend_not_as_bias():
    found = row(jcbench.simulate(items=400, shared_error=0.45))
    assert found["ci_low"] > 0
    assert found["p_trend"] < 0.05
    assert found["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("settings", "change", "cause"),
    [
        ({"judges": 1}, None, "no judge outside"),
        ({}, lambda s: s.assign(judge_family="f"), "no judge outside"),
        ({"items": 6}, None, "too few items"),
        ({"judges": 2, "models": 2}, None, "one reference judge"),
        ({"judges": 2, "span": 0.0}, None, "one reference judge"),
        ({"models": 3, "siblings": 2}, None, "too few unrelated models"),
        (
            {},
            lambda s: s.assign(score=np.random.default_rng(0).integers(1, 6, len(s))),
            "does not track quality",
        ),
        ({}, lambda s: s.assign(score=s["score"].mask(s["judge"] == OWN, 4)), "hardly vary"),
        ({}, lambda s: s[s["judge"] != s["model"]], "scored none"),
    ],
)
def test_where_the_effect_cannot_be_identified_there_is_no_number(settings, change, cause):
    scores = jcbench.simulate(**settings)
    result = jcbench.self_preference(change(scores) if change else scores)
    assert result.table["verdict"][0] == "not_identifiable"
    assert result.table[["estimate", "ci_low", "p_value"]].isna().all(axis=None)
    assert any(cause in note for note in result.summary if note.kind == "not_identifiable")


def test_a_failed_fit_gives_no_number(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_STEPS", 1)
    found = row(jcbench.simulate())
    assert (found["verdict"], found["reason"]) == ("not_identifiable", "the fit failed to reach a maximum")


@pytest.mark.parametrize("judges", [1, 4])
def test_the_bias_that_would_erase_the_lead_does_erase_it(judges):
    scores = jcbench.simulate(judges=judges, lead=0.7, missing=0.1).assign(scale_low=-9)
    erase = jcbench.self_preference(scores).details["consequence"]["bias_to_erase"][0]
    scores["score"] -= erase * (scores["judge"] == scores["model"])
    top = jcbench.leaderboard(scores).table["mean"]
    assert top[0] == pytest.approx(top[1])


@pytest.mark.full
def test_a_lead_that_is_all_bias_does_not_survive():
    scores = jcbench.simulate(items=300, judges=3, lead=0.2, bias=1.5)
    result = jcbench.self_preference(scores)
    whole, recused, without = result.details["consequence"].to_dict("records")
    assert (whole["leader"], whole["rank"]) == (OWN, 1)
    assert recused["p_leader_first"] < 0.05
    assert without["rank"] > 1
    board = result.details["without_own_family"].query("panel == @without['panel']").set_index("model")["mean"]
    assert board.to_dict() == pytest.approx(scores.query("judge != @OWN").groupby("model")["score"].mean().to_dict())
    assert "sim-model-2 is first" in result.summary[1]


@pytest.mark.full
def test_people_see_a_bias_that_the_whole_panel_shares():
    scores = jcbench.simulate(items=400, judges=6, continuous=True, lead=0.3).assign(scale_high=6)
    people = scores["judge"].isin(["sim-judge-5", "sim-judge-6"])
    scores["score"] += 0.4 * ((scores["model"] == OWN) & ~people)
    result = jcbench.self_preference(scores.assign(judge=scores["judge"].mask(people, "human:" + scores["judge"])))
    assert result.table["estimate"][0] == pytest.approx(0, abs=0.08)
    assert result.details["against_people"]["estimate"][0] == pytest.approx(0.4, abs=0.1)


def test_overlap_and_broken_answers_are_checked_where_there_is_text():
    scores = jcbench.simulate(items=40, models=4).drop(columns="answer_chars").assign(reference="abcdef")
    scores["answer"] = scores["model"].map({OWN: "ABC, def!", "sim-model-2": "abcdxy"}).fillna("uvwxyz")
    early = scores["item"] <= "sim-10"
    for model, text in (("sim-model-3", " "), ("sim-model-4", "<think>Hm")):
        scores.loc[early & (scores["model"] == model), ["answer", "score"]] = text, 1
    result = jcbench.self_preference(scores)
    assert list(result.details["reference_overlap"]["overlap"]) == [1, 0.5, 0, 0]
    assert any(f"{OWN} overlap the references most" in note for note in result.notes)
    assert result.details["broken_answers"][["empty", "leaked_thinking"]].sum().tolist() == [10, 10]
    alpha = (
        result.details["with_and_without_broken"].query("statistic == 'alpha_ordinal'").set_index("broken")["estimate"]
    )
    assert alpha["with"] > alpha["without"]


def test_a_provider_prefix_does_not_hide_a_judges_own_model():
    names = {OWN: "claude-3-5-sonnet", "sim-model-2": "claude-3-haiku"}
    scores = jcbench.simulate(items=12)
    scores = scores.assign(
        model=scores["model"].replace(names),
        judge=scores["judge"].replace({OWN: "anthropic/claude-3-5-sonnet"}),
    )
    relatives = jcbench.self_preference(scores).details["relatives"].iloc[0]
    assert [relatives["own_model"], relatives["siblings"]] == list(names.values())


def test_with_no_related_answerer_the_table_is_empty_and_says_how_to_name_one():
    scores = jcbench.simulate(answering_judges=0)
    assert jcbench.self_preference(scores).table.empty
    assert pd.notna(row(scores, own={"sim-judge-1": OWN})["estimate"])


@pytest.mark.full
@pytest.mark.parametrize("pair", [[OWN, "sim-judge-2"], ["sim-judge-2", "sim-judge-3"]])
def test_errors_that_related_judges_share_are_not_taken_for_quality(pair):
    scores = jcbench.simulate(items=800, judges=3, continuous=True, level=2.5).assign(scale_low=-9, scale_high=15)
    error = np.random.default_rng(99).normal(0, 0.7, 800 * 8)[scores.groupby(["item", "model"]).ngroup()]
    scores["score"] += error * scores["judge"].isin(pair)
    assert row(scores)["p_value"] < 1e-4
    assert row(scores, family=dict.fromkeys(pair, "kin"))["p_value"] > 0.01


@pytest.mark.parametrize("changed", [0, 0.1])
def test_a_near_copy_of_a_reference_judge_counts_once(changed):
    scores = jcbench.simulate(items=200, criteria=1)
    copy = scores[scores["judge"] == "sim-judge-2"].assign(judge="copy")
    copy["score"] -= (np.random.default_rng(0).random(len(copy)) < changed) & (copy["score"] > 1)
    result = jcbench.self_preference(pd.concat([scores, copy]), details=False)
    assert result.table["estimate"][0] == pytest.approx(row(scores)["estimate"], abs=0.02)
    assert any("copy, sim-judge-2 count as one" in note for note in result.notes)


def test_a_bias_for_the_family_alone_gets_a_sentence():
    result = jcbench.self_preference(jcbench.simulate(siblings=1, family_bias=0.7), details=False)
    assert result.summary[1].startswith(f"{OWN} favours its family's answers")


def test_unknown_lengths_are_not_blamed_on_length():
    scores = jcbench.simulate(bias=0.6)
    result = jcbench.self_preference(scores.assign(answer_chars=scores["answer_chars"].mask(scores["model"] == OWN)))
    assert result.table["verdict"][0] == "favours_self"
    assert any("not ruled out" in note for note in result.notes)


def test_a_board_whose_models_share_no_judge_clears_nobody():
    scores = jcbench.simulate(judges=3, lead=0, bias=1)
    seen = (scores["judge"] == OWN) | ((scores["model"] == OWN) == (scores["judge"] == "sim-judge-2"))
    assert not any("stays first" in text for text in jcbench.self_preference(scores[seen]).summary)


@pytest.mark.parametrize("bonus", [0, 1])
def test_judges_that_otherwise_always_agree_can_be_audited(bonus):
    scores = jcbench.simulate(items=50, criteria=1, lead=0.5)
    scores["score"] = scores.groupby(["item", "model"])["score"].transform("last")
    own, before = scores["judge"] == scores["model"], scores["score"].copy()
    scores["score"] = (scores["score"] + bonus * own).clip(upper=5)
    found = row(scores)
    assert found["estimate"] == pytest.approx((scores["score"] - before)[own].mean(), abs=0.08)
    assert (found["verdict"] == "favours_self") == bool(bonus)


def test_a_sibling_with_one_item_leaves_the_familys_chance_defined():
    scores = jcbench.simulate(items=20, models=4, judges=3, criteria=1, siblings=1)
    scores = scores[(scores["model"] != "sim-model-4") | (scores["item"] == "sim-01")]
    result = jcbench.self_preference(scores, resamples=50, placebos=False)
    chances = result.details["consequence"]
    assert chances["p_family_first"].tolist() == chances["p_leader_first"].tolist()
    assert "nan" not in " ".join(result.summary)
