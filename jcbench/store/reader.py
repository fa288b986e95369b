"""A consistent view of a database and its journal, whoever holds the file."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from ..errors import InputError
from . import files, journal, schema
from .faults import explained, is_damage, is_full
from .schema import Connection
from .writer import writing

_JOURNAL_BYTES = 16 << 20  # folded at a time
_COPY = """
import os, shutil, sys
source, target = sys.argv[1:]
if os.path.exists(source + ".wal"):
    shutil.copyfile(source + ".wal", target + ".wal")
shutil.copyfile(source, target)
"""


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """The file itself if it is whole and free, otherwise a snapshot. Hold it only to load."""
    _catch_up(path)
    if not journal.pending(path.resolve()):
        with explained(path), suppress(files.Busy), files.connect(path, write=False) as connection:
            if schema.version_of(connection, path) == schema.VERSION:
                yield connection
                return
    with snapshot(path) as copy, duckdb.connect(copy, read_only=True) as connection:
        yield connection


@contextmanager
def snapshot(path: Path) -> Iterator[Path]:
    """A private copy of the file, with the journal folded in."""
    _catch_up(path)
    with explained(path, _no_room()), tempfile.TemporaryDirectory(prefix="jcbench-") as folder:
        copy_whole(path, copy := Path(folder, "snapshot.duckdb"))
        yield copy


def _no_room() -> str:
    return f"reading it takes a copy in {tempfile.gettempdir()}, where the disk is full. It was left as it is."


def copy_whole(path: Path, copy: Path) -> None:
    """The file, upgraded and with its journal folded in. Both originals stay as they are."""
    lines = journal.journal_path(copy)
    try:
        # The journal first: a run may fold and clear it meanwhile, and then the file has those rows.
        lines.touch()
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.copyfile(journal.journal_path(path.resolve()), lines)
        whole = False
        try:
            with files.connect(path, write=False) as connection:  # keeps writers out during the copy
                whole = schema.version_of(connection, path) == schema.VERSION and not lines.stat().st_size
                _copy_file(path, copy)
        except files.Busy:
            _copy_file(path, copy)  # a notebook or shell holds it for writing; DuckDB's checksums guard the copy
        if not whole:
            with duckdb.connect(copy) as connection, lines.open("rb") as pending:
                schema.migrate(connection, schema.version_of(connection, path))
                while some := pending.readlines(_JOURNAL_BYTES):
                    journal.fold(connection, b"".join(some))
    except InputError:
        raise
    except (OSError, ValueError, subprocess.CalledProcessError, duckdb.Error) as error:
        if is_damage(error) or is_full(error):
            with explained(path, _no_room()):
                raise
        raise InputError(
            f"{path}: cannot be copied for reading. Close any program that holds it open, check that it and its "
            f"journal can be read, and check the space in {tempfile.gettempdir()}."
        ) from None


def _catch_up(path: Path) -> None:
    """Folds in a journal that an earlier run had to leave, if nobody is in the way."""
    if path.is_file() and journal.pending(path.resolve()):
        with suppress(InputError), writing(path, patience=0):
            pass


def _copy_file(path: Path, copy: Path) -> None:
    # In a process of its own: closing the file here would drop every lock that this process has on it.
    subprocess.run([sys.executable, "-IS", "-c", _COPY, path.resolve(), copy], check=True, capture_output=True)
