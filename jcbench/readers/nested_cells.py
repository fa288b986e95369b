"""Paths such as `result.scores.0.value`, into cells that hold JSON."""

import json
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from .cells import Table

_SAMPLE, _DEPTH = 50, 6


def parsed(cell: object) -> object:
    """JSON that a CSV file holds as text."""
    try:
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else cell
    except (ValueError, RecursionError):
        return cell


def with_path(table: Table, path: str) -> Table:
    """With a column headed `path` and one for each key beside it, if it leads anywhere.

    A list that it crosses gives a row for each object.
    """
    above, _, key = path.rpartition(".")
    if path in table.rows or not above or above not in (opened := with_path(table, above)).rows:
        return table
    rows, places = opened.rows.assign(**{above: opened.rows[above].astype(object).map(parsed)}), None
    if not key.isdigit() and any(isinstance(cell, list) for cell in rows[above]):
        rows = rows.explode(above)
        places = rows.groupby(level=0).cumcount().to_numpy() + 1
        lines = pd.Series(rows.index if opened.lines is None else opened.lines[rows.index].to_numpy())
        opened, rows = replace(opened, lines=lines), rows.reset_index(drop=True)
    inner = pd.DataFrame([_children(cell) for cell in rows[above]], rows.index, dtype=object).add_prefix(f"{above}.")
    inner = inner[[path] if key.isdigit() and path in inner else inner.columns.difference(rows.columns, sort=False)]
    if places is not None and not inner.map(lambda cell: isinstance(cell, str | list | dict)).any(axis=None):
        inner[f"{above}.#"] = [f"#{place}" for place in places]  # nothing else tells such objects apart
    return replace(opened, rows=rows.join(inner.where(inner.notna(), None))) if path in inner else table


def _children(value: object) -> dict[str, object]:
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return {str(key): inner for key, inner in pairs}


def leaves(table: Table) -> dict[str, list[object]]:
    """Each column or path that ends in plain values, with those of the first rows."""

    def walk(path: str, value: object, depth: int) -> Iterator[tuple[str, object]]:
        if not isinstance(value, dict | list):
            yield path, value
        elif depth < _DEPTH:
            for key, inner in list(_children(value).items())[:_SAMPLE]:
                crossed = isinstance(value, list) and isinstance(inner, dict)
                yield from walk(path if crossed else f"{path}.{key}", inner, depth + (not crossed))

    found: dict[str, list[object]] = {}
    for header in table.headers:
        cells = table.rows[header].dropna().head(_SAMPLE)
        for path, value in (leaf for cell in cells for leaf in walk(header, parsed(cell), 0)):
            found.setdefault(path, []).append(value)
    return found
