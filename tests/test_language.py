import ast
import copy
import string
import tomllib
from pathlib import Path

import jcbench
from jcbench.errors import counted, listing
from jcbench.language import catalogue, in_language, joined, phrase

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
