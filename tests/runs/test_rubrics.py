"""Rubrics by name, version and axis; going back to an earlier study file; and references that are mended."""

import json
import random

import duckdb
import pandas as pd
import pytest
from poster_clone import write_clone, write_lines
from test_audits import on_loopback
from test_sameness import rubric

import jcbench
from jcbench import InputError

FULL = pytest.mark.full


def rows(db, query):
    return jcbench.sql(db, query).to_numpy().tolist()


def criteria(db):
    return dict(rows(db, "SELECT axis, string_agg(DISTINCT criterion) FROM scores GROUP BY axis"))


def kinds(outcome):
    return [note.kind for note in outcome.notes]


def views(db):
    with duckdb.connect(db, read_only=True) as connection:
        return [connection.sql(f"FROM {name} ORDER BY ALL").fetchall() for name in ("scores", "experiment_scores")]


@pytest.fixture
def on_axes(study, tmp_path):
    """One answerer and one judge, with two items on each of the axes A and B."""
    items = [{"id": f"{axis}{n}", "axis": axis, "prompt": f"{axis}{n}?"} for axis in "AB" for n in (1, 2)]
    write_lines(tmp_path / "axes.jsonl", items)
    for name in "xyz":
        rubric(tmp_path, name)
    return lambda rubric, judges=("j",), **top: study(["a"], judges, items="axes.jsonl", rubric=rubric, **top)


@pytest.mark.full
@pytest.mark.parametrize("recorded", [True, pytest.param(False, marks=FULL)], ids=["now", "by an earlier release"])
def test_the_audit_comes_back_for_nothing_after_another_rubric_was_tried(server, db, tmp_path, recorded):
    jcbench.import_scores(write_clone(tmp_path / "clone", 2, models=("claude", "qwen3-8b")), db)
    audit = on_loopback("poster-audit", server, tmp_path / "audit.toml")
    other = on_loopback("poster-audit", server, tmp_path / "other.toml", rubric="brief", experiments=[])
    assert jcbench.run(audit, db).sent == 48
    before = views(db)
    said = "gemini-3.8-flash 10, gemini-3.8-flash (reference experiment) 12, gpt-5.4 10, gpt-5.4 (reference"
    assert said in jcbench.plan(other, db, limit=1).summary[1]
    tried = jcbench.run(other, db, limit=1)
    assert tried.sent == 4 and said in tried.notes[-1] and "rubric_overrides_own" in kinds(tried)
    assert jcbench.leaderboard(db, resamples=20).says("judgments_hidden")
    if not recorded:
        with duckdb.connect(db) as connection:
            connection.execute("UPDATE stored_selections SET origin = NULL")
    assert jcbench.plan(audit, db).summary == ["0 calls to come, at no cost."]
    assert jcbench.run(audit, db).sent == 0 and views(db) == before
    assert not jcbench.leaderboard(db, resamples=20).says("judgments_hidden")


@pytest.mark.full
@pytest.mark.parametrize(("judge", "limit"), [("j", None), ("k", 1)])
def test_a_try_out_before_the_first_run_does_not_displace_the_items_own_rubric(study, db, tmp_path, judge, limit):
    jcbench.import_scores(write_clone(tmp_path / "clone", 1, models=("claude",)), db)
    jcbench.run(study(None, [judge], items=None, rubric="brief"), db, limit=limit)
    jcbench.run(study(None, items=None), db)
    used = rows(db, "SELECT name FROM judgments JOIN rubrics USING (rubric) WHERE judge = 'j' ORDER BY name")
    assert used == [["poster-a"], ["poster-b"], ["poster-c"]]


@pytest.mark.full
def test_a_file_that_inherited_a_rubric_keeps_it_whatever_runs_later(study, on_axes, db):
    jcbench.run(on_axes({"A": "x.toml", "B": "y.toml"}), db)
    assert "rubric_inherited" in kinds(jcbench.run(study(None, ["k"], items=None), db))
    before = views(db)
    jcbench.run(on_axes("z.toml", ["j", "k"]), db)
    assert jcbench.run(study(None, ["k", "m"], items=None), db).sent == 4  # a new file joins today's panel
    assert criteria(db) == {"A": "z", "B": "z"}
    assert jcbench.run(study(None, ["k"], items=None), db).sent == 0
    assert [row for row in views(db)[0] if row[2] == "k"] == [row for row in before[0] if row[2] == "k"]


@pytest.mark.full
def test_axes_that_swap_rubrics_never_show_each_others_scores(on_axes, db):
    for a, b, sent in (("x", "y", 8), ("y", "x", 4), ("x", "y", 0)):
        assert jcbench.run(on_axes({"A": f"{a}.toml", "B": f"{b}.toml"}), db).sent == sent
        assert criteria(db) == {"A": a, "B": b}
    assert jcbench.run(on_axes({"A": "x.toml"}), db).sent == 2
    assert jcbench.run(on_axes(None), db).sent == 2
    assert rows(db, "SELECT DISTINCT name FROM judgments JOIN rubrics USING (rubric)") == [["general"]]


