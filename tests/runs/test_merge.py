"""Merging shards and colleagues' files, held against one unsharded run."""

import json
import shutil
import time
from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest
from loopback import Say, usual
from poster_clone import quiz, write_lines

import jcbench
from jcbench import InputError
from jcbench.store import files, schema, writer
from jcbench.store.journal import journal_path
from jcbench.store.merging import precedence

RESULTS = ["items", "models", "answers", "judgments", "scores", "experiment_scores", "relevance", "comparisons"]


def rows(db, query):
    with duckdb.connect(db, read_only=True) as connection:
        return connection.execute(query).fetchall()


def views(db, names=RESULTS, columns="COLUMNS(lambda name: name <> 'call')"):
    with duckdb.connect(db, read_only=True) as connection:
        return {name: connection.execute(f"SELECT {columns} FROM {name} ORDER BY ALL").fetchall() for name in names}


def stored(db):
    return views(db, schema.TABLES, "*")


def insert(db, table, *records):
    with writer.writing(db) as open_writer:
        open_writer.add([(table, record) for record in records])


def imported(db, *records, columns="item model judge criterion score"):
    table = db.with_suffix(".csv")
    pd.DataFrame(records, columns=columns.split()).to_csv(table, index=False)
    jcbench.import_scores(table, db, scale=(1, 5))
    return db


@pytest.fixture
def shard(study, tmp_path):
    """Runs the study on some of its items, into a file of that name."""

    def run(name, *numbers, **settings):
        path = study(count=4, **settings)
        items = tmp_path / "items.jsonl"
        lines = items.read_text().splitlines(keepends=True)
        items.write_text("".join(lines[number] for number in numbers))
        jcbench.run(path, tmp_path / f"{name}.duckdb")
        return tmp_path / f"{name}.duckdb"

    return run


@pytest.fixture
def stopped_clock(monkeypatch):
    """Every file numbers its rows alike, so that they all collide."""
    monkeypatch.setattr(writer, "time", SimpleNamespace(time_ns=lambda: 1_700_000_000 * 10**9))


@pytest.mark.full
def test_colliding_shards_give_the_views_of_one_run_in_any_order(shard, study, db, tmp_path, stopped_clock, cli):
    settings = {"experiments": ["reference"]}
    one, two = shard("one", 0, 1, **settings), shard("two", 2, **settings)
    assert {*rows(one, "SELECT call FROM calls")} & {*rows(two, "SELECT call FROM calls")}
    table = cli("merge", one, two, "--db", db, "--format", "json").json["table"]
    assert [(row["items"], row["answers"], row["judgments"], row["calls"]) for row in table] == [
        (2, 4, 8, 12),
        (1, 2, 4, 6),
    ]
    jcbench.merge([two, one, two], tmp_path / "reversed.duckdb")
    before = stored(db)
    assert stored(tmp_path / "reversed.duckdb") == before

    assert jcbench.merge([two, one], db).summary == [f"{two} added nothing.", f"{one} added nothing."]
    assert stored(db) == before
    shard("two", 2, 3, **settings)
    assert jcbench.merge([one, two], db).table["calls"].tolist() == [0, 6]
    whole = shard("whole", 0, 1, 2, 3, **settings)
    assert views(db) == views(whole)
    assert rows(db, "SELECT count(*), count(DISTINCT call) FROM calls") == [(24, 24)]
    assert rows(db, "SELECT bool_and(c.reply = a.text) FROM answers a JOIN calls c USING (call)") == [(True,)]
    assert jcbench.run(study(count=4, **settings), db).sent == 0

    assert jcbench.merge([one, two, db], one).table["calls"].tolist() == [0, 12, 0]
    assert views(one) == views(whole)


@pytest.mark.full
def test_copies_of_a_common_file_merge_back_into_it(shard, db, tmp_path):
    answers = [(f"q{n}", "m", "human:x", "accuracy", n + 1, f"Text {n}.") for n in range(2)]
    imported(db, *answers, columns="item model judge criterion score answer")
    for name in ("one", "two", "whole"):
        shutil.copy(db, tmp_path / f"{name}.duckdb")
    result = jcbench.merge([shard("one", 0, answerers=None), shard("two", 1, answerers=None)], db)
    assert result.table[["items", "answers", "judgments"]].to_numpy().tolist() == [[0, 0, 1], [0, 0, 1]]
    assert views(db) == views(shard("whole", 0, 1, answerers=None))


