"""What docs/architecture.md says of the code's shape."""

import ast
import collections
import inspect
import re
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import jcbench
from jcbench.analysis.signatures import help_of
from jcbench.studies import declared

PACKAGE = Path(jcbench.__file__).parent
MODULES = list(PACKAGE.rglob("*.py"))

TOY = """
from typing import Annotated, Unpack

from ...analysis.grouping import by_group
from ...analysis.options import Help, StudyOptions
from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import Note, phrase
from ...results.result import Result, frame
from ..declaration import Study, study_function
from ..inputs import Inputs


def _shares(selection, level=4.0):
    def one(group):
        shares = (group.scores["score"] >= level).groupby(group.scores["judge"]).mean()
        table = frame({"judge": judge, "estimate": share} for judge, share in shares.items())
        finding = Note("most_generous", "{judge} is the most generous.", judge=shares.idxmax())
        return Result("generosity", table, {"again": table}, summary=[finding])

    return by_group("generosity", ["judge", "estimate"], selection, one)


@study_function
def generosity(
    source, *, level: Annotated[float, Help("What counts as high.", "SCORE")] = 4.0, **options: Unpack[StudyOptions]
) -> Result:
    return _shares(Inputs.read(source, options).scores, level)


def _figures(results, group):
    chart = dots(results.rows("generosity", "", group), "judge", "estimate", "")
    yield Figure("high", phrase("High scores"), "", chart)


STUDY = Study(
    name="generosity",
    order=15,
    question=phrase("Who is generous?"),
    title=phrase("Generosity"),
    function=generosity,
    in_report=lambda inputs: _shares(inputs.scores),
    figures=_figures,
    methods=lambda result: iter([phrase("High scores were counted.")]),
    tables={"again": phrase("Once more")},
)
"""
TOY_JAPANESE = {
    "{judge} is the most generous.": "{judge}が最も甘い評価者です。",
    "High scores": "高得点の割合",
    "Who is generous?": "甘いのは誰か",
    "High scores were counted.": "高得点を数えた。",
    "Once more": "再掲",
}


@pytest.mark.full
def test_a_new_study_takes_one_package_and_one_line(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "jcbench")
    (toy := copy / "studies/generosity").mkdir()
    (toy / "__init__.py").write_text(TOY)
    (toy / "ja.toml").write_text("\n".join(f'"{en}" = "{ja}"' for en, ja in TOY_JAPANESE.items()), encoding="utf-8")
    with (copy / "api.py").open("a") as api:
        api.write("from .studies.generosity import generosity as generosity\n")
    jcbench.simulate(items=3, models=2, judges=2, criteria=1, leniency=9).to_csv(tmp_path / "s.csv", index=False)

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, encoding="utf-8")

    assert "sim-model-1,1.0" in python("-m", "jcbench", "study", "generosity", "s.csv", "--level=5", "--format=csv")
    use = "print(jcbench.generosity('s.csv').note_kinds); jcbench.write_report('s.csv', 'r.html', lang='ja')"
    assert "most_generous" in python("-c", f"import jcbench; {use}")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert [text for text in TOY_JAPANESE.values() if text.format(judge="sim-model-1") not in page] == []
    assert re.search(r'(?s)id="agreement".*id="generosity".*?<svg.*id="self-preference"', page)


def test_every_declared_function_is_public_and_a_flag_has_one_type():
    types = collections.defaultdict(set)
    for study in declared().values():
        if study.function:
            assert getattr(jcbench, study.name.replace("-", "_")) is study.function
            for one in inspect.signature(study.function).parameters.values():
                if help_of(one.annotation):
                    types[one.name].add(typing.get_args(one.annotation)[0])
    assert [name for name, found in types.items() if len(found) > 1] == []


def test_every_option_is_in_the_signature_with_its_type():
    for name in jcbench.__all__:
        if inspect.isfunction(function := getattr(jcbench, name)):
            assert function.__doc__, name
            for one in inspect.signature(function).parameters.values():
                assert one.kind is not one.VAR_KEYWORD and one.annotation is not one.empty, (name, one)
    assert inspect.signature(jcbench.length).parameters["resamples"].default == 2000
    with pytest.raises(TypeError, match=r"length\(\) got an unexpected keyword argument 'resample'"):
        jcbench.length("nowhere.csv", resample=5)


@pytest.mark.parametrize(
    ("study", "keywords", "python", "flags", "command_line"),
    [
        ("agreement", {"resamples": 1}, "`resamples` takes", ["--resamples", 1], "--resamples takes"),
        ("agreement", {"axis": "Z"}, "`axis`: the scores", ["--axis", "Z"], "--axis: the scores"),
        ("compare", {"pairs": ["x"]}, "Write `pairs={'A': 'B'}`", ["--pair", "x"], "Write --pair A=B"),
        ("power", {"gap": -1}, "`gap` is a number", ["--gap", -1], "--gap is a number"),
    ],
)
def test_an_error_spells_an_option_as_its_user_does(cli, study, keywords, python, flags, command_line):
    jcbench.simulate(items=3, models=2, judges=2).to_csv("s.csv", index=False)
    assert command_line in cli("study", study, "s.csv", *flags).err
    with pytest.raises(jcbench.InputError, match=re.escape(python)):
        getattr(jcbench, study)("s.csv", **keywords)


def test_no_two_modules_share_a_name_and_none_hides_a_public_function():
    names = collections.Counter(path.name for path in MODULES if path.name not in ("__init__.py", "figures.py"))
    assert [name for name, count in names.items() if count > 1] == []
    assert {path.stem for path in PACKAGE.iterdir()} & set(jcbench.__all__) == set()


@pytest.mark.full
def test_the_code_keeps_to_the_glossary():
    glossary = (PACKAGE.parent / "docs/architecture.md").read_text(encoding="utf-8").partition("## Glossary")[2]
    rows = re.findall(r"(?m)^\|.*\|(.*)\|$", glossary.partition("\n## ")[0])
    avoided = {word for row in rows for word in re.findall(r"`(\w+)`", row)}
    assert len(avoided) > 5
    found = []
    for path in MODULES:
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        names = {getattr(node, key, None) for node in nodes for key in ("id", "name", "attr", "arg")} | {path.stem}
        found += [(path.name, n) for n in names if isinstance(n, str) for w in avoided if f"_{w}_" in f"_{n.lower()}_"]
    assert found == []