@FULL
def test_a_study_file_shows_the_same_whatever_ran_in_between(study, on_axes, server, db):
    choices = ["x.toml", {"A": "x.toml", "B": "y.toml"}, {"A": "y.toml", "B": "x.toml"}, {"B": "z.toml"}, None]
    draw, first = random.Random(1), {}
    jcbench.run(on_axes("z.toml"), db)
    for _ in range(10):
        place, part = draw.randrange(len(choices)), draw.choice([{}, {}, {"axis": "A"}, {"limit": 1}])
        jcbench.run(study(None, items=None, rubric=choices[place]), db, **part)
        assert part or first.setdefault(place, views(db)) == views(db)
    asked = [seen.text for seen in server.seen]
    assert len(asked) == len(set(asked)) and len(first) > 1


@pytest.mark.full
def test_a_run_on_one_axis_leaves_the_others_as_they_were(cli, on_axes, db):
    assert jcbench.run(on_axes("x.toml"), db, axis="B", limit=1).sent == 2
    assert rows(db, "SELECT item FROM scores") == [["B1"]]
    jcbench.run(on_axes("x.toml"), db)
    planned = cli("plan", on_axes("y.toml"), "--db", db, "--axis", "A", "--format", "json").json
    assert [row["calls"] for row in planned["table"]] == [0, 2] and "would_hide_judgments" not in planned["note_kinds"]
    outcome = jcbench.run(on_axes("y.toml"), db, axis="A")
    assert (outcome.sent, outcome.left, outcome.notes, criteria(db)) == (2, 0, [], {"A": "y", "B": "x"})
    jcbench.rename(db, "j", "renamed")
    assert "renamed 1." in jcbench.plan(on_axes("z.toml"), db, axis="B", limit=1).summary[1]
    assert jcbench.run(on_axes("x.toml"), db).sent == 0 and criteria(db) == {"A": "x", "B": "x"}


@pytest.mark.full
def test_files_that_differ_in_one_axiss_rubric_are_not_merged(on_axes, tmp_path):
    jcbench.run(on_axes(None), one := tmp_path / "one.duckdb")
    jcbench.run(on_axes({"A": "x.toml"}), two := tmp_path / "two.duckdb", axis="B")
    with pytest.raises(InputError, match="different rubrics"):
        jcbench.merge([one, two], tmp_path / "both.duckdb")
    jcbench.run(on_axes({"A": "x.toml"}), three := tmp_path / "three.duckdb", axis="A")
    jcbench.merge(three, two)
    assert rows(two, "SELECT count(*) FROM judgments") == [[4]]


@pytest.mark.parametrize(
    ("given", "axis", "message"),
    [
        ({"a": "x.toml"}, None, "'rubric' names the axis 'a', which no judged item has. The choices are: A, B."),
        ({"A": 3}, None, "one for each axis"),
        (["x.toml"], None, "one for each axis"),
        ({"A": "none.toml"}, None, "none.toml does not exist"),
        (None, "C", "`axis`: the study has no axis 'C'. The choices are: A, B."),
    ],
)
def test_an_axis_or_rubric_that_does_not_exist_is_refused(on_axes, db, given, axis, message):
    with pytest.raises(InputError, match=message):
        jcbench.run(on_axes(given), db, axis=axis)
    assert not db.exists()


@pytest.mark.full
def test_a_copied_rubric_costs_nothing_until_it_is_edited_and_is_then_version_2(cli, study, db, tmp_path):
    jcbench.run(study(rubric="poster-a"), db)
    assert 'rubric = "poster-a.toml"' in cli("init", "--from", "poster-a").out
    assert jcbench.run(study(rubric="poster-a.toml"), db).sent == 0
    copy = tmp_path / "poster-a.toml"
    copy.write_text(copy.read_text(encoding="utf-8").replace("正しいか", "確かか"), encoding="utf-8")
    assert cli("init", "--from", "poster-a").code == 2
    assert jcbench.run(study(rubric="poster-a.toml"), db).sent == 6
    query = "SELECT name, version, count(item) FROM rubrics LEFT JOIN judgments USING (rubric) GROUP BY ALL ORDER BY 2"
    assert rows(db, query) == [["poster-a", 1, 0], ["poster-a", 2, 6]]


@pytest.mark.full
@pytest.mark.parametrize("suffix", ["csv", *(pytest.param(s, marks=FULL) for s in ("xlsx", "jsonl", "parquet"))])
def test_exported_items_come_back_whole(study, db, tmp_path, suffix):
    jcbench.import_scores(write_clone(tmp_path / "clone", 1, models=("claude",)), db)
    odd = {"id": "007", "prompt": "=1+1", "reference": "- two", "max_chars": 9, "tags": ["x"], "rubric": "brief"}
    write_lines(tmp_path / "odd.jsonl", [odd])
    jcbench.import_scores(tmp_path / "odd.jsonl", db)
    jcbench.import_scores(pd.DataFrame([{"item": "no prompt", "model": "m", "judge": "then", "score": 3}]), db)

    def items(path):
        return {item: json.loads(fields) for item, fields in rows(path, "SELECT item, fields FROM items")}

    jcbench.export(db, "items", path := tmp_path / f"out.{suffix}")
    jcbench.import_scores(path, imported := tmp_path / "imported.duckdb")
    jcbench.run(study(["a"], items=path.name), run := tmp_path / "run.duckdb")
    assert items(db) == items(imported) == items(run) | {"no prompt": {}}
    assert items(run)["test-0"]["exact_match"] == "letter"


