"""From a study's rows to a chart."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from ..language import joined
from ..results.labels import cell_label
from ..results.result_set import Record
from .dots import Dots, Panel, Point, Row


def dots(
    rows: Sequence[Record],
    label: str | Sequence[str],
    value: str,
    unit: str,
    *,
    ends: str = "ci",
    panel: str = "",
    series: str = "",
    heading: str = "",
    remark: Callable[[Record], str] = lambda row: "",
    hollow: Callable[[Record], bool] = lambda row: False,
    scale: Callable[[Record], str] = lambda row: "",
    **settings: Any,
) -> Dots:
    """`label`, `value`, `panel`, `series` and `heading` name columns, and `ends` the interval's. Row order is kept."""

    def named(row: Record, column: str) -> str:
        return cell_label(row[column], column) if column and isinstance(row[column], str) else ""

    lines: dict[tuple[str, str], Row] = {}
    panels: dict[str, tuple[list[Point], str]] = {}
    kinds = list(dict.fromkeys(named(row, series) for row in rows))
    headings = list(dict.fromkeys(named(row, heading) for row in rows))
    for row in sorted(rows, key=lambda row: headings.index(named(row, heading))):
        name = joined([named(row, column) for column in ([label] if isinstance(label, str) else label)], " · ")
        key = (named(row, heading), name)
        lines.setdefault(key, Row(name, remark(row), key[0]))
        x, low, high = (math.nan if pd.isna(row.get(at)) else row[at] for at in (value, f"{ends}_low", f"{ends}_high"))
        points, _ = panels.setdefault(named(row, panel), ([], scale(row)))
        points.append(Point(list(lines).index(key), x, low, high, kinds.index(named(row, series)), hollow(row)))
    drawn = [Panel(points, title, shared) for title, (points, shared) in panels.items()]
    return Dots(list(lines.values()), drawn, unit, series=kinds if len(kinds) > 1 else (), **settings)


def in_order(rows: Sequence[Record], column: str, order: Sequence[str]) -> list[Record]:
    place = {name: at for at, name in enumerate(order)}
    return sorted(rows, key=lambda row: place.get(row[column], len(place)))


def crossed(rows: Sequence[Record], down: str, across: str, value: str) -> pd.DataFrame:
    """A grid of values, in the order in which the rows name things."""
    grid: dict[str, dict[str, float]] = {}
    for row in rows:
        grid.setdefault(row[down], {})[row[across]] = row[value]
    return pd.DataFrame(list(grid.values()), index=pd.Index(list(grid), dtype=object), dtype=float)  # keeps phrases


def unproved(row: Record) -> bool:
    return not row["p_holm"] < 0.05
