"""Rows of cells, from text or a sheet, as a table: which rows are the header, and which hold nothing."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, islice

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import UNNAMED, Table, header_key, identifier

HEADER_WITHIN = 30  # rows; titles and notes may stand above it
LEVELS = " | "  # between the parts of a header of several rows

HeaderTest = Callable[[list[str]], int]
"""How much a row, given as header keys, looks like the header; 0 if not at all."""

Row = tuple[int, Sequence[object]]
"""A line's number and its cells, of which some are filled."""


def header_rank(row: Sequence[object], is_header: HeaderTest) -> tuple[int, int]:
    """The header is the first row of the highest rank: the best recognised, or else the fullest."""
    keys = [header_key(identifier(cell) or "") for cell in row]
    strength = int(is_header(keys))
    return strength, 0 if strength else sum(map(bool, keys))


def grid_table(name: str, unit: str, rows: Iterator[Row], is_header: HeaderTest) -> Table:
    """Without blank columns that have no name, and repeats of the header."""
    top = list(islice(rows, HEADER_WITHIN))
    if not top:
        raise InputError(f"{name}: the file is empty.")
    at = max(range(len(top)), key=lambda at: header_rank(top[at][1], is_header))
    width = len(top[at][1])
    written = [[*map(identifier, cells[:width]), *[None] * (width - len(cells))] for _, cells in top]
    names, below = _header(written, at)
    if doubled := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{name}, {unit} {top[at][0]}: two columns are headed '{doubled[0]}'. Rename one.")
    if unit == "line":  # past the last header, a cell of text is one that was split
        width = max((column + 1 for column, header in enumerate(names) if header), default=width)
    lines, distinct = array("i"), defaultdict[object, int](count().__next__)

    def full_rows() -> Iterator[Sequence[object]]:
        for line, row in chain(top[below:], rows):
            if len(row) != width:
                if any(map(identifier, row[width:])):
                    cause = f"{len(row)} cells under {width} headers. Put quotes round a cell that holds the delimiter."
                    raise InputError(f"{name}, {unit} {line}: {cause}")
                row = [*row[:width], *[""] * (width - len(row))]
            lines.append(line)
            yield row

    codes = np.fromiter(map(distinct.__getitem__, chain.from_iterable(full_rows())), np.int32)
    values = np.array([None if isinstance(v, str) and not v.strip() else v for v in distinct], dtype=object)
    grid, repeated, columns = codes.reshape(-1, width), np.ones(len(lines), bool), {}
    for column, header in enumerate(names[:width]):
        own = grid[:, column]
        repeated &= np.isin(own, [c for c in pd.unique(own[repeated]) if identifier(values[c]) == written[at][column]])
        if header or pd.notna(values[pd.unique(own)]).any():
            columns[header or f"{UNNAMED}{column}"] = _column(values, own)
    frame = pd.DataFrame(columns, index=range(len(lines)), copy=False).set_axis(pd.Index(np.array(lines, np.int64)))
    return Table(name, frame[~repeated] if repeated.any() else frame, unit)


def _column(values: np.ndarray, codes: np.ndarray) -> pd.Series:
    """Text stays as codes, so that each distinct cell is converted only once."""
    codes, used = pd.factorize(codes)
    if pd.api.types.infer_dtype(values := values[used]) != "string":
        return pd.Series(values[codes], dtype=object)
    own, distinct = pd.factorize(values)
    return pd.Series(pd.Categorical.from_codes(own[codes], pd.Index(distinct, dtype=object), validate=False))


def _header(rows: list[list[str | None]], at: int) -> tuple[list[str | None], int]:
    """Each column's name, and the first row of data. Names that are blank or doubled take in the row above or below."""

    def unclear(names: list[str | None], row: list[str | None]) -> list[int]:
        times = Counter(names)
        return [i for i, name in enumerate(names) if (times[name] > 1 if name else row[i])]

    def spread(row: list[str | None]) -> list[str | None]:
        last = None
        return [last := cell or last for cell in row]

    blank: list[str | None] = [None] * len(rows[at])
    names, below = [*rows, blank][at : at + 2]
    first = next((i for i, name in enumerate(names) if name), 0)
    if any(i > first for i in unclear(names, below)) and below[first] in (None, names[first]):
        upper = [wide if low else name for name, wide, low in zip(names, spread(names), below, strict=True)]
        both = [LEVELS.join(dict.fromkeys(filter(None, pair))) or None for pair in zip(upper, below, strict=True)]
        return both, at + 2
    for above in reversed(rows[:at]):
        if not (columns := unclear(names, below)) or not columns[0] or not above[columns[0]]:
            break
        upper = spread(above)
        names = [LEVELS.join(filter(None, (upper[i], name))) if i in columns else name for i, name in enumerate(names)]
    return names, at + 1
