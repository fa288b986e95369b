import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from poster_clone import write_clone

import jcbench
from jcbench import figures

ROOT = Path(__file__).parents[1]


@pytest.mark.full
def test_the_wheel_runs_the_job_away_from_the_checkout(study, server, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"jcbench"}
        assert not [name for name in wheel.namelist() if "/validation/" in name or "validate" in name]
        wheel.extractall(tmp_path / "site")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    where = python("-c", "from jcbench.spec import shipped as s; print(s.ROOT, *s.panels(), *s.studies())")
    assert where.startswith(str(tmp_path / "site"))
    assert {"small-local", "demo"} <= set(where.split())
    assert "Report: out.html" in python("-m", "jcbench", "run", study(items="culture-demo"), "--db", "out.duckdb")
    assert len(server.taken()) == 24 * 4

    jcbench.import_scores(write_clone(tmp_path / "clone", count=2), tmp_path / "clone.duckdb")
    quick = ["clone.duckdb", "-o", "tables", "--resamples", "20", "--no-figures"]
    assert "composite (of 80)" in python("-m", "jcbench", "script", "poster-tables", *quick)


def test_the_scripts_are_listed_and_take_their_own_options(cli):
    names = [line.split()[0] for line in cli("script").out.splitlines()]
    assert names == ["poster-tables", "probe-tables", "finetune"]
    assert all(f"usage: jcbench script {name}" in cli("script", name, "--help").out for name in names)
    assert "Did you mean 'finetune'" in cli("script", "fine-tune").err
    Path("own_script.py").write_text("def main(arguments): return len(arguments)")
    assert cli("script", "own_script.py", "-h", "--b", "c").code == 3


@pytest.mark.full
def test_a_script_run_by_python_words_its_errors_as_the_command_does():
    command = [sys.executable, ROOT / "studies/finetune.py", "--seed", "x"]
    ran = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert ran.returncode == 2 and ran.stderr.startswith("Error: argument --seed")


def test_the_scripts_import_only_public_names_and_no_matplotlib():
    public = {"jcbench", "jcbench.cli", *(f"jcbench.{name}" for name in jcbench.__all__)}
    public |= {f"jcbench.figures.{name}" for name in figures.__all__}
    for file in (ROOT / "studies").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = {f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names}
                assert {name for name in names if name.startswith(("jcbench", "matplotlib"))} <= public, file
