"""The results that a report is about, by study and by group."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pandas as pd

from ..language import Note, joined, phrase
from ..stats.estimate import Estimate
from .details import mapped
from .labels import column_label
from .result import Result, rows_of

Record = dict[str, Any]
PAIRWISE = "pairwise-"  # before the name of a study that also exists for scores


@dataclass(frozen=True)
class ResultSet:
    """A study that could not run has an empty table, and a summary that says what it needs."""

    all: list[Result]
    by: str | None = None

    def ran(self, study: str) -> Result | None:
        return next((result for result in self.all if result.study == study and len(result.table)), None)

    @property
    def leaderboard(self) -> str:
        """The leaderboard that the first screen is about: that of the verdicts only if there are no scores."""
        return "leaderboard" if self.ran("leaderboard") else PAIRWISE + "leaderboard"

    @property
    def fair_ranking(self) -> str:
        return self.leaderboard.replace("leaderboard", "fair-ranking")

    @property
    def self_preference(self) -> str:
        return self.leaderboard.replace("leaderboard", "self-preference")

    def summary(self, study: str) -> list[Note]:
        """Without what is said of simulated data and stale scores, which the report puts before everything."""
        texts = [text for result in self.all if result.study == study for text in result.summary]
        return [text for text in texts if text.kind not in ("simulated", "stale_scores")]

    def said(self, study: str, group: str) -> list[Note]:
        """The findings on one group, with those on all."""
        return [note for note in self.summary(study) if note.group in ("", group)]

    def groups(self, study: str) -> dict[str, Result]:
        """A result for each value of --by and each scale and each pool, by label; that of an undivided one is empty."""
        return self._groups.get(study, {})

    @cached_property
    def _groups(self) -> dict[str, dict[str, Result]]:
        return {result.study: _divided(result, self.by) for result in self.all if len(result.table)}

    def rows(self, study: str, detail: str = "", group: str | None = None) -> list[Record]:
        """Of the table or a detail, in one group or in all; none if there is no such thing."""
        result = self.ran(study) if group is None else self.groups(study).get(group)
        table = None if result is None else result.details.get(detail) if detail else result.table
        return [] if table is None else rows_of(table)

    def placed_rows(self, study: str) -> list[Record]:
        """The table's rows, each with its group's label under `where`, for a sentence that quotes one of them."""
        return [row | {"where": group} for group in self.groups(study) for row in self.rows(study, group=group)]

    def says(self, kind: str) -> bool:
        return any(result.says(kind) for result in self.all)

    def group_of(self, kind: str) -> str:
        """The group that notes of this kind are about, if they are all about one."""
        groups = {note.group for result in self.all for note in result.notes if kind in note.kinds}
        return groups.pop() if len(groups) == 1 else ""

    @cached_property
    def shared_notes(self) -> list[Note]:
        """What most studies say about the data, so that it is said once."""
        notes = [note for result in self.all for note in result.caveats]
        return [note for note in dict.fromkeys(notes) if notes.count(note) > 2]


def _divided(result: Result, by: str | None) -> dict[str, Result]:
    pools = ["pool"] * result.says("pools")
    keys = [key for key in dict.fromkeys([by, "scale", *pools]) if key and key in result.table]
    if not keys:
        return {"": result}

    def of(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
        for key in labels.keys() & set(table):
            table = table[table[key].fillna("") == labels[key]]
        return table.reset_index(drop=True)

    found: dict[str, Result] = {}
    for labels in rows_of(result.table[keys].fillna("").drop_duplicates()):
        name = joined([_label(key, value) for key, value in labels.items() if value != ""], ", ")
        details = mapped(result.details, partial(of, labels=labels))
        found[name] = replace(result, table=of(result.table, labels), details=details)
    return found


def _label(column: str, value: str) -> str:
    """As the studies' sentences name a group."""
    name = column_label(column) if "_" not in column else column
    return phrase("{column} {value}", column=name, value=value)


def estimate_in(row: Record, column: str = "estimate", ends: str = "ci") -> Estimate:
    value, low, high = (
        None if pd.isna(row.get(key)) else float(row[key]) for key in (column, f"{ends}_low", f"{ends}_high")
    )
    return Estimate(value, low, high)


def distinct(rows: Iterable[Record], column: str) -> list[str]:
    return list(dict.fromkeys(row[column] for row in rows))
