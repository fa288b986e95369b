import ast
import copy
import re
import string
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import jcbench
from jcbench.errors import counted, listing
from jcbench.language import catalogue, in_language, joined, phrase, recalled

PACKAGE = Path(jcbench.__file__).parent


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_every_phrase_has_its_japanese():
    missing = []
    for file in PACKAGE.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "phrase":
                assert not isinstance(call.args[0], ast.JoinedStr), f"{file}:{call.lineno}: an f-string is no template"
                missing += [(file.name, text) for text in literals(call.args[0]) if text not in catalogue("ja")]
    assert missing == []


def test_the_japanese_keeps_every_value_and_no_two_files_differ():
    for file in (PACKAGE / "language" / "ja").glob("*.toml"):
        for english, japanese in tomllib.loads(file.read_text(encoding="utf-8")).items():
            assert fields(japanese) == fields(english), english
            assert catalogue("ja")[english] == japanese, f"{file.name} and another file differ on: {english}"


def test_phrases_stay_whole_when_nested_joined_added_and_copied():
    text = copy.deepcopy("[x] " + joined([counted(1200, "item"), listing(["none", "{b}"])], "; ") + "!")
    assert text == "[x] 1,200 items; none, {b}!"
    assert in_language(text, "ja") == "[x] 1,200問；none、{b}!"
    assert in_language(phrase("{not a template"), "ja") == "{not a template"


def test_a_reason_is_recalled_from_a_table_with_its_numbers():
    cells = pd.Series(["it needs three models", "it needs 4 unrelated model families and has 1", "no {such} reason"])
    assert [recalled(cell) for cell in cells] == list(cells)
    assert [in_language(recalled(cell), "ja") for cell in cells] == [
        "モデルが3つ必要です",
        "無関係なモデルが4系列必要ですが、1系列しかありません",
        "no {such} reason",
    ]


def left_in_english(source, studies, **options):
    """Names here have no spaces, so two words in a row are English."""
    texts = []
    for study in studies:
        result = getattr(jcbench, study)(source, resamples=20, **options)
        texts += result.notes
        for table in (result.table, *result.details.values()):
            texts += map(recalled, table["reason"].dropna()) if "reason" in table else []
    assert texts
    japanese = [re.sub(r"--[a-z-]+", "", in_language(text, "ja")) for text in texts]
    return [text for text in japanese if re.search("[A-Za-z][a-z]+ [a-z]{2}", text) or text.isascii()]


STUDIES = ("leaderboard", "agreement", "self_preference", "correlation", "compare")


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
