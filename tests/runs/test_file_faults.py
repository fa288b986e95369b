"""A damaged file, a full disk and Ctrl-C: one line each, and nothing half made."""

import signal
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest

import jcbench
from jcbench.store import files, importing


@pytest.fixture
def table(tmp_path):
    rows = "".join(f"q{n},m,j,{1 + n % 5}\n" for n in range(50))
    (tmp_path / "scores.csv").write_text(f"item,model,judge,score\n{rows}")
    return tmp_path / "scores.csv"


@contextmanager
def disk_of(size):
    """No file may grow beyond `size`."""
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def one_line(ran, code, *words):
    assert ran.code == code and ran.err.count("\n") == 1 and all(word in ran.err for word in words), ran.err


@pytest.mark.full
def test_a_damaged_file_is_named_as_such_and_left_alone(cli, db, table):
    jcbench.import_scores(table, db)
    whole = db.read_bytes()
    with duckdb.connect(db, read_only=True) as connection:
        [(block,)] = connection.execute("SELECT max(block_id) FROM pragma_storage_info('stored_scores')").fetchall()
    inside = (3 << 12) + (block << 18) + 100
    broken = whole[:100], whole[: len(whole) // 2], bytes(4096) + whole[4096:]
    for content in (*broken, whole[:inside] + b"x" * 50 + whole[inside + 50 :]):
        db.write_bytes(content)
        for command in (["sql", db, "FROM scores"], ["remove", db, "--item", "q1"], ["merge", db, "--db", "n.duckdb"]):
            one_line(cli(*command), 2, f"{db.name}: the file is damaged", "left as it is")
        assert db.read_bytes() == content and not list(Path().glob("n.duckdb*"))
    db.write_bytes(b"")
    one_line(cli("status", db), 2, "the file is empty")


@pytest.mark.full
def test_a_full_disk_leaves_no_half_made_file_and_no_half_import(cli, db, table, tmp_path):
    with disk_of(20_000):
        ran = cli("import", table, "--db", db)
    one_line(ran, 2, "the disk is full. No database was made.")
    assert list(tmp_path.iterdir()) == [table]
    jcbench.import_scores(table, db)
    table.write_text(table.read_text().replace(",j,", ",k,"))
    with disk_of(1000):
        refused = cli("import", table, "--db", db, "--replace"), cli("sql", db, "FROM scores")
    one_line(refused[0], 2, "the disk is full. The database keeps all that it held")
    one_line(refused[1], 2, "where the disk is full")
    assert jcbench.sql(db, "SELECT DISTINCT judge FROM scores")["judge"].tolist() == ["j"]


@pytest.mark.parametrize(
    ("module", "name", "error"),
    [(files, "build", KeyboardInterrupt()), (importing, "add_change", RuntimeError("Query interrupted"))],
)
def test_ctrl_c_leaves_no_half_made_file(cli, db, table, tmp_path, monkeypatch, module, name, error):
    work = getattr(module, name)

    def interrupted(*arguments):
        work(*arguments)
        raise error

    monkeypatch.setattr(module, name, interrupted)
    one_line(cli("import", table, "--db", db), 130, "Stopped by Ctrl-C", "no part of an unfinished change")
    assert list(tmp_path.iterdir()) == [table]
