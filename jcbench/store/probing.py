"""The lexical probe's rows: what a run must add, and what the study reads."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .changes import Change
from .journal import Row
from .reader import reading
from .schema import Connection, last_seq
from .writer import Writer

_RUN = ("model", "language", "relation")
_ENTRY = (*_RUN, "keyword", "pos")
_LISTS = ("templates", "targets", "subwords")

Key = tuple[str, ...]
"""An entry's language, relation, keyword and part of speech."""


def _rows(connection: Connection, query: str, *values: str) -> list[Row]:
    rows = connection.sql(query, params=values).to_arrow_table().to_pylist()
    return [{name: json.loads(cell) if cell and name in _LISTS else cell for name, cell in row.items()} for row in rows]


def _key(row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(row[column] for column in columns)


class ProbeLedger:
    """What a database holds of one model's probe. Only the holder of the writer's lock may have one."""

    def __init__(self, writer: Writer, model: str, identity: str) -> None:
        self._writer, self._model, self._identity = writer, model, identity
        with reading(writer.path) as connection:
            writer.continue_after(last_seq(connection))
            runs = _rows(connection, "SELECT * EXCLUDE (seq) FROM current_probe_runs WHERE model = ?", model)
            entries = _rows(
                connection,
                "SELECT * EXCLUDE (seq) FROM stored_probe_entries WHERE model = ? AND identity = ? ORDER BY seq",
                model,
                identity,
            )
            query = "SELECT entry, template FROM stored_probe_predictions WHERE identity = ?"
            self.done: set[tuple[str, str]] = set(connection.execute(query, [identity]).fetchall())
        self._runs = {_key(row, _RUN): row for row in runs}
        self._entries = {_key(row, _ENTRY): row for row in entries}

    def earlier(self, run: Row) -> Row | None:
        """The run whose place `run` would take."""
        return self._runs.get(_key(run, _RUN))

    def select(
        self, runs: list[Row], entries: list[Row], source: str, listed: Mapping[Key, tuple[str, int | None]]
    ) -> int:
        """Makes these current. `listed` gives the hash and count of all that `source` holds, in a sample or not.

        Other entries that came from `source` are withdrawn; their number is returned.
        """
        chosen, renewed = {_key(run, _RUN) for run in runs}, {_key(row, _ENTRY) for row in entries}
        gone = [
            dict(zip(_ENTRY, key, strict=True)) | {"identity": self._identity}
            for key, row in self._entries.items()
            if row["source"] == source and key[:3] in chosen and key not in renewed
            if listed.get(key[1:]) != (row["entry"], row["count"])
        ]
        changed = [row for row in entries if self._entries.get(_key(row, _ENTRY)) != row]
        rows = [("stored_probe_runs", run) for run in runs if self.earlier(run) != run]
        rows += [("stored_probe_entries", row) for row in changed + gone]
        if rows:
            change = Change.new(self._writer.reserve(), "probe", f"Probed '{self._model}' with {Path(source).name}.")
            self._writer.add([("stored_changes", change.row()), *rows])
        return len(gone)

    def keep(self, predictions: list[Row]) -> None:
        self._writer.add([("stored_probe_predictions", row | {"identity": self._identity}) for row in predictions])


@dataclass(frozen=True)
class Probed:
    """The views `probe_runs`, `probe_entries` and `probe_predictions`."""

    runs: pd.DataFrame
    entries: pd.DataFrame
    predictions: pd.DataFrame


def count_probed(path: Path) -> int:
    """How many entries have all their predictions."""
    with reading(path) as connection:
        return int(connection.execute("SELECT count(*) FROM probe_entries WHERE status = 'ok'").fetchall()[0][0])


def load_probe(path: Path) -> Probed:
    with reading(path) as connection:
        return Probed(
            *(
                connection.execute(query).df()
                for query in (
                    "FROM probe_runs ORDER BY model, language, relation",
                    f"FROM probe_entries ORDER BY {', '.join(_ENTRY)}",
                    "SELECT * EXCLUDE (band, probabilities) FROM probe_predictions ORDER BY template",
                )
            )
        )
