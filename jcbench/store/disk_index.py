"""A mapping kept in a temporary file, so that a run's memory does not grow with its calls."""

import pickle
import sqlite3
import tempfile
import weakref
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Index(Generic[K, V]):
    """Keys are equal if their `repr`s are. SQLite deletes the file, even after a kill."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)  # a notebook's run has a thread of its own
        weakref.finalize(self, self._file.close)
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB)")

    def _run(self, statement: str, *values: object) -> Any:
        try:
            return self._file.execute(statement, values).fetchone()
        except sqlite3.OperationalError as error:
            raise OSError(f"a temporary file in {tempfile.gettempdir()} cannot be written ({error})") from None

    def get(self, key: K) -> V | None:
        found = self._run("SELECT value FROM entries WHERE key = ?", repr(key))
        return found and pickle.loads(found[0])

    def __setitem__(self, key: K, value: V) -> None:
        self._run("REPLACE INTO entries VALUES (?, ?)", repr(key), pickle.dumps(value))