def test_an_exported_item_whose_fields_were_damaged_is_refused(study, tmp_path):
    (tmp_path / "out.csv").write_text('item,axis,theme,prompt,reference,fields\nq,,,Why?,,"{""prompt"": ""Why"')
    with pytest.raises(InputError, match="line 2: 'fields' is not the JSON object"):
        jcbench.plan(study(items="out.csv"))


SCORED = pd.DataFrame(
    [
        {"item": f"q{n}", "prompt": f"Question {n}?", "reference": f"Truth {n}.", "model": model, "judge": "then"}
        | {"answer": f"{model} {n}", "score": score}
        for model, scores in (("old", [5, 3, 3]), ("new", [1, 4, 4]))
        for n, score in enumerate(scores)
    ]
)


@pytest.mark.full
@pytest.mark.parametrize("way", ["references", *(pytest.param(way, marks=FULL) for way in ("items", "export"))])
def test_scores_given_against_a_mended_reference_are_left_out_and_come_back_with_it(study, db, tmp_path, way):
    def board():
        return jcbench.leaderboard(db, judges="then", resamples=20)

    jcbench.import_scores(SCORED, db)
    assert list(board().table["model"]) == ["old", "new"]
    (tmp_path / "mine.csv").write_text("id,reference\nq0,Mended.\nq1,Truth 1.\n")
    path = study(None, **{"references": {"items": None, "references": "mine.csv"}, "items": {}}.get(way, {}))
    if way == "export":
        jcbench.export(db, "items", items := tmp_path / "items.jsonl")
        items.write_text(items.read_text().replace('"reference": "Truth 0."', '"reference": "Mended."'))
    elif way == "items":
        (items := tmp_path / "items.jsonl").write_text(items.read_text().replace("Truth 0.", "Mended."))
    jcbench.run(path, db)
    assert dict(board().table[["model", "mean"]].to_numpy()) == {"new": 4, "old": 3}
    assert board().notes[0].startswith("Left out as stale: 2 judgments by then, imported before the references of 1 ")
    assert not board().says("failed_judgments") and not jcbench.agreement(db, exclude="then").says("stale_scores")
    assert rows(db, "SELECT DISTINCT item, judge FROM judgments WHERE status = 'stale'") == [["q0", "then"]]
    assert rows(db, "SELECT count(*) FROM scores WHERE judge = 'then'") == [[4]]
    jcbench.import_scores(SCORED.drop(columns="reference"), db)  # the same scores are no fresher for it
    jcbench.import_scores(SCORED.drop(columns="reference").assign(judge="since"), db)
    assert rows(db, "SELECT judge, count(*) FROM judgments WHERE status = 'stale' GROUP BY ALL") == [["then", 2]]
    assert jcbench.run(study(None, items=None if way == "references" else "items.jsonl"), db).left == 0
    assert list(board().table["model"]) == ["old", "new"] and not board().says("stale_scores")


@pytest.mark.full
def test_a_mended_file_outdates_the_scores_of_other_files_until_it_is_undone(db, tmp_path):
    SCORED.to_csv(path := tmp_path / "scores.csv", index=False)
    jcbench.import_scores(path, db)
    jcbench.import_scores(SCORED[["item", "model", "score"]].assign(judge="human:me"), db)
    SCORED.replace("Truth 0.", "Mended.").to_csv(path, index=False)
    jcbench.import_scores(path, db, replace=True)
    stale = "SELECT judge, count(*) FROM judgments WHERE status = 'stale' GROUP BY ALL"
    assert rows(db, stale) == [["human:me", 2]]
    assert "Judgments: 10 done, 0 missing, 2 stale." in jcbench.status(db).summary
    jcbench.undo(db, 3)
    assert rows(db, stale) == []


@FULL
def test_every_result_and_the_report_open_with_what_is_stale(cli, study, db, tmp_path):
    jcbench.import_scores(SCORED, db)
    pair = {"item": ["q0", "q1"], "judge": "then", "model_first": "old", "model_second": "new", "winner": "old"}
    jcbench.import_scores(pd.DataFrame(pair), db)
    (tmp_path / "mine.csv").write_text("id,reference\nq0,Mended.\n")
    jcbench.run(study(None, items=None, references="mine.csv"), db)
    assert rows(db, "SELECT status, winner IS NULL FROM comparisons ORDER BY item") == [["stale", True], ["ok", False]]
    assert "Comparisons: 1 done, 0 missing, 1 stale." in jcbench.status(db).summary
    results = jcbench.write_report(db, page := tmp_path / "page.html", resamples=20)
    assert [one.study for one in results if len(one.table) and one.notes[0].kind != "stale_scores"] == []
    assert '<p class="banner alarm">Left out as stale: 2 judgments' in page.read_text(encoding="utf-8")
