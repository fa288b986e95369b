import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import jcbench
from jcbench.analysis.options import Options
from jcbench.analysis.selection import select
from jcbench.importers.sources import read_scores
from jcbench.judging.reasons import reasons_in
from jcbench.language import in_language
from jcbench.readers.reading import Reading
from jcbench.stats.item_quality import disagreement
from jcbench.studies.items.item_flags import flag_items

FLAGS = ["suspect_reference", "disputed", "marked_down", "no_separation"]


def planted(texts=True):
    """q0 divides the judges, q1 is too easy, q2 has a wrong reference and q3 is merely hard."""
    rng, rows = np.random.default_rng(0), []

    def words():
        return "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 12))

    for item in range(40):
        truth, wrong = words(), words()
        for model in range(6):
            quality = {1: 9, 2: 1.5, 3: 1 + model / 2}.get(item, 4 + 0.8 * model + rng.normal(0, 0.5))
            answer = f"I think it is {words() if item == 3 or model < 2 else truth}."
            for judge, leniency in enumerate([-0.5, 0, 0.9]):
                score = quality + leniency + rng.normal(0, 0.3) + (item == 0) * 2 * (judge == model % 3)
                row = {"item": f"q{item}", "model": f"m{model}", "judge": f"j{judge}", "score": np.clip(score, 0, 10)}
                text = {"prompt": f"Why {item}?", "reference": wrong if item == 2 else truth, "answer": answer}
                rows.append(row | (text if texts else {}))
    return pd.DataFrame(rows)


def flagged(result):
    return {flag: set(result.table.loc[result.table[flag], "item"]) for flag in FLAGS}


def test_planted_items_are_flagged_and_no_others():
    result = jcbench.items(planted(), scale=(0, 10))
    assert flagged(result) == {
        "suspect_reference": {"q2"},
        "disputed": {"q0"},
        "marked_down": {"q2", "q3"},
        "no_separation": {"q1", "q2"},
    }
    answers = result.details["disputed_answers"]
    assert list(answers) == ["item", "model", "spread", "prompt", "reference", "answer"]
    assert (len(answers), set(answers["item"][:4]), answers["prompt"][0]) == (100, {"q0"}, "Why 0?")
    assert {"q1", "q2", "q3"} <= set(result.details["reasons"]["item"])
    assert "a lead, not proof" in " ".join(result.summary)
    assert all(in_language(sentence, "ja") != sentence for sentence in result.summary)


def test_without_texts_the_measures_match_a_plain_version_and_a_hard_item_is_not_called_wrong():
    rows = planted(texts=False)
    level = rows["score"] - rows.groupby("judge")["score"].transform("mean")
    answers = level.groupby([rows["item"], rows["model"]])
    lenient = rows.assign(score=rows["score"] + 2 * (rows["judge"] == "j0")).sample(frac=1, random_state=0)
    result = jcbench.items(lenient, scale=(0, 12), resamples=50)
    table = result.table.set_index("item").sort_index()
    assert np.allclose(table["disagreement"], answers.var().groupby("item").mean() ** 0.5)
    assert np.allclose(table["separation"], answers.mean().groupby("item").std())
    assert (flagged(result)["marked_down"], flagged(result)["suspect_reference"]) == ({"q2", "q3"}, set())
    assert result.details["reasons"]["reason"].isna().all()
    assert json.loads(result.to_json())["details"]["disputed_answers"][0]["answer"] is None


def test_a_wrong_key_of_a_multiple_choice_item_is_suspected():
    picks = {f"q{n}": "AAAB" for n in range(8)} | {"miskeyed": "CCCB", "hard": "BCDB"}
    rows = [
        {
            "item": item,
            "model": f"m{at}",
            "judge": "exact_match",
            "score": int(pick == "A"),
            "answer": f"Answer: {pick}",
        }
        for item, letters in picks.items()
        for at, pick in enumerate(letters)
    ]
    dataset = read_scores(pd.DataFrame(rows), Reading((0, 1)))
    keyed = dataset.items.assign(exact_match="letter", choices=[list("wxyz")] * len(picks), answer_index=0)
    found = flagged(flag_items(select(replace(dataset, items=keyed), Options(resamples=50))))
    assert (found["suspect_reference"], found["marked_down"]) == ({"miskeyed"}, {"miskeyed", "hard"})


