from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench.stats.length_bias import length_effect
from jcbench.stats.ratings import AnswerTable
from jcbench.stats.resampling import Bootstrap
from jcbench.stats.simulation import Scenario, draw

JUDGE = "sim-model-1"
LONGER_IS_BETTER = {"length_quality": 0.8, "criteria": 1, "level": 2.8, "lead": 0.3}


def arrays(**settings):
    scenario = Scenario(**(LONGER_IS_BETTER | {"items": 2000, "continuous": True} | settings))
    panel, (item, model) = draw(scenario), np.indices((scenario.items, scenario.models)).reshape(2, -1)
    answers = AnswerTable(panel.scores.mean(axis=(3, 4)).reshape(len(item), -1), item, model, item)
    return answers, np.log2(panel.lengths).ravel(), Bootstrap(scenario.items, 100)


def effect(judge=0, **settings):
    answers, doublings, bootstrap = arrays(**settings)
    return length_effect(answers, judge, doublings, bootstrap)


@pytest.mark.parametrize(
    "settings",
    [
        {"panel_noise": 0.8, "spread": 1.3},
        {"leniency": 1.2, "skew": True},
        {"bias": 0.6, "own_length": 3, "taste": 0.3},
        {"panel_length_effect": 0.3},
    ],
    ids=["a noisy panel", "a ceiling", "a wordy favourite", "a shared taste"],
)
def test_longer_answers_that_are_better_are_no_bias(settings):
    found = effect(**settings)
    assert found.raw.low > 0.25 and abs(found.beyond.value) < 0.06


def test_a_planted_effect_is_recovered_and_taints_no_fair_judge():
    planted, fair = (effect(judge, length_effect=-0.4, missing=0.1).beyond for judge in (0, 1))
    assert planted.value == pytest.approx(-0.4, abs=0.06) and abs(fair.value) < 0.04


def test_it_is_two_stage_least_squares_with_a_dummy_for_every_item_and_model():
    answers, doublings, bootstrap = arrays(items=40, judges=3, missing=0.1, length_effect=0.3)
    kept = np.isfinite(answers.scores).all(axis=1)
    answers, doublings = answers.where(kept), doublings[kept]
    score, *references = answers.scores.T
    equated = [pd.Series(np.sort(score)).groupby(np.sort(one)).mean()[one].to_numpy() for one in references]
    fixed = np.column_stack([doublings, np.eye(40)[answers.item], np.eye(8)[answers.model]])
    slopes = []
    for reference, instrument in (equated, equated[::-1]):
        first = np.column_stack([fixed, instrument])
        fitted = first @ np.linalg.lstsq(first, reference)[0]
        slopes.append(np.linalg.lstsq(np.column_stack([fixed, fitted]), score)[0][0])
    assert length_effect(answers, 0, doublings, bootstrap).beyond.value == pytest.approx(np.mean(slopes))


def test_a_references_scale_changes_nothing_and_one_that_guesses_is_left_out():
    answers, doublings, bootstrap = arrays(items=60, length_effect=0.3)
    stretched = replace(answers, scores=answers.scores * [1, 20, 1, 1])
    assert length_effect(stretched, 0, doublings, bootstrap) == length_effect(answers, 0, doublings, bootstrap)
    answers.scores[:, 2] = np.random.default_rng(0).integers(1, 6, len(doublings))
    assert length_effect(answers, 0, doublings, bootstrap).anchors == (1, 3)


def test_bounds_hold_with_one_reference_and_with_shared_errors():
    for noises in ({"noise": 0.1, "panel_noise": 0.8}, {"noise": 0.8, "panel_noise": 0.1}):
        found = effect(judges=2, **noises)
        assert found.bounded and found.beyond.side == 0 and found.beyond.p_value > 0.05
    assert effect(judges=2, length_effect=0.3).beyond.value == pytest.approx(0.3, abs=0.06)
    found = effect(shared_error=0.4)
    assert found.beyond.side == 1 and found.bounds.side == 0


def test_the_study_names_the_judge_whatever_the_order_and_the_names():
    scores = jcbench.simulate(items=40, length_effect=0.6, **LONGER_IS_BETTER)
    result = jcbench.length(scores, resamples=100)
    table = result.table.set_index("judge")
    assert list(table.index[table["p_value"] < 0.05]) == [JUDGE] and (table["n_items"] == 40).all()
    assert result.summary[1].startswith(f"{JUDGE} gives +0.") and "padding experiment" in result.summary[-1]
    renamed = scores.sample(frac=1, random_state=0).replace({"sim-01": "z", "sim-judge-2": "zeta"})
    again = jcbench.length(renamed, resamples=100).table.replace("zeta", "sim-judge-2").set_index("judge")
    pd.testing.assert_frame_equal(again.sort_index(), table)


def test_answers_over_their_limit_stand_beside_their_conciseness():
    rows = [
        (item, model, "j", criterion, 3 if criterion == "正確性" else 2 if chars > 50 else 4 + item % 2, chars, 50)
        for item in range(12)
        for model, chars in (("brief", 50), ("wordy", 90 if item < 8 else 40))
        for criterion in ("正確性", "簡潔性")
    ]
    scores = pd.DataFrame(rows, columns=["item", "model", "judge", "criterion", "score", "answer_chars", "max_chars"])
    result = jcbench.length(scores, scale=(1, 5), resamples=100)
    table = result.details["over_limit"].set_index("model")
    assert table["n_over"].to_dict() == {"all": 8, "brief": 0, "wordy": 8}
    assert list(table.loc["wordy", ["conciseness_within", "conciseness_over", "difference"]]) == [4.5, 2, -2.5]
    assert table.loc["all", "ci_high"] < -2 and len(result.details["answers_over_limit"]) == 8
    assert result.table["estimate"].isna().all() and "second judge" in result.table["reason"][0]


def test_without_lengths_it_says_what_it_needs():
    result = jcbench.length(jcbench.simulate(items=3, models=2, criteria=1).drop(columns="answer_chars"))
    assert result.table.empty and "answer_chars" in result.summary[-1]
