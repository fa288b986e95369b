import csv
import io
import re
import subprocess
import sys

import pytest

import jcbench

HOSTILE = "<script>alert(1)</script>|50%_\\x\x1b[31m"


@pytest.fixture
def scores(tmp_path):
    table = jcbench.simulate(items=12, models=3, judges=2)
    table.replace({"sim-model-1": HOSTILE}).to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def test_csv_is_only_the_table_and_its_notes_go_to_stderr(cli, scores):
    ran = cli("study", "leaderboard", scores, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(ran.out)))
    assert [float(row["mean"]) for row in rows] == list(jcbench.leaderboard(scores).table["mean"])
    assert "simulated" in ran.err


@pytest.mark.parametrize(
    ("form", "escaped"),
    [
        ("table", "</script>|50%_\\x\ufffd[31m"),
        ("markdown", r"\</script\>\|50%\_\\x"),
        ("latex", r"\textbar{}50\%\_\textbackslash{}x"),
    ],
)
def test_names_stay_text(cli, scores, form, escaped):
    ran = cli("study", "leaderboard", scores, "--format", form)
    assert escaped in ran.out
    assert "\x1b" not in ran.out + ran.err
    assert "These scores are simulated." in ran.out


def test_the_rank_biserial_is_not_rounded_as_a_rank_is():
    result = jcbench.compare(jcbench.simulate(items=12, models=2, judges=1, criteria=1, lead=0.3), resamples=20)
    [effect] = result.table["rank_biserial"]
    assert f"| {effect:.3f} | 12 |" in result.to_markdown()
    assert f"& {effect:.3f} & 12 " in result.to_latex()


@pytest.mark.full
def test_the_report_is_one_escaped_file_with_the_four_studies(cli, scores, tmp_path):
    assert cli("report", scores, "-o", "out/report.html").code == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert re.findall(r'<section id="([^"]+)"', page)[:5] == [
        "fair-ranking",
        "agreement",
        "self-preference",
        "leaderboard",
        "correlation",
    ]
    assert "<script>alert" not in page
    assert "&lt;script&gt;" in page
    assert "http" not in page.replace("http-equiv", "")
    assert f"{jcbench.leaderboard(scores).table['mean'][0]:.3f}" in page
    assert "These scores are simulated. They describe no real model." in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["study", "leaderbord"], "Did you mean 'leaderboard'"),
        (["study", "leaderboard", "--margin", "1"], "--margin does not apply"),
        (["study", "self-preference", "--own", "x"], "JUDGE=MODEL"),
        (["study", "agreement", "--resamples", "0"], "--resamples"),
        (["report", "-o", "scores.csv"], "overwrite"),
        (["report", "-o", "x.duckdb"], "database"),
    ],
)
def test_a_bad_option_is_explained(cli, scores, arguments, cause):
    ran = cli(*arguments, scores)
    assert ran.code == 2
    assert cause in ran.err


@pytest.mark.parametrize("name", ["s.csv", "s.jsonl", "s.duckdb"])
def test_simulated_files_are_seeded_and_say_what_they_are(cli, name):
    assert cli("simulate", "-o", name, "--items", 15, "--bias", 0.5, "--scale", 0, 10, "--seed", 3).code == 0
    result = cli("study", "leaderboard", name, "--format", "json").json
    expected = jcbench.simulate(items=15, bias=0.5, scale=(0, 10), seed=3).groupby("model")["score"].mean().max()
    assert result["table"][0]["mean"] == pytest.approx(expected)
    assert result["notes"][0] == "These scores are simulated."


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import jcbench", "litellm torch pandas"),
        ("from jcbench.cli import app; app(['--help'], standalone_mode=False)", "litellm torch pandas"),
        ("import jcbench; jcbench.leaderboard(jcbench.simulate(items=5))", "litellm torch"),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    check = f"{code}; import sys; sys.exit(any(name in sys.modules for name in {absent.split()}))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, check=False).returncode == 0
