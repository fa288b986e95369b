"""From a study's rows to a chart."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...language import joined
from ..labels import cell_label
from ..studied import Record
from .dots import Dots, Panel, Point, Row


def dots(
    rows: Sequence[Record],
    label: str | Sequence[str],
    value: str,
    unit: str,
    *,
    panel: str = "",
    series: str = "",
    heading: str = "",
    remark: Callable[[Record], str] = lambda row: "",
    hollow: Callable[[Record], bool] = lambda row: False,
    scale: Callable[[Record], str] = lambda row: "",
    **settings: Any,
) -> Dots:
    """`label`, `value`, `panel`, `series` and `heading` name columns. Everything keeps the order of the rows."""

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
        ends = (float("nan") if pd.isna(row.get(end)) else float(row[end]) for end in (value, "ci_low", "ci_high"))
        point = Point(list(lines).index(key), next(ends), next(ends), next(ends))
        points, _ = panels.setdefault(named(row, panel), ([], scale(row)))
        points.append(replace(point, series=kinds.index(named(row, series)), hollow=hollow(row)))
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
    return pd.DataFrame(list(grid.values()), index=list(grid), dtype=float)
