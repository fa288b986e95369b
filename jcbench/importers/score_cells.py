"""A cell as a score: 4, 4/5, 80%, `5 - good`, yes or no, or a word of the user's."""

import math
import re
import shlex
import unicodedata
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ..errors import ON_COMMAND_LINE, option
from ..readers.cells import Line, Table, factorized, header_key, number
from .advice import Unclear

_FRACTION = re.compile(r"(\d+(?:\.\d+)?)\s*点?\s*(?:/|out of)\s*(\d+)\s*点?")
_WORDED = re.compile(r"(\d+(?:\.\d+)?)\s*点?\s*[-–—:=(]\s*[^\W\d]\D*")
_PAIRS = "yes/no y/n pass/fail passed/failed correct/incorrect はい/いいえ 合格/不合格 正解/不正解 ○/×"
_BINARY = {word: score for pair in _PAIRS.split() for word, score in zip(pair.split("/"), (1.0, 0.0), strict=True)}


def converted(cells: pd.Series, convert: Callable[[object], object], kind: str = "object") -> pd.Series:
    """Converts each distinct value once."""
    codes, distinct = factorized(cells)
    values = pd.Series([*map(convert, distinct), None], dtype=kind)
    return values.take(codes).set_axis(cells.index)


def score_of(
    cell: object, labels: Mapping[str, float] | None = None, decimal_comma: bool = False
) -> tuple[float | None, float]:
    """The score, or None if it is none, and the top of the scale if the cell states it, or NaN."""
    if labels and header_key(cell) in labels:
        return labels[header_key(cell)], math.nan
    if (value := number(cell, decimal_comma)) is not None or not isinstance(cell, str):
        return value, math.nan
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if found := _FRACTION.fullmatch(text):
        return float(found[1]), float(found[2])
    if text.endswith("%"):
        return number(text[:-1], decimal_comma), 100.0
    if found := _WORDED.fullmatch(text):
        return float(found[1]), math.nan
    return _BINARY.get(text), math.nan


def is_yes_or_no(cell: object) -> bool:
    return str(cell).strip().lower() in (*_BINARY, "true", "false")


def read_cells(table: Table, header: str, labels: Mapping[str, float]) -> tuple[pd.Series, pd.Series]:
    """Each cell's score, infinite where it is none, and the top that it states."""
    codes, distinct = factorized(table.rows[header])
    read = [*(score_of(cell, labels, table.decimal_comma) for cell in distinct), (np.nan, np.nan)]
    scores, tops = np.array([(np.inf if score is None else score, top) for score, top in read], float).T
    return pd.Series(scores[codes], table.rows.index), pd.Series(tops[codes], table.rows.index)


def labels_option(cells: pd.Series) -> str:
    """With the column's own words, where they are few."""
    words = list(dict.fromkeys(map(str, cells.dropna())))
    words = words if 0 < len(words) <= 12 and max(map(len, words)) <= 40 else ["WORD"]
    pairs = ",".join(f"{word}=N" for word in words)
    return option("labels", shlex.quote(pairs) if ON_COMMAND_LINE.get() else pairs)


def scores_in(table: Table, header: str, labels: Mapping[str, float]) -> tuple[pd.Series, pd.Series]:
    """A column of scores, and the top of the scale where a cell states it."""
    scores, tops = read_cells(table, header, labels)
    cells, wrong = table.rows[header], np.isinf(scores)
    words = converted(cells, is_yes_or_no, "float") == 1 if scores.between(2, 1e9).any() and not labels else False
    if (wrong := wrong | words).any():  # among ratings, 'no' is not a zero
        line: Line = wrong.idxmax()
        grades = {str(cell).strip().upper() for cell in cells[wrong].head(10_000)}
        order = [
            grade
            for grade in "SABCDEF"
            if grade in grades or (grade in "ABCD" and grade < max(grades - {"S"}, default=""))
        ]
        lettered = grades <= set(order) and not np.isfinite(scores).any()
        ways = [{"labels": {grade: len(order) - at for at, grade in enumerate(order)}}] if lettered else []
        worded = cells[converted(cells, number).isna()]
        raise Unclear(
            f"{table.place(line)}: {header} {str(cells.loc[line])[:60]!r} is not a number. Write one such as 4 or 3.5, "
            f"leave the cell empty, or give each word its score with {labels_option(worded)}.",
            *ways,
        )
    return scores, tops