@pytest.mark.full
def test_the_earliest_complete_reply_is_shown_and_a_run_keeps_it(shard, study, server):
    def worse(seen):
        """On one item an answer and a judgment fail; on the other the judge changes its mind."""
        if "Question 0" in seen.text and seen.model != "b-id":
            return Say("No.", status=400)
        return Say(json.dumps(dict.fromkeys(seen.criteria, 1.5))) if seen.answer else usual(seen)

    early = shard("early", 0, 1)
    server.behave = worse
    late = shard("late", 0, 1)
    assert jcbench.merge(early, late).caveats[0].startswith("2 calls to a judge got different replies")
    assert rows(late, "SELECT status, count(*) FROM calls GROUP BY ALL ORDER BY ALL") == [("error", 2), ("ok", 13)]
    assert views(late) == views(early)
    assert jcbench.run(study(count=2), late).sent == 0
    assert views(late) == views(early)


@pytest.mark.full
def test_a_later_selection_does_not_hide_repeats_or_answerers(shard, db):
    jcbench.merge([shard("one", 0, answerers=["a"], repeats=2), shard("two", 0, answerers=["b"])], db)
    assert rows(db, "SELECT model, repeat FROM judgments ORDER BY ALL") == [("a", 0), ("a", 1), ("b", 0)]
    assert jcbench.status(db).table.set_index("name").loc["j", "missing"] == 1


def test_a_target_may_move_on_from_a_shard_that_it_holds(db, tmp_path):
    selection = {"role": "judge", "name": "j", "setup": "old"}
    insert(one := tmp_path / "one.duckdb", "stored_selections", selection)
    insert(shutil.copy(one, db), "stored_selections", selection | {"setup": "new"})
    jcbench.merge(one, db)
    assert rows(db, "SELECT setup FROM stored_selections ORDER BY seq") == [("old",), ("new",)]


@pytest.mark.full
def test_relevance_ratings_come_along_once(study, server, db, tmp_path):
    write_lines(tmp_path / "quiz/test.jsonl", quiz("test", 3, "custom"))
    write_lines(tmp_path / "quiz/dev.jsonl", quiz("dev", 4))
    server.behave = lambda seen: Say('{"relevance": 3}' if "<quiz>" in seen.text else "正解: A")
    path = study(["a"], None, items="jamcqa", jamcqa={"source": "quiz", "rater": "r", "keep": 2}, models={"r": {}})
    one, two = tmp_path / "one.duckdb", tmp_path / "two.duckdb"
    jcbench.run(path, one, limit=1)
    shutil.copy(one, two)
    jcbench.run(path, two)
    assert jcbench.merge([one, two], db).table["ratings"].sum() == 3
    assert views(db, [*RESULTS, "calls"], "*") == views(two, [*RESULTS, "calls"], "*")


@pytest.mark.full
def test_a_batch_is_paid_for_once_and_an_equal_call_twice(db, tmp_path):
    one, two = tmp_path / "one.duckdb", tmp_path / "two.duckdb"
    insert(one, "stored_batches", {"batch": "x", "state": "submitted"}, {"batch": "open", "state": "submitted"})
    insert(one, "stored_batch_requests", {"batch": "x", "key": "k"}, {"batch": "open", "key": "l"})
    shutil.copy(one, two)
    call = {"key": "k", "model": "j", "role": "judge", "finish": "ok", "reply": "5"}
    verdict = {"item": "q", "judge": "j", "model_first": "a", "model_second": "b", "status": "ok", "winner": "a"}
    for path in (one, two):
        insert(path, "stored_calls", call | {"batch": "x", "cost_usd": 1, "seconds": time.time()})
        insert(path, "stored_calls", call | {"key": "m", "cost_usd": 10})
        insert(path, "stored_comparisons", verdict | {"source": path.name})
    assert jcbench.merge([one, two], db).table["cost_usd"].tolist() == [11, 10]
    assert rows(db, "SELECT sum(cost_usd) FROM calls") == [(21,)]
    for table in ("stored_batches", "stored_batch_requests", "stored_comparisons"):
        assert stored(db)[table][0][1:] == stored(one)[table][0][1:]
        assert len(stored(db)[table]) == len(stored(one)[table])

    insert(other := tmp_path / "other.duckdb", "stored_comparisons", verdict | {"winner": "b"})
    with pytest.raises(InputError, match="'j' compares 'a' with 'b' on item 'q' with different verdicts"):
        jcbench.merge(other, db)


@pytest.mark.full
def test_imports_of_one_judgment_join_their_criteria_and_keep_the_text(db, tmp_path):
    columns = "item model judge criterion score answer"
    one = imported(tmp_path / "one.duckdb", *[("q", "m", "h", name, 2, "Text.") for name in "xy"], columns=columns)
    two = imported(tmp_path / "two.duckdb", ("q", "m", "h", "y", 2), ("q", "m", "h", "z", 4))
    jcbench.merge([one, two], db)
    assert rows(db, "SELECT criterion, score FROM scores ORDER BY ALL") == [("x", 2), ("y", 2), ("z", 4)]
    assert rows(db, "SELECT text FROM answers") == [("Text.",)]
    with pytest.raises(InputError, match=r"for z on item 'q', 'h' gives 'm' 4 \(on 1-5\) in the first and 5"):
        jcbench.merge(imported(tmp_path / "three.duckdb", ("q", "m", "h", "z", 5)), db)


