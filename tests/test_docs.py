"""The manual's examples run as they are written."""

import re
import runpy
import shlex
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from loopback import Say
from planted import Habits, behaving
from poster_clone import write_clone

import jcbench
from jcbench.readers.rubric_files import load_rubric
from jcbench.readers.study_files import load_study

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "README.ja.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "data/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
AUDIT = ("poster-audit",)
# For the names that the manual makes up.
STAND_INS = {"lama": "a", "gpt": "j", "toxicity": "criterion-1", "pilot.duckdb": "pilot.csv", "claude=0.012": "*=0.012"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(pages):
    lines = [line for page in pages for block in blocks(page, "(?:sh|bash)") for line in block.splitlines()]
    lines = [re.sub(r"\$\w+|\*(?=\.duckdb)", "1", line) for line in lines]  # as the shell of an array job would
    found = (tuple(shlex.split(line, comments=True)[1:]) for line in lines if line.startswith("jcbench"))
    # These download models or JamC-QA, or call providers; test_local and test_audits run their like.
    return [
        one for one in dict.fromkeys(found) if not {"demo", "audit/study.toml", "script"} & {*one} and one[1:2] != AUDIT
    ]


def fill_sheets(folder):
    for path in folder.glob("*.xlsx"):
        sheet = pd.read_excel(path, engine="calamine")
        sheet.assign(**dict.fromkeys(sheet.filter(like="(1-5)"), 3)).to_csv(path.with_suffix(".csv"))
        path.unlink()


@pytest.mark.parametrize("pages", [PAGES[:1], pytest.param(PAGES, marks=pytest.mark.full)], ids=["README", "all"])
def test_the_commands_run(cli, study, tmp_path, pages):
    write_clone(tmp_path / "jp-culture-benchmark")
    priced = {"input_price": 1, "output_price": 1, "params": {"max_tokens": 99}}
    assert len(commands(pages)) >= 8
    for command in commands(pages):
        if command[0] == "run":
            study(models=dict.fromkeys("abj", priced))  # the starter's providers give way to the loopback server
        if command[:2] == ("import", "sheets"):
            fill_sheets(tmp_path / "sheets")
        if {"labels", "next"} & {*command}:  # these need more answers; test_pass_fail runs them
            continue
        if command[0] == "undo":
            cli("remove", "study.duckdb", "--item", "q0")
            command = (*command[:-1], len(jcbench.history("study.duckdb")))
        trying = ["--dry-run"] * bool({"rename", "remove", "--replace"} & {*command})
        ran = cli(*(STAND_INS.get(word, word) for word in command), *trying)
        assert ran.code == 0, (command, ran.err)
    scope = {}
    exec(blocks(PAGES[0], "python")[0], scope)
    assert list(scope["result"].table["verdict"]) == ["favours_self"]


def test_the_queries_run(study, server, db):
    usual = behaving(j=Habits(first=9))
    server.behave = lambda seen: Say("Hmm.") if seen.answer == "a on Question 0?" else usual(seen)
    jcbench.run(study(count=2, experiments="padding", pairwise=True), db)
    with duckdb.connect(db, read_only=True) as connection:
        sizes = [len(connection.execute(query).fetchall()) for query in blocks(ROOT / "docs/database.md", "sql")]
    assert sizes[:1] + sizes[2:] == [2, 6, 2, 3, 2, 1, 4, 1, 2] and sizes[1]


def test_the_experiments_settings_load(study):
    for block in blocks(ROOT / "docs/experiments.md", "toml"):
        path = study(models={"gpt": {}})
        head, tables = path.read_text().split("[models", 1)
        path.write_text(f"{head}{block}[models{tables}")
        assert load_study(path).experiments


def test_the_study_file_and_rubric_load(tmp_path):
    study, rubric = blocks(ROOT / "docs/study-files.md", "toml")
    files = {"study.toml": study, "rubric.toml": rubric, "prompt.jinja": "{{ answer }}"}
    for name, text in (files | {"items.jsonl": '{"id": 1, "prompt": "Why?"}'}).items():
        (tmp_path / name).write_text(text)
    assert load_study(tmp_path / "study.toml").rubric == load_rubric("rubric.toml", tmp_path, "")


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            assert (target := page.parent / (name or page.name)).exists(), (page, name)
            heading = rf"^#+ {anchor.replace('-', '[- ]')}$"
            assert not anchor or re.search(heading, target.read_text(encoding="utf-8"), re.I | re.M), (page, anchor)


def test_the_generated_pages_and_the_citation_are_current():
    for page, written in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == written(), "run make docs"
    assert f"\nversion: {jcbench.__version__}\n" in (ROOT / "CITATION.cff").read_text()
