"""The manual's examples run as they are written."""

import re
import shlex
from pathlib import Path

import duckdb
from loopback import Say
from planted import Habits, behaving
from poster_clone import write_clone

import jcbench
from jcbench.spec.rubric import load_rubric
from jcbench.spec.study import load_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.ja.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_the_commands_that_need_no_model_run(cli, tmp_path):
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = dict.fromkeys(tuple(shlex.split(line, comments=True)) for line in lines if line.startswith("jcbench"))
    offline = [command for command in commands if command[1] not in ("demo", "run", "sql")]
    offline.remove(("jcbench", "plan", "audit/study.toml"))  # it downloads JamC-QA
    write_clone(tmp_path / "jp-culture-benchmark")
    assert len(offline) >= 7
    for command in offline:
        assert cli(*command[1:]).code == 0, command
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
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            text = (page.parent / (target or page.name)).read_text(encoding="utf-8")
            assert not anchor or re.search(
                rf"^#+ {anchor.replace('-', '[- ]')}$", text, re.IGNORECASE | re.MULTILINE
            ), (page, anchor)
