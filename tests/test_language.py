import ast
import copy
import json
import pickle
import re
import string
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import jcbench
from jcbench.errors import counted, listing
from jcbench.language import Note, catalogue, in_language, joined, phrase
from jcbench.report.first_screen.data_quality import _WARNINGS
from jcbench.studies import declared
from jcbench.studies.inputs import Inputs

PACKAGE = Path(jcbench.__file__).parent
# What these say goes to a terminal, never into a report.
ENGLISH_ONLY = {
    "inputs.py",
    "pipeline",
    "lexical_probe",
    "rating_sheets",
    "import_scores.py",
    "reparsing.py",
    "jamcqa_files.py",
}


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def calls(*functions):
    """A template that was named on an earlier line is put back in its call."""
    for file in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        named = [
            one for one in nodes if isinstance(one, ast.Assign) and getattr(one.targets[0], "id", "") == "template"
        ]
        for call in nodes:
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in functions:
                above = {one.lineno: one.value for one in named if one.lineno < call.lineno}
                if above and getattr(call.args[-1], "id", "") == "template":
                    call.args[-1] = above[max(above)]
                yield file.relative_to(PACKAGE), call


@pytest.mark.full
def test_every_phrase_that_a_report_can_show_has_its_japanese():
    missing = []
    for file, call in calls("phrase", "Note", "Caution"):
        template = call.args[-1]
        assert not isinstance(template, ast.JoinedStr), f"{file}:{call.lineno}: an f-string is no template"
        if call.func.id == "phrase" or not {*file.parts} & ENGLISH_ONLY:
            missing += [(file.name, text) for text in literals(template) if text not in catalogue("ja")]
    assert missing == []


@pytest.mark.full
def test_every_kind_that_the_code_asks_for_is_one_that_a_note_has():
    source = "".join(file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py"))
    asked = re.findall(r'(?:says\(|\bnote.kind [!=]= |\bhere\(|_said\(results, group, )"(\w+)"', source)
    given = {kind for _, call in calls("Note", "Caution") for kind in literals(call.args[0])}
    assert len(asked) > 15 and {*asked, *_WARNINGS} - given == set()


def test_a_note_keeps_its_kind_and_values_when_continued_placed_and_copied():
    note = Note("few", "{a} and {b}", a=1, b="x").then(Note("more", "These scores are simulated.")).within("A")
    note = pickle.loads(pickle.dumps(note))
    assert (note, note.kind, note.values) == ("[A] 1 and x These scores are simulated.", "few", {"a": 1, "b": "x"})
    assert in_language(note, "ja") == "［A］1とxこれらのスコアはシミュレーションによるものです。"
    result = jcbench.Result("s", pd.DataFrame(), notes=["A program's own."], summary=[note])
    assert json.loads(result.to_json())["note_kinds"] == ["few", "other"] and result.says("more")


def test_the_japanese_keeps_every_value_and_no_two_files_differ():
    for file in PACKAGE.rglob("ja.toml"):
        for english, japanese in tomllib.loads(file.read_text(encoding="utf-8")).items():
            assert fields(japanese) == fields(english), english
            assert catalogue("ja")[english] == japanese, f"{file.name} and another file differ on: {english}"


def test_phrases_stay_whole_when_nested_joined_added_and_copied():
    text = copy.deepcopy("[x] " + joined([counted(1200, "item"), listing(["none", "{b}"])], "; ") + "!")
    assert text == "[x] 1,200 items; none, {b}!"
    assert in_language(text, "ja") == "[x] 1,200問；none、{b}!"
    assert in_language(phrase("{not a template"), "ja") == "{not a template"


def left_in_english(source, studies, **options):
    """Names here have no spaces, so two words in a row are English."""
    texts, inputs = [], Inputs.read(source, {"resamples": 20, **options})
    for study in studies:
        result = declared()[study].in_report(inputs)
        assert "other" not in result.note_kinds
        texts += result.notes
        for table in (result.table, *result.details.values()):
            texts += list(table["reason"].dropna()) if "reason" in table else []
    assert texts
    japanese = [re.sub(r"--[a-z-]+|jcbench study compare", "", in_language(text, "ja")) for text in texts]
    return [text for text in japanese if re.search("[A-Za-z][a-z]+ [a-z]{2}", text) or text.isascii()]


STUDIES = ("leaderboard", "agreement", "self-preference", "correlation", "compare")


def test_users_get_ordinary_text_in_the_cells_that_a_report_translates():
    result = jcbench.agreement(on_two_scales(), resamples=20)
    assert result.table["scale"].dtype == result.details["pairs"]["reason"].dtype == "str"


def with_gaps():
    scores = jcbench.simulate(items=12, models=3, judges=2, criteria=1, missing=0.2, bias=1)
    return scores.assign(status=scores.index.map(lambda row: "ok" if row % 17 else "refused"))


def on_two_scales():
    scores = jcbench.simulate(items=4, models=2, judges=2, criteria=1)
    wider = scores["item"] == "sim-1"
    return scores.assign(scale_high=5 + 5 * wider, axis=(scores["item"] > "sim-2").map({True: "A", False: "B"}))


@pytest.mark.parametrize(
    ("scores", "studies", "options"),
    [
        (with_gaps, ["leaderboard"], {"by": "criterion"}),
        pytest.param(with_gaps, STUDIES, {}, marks=pytest.mark.full),
        pytest.param(lambda: jcbench.simulate(items=1, judges=1), STUDIES, {}, marks=pytest.mark.full),
        pytest.param(on_two_scales, STUDIES, {"by": "axis"}, marks=pytest.mark.full),
    ],
    ids=["a group with gaps", "gaps", "one judge and item", "groups and scales"],
)
def test_no_note_or_reason_is_left_in_english(scores, studies, options):
    assert left_in_english(scores(), studies, **options) == []


@pytest.mark.full
@pytest.mark.parametrize(
    "name", ["hanna/scores.csv", "ja-rp-bench/scores.csv", "vicuna-repeats/scores.csv", "poster-repo"]
)
def test_no_note_on_public_data_is_left_in_english(shared, name):
    assert left_in_english(shared / "data" / name, STUDIES[:4]) == []
