"""What the terminal shows by default, and what it keeps for --details."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jcbench
from jcbench.language import Caution, Note, in_language, number, phrase
from jcbench.pipeline.status import cost_in_words
from jcbench.results.brief import brief
from jcbench.results.wording import spoken
from jcbench.stats.estimate import Estimate

QUICK = ("--resamples", 20)


@pytest.fixture
def scores(tmp_path):
    table = jcbench.simulate(items=24, models=3, judges=2, criteria=2)
    table = table.assign(axis=np.where(table["item"] < "sim-12", "A", "B"), status="ok")
    table.loc[table.index[:2], "status"] = "refused"
    table.to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


def test_the_answer_and_the_cautions_are_shown_and_the_rest_is_counted(cli, scores):
    short, whole = (cli("study", "agreement", scores, *QUICK, *more) for more in ([], ["--details"]))
    assert "criterion-1" not in short.out and "criterion-1" in whole.out
    assert "refused" in short.err and "Within models" not in short.err and "Within models" in whole.err
    rows, notes = map(int, re.search(r"(\d+) more rows, (\d+) notes?: --details\n$", short.err).groups())
    assert rows == 22 and notes == whole.err.count("\n- ") - short.err.count("\n- ")


def test_top_cuts_each_group_and_formats_for_programs_are_whole_without_it(cli, scores):
    def listed(*more):
        return cli("study", "leaderboard", scores, *QUICK, "--by", "axis", "--format", "json", *more).json["table"]

    assert [(row["axis"], row["rank"]) for row in listed("--top", 1)] == [("A", 1), ("B", 1)] and len(listed()) == 6
    lines = cli("study", "items", scores, *QUICK, "--top", 3).out.splitlines()
    assert sum(line.startswith("sim-") for line in lines) == 3 and max(map(len, lines[-5:])) <= 100


def test_a_caution_is_never_cut_however_late_it_comes():
    late = Caution("late", "Late.").then("More.").within("A")
    summary = [Note("needs_data", "Needs."), *(Note("plain", "{n}.", n=n) for n in range(5)), late]
    short, rest = brief(jcbench.Result("s", pd.DataFrame({"x": [1]}), summary=summary), (), None, None)
    assert short.summary == ["0.", "1.", "2.", "[A] Late. More."] and rest == "3 more findings: --details"


def test_three_findings_come_before_the_table_and_further_cautions_after_it():
    summary = [Caution("simulated", "Simulated."), Note("plain", "A."), *(Caution("c", "{n}.", n=n) for n in range(4))]
    short, rest = brief(jcbench.Result("s", pd.DataFrame({"x": [1]}), summary=summary), (), None, None)
    assert (short.summary, short.caveats, rest) == (["Simulated.", "A.", "0.", "1."], ["2.", "3."], "")


def test_details_leave_out_no_column():
    result = jcbench.Result("s", pd.DataFrame({"judge": ["j"], "margin": 0.1, "reason": None}), omitted=("margin",))
    assert result.to_text().startswith("judge\n") and result.to_text(details=True).startswith("judge  margin  reason")


def test_a_brief_table_names_a_judge_once_and_has_no_column_of_zero_costs():
    table = pd.DataFrame({"judge": ["j", "k"], "model": ["j", "k"], "cost_usd": 0.0})
    heads = [
        brief(jcbench.Result("s", one), (), None, None)[0].to_text().split("\n")[0].split()
        for one in (table, table.assign(model="j", cost_usd=[0, 0.1]))
    ]
    assert heads == [["judge"], ["judge", "model", "cost_usd"]]


def test_a_report_ends_in_one_screenful(cli, scores):
    short, whole = (cli("report", scores, *QUICK, *more) for more in ([], ["--details"]))
    assert sum(len(line) // 100 + 1 for line in (short.out + short.err).splitlines()) <= 24
    assert "Who wins?" in short.out and "highest mean" in whole.out and "highest mean" not in short.out


@given(st.floats(-0.02, 0.02), st.sampled_from([".2f", "+.2f", ",.2f", ".0%"]))
def test_a_number_near_zero_keeps_its_side_or_has_no_minus(value, spec):
    text = number(value, spec)
    read = float(text.rstrip("%")) / (100 if "%" in spec else 1)
    assert read == pytest.approx(value, abs=0.005)
    assert np.sign(read) == np.sign(value) or (abs(value) <= 5e-5 and not text.startswith("-"))


def test_small_leads_and_free_calls_are_not_written_as_zero():
    assert spoken(Estimate(0.003, -0.0004, 0.2)) == "0.003 (95% interval -0.0004 to 0.20)"
    assert in_language(phrase("{x:+.2f}", x=-1e-12), "ja") == "+0.00"
    assert (cost_in_words(0, 0, 9), cost_in_words(2e-5, 0, 1)) == ("at no cost", "costing $0.00002")


def test_in_a_crowd_the_pairs_that_share_most_answers_are_listed(monkeypatch):
    monkeypatch.setattr("jcbench.studies.agreement.coefficients.MOST_PAIRS", 1)
    rows = [
        (item, "m", judge, item % 5 + 1) for judge, items in {"a": 4, "b": 9, "c": 9}.items() for item in range(items)
    ]
    result = jcbench.agreement(pd.DataFrame(rows, columns=["item", "model", "judge", "score"]), resamples=20)
    assert result.says("pairs_cut") and set(result.details["pairs"][["judge_a", "judge_b"]].sum(axis=1)) == {"bc"}
