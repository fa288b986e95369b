"""What every study returns."""

import datetime
import decimal
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ..language import Note, Phrase
from ..stats.estimate import Estimate
from . import markup, notebook, terminal
from .cell_text import compact
from .details import mapped

_NUMBERS = {"estimate", "mean", "difference", "rho", "lead", "margin", "share_beyond", "reliability"}


@dataclass
class Result:
    """`summary` holds the findings in plain sentences. They are also the first of the `notes`.

    `details` holds further tables by name. A costly one is computed when it is first read.
    """

    study: str
    table: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    summary: list[Note] = field(default_factory=list)
    omitted: tuple[str, ...] = ()  # columns of the table that only --details shows, since the sentences give them

    def __post_init__(self) -> None:
        self.notes = list(dict.fromkeys([*self.summary, *self.notes]))

    @property
    def caveats(self) -> list[Note]:
        """The notes that are not findings."""
        return [note for note in self.notes if note not in self.summary]

    @property
    def note_kinds(self) -> list[str]:
        """The kind of each note. A plain string that a program has added is of the kind `other`."""
        return [note.kind if isinstance(note, Note) else "other" for note in self.notes]

    def says(self, kind: str) -> bool:
        """Whether a note is of this kind, or goes on with one that is."""
        return any(kind in note.kinds for note in self.notes if isinstance(note, Note))

    def to_json(self) -> str:
        """The whole result, as `--format json` prints it."""
        details = {name: records(table) for name, table in self.details.items()}
        whole = {"study": self.study, "table": records(self.table), "details": details}
        whole |= {"notes": self.notes, "note_kinds": self.note_kinds}
        return json.dumps(whole, ensure_ascii=False, indent=2, allow_nan=False)

    def to_markdown(self) -> str:
        """The findings, the table and the notes, as `--format markdown` prints them."""
        return markup.markdown(self.summary, self.table, self.caveats)

    def to_latex(self) -> str:
        """The table, under the notes as comments, as `--format latex` prints them."""
        return markup.latex(self.table, self.notes)

    def to_text(self, width: int | None = None, details: bool = False) -> str:
        """The findings and the table, as a terminal of that width shows them. `details`: every table and column."""
        tables = {"": self.table, **self.details} if details else {"": compact(self.table, self.omitted)}
        return terminal.result_text(self.summary, _filled(tables), width)

    def _repr_html_(self) -> str:
        tables = {"": compact(self.table, self.omitted)} | {name: compact(one) for name, one in self.details.items()}
        return notebook.html(self.study, self.summary, _filled(tables), self.caveats)

    def __repr__(self) -> str:
        caveats = "\n".join(f"- {markup.one_line(note)}" for note in self.caveats)
        return "\n\n".join(filter(None, [self.to_text(), caveats]))


def _filled(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if len(table)}


def for_users(result: Result) -> Result:
    """With ordinary text in the cells that held phrases for a report to translate."""

    def plain(table: pd.DataFrame) -> pd.DataFrame:
        worded = [name for name, column in table.items() if column.dtype == object and _has_phrases(column)]
        return table.astype(dict.fromkeys(worded, "str"))

    return replace(result, table=plain(result.table), details=mapped(result.details, plain))


def _has_phrases(values: Iterable[object]) -> bool:
    return any(isinstance(value, Phrase) for value in values)


def rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    return cast(list[dict[str, Any]], table.to_dict("records"))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as objects that JSON can hold, with None for whatever is undefined."""
    return [
        dict(zip(map(str, table.columns), map(_plain, row), strict=True)) for row in table.astype(object).to_numpy()
    ]


def _plain(value: object) -> object:
    if value is np.ma.masked:
        return None
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    if value is None or pd.isna(value):
        return None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return value if isinstance(value, str | int) else str(value)


def frame(rows: Iterable[Mapping[str, object]], columns: list[str] | None = None) -> pd.DataFrame:
    """A table whose numeric columns stay numeric even when nothing in them is defined, and whose phrases stay whole."""
    table = pd.DataFrame(rows := list(rows), columns=columns)
    for name in [name for name, kind in zip(table.columns, table.dtypes, strict=True) if kind == "str"]:
        if _has_phrases(texts := [row.get(name) for row in rows]):
            table[name] = _column(texts, table.index)
    numeric = [name for name in table.columns if name in _NUMBERS or name.startswith(("p_", "ci_"))]
    others = [name for name in numeric if table[name].dtype != float]
    return table.astype(dict.fromkeys(others, float)) if others else table


def _column(texts: Sequence[object], index: pd.Index) -> pd.Series:
    return pd.Series(texts, index, object if _has_phrases(texts) else "str")


def labelled(table: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """With a new first column for each label."""
    found = table.drop(columns=list(labels), errors="ignore") if labels.keys() & set(table) else table.copy(deep=False)
    for name, label in reversed(list(labels.items())):
        found.insert(0, name, _column([label] * len(table), table.index))
    return found


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """The tables one below the other, each with its name in a new first column."""
    return pd.concat([labelled(table, {column: name}) for name, table in tables.items()], ignore_index=True)


def cells(estimate: Estimate, name: str = "estimate") -> dict[str, float | None]:
    return {name: estimate.value, "ci_low": estimate.low, "ci_high": estimate.high}
