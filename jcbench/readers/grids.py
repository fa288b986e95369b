"""Rows of cells, from text or a sheet, as a table: which row is the header, and which rows hold nothing."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import UNNAMED, header_key, identifier

HEADER_WITHIN = 30  # rows; titles and notes may stand above it

HeaderTest = Callable[[list[str]], int]
"""How much a row, given as header keys, looks like the header; 0 if not at all."""

Column = tuple[np.ndarray, list[object]]
"""A code for each row, and the value that each code stands for."""


def header_rank(row: Sequence[object], is_header: HeaderTest) -> tuple[int, int]:
    """The header is the first row of the highest rank: the best recognised, or else the fullest."""
    keys = [header_key(identifier(cell) or "") for cell in row]
    strength = int(is_header(keys))
    return strength, 0 if strength else sum(map(bool, keys))


def _column(values: np.ndarray, codes: np.ndarray) -> pd.Series:
    """Text stays as codes, so that each distinct cell is converted only once."""
    if pd.api.types.infer_dtype(values) != "string":
        return pd.Series(values[codes], dtype=object)
    own, distinct = pd.factorize(values)
    return pd.Series(pd.Categorical.from_codes(own[codes], pd.Index(distinct, dtype=object), validate=False))


def body(place: str, header: Sequence[object], columns: Sequence[Column], lines: Sequence[int]) -> pd.DataFrame:
    """The cells under a header, without blank rows, blank columns that have no name, and repeats of the header."""
    names = [identifier(cell) for cell in header]
    if doubled := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{place}: two columns are headed '{doubled[0]}'. Rename one.")
    cells, filled, repeated = {}, np.zeros(len(lines), bool), np.ones(len(lines), bool)
    for at, (name, (codes, distinct)) in enumerate(zip(names, columns, strict=True)):
        values = np.array([None if isinstance(v, str) and not v.strip() else v for v in distinct], dtype=object)
        given = pd.notna(values)
        filled |= given[codes]
        if (rows := np.flatnonzero(repeated)).size:
            seen, same = np.flatnonzero(np.bincount(codes[rows])), np.zeros(len(values), bool)
            same[seen] = [identifier(value) == name for value in values[seen]]
            repeated &= same[codes]
        if name or given.any():
            cells[name or f"{UNNAMED}{at}"] = _column(values, codes)
    frame = pd.DataFrame(cells, index=range(len(lines)), copy=False).set_axis(pd.Index(lines))
    return frame if (kept := filled & ~repeated).all() else frame[kept]
