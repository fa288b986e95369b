"""Creating and opening the DuckDB file, which another process may be holding."""

import time
from contextlib import suppress
from pathlib import Path

import duckdb

from ..errors import InputError
from .faults import damaged, is_damage, is_full, not_a_database
from .journal import journal_path
from .schema import Connection, migrate

PATIENCE = 2.0  # seconds; jcbench itself holds the file for far less
_HELD = ("Could not set lock", "being used by another", "already open", "already attached")


class Busy(Exception):
    """Someone else holds the file."""


def is_database(path: Path) -> bool:
    """Whether a path is meant as a database.

    The name decides where it can: closing a file that this process holds through DuckDB would drop its lock.
    """
    if path.suffix.lower() in (".duckdb", ".ddb", ".db"):
        return True
    try:
        with path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    except OSError:
        return False


def create(path: Path) -> None:
    """Built under another name first, so that a crash cannot leave half a database."""
    draft = path.with_name(f"{path.name}.new")
    delete(draft)
    delete(path)
    if (orphan := journal_path(path)).exists():  # of a database that was moved or deleted; kept, but not mixed in
        orphan.replace(orphan.with_name(f"{orphan.name}.orphan-{time.time_ns()}"))
    try:
        build(draft)
        draft.replace(path)
    finally:
        delete(draft)


def delete(path: Path) -> None:
    """With DuckDB's log of it."""
    for file in (path, path.with_name(f"{path.name}.wal")):
        file.unlink(missing_ok=True)


def build(path: Path) -> None:
    with duckdb.connect(f"duckdb:{path}", config={"storage_compatibility_version": "v1.0.0"}) as connection:
        migrate(connection, 0)
        connection.execute("CHECKPOINT")  # closing would do it too, but says nothing of a full disk


def check_exists(path: Path) -> None:
    if not path.is_file():
        cause = "a folder, not a jcbench database" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {cause}.")


def connect(path: Path, *, write: bool, patience: float | None = None) -> Connection:
    check_exists(path)
    deadline = time.monotonic() + (PATIENCE if patience is None else patience)
    while True:
        try:
            # Without the prefix, DuckDB would open a CSV or SQLite file as if it were a database.
            connection = duckdb.connect(f"duckdb:{path}", read_only=not write)
            with suppress(duckdb.Error):  # it is in use already
                connection.execute("SET temp_directory = ?", [f"{path}.tmp"])  # the default would have the prefix too
            return connection
        except duckdb.Error as error:
            text = str(error)
            if not isinstance(error, duckdb.ConnectionException) and not any(sign in text for sign in _HELD):
                if is_full(error):
                    raise
                if is_damage(error):
                    raise damaged(path) from None
                if "not a valid DuckDB database" in text:
                    raise not_a_database(path) from None
                raise InputError(
                    f"{path}: cannot be opened as a jcbench database ({' '.join(text.split())})."
                ) from None
            if time.monotonic() >= deadline:
                raise Busy from None
            time.sleep(0.05)
