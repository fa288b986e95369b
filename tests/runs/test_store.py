import contextlib
import shutil
import subprocess
import sys
import time

import duckdb
import pytest
from loopback import Say, usual

import jcbench
from jcbench import InputError
from jcbench.store import files
from jcbench.store.journal import journal_path
from jcbench.store.writer import writing

VIEWS = {
    "items": "item axis theme prompt reference",
    "models": "name family",
    "answers": "item model text status",
    "judgments": "item model judge repeat status reply",
    "scores": "item model judge criterion repeat score scale_low scale_high axis theme answer_chars",
    "comparisons": "item judge model_first model_second winner",
    "calls": "model request reply input_tokens output_tokens cost_usd seconds",
}


def count(db, view):
    return jcbench.sql(db, f"SELECT count(*) AS n FROM {view}")["n"][0]


@contextlib.contextmanager
def notebook(db, read_only):
    code = f"import duckdb; c = duckdb.connect({str(db)!r}, read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        try:
            yield
        finally:
            holder.communicate(b"\n")


def test_the_file_alone_holds_everything_in_the_old_storage_format(study, db, tmp_path):
    jcbench.run(study(), db)
    shutil.copy(db, tmp_path / "scores.duckdb")
    with duckdb.connect(tmp_path / "scores.duckdb", read_only=True) as connection:
        for view, columns in VIEWS.items():
            assert connection.table(view).columns[: len(columns.split())] == columns.split()
        assert connection.execute("SELECT count(*) FROM scores").fetchone() == (18,)
        tags = connection.execute("SELECT tags FROM duckdb_databases() WHERE database_name = 'scores'").fetchone()
    assert tags[0]["storage_version"].startswith("v1.0.0")


@pytest.mark.full
@pytest.mark.parametrize("read_only", [pytest.param(True, marks=pytest.mark.full), False])
def test_a_run_goes_on_while_a_notebook_holds_the_file(study, db, read_only, monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", 0.05)
    jcbench.run(study(), db, limit=1)
    with notebook(db, read_only):
        outcome = jcbench.run(study(), db)
        assert outcome.sent == 8
        assert any("journal" in note for note in outcome.notes)
        assert count(db, "scores") == 18
        assert jcbench.run(study(), db).sent == 0
        waiting = journal_path(db).read_bytes()
    assert count(db, "calls") == 12
    assert not journal_path(db).exists()

    # As after a crash between folding the journal and clearing it, and another in the middle of a line.
    journal_path(db).write_bytes(waiting + b'[["stored_calls", {"seq": 1')
    assert (count(db, "calls"), count(db, "scores")) == (12, 18)


def test_studies_work_in_the_process_that_holds_the_file(study, db, monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", 0.05)
    jcbench.run(study(), db)
    with duckdb.connect(db):
        assert len(jcbench.leaderboard(db).table) == 2


@pytest.mark.full
def test_a_killed_run_loses_only_the_call_in_flight(study, server, db):
    server.behave = lambda seen: Say("Never stored.", delay=60) if len(server.seen) == 9 else usual(seen)
    path = study(models={"j": {"concurrency": 1}})
    with subprocess.Popen([sys.executable, "-m", "jcbench", "run", path, "--db", db], stderr=subprocess.DEVNULL) as run:
        try:
            while len(server.seen) < 9 and run.poll() is None:
                time.sleep(0.02)
            assert count(db, "calls") == 8  # a reader sees the journal during the run
            with pytest.raises(InputError, match="another jcbench run"):
                jcbench.run(path, db)
        finally:
            run.kill()
    server.behave = usual
    assert jcbench.run(path, db).sent == 4
    assert count(db, "scores") == 18


def test_a_line_after_a_torn_one_is_not_lost(db):
    with writing(db):
        pass
    journal_path(db).write_bytes(b'[["stored_items", {"se')
    with writing(db) as writer:
        writer.add([("stored_items", {"item": "x", "version": "v", "fields": "{}"})])
    assert count(db, "items") == 1


def test_text_that_a_database_cannot_hold_does_not_stop_a_run(study, server, db):
    server.behave = lambda seen: usual(seen) if seen.answer else Say("nul \0 half \ud83d 和\u2028")
    jcbench.run(study(["a"], count=1), db)
    assert jcbench.sql(db, "FROM answers")["text"][0] == "nul \0 half \ufffd 和"


def test_a_newer_format_is_refused(db):
    files.create(db)
    with duckdb.connect(db) as connection:
        connection.execute("UPDATE jcbench SET schema_version = 999")
    with pytest.raises(InputError, match="newer jcbench"):
        jcbench.status(db)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM stored_calls",
        "COPY items TO 'out.csv'",
        "FROM read_csv('items.jsonl')",
        "SELECT 1; DROP VIEW items",
        "SELEC 1",
    ],
)
def test_sql_only_reads_the_database(cli, study, db, tmp_path, query):
    jcbench.run(study(count=1), db)
    assert cli("sql", db, query).code == 2
    assert count(db, "calls") == 4
    assert not (tmp_path / "out.csv").exists()


def test_sql_prints_json_rows(cli, db):
    files.create(db)
    query = "SELECT sum(2) AS n, NULL::INT AS gap, '和' AS text, [1, NULL] AS list, 'nan'::DOUBLE AS nan"
    ran = cli("sql", db, query, "--format", "json")
    assert ran.json == [{"n": 2, "gap": None, "text": "和", "list": [1, None], "nan": None}]
    assert "2.0" not in ran.out


def test_sql_can_pivot(study, db):
    jcbench.run(study(), db)
    assert list(jcbench.sql(db, "PIVOT scores ON judge USING avg(score) GROUP BY model")) == ["model", "j"]


def test_the_journal_of_a_deleted_database_is_kept_apart(db, tmp_path):
    journal_path(db).write_text('[["stored_items", {"seq": 1, "item": "old"}]]\n')
    with writing(db):
        pass
    assert count(db, "items") == 0
    assert len(list(tmp_path.glob("*.orphan-*"))) == 1