@pytest.mark.full
def test_a_source_and_its_journal_are_read_but_not_changed(shard, db, monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", 0.01)
    with monkeypatch.context() as stuck:
        stuck.setattr(writer.Writer, "fold", lambda *_: False)
        one = shard("one", 0)
    before = one.read_bytes(), journal_path(one).read_bytes()
    with duckdb.connect(one):
        assert jcbench.merge(one, db).table["calls"].tolist() == [4]
    with duckdb.connect(db, read_only=True), pytest.raises(InputError, match="another program holds it open"):
        jcbench.merge(one, db)
    assert (one.read_bytes(), journal_path(one).read_bytes()) == before


@pytest.mark.full
def test_disagreeing_files_are_refused_by_name_and_nothing_is_written(shard, study, server, db, tmp_path, cli):
    def refused(other, cause):
        ran = cli("merge", one.name, other.name, "--db", db)
        said = " ".join(ran.err.split())
        assert ran.code == 2 and f"{one.name} and {other.name}: " in said and cause in said
        assert not db.exists()

    one = shard("one", 0)
    refused(shard("model", 1, models={"a": {"model": "openai/z"}}), "'a' names two models: openai/a-id in the first")
    refused(shard("warm", 1, models={"j": {"params": {"temperature": 1}}}), "temperature is missing in the first")
    (tmp_path / "rubric.toml").write_text('scale = [1, 5]\ncriteria.x = { question = "Good?" }')
    refused(shard("rubric", 1, rubric="rubric.toml"), "the judge 'j' has different rubrics")
    refused(imported(tmp_path / "import.duckdb", ("q9", "m", "j", "x", 1)), "'j' was run in the first and imported")
    alias = {"c": {"model": "openai/a-id", "api_base": f"{server.url}/other"}}
    refused(shard("alias", 1, answerers=["c"], models=alias), "'a' and 'c' are both openai/a-id")

    path, edited = study(count=1), shutil.copy(one, tmp_path / "edited.duckdb")
    (tmp_path / "items.jsonl").write_text('{"id": "q0", "prompt": "Question 0?", "reference": "Lie."}')
    jcbench.run(path, edited)
    refused(edited, "item 'q0' differs: its reference is 'Truth 0.' in the first and 'Lie.' in the second")

    server.behave = lambda seen: usual(seen) if seen.answer else Say(f"Else, says {seen.model}.")
    refused(other := shard("other", 0), "in the first and 'Else, says a-id.' in the second. There is 1 more like it.")
    before = stored(one)
    with pytest.raises(InputError, match="the answer of 'a' to item 'q0'"):
        jcbench.merge(other, one)
    assert stored(one) == before


@pytest.mark.full
def test_an_interrupted_merge_adds_nothing(db, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(precedence, "apply_precedence", interrupt)
    before = stored(imported(db, ("q", "m", "h", "x", 1)))
    with pytest.raises(KeyboardInterrupt):
        jcbench.merge(imported(tmp_path / "one.duckdb", ("r", "m", "h", "x", 1)), db)
    assert stored(db) == before


def test_what_is_no_database_is_named(db, tmp_path):
    (text := tmp_path / "scores.csv").write_text("item,score\n")
    duckdb.connect(foreign := tmp_path / "foreign.duckdb").close()
    for source, cause in ((db, "no such file"), (tmp_path, "a folder"), (text, "not a"), (foreign, "this DuckDB")):
        with pytest.raises(InputError, match=f"{source}: {cause}"):
            jcbench.merge(source, db)
    assert not db.exists()


@pytest.mark.full
def test_shards_counted_from_zero_or_one_send_each_call_once(study, server, db, tmp_path):
    path = study(count=9)
    shards = [tmp_path / f"{place}.duckdb" for place in range(2)]
    sent = [jcbench.run(path, file, shard=f"{place}/2").sent for place, file in enumerate(shards)]
    assert min(sent) > 0 and sum(sent) == len({(seen.model, seen.text) for seen in server.seen}) == 36
    assert jcbench.run(path, shards[0], shard=(2, 2)).sent == 0
    jcbench.merge(shards, db)
    assert (jcbench.run(path, db).sent, len(views(db)["scores"])) == (0, 18 * 3)
