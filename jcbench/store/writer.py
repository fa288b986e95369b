"""The one process that may add to a database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import filelock

from ..errors import InputError
from . import files, journal, schema
from .faults import explained
from .journal import Entry, Journal
from .schema import Connection


class Writer:
    def __init__(self, path: Path, is_new: bool) -> None:
        self.path, self.is_new = path, is_new
        self.journal = Journal(path)
        self._seq = 0

    def continue_after(self, seq: int) -> None:
        """Keeps rows in order even if the clock has been set back."""
        self._seq = max(self._seq, seq)

    def reserve(self, count: int = 1) -> int:
        """The first of `count` new row numbers. They are microseconds since 1970, made unique."""
        first = max(self._seq + 1, time.time_ns() // 1000)
        self._seq = first + count - 1
        return first

    def add(self, entry: Entry) -> None:
        """Journals rows that belong together. Those without a `seq` are given one."""
        self.journal.append([(table, {"seq": row.get("seq") or self.reserve(), **row}) for table, row in entry])

    @contextmanager
    def connection(self, patience: float = files.PATIENCE) -> Iterator[Connection]:
        """The file, open for writing and with the journal folded in. Raises Busy if someone holds it."""
        with files.connect(self.path, write=True, patience=patience) as connection:
            schema.migrate(connection, schema.version_of(connection, self.path))
            if not self.journal.empty:
                journal.fold(connection, journal.pending(self.path))
                # Until the checkpoint the rows are only in DuckDB's log, which a copied file would lack.
                connection.execute("CHECKPOINT")
                self.journal.clear()
            yield connection

    def fold(self, patience: float = 0) -> bool:
        """Whether the journal is now empty. If not, it waits for the next command that can write."""
        if not self.journal.empty:
            try:
                with self.connection(patience):
                    pass
            except (files.Busy, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException):
                return False
        return True


@contextmanager
def writing(path: Path, patience: float = files.PATIENCE) -> Iterator[Writer]:
    """Takes the writer's lock, and creates the database if there is none."""
    path = path.resolve()
    lock = filelock.FileLock(path.with_name(f"{path.name}.lock"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=patience)
    except filelock.Timeout:
        raise InputError(f"{path}: another jcbench run or import is writing to it. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot write there ({error.strerror}).") from None
    try:
        with explained(path):
            if is_new := not path.exists():
                files.create(path)
            writer = Writer(path, is_new)
        try:
            yield writer
        finally:
            try:
                writer.fold(patience)
            finally:
                writer.journal.close()
    finally:
        if not path.exists():
            with suppress(OSError):
                Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def changing(path: Path, create: bool = True) -> Iterator[tuple[Connection, Writer]]:
    """One transaction on the file itself. If it fails, a file that was made for it goes too."""
    if not create:
        files.check_exists(path)
    with explained(path), writing(path) as writer:
        try:
            with writer.connection() as connection:
                writer.continue_after(schema.last_seq(connection))
                connection.begin()
                yield connection, writer
                connection.commit()
                if writer.is_new:
                    connection.execute("CHECKPOINT")
        except files.Busy:
            raise InputError(f"{path}: another program holds it open. Close that, then try again.") from None
        except BaseException:
            if writer.is_new:
                files.delete(writer.path)
            raise
