"""A database and a journal that the first release wrote, with what its views showed. The files are never remade."""

import gzip
import json
from pathlib import Path

import duckdb
from planted import behaving

import jcbench
from jcbench.results.result import records
from jcbench.store.schema import VERSION


def test_format_1_opens_whole_and_no_call_is_bought_again(study, server, tmp_path):
    for packed in Path(__file__).with_name("format_1").iterdir():
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    old, views = tmp_path / "old.duckdb", json.loads((tmp_path / "views.json").read_text())
    assert jcbench.run(study(experiments=["reference"]), old).sent == 0
    with duckdb.connect(old, read_only=True) as connection:
        assert connection.execute("FROM jcbench").fetchall() == [(VERSION,)]
        for view, rows in views.items():
            assert rows and records(connection.execute(f"FROM {view} ORDER BY ALL").df()) == rows, view
    server.behave = behaving()
    assert jcbench.run(study(experiments=["reference", "padding"], pairwise=True), old).sent == 6 + 6


def test_format_1_is_read_and_merged_without_being_changed(tmp_path):
    old = tmp_path / "old.duckdb"
    old.write_bytes(before := gzip.decompress((Path(__file__).with_name("format_1") / "old.duckdb.gz").read_bytes()))
    assert jcbench.status(old).table.set_index("name").loc["j", ["ok", "missing"]].tolist() == [8, 0]
    assert jcbench.merge(old, tmp_path / "new.duckdb").table["comparisons"].tolist() == [2]
    assert old.read_bytes() == before
