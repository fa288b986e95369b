"""A study's table as the report shows it."""

from dataclasses import dataclass

import pandas as pd

from ..language import in_language, phrase
from ..results.cell_text import UNDEFINED, cell, is_numeric, plain
from ..results.labels import cell_label, column_label, word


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
    keys: list[str]  # the frame's columns that it shows


def columns(table: Table, language: str, most_rows: int | None = None) -> list[Column]:
    """An interval's two ends become one column, which follows its estimate."""
    frame, found = table.frame.iloc[:most_rows], {}
    stems = [] if table.own_columns else [name[:-4] for name in frame.columns if name.endswith("_low")]
    stems = [stem for stem in stems if f"{stem}_high" in frame]
    for place, name in enumerate(frame.columns):
        values, stem = frame[name], name.rpartition("_")[0]
        if not (stem in stems and name.endswith(("_low", "_high"))):
            label = name if table.own_columns and place else column_label(name)
            code = name if "_" in name and label.replace(" ", "_") != name else ""
            found[name] = Column(
                code, plain(in_language(label, language)), is_numeric(values), _cells(values, language), [str(name)]
            )
            stem = name
        if stem in stems and f"{stem}_low" not in found:
            ends = zip(_cells(frame[f"{stem}_low"], language), _cells(frame[f"{stem}_high"], language), strict=True)
            label = column_label("rank_interval" if stem == "rank" else "interval" if stem in frame else stem)
            cells = [_range(low, high, language) for low, high in ends]
            found[f"{stem}_low"] = Column(
                "", in_language(label, language), True, cells, [f"{stem}_low", f"{stem}_high"]
            )
    return list(found.values())


def _cells(values: pd.Series, language: str) -> list[str]:
    column = str(values.name)

    def shown(value: object) -> str:
        if isinstance(value, str):
            return plain(in_language(cell_label(value, column), language))
        if isinstance(value, float) and value.is_integer() and column.startswith(("n_", "items_")):
            return cell(int(value))
        return in_language(word(cell(value)), language) if pd.api.types.is_bool(value) else cell(value, column)

    return [shown(value) for value in values.astype(object)]


def _range(low: str, high: str, language: str) -> str:
    if low == UNDEFINED:
        return UNDEFINED
    return in_language(phrase("{low} to {high}", low=low, high=high), language)
