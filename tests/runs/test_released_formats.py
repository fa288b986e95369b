"""Databases and journals that each release wrote, with what their views showed. The files are never remade."""

import gzip
import json
from pathlib import Path

import duckdb
import pytest
from planted import behaving

import jcbench
from jcbench.results.result import records
from jcbench.store.schema import VERSION

STUDIES = {
    1: {"experiments": ["reference"]},
    3: {
        "judges": ["j", "k"],
        "experiments": ["reference", "label", "wording", "padding", "controls"],
        "pairwise": True,
    },
}


def unpacked(version, folder):
    for packed in Path(__file__).with_name(f"format_{version}").iterdir():
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    return folder / "old.duckdb", json.loads((folder / "views.json").read_text())


def check_views(db, views):
    with duckdb.connect(db, read_only=True) as connection:
        assert connection.execute("FROM jcbench").fetchall() == [(VERSION,)]
        for view, rows in views.items():
            found = connection.execute(f"SELECT {', '.join(rows[0])} FROM {view} ORDER BY ALL").df()
            assert records(found) == rows, view


@pytest.mark.parametrize("version", STUDIES)
def test_a_released_format_opens_whole_and_no_call_is_bought_again(study, server, tmp_path, version):
    old, views = unpacked(version, tmp_path)
    assert jcbench.run(study(**STUDIES[version]), old).sent == 0
    check_views(old, views)
    server.behave = behaving()
    more = STUDIES[version] | {"experiments": ["reference", "padding"], "pairwise": True}
    assert jcbench.run(study(**more), old).sent == {1: 6 + 6, 3: 0}[version]


@pytest.mark.full
def test_an_import_from_before_the_history_can_be_undone_without_harm_to_another(tmp_path):
    old, views = unpacked(3, tmp_path)
    assert jcbench.history(old)["summary"].tolist() == [
        "The runs from before the history was kept.",
        "Imported scores.csv.",
        "Imported verdicts.csv.",
    ]
    assert jcbench.undo(old, 2).table.set_index("view")["gone"].to_dict() == {"judgments": 4, "scores": 4}
    jcbench.undo(old, 4)
    check_views(old, views)


@pytest.mark.full
def test_format_1_is_read_and_merged_without_being_changed(tmp_path):
    old = tmp_path / "old.duckdb"
    old.write_bytes(before := gzip.decompress((Path(__file__).with_name("format_1") / "old.duckdb.gz").read_bytes()))
    assert jcbench.status(old).table.set_index("name").loc["j", ["ok", "missing"]].tolist() == [8, 0]
    assert jcbench.merge(old, tmp_path / "new.duckdb").table["comparisons"].tolist() == [2]
    assert old.read_bytes() == before
