"""A study's table as the report shows it."""

from dataclasses import dataclass

import pandas as pd

from ..language import in_language, phrase
from .cells import UNDEFINED, cell, is_numeric, plain
from .labels import cell_label, column_label, word


@dataclass(frozen=True)
class Table:
    name: str  # as the studies' notes, JSON and Python call it
    title: str
    frame: pd.DataFrame
    own_columns: bool = False  # whether the columns after the first are named by the user


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    numeric: bool
    cells: list[str]
    values: pd.Series  # as the study gave them; of an interval, its low end


def columns(table: Table, language: str, most_rows: int | None = None) -> list[Column]:
    """An interval's two ends become one column."""
    frame, found = table.frame.iloc[:most_rows], []
    for place, name in enumerate(map(str, frame)):
        stem, _, end = name.rpartition("_")
        paired = f"{stem}_low" in frame and f"{stem}_high" in frame and not table.own_columns
        if paired and end == "high":
            continue
        if paired and end == "low":
            lows, highs = (_cells(frame[f"{stem}_{side}"], language) for side in ("low", "high"))
            key = stem if stem.startswith("ci") or stem == "scale" else f"{stem}_interval"
            label, cells = column_label(key), [_range(*ends, language) for ends in zip(lows, highs, strict=True)]
        else:
            label = name if table.own_columns and place else column_label(name)
            cells = _cells(frame.iloc[:, place], language)
        code = name if "_" in name and not paired and label.replace(" ", "_") != name else ""
        values = frame.iloc[:, place]
        found.append(Column(code, plain(in_language(label, language)), is_numeric(values), cells, values))
    return found


def _cells(values: pd.Series, language: str) -> list[str]:
    column = str(values.name)

    def shown(value: object) -> str:
        if isinstance(value, str):
            return plain(in_language(cell_label(value, column), language))
        if isinstance(value, float) and value.is_integer() and column.startswith("n_"):
            return cell(int(value))
        return in_language(word(cell(value)), language) if pd.api.types.is_bool(value) else cell(value, column)

    return [shown(value) for value in values.astype(object)]


def _range(low: str, high: str, language: str) -> str:
    if low == UNDEFINED or low == high == UNDEFINED:
        return UNDEFINED
    return in_language(phrase("{low} to {high}", low=low, high=high), language)
