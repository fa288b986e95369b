"""The journal beside a database: where a run writes first, because anyone may be holding the file.

A line is a JSON list of [table, row] pairs that belong together. A line that a crash cut short is skipped.
"""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..readers.text_files import storable
from .schema import TABLES, Connection

Row = dict[str, Any]
Entry = list[tuple[str, Row]]


def journal_path(database: Path) -> Path:
    return database.with_name(f"{database.name}.journal")


def pending(database: Path) -> bytes:
    try:
        return journal_path(database).read_bytes()
    except FileNotFoundError:
        return b""


def fold(connection: Connection, lines: bytes) -> None:
    """Adds the journal's rows in one transaction. Rows that are there already are not added again."""
    tables: dict[str, list[Row]] = defaultdict(list)
    for line in lines.split(b"\n"):
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        for table, row in entry:
            tables[table].append(row)
    connection.begin()
    for table in (table for table in TABLES if tables[table]):
        # As text, which DuckDB casts to each column's type on the way in.
        shape = json.dumps(
            [dict.fromkeys({name for row in tables[table] for name in row}, "VARCHAR") | {"seq": "BIGINT"}]
        )
        first = min(row["seq"] for row in tables[table])
        connection.execute(
            f"INSERT INTO {table} BY NAME FROM (SELECT unnest(from_json(?, ?), max_depth := 2)) "
            f"WHERE seq NOT IN (SELECT seq FROM {table} WHERE seq >= {int(first)})",
            [storable(json.dumps(tables[table], ensure_ascii=False)), shape],
        )
    connection.commit()


class Journal:
    """Open for appending. Only the holder of the database's writer lock may have one."""

    def __init__(self, database: Path) -> None:
        self._path = journal_path(database)
        self._file = self._path.open("ab", buffering=0)
        self._torn = not self.empty  # what an earlier run left may end in half a line
        self.unsynced = False

    @property
    def empty(self) -> bool:
        return os.fstat(self._file.fileno()).st_size == 0

    def append(self, entry: Entry) -> None:
        """From here the entry survives the end of this process; after `sync`, that of the machine."""
        line = b"\n" * self._torn + json.dumps(entry).encode() + b"\n"
        self._torn = True
        while line:
            line = line[self._file.write(line) :]
        self._torn, self.unsynced = False, True

    def sync(self) -> None:
        self.unsynced = False
        os.fsync(self._file.fileno())

    def clear(self) -> None:
        self._file.truncate(0)

    def close(self) -> None:
        self.sync()
        empty = self.empty
        self._file.close()
        if empty:
            self._path.unlink(missing_ok=True)
