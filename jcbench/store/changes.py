"""A database's history, and what the changes that still stand come to."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from ..spec.families import known_family
from ..spec.hashing import digest
from .journal import Row
from .schema import Connection


@dataclass(frozen=True)
class ImportedFile:
    """One reading of one file. A DataFrame has no place or content; an import before format 4 only two fields."""

    origin: str  # the key that its rows carry
    source: str  # its name
    place: str | None = None  # a hash of its path from the database
    content: str | None = None  # a hash of its bytes
    sheet: str | None = None  # the worksheet and the column of scores, where only those were read
    column: str | None = None
    guesses: list[str] = field(default_factory=list)  # see guesses.py
    lower_is_better: list[str] = field(default_factory=list)  # criteria


@dataclass(frozen=True)
class Change:
    seq: int
    key: str
    command: str
    summary: str
    files: list[ImportedFile] = field(default_factory=list)
    withdraws: list[str] = field(default_factory=list)  # the key of a change, or the origins of files
    renames: tuple[str, str] | None = None  # the old name and the new
    removes: tuple[str, str] | None = None  # 'model', 'judge' or 'item', and its name

    @classmethod
    def new(cls, seq: int, command: str, summary: str, **detail: Any) -> "Change":
        return cls(seq, digest(seq, command, summary)[:16], command, summary, **detail)

    def row(self) -> Row:
        detail = {name: value for name, value in asdict(self).items() if value}
        row = {name: detail.pop(name) for name in ("seq", "key", "command", "summary")}
        return {"change": row.pop("key"), **row, "detail": json.dumps(detail)}


def load_changes(connection: Connection) -> list[Change]:
    """Oldest first. A change's id is its place here, from 1."""
    query = """SELECT min(seq), change, any_value(command), arg_max(summary, seq), any_value(detail)
               FROM stored_changes GROUP BY change ORDER BY 1, 2"""
    changes = []
    for seq, key, command, summary, text in connection.execute(query).fetchall():
        detail = json.loads(text)
        files = [ImportedFile(**one) for one in detail.pop("files", [])]
        changes.append(Change(seq, key, command, summary, files, **detail))
    return changes


def add_change(connection: Connection, change: Change) -> None:
    row = change.row()
    connection.execute(
        f"INSERT INTO stored_changes ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", list(row.values())
    )


@dataclass(frozen=True)
class Effective:
    """A change stands unless a later one that stands withdraws it."""

    withdrawn_by: dict[str, Change]  # by the key of a change, or by a file's origin
    files: list[ImportedFile]  # those that stand
    renamed: dict[str, str]  # a stored name, and the one shown for it
    removed: set[tuple[str, str]]

    @classmethod
    def of(cls, changes: Sequence[Change]) -> "Effective":
        by: dict[str, Change] = {}
        for change in reversed(changes):
            if change.key in by:
                by |= {file.origin: by[change.key] for file in change.files}
            else:
                by |= dict.fromkeys(change.withdraws, change)
        renamed: dict[str, str] = {}
        removed: set[tuple[str, str]] = set()
        for change in (change for change in changes if change.key not in by):
            if change.renames:
                old, new = change.renames
                renamed = {name: new if shown == old else shown for name, shown in ({old: old} | renamed).items()}
                removed = {(kind, new if name == old and kind != "item" else name) for kind, name in removed}
            if change.removes:
                removed.add((change.removes[0], change.removes[1]))
        files = [file for change in changes for file in change.files if file.origin not in by]
        return cls(by, files, {name: shown for name, shown in renamed.items() if name != shown}, removed)

    def shown(self, name: str) -> str:
        return self.renamed.get(name, name)

    def put_in_force(self, connection: Connection) -> None:
        """Fills the three tables that the views go by."""
        _fill(connection, "withdrawn", [(key,) for key in self.withdrawn_by])
        _fill(connection, "renamed", [(*pair, *map(known_family, pair)) for pair in self.renamed.items()])
        _fill(connection, "removed", sorted(self.removed))


def _fill(connection: Connection, table: str, rows: Iterable[tuple[str | None, ...]]) -> None:
    connection.execute(f"DELETE FROM {table}")
    if columns := list(zip(*rows, strict=True)):
        values = pa.table({str(place): pa.array(column, pa.string()) for place, column in enumerate(columns)})
        connection.from_arrow(values).insert_into(table)