def test_chance_flags_few_items_and_intervals_cover():
    rng = np.random.default_rng(1)
    runs = [disagreement(rng.normal(size=(100, 6, 3)).round()) for _ in range(40)]
    p_values, truth = np.array([run.p_value for run in runs]), np.sqrt(1 + 1 / 12)
    assert 0.03 < (p_values < 0.05).mean() < 0.065
    assert (p_values.min(axis=1) < 0.05 / 100).mean() <= 0.075
    assert np.mean([(run.low < truth) & (truth < run.high) for run in runs]) > 0.93


@pytest.mark.full
@pytest.mark.parametrize("query", ["judge == 'j0'", "model == 'm0'", "item == 'q5'", "score > 5.5", "score < 0"])
def test_thin_data_give_a_row_per_item(query):
    rows = planted().query(query) if query != "score < 0" else planted().assign(score=3)
    result = jcbench.items(rows, scale=(0, 10), resamples=50)
    assert (len(result.table), bool(result.to_json())) == (rows["item"].nunique(), True)
    assert result.table["no_separation"].all() == (query == "score < 0")


@pytest.mark.parametrize("stored", [False, pytest.param(True, marks=pytest.mark.full)])
def test_reasons_come_from_the_replies(db, stored):
    rows = []
    for item, model, judge, repeat in itertools.product("123", "ab", "jk", range(3)):
        score = [5, 2, 1][repeat] if (item, model, judge) == ("2", "a", "j") else 4
        verdict = {name: {"reason": f"{judge}{repeat} on {name}", "score": score} for name in ("facts", "style")}
        row = {"item": item, "model": model, "judge": judge, "repeat": repeat, "score": score}
        rows += [row | {"criterion": name, "reply": f"<think>Hmm.</think>{json.dumps(verdict)}"} for name in verdict]
    source = db if stored else pd.DataFrame(rows)
    if stored:
        jcbench.import_scores(pd.DataFrame(rows), db)
    assert jcbench.items(source, criterion="style").details["reasons"].iloc[:2].to_numpy().tolist() == [
        ["2", "a", "j", pytest.approx(8 / 3), "j1 on style"],
        ["2", "a", "k", 4, "k0 on style"],
    ]
    assert jcbench.items(source).details["reasons"]["reason"][0] == "facts (2): j1 on facts\nstyle (2): j1 on style"


BOTH = {"accuracy": "Wrong year.", "word_choice": "Fine."}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"accuracy": {"reason": "Wrong year.", "score": 2}, "Word choice": {"reason": "Fine.", "score": 4}}', BOTH),
        ('{"accuracy": 2, "accuracy_reason": "Wrong year.", "word_choice": 4, "word_choice_reason": "Fine."}', BOTH),
        ('{"scores": {"accuracy": 2}, "reasons": {"accuracy": "Wrong year.", "word_choice": "Fine."}}', BOTH),
        ("<think>accuracy: no</think>**Accuracy**: 2 - Wrong year.\n**Word choice**: 4/5. Fine.", BOTH),
        ("## Accuracy\nWrong year.\nScore: 2\n\n## Word choice\nFine.\nScore: 4", BOTH),
        ('Poor.\n```json\n{"accuracy": 2, "word_choice": 4}\n```', dict.fromkeys(BOTH, "Poor.")),
        ("Poor.\naccuracy: 2\nword_choice: 4", dict.fromkeys(BOTH, "Poor.")),
        ('{"accuracy": {"reason": "It leaks </think>.", "score": 2}}', {"accuracy": "It leaks </think>."}),
        ('{"accuracy": 2, "word_choice": 4}', {}),
        ("<think>Never ends", {}),
        (None, {}),
    ],
)
def test_a_reason_for_each_criterion(reply, expected):
    assert reasons_in(reply, list(BOTH)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("年号が違います（1603年）。\n\n評価：[[3]]", "年号が違います（1603年）。"),
        ('{"grade": 5, "reason": "正解"}', "正解"),
        ("3 — Mildly interesting.", "Mildly interesting."),
        ("1603 is wrong.\nFINAL SCORE: 2", "1603 is wrong."),
        ("4", None),
    ],
)
def test_the_reason_for_a_single_score(reply, expected):
    assert reasons_in(reply, ["score"]).get("score") == expected
