"""`panel_scores`, and the studies as tables: computed for `sql`, and saved by `run`."""

import json
import shutil
from dataclasses import replace

import duckdb
import pandas as pd
import pytest
from poster_clone import write_clone
from test_docs import ROOT, blocks

import jcbench
from jcbench import InputError
from jcbench.results.result import records
from jcbench.studies import declared

RATING = pd.DataFrame({"item": ["q0"], "model": "a", "judge": "late", "criterion": "accuracy", "score": 1})


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "panel.duckdb"
    jcbench.import_scores(jcbench.simulate(items=6, models=4, judges=3, criteria=2), path)
    return path


@pytest.fixture
def computed(monkeypatch):
    """The names of the studies that are run."""
    names = []
    for name, study in declared().items():

        def counting(inputs, study=study):
            names.append(study.name)
            return study.in_report(inputs)

        monkeypatch.setitem(declared(), name, replace(study, in_report=counting))
    return names


@pytest.mark.full
def test_panel_scores_average_to_the_leaderboard_without_people_or_multiple_choice(db, tmp_path):
    jcbench.import_scores(write_clone(tmp_path / "clone", 2, models=("claude", "qwen3-8b")), db)
    given = jcbench.sql(db, "SELECT item, model, criterion FROM scores WHERE judge <> 'exact_match'")
    more = [given.assign(judge="twice", repeat=repeat, score=1 + repeat * (given.index % 5)) for repeat in (0, 1)]
    jcbench.import_scores(pd.concat([*more, given.assign(judge="human:me", repeat=0, score=5)]), db)
    found = jcbench.sql(db, "FROM panel_scores")
    assert list(found) == ["item", "model", "score", "n_judges"] and list(found["n_judges"]) == [2] * 12
    means = jcbench.leaderboard(db, resamples=20).table.set_index("model")["mean"].to_dict()
    assert found.groupby("model")["score"].mean().to_dict() == pytest.approx(means)
    jcbench.import_scores(given[:1].assign(judge="of ten", score=9), db, scale=(1, 10))
    assert jcbench.sql(db, "FROM panel_scores")["score"].isna().sum() == 1  # scales are never pooled


@pytest.mark.full
def test_a_query_computes_the_studies_that_it_names_and_no_other(panel, computed):
    assert len(jcbench.sql(panel, "SELECT results.model, '和 results.power' FROM scores results -- results.items"))
    assert computed == []
    found = jcbench.sql(panel, """SELECT * FROM "results"."leaderboard" WHERE '和' <> '' ORDER BY rank""")
    whole = jcbench.leaderboard(panel)
    assert records(found) == records(whole.table) and computed == ["leaderboard"]
    assert records(jcbench.sql(panel, "FROM Results.leaderboard_by_judge")) == records(whole.details["by_judge"])
    assert list(jcbench.sql(panel, "FROM results.leaderboard_notes")["note"]) == whole.notes
    assert jcbench.export(panel, "results.leaderboard", panel.with_name("board.csv")) == 4


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM results.leaderbord", "Did you mean 'leaderboard'"),
        ("FROM results.leaderboard_by_planet", "Its study gives: leaderboard, leaderboard_by_judge"),
        ("FROM results.controls_nothing", "no table results.controls_nothing. .*controls"),
        ("DELETE FROM results.leaderboard", "only reads"),
    ],
)
def test_a_table_that_does_not_exist_is_explained(panel, query, message):
    with pytest.raises(InputError, match=message):
        jcbench.sql(panel, query)


@pytest.mark.full
def test_a_run_saves_what_its_report_computed_and_it_never_passes_for_current(cli, study, tmp_path, computed):
    db, schema = tmp_path / "results.duckdb", "results.results"  # the file's name is the schema's too
    assert cli("run", study(judges=["j", "k"]), "--db", db).code == 0
    assert computed.count("leaderboard") == 1
    assert db.stat().st_size < 10 << 20
    saved = records(jcbench.leaderboard(db).table)
    with duckdb.connect(db, read_only=True) as shell:
        assert records(shell.sql(f"FROM {schema}.leaderboard").df()) == saved
        listed = shell.sql(f"FROM {schema}.saved").df()
        assert listed["current"].all() and json.loads(listed["settings"][0])["resamples"] == 2000
        assert abs(listed["time"][0].timestamp() - pd.Timestamp.now("UTC").timestamp()) < 600
        assert shell.sql(f"FROM {schema}.compare").fetchall() == []
    jcbench.merge(db, copy := tmp_path / "copy.duckdb")
    jcbench.import_scores(RATING, copy)
    jcbench.merge(copy, db)
    with duckdb.connect(db, read_only=True) as shell:
        assert not shell.sql(f"FROM {schema}.saved").df()["current"].any()
        assert records(shell.sql("FROM saved_results.leaderboard").df()) == saved
        for query in ("FROM {}.leaderboard", "SELECT count(*) FROM {}.leaderboard"):
            with pytest.raises(duckdb.Error, match="The data have changed"):
                shell.sql(query.format(schema)).fetchall()
    assert records(jcbench.sql(db, "FROM results.leaderboard")) == records(jcbench.leaderboard(db).table) != saved
    assert "leaderboard_by_judge" in jcbench.save_results(db)
    assert jcbench.sql(db, "FROM results.saved")["current"].all()


@pytest.mark.full
def test_a_run_succeeds_though_a_notebook_keeps_its_results_out(cli, study, db, monkeypatch):
    monkeypatch.setattr("jcbench.store.files.PATIENCE", 0)
    jcbench.run(study(), db)
    with duckdb.connect(db, read_only=True):
        ran = cli("run", study(), "--db", db)
    assert ran.code == 0 and "the results were not saved" in ran.err


@pytest.mark.full
def test_every_saved_table_is_the_studys_own_to_the_last_digit(panel, tmp_path):
    db = shutil.copyfile(panel, tmp_path / "copy.duckdb")
    jcbench.save_results(db)
    with duckdb.connect(db, read_only=True) as shell:
        for result in jcbench.write_report(panel, tmp_path / "page.html"):
            for suffix, table in ({"": result.table} | {f"_{key}": one for key, one in result.details.items()}).items():
                found = shell.sql(f"FROM results.{result.study}{suffix}".replace("-", "_")).df()
                assert records(found) == records(table), (result.study, suffix)


@pytest.mark.full
def test_the_manuals_queries_run(panel):
    assert all(len(jcbench.sql(panel, query)) for query in blocks(ROOT / "docs/results-in-sql.md", "sql"))
