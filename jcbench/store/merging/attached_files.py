"""The files of a merge, side by side in the target's connection."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from ...errors import InputError
from .. import schema
from ..schema import Connection

TARGET = 0


@dataclass(frozen=True)
class Files:
    """`paths` are by number: the target is 0, and the sources follow in the order given."""

    connection: Connection
    paths: dict[int, Path]

    def name(self, file: int, relation: str) -> str:
        return relation if file == TARGET else f"{_alias(file)}.{relation}"

    def each(self, relation: str) -> str:
        """A table or view of every file at once, with the file's number in the column `file`."""
        parts = (f"SELECT {file} AS file, * FROM {self.name(file, relation)}" for file in self.paths)
        return f"({' UNION ALL BY NAME '.join(parts)})"

    def columns(self, table: str, file: int = TARGET) -> list[str]:
        return self.connection.sql(f"FROM {self.name(file, table)}").columns

    def records(self, query: str) -> list[dict[str, Any]]:
        result = self.connection.execute(query)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _alias(file: int) -> str:
    return f"jcbench_source_{file}"


@contextmanager
def attached(connection: Connection, target: Path, copies: dict[Path, Path]) -> Iterator[Files]:
    """`copies` maps each source to its private copy. The open transaction must end before they can be detached."""
    found = Files(connection, dict(enumerate([target, *copies])))
    try:
        for file, (path, copy) in enumerate(copies.items(), 1):
            quoted = str(copy).replace("'", "''")
            connection.execute(f"ATTACH '{quoted}' AS {_alias(file)} (READ_ONLY)")
            for table in schema.TABLES:
                with suppress(duckdb.CatalogException):
                    if set(found.columns(table, file)) == set(found.columns(table)):
                        continue
                raise InputError(
                    f"{path}: its table {table} is not laid out as in {target}. One of them was altered, "
                    "or written by an unreleased jcbench."
                )
        yield found
        connection.commit()
    finally:
        with suppress(duckdb.Error):
            connection.rollback()
        for file in found.paths:
            with suppress(duckdb.Error):
                connection.execute(f"DETACH DATABASE IF EXISTS {_alias(file)}")
