"""A table as it was written, and its cells as names and numbers."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..language import Note, Phrase
from .text_files import storable

Line = Any  # a label in the index of a table's rows
UNNAMED = "Unnamed: "  # and its position: a column without a header, called what pandas would call it
MADE = "(the) "  # and its role: a column that a reader added
SHEET = "(sheet)"  # a column of each row's sheet, where several are read as one
_MARKS = ("-", "--", "—", "–", "ー", "―", ".")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "n.a.", "<na>", "欠損", "未評価", "なし", *_MARKS}
_PLAIN: dict[int, int | None] = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
_PLAIN |= {0xA0: 0x20, 0x3000: 0x20, 0x200B: None, 0xFEFF: None}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    """`rows` is indexed by line number, unless `lines` says where each row came from."""

    name: str
    rows: pd.DataFrame
    unit: str = "line"
    decimal_comma: bool = False  # a comma cannot be a thousands mark, since it is not the delimiter either
    lines: pd.Series | None = None
    notes: tuple[Note, ...] = ()
    not_scores: Mapping[str, Phrase] = field(default_factory=dict)  # columns of numbers, each with the reason

    def plain(self) -> "Table":
        """With each cell as a Python object, and None where it is empty."""
        rows = self.rows.astype(object)
        return replace(self, rows=rows.where(rows.notna(), None))

    @property
    def headers(self) -> list[str]:
        return list(self.rows.columns)

    def records(self) -> list[tuple[Line, dict[str, Any]]]:
        """Each row by its headers, with its line."""
        rows: list[dict[Any, Any]] = self.rows.to_dict("records")
        return list(zip(self.rows.index, rows, strict=True))

    def line(self, row: Line) -> str:
        return f"{self.unit} {row if self.lines is None else self.lines[row]}"

    def place(self, row: Line) -> str:
        return f"{self.name}, {self.line(row)}"

    def numbers(self, column: str, counts: bool = False) -> pd.Series:
        """A column as floats; NaN where a cell is empty or says that it is missing.

        In a column of `counts`, 1,904 and 1.904 can only be a thousand and more.
        """
        cells = self.rows[column]
        if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells):
            values = cells.astype(float)
        else:
            codes, distinct = factorized(cells)
            parsed = [number(cell, self.decimal_comma, counts) for cell in distinct]
            known = np.array([*(np.inf if value is None else value for value in parsed), np.nan])
            values = pd.Series(known[codes], index=cells.index)
        wrong = values.abs() == float("inf")
        if wrong.any():
            line: Line = wrong.idxmax()
            hint = "Write a plain number such as 4 or 3.5, or leave the cell empty."
            raise InputError(f"{self.place(line)}: {column} {str(cells.loc[line])[:60]!r} is not a number. {hint}")
        return values


def factorized(cells: pd.Series) -> tuple[np.ndarray, list[object]]:
    """A code for each cell, -1 where it is empty, and the distinct values."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.cat.codes.to_numpy(), cells.cat.categories.tolist()
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and objects, from JSON
        return np.where(cells.isna(), -1, np.arange(len(cells))), cells.tolist()
    return codes, distinct.tolist()


def number(cell: object, decimal_comma: bool = False, count: bool = False) -> float | None:
    """NaN where the cell says that it is missing, and None where it is no number."""
    if isinstance(cell, float):
        return cell
    if not (text := str(cell)).isascii():
        if re.search("[²³¹⁰-₉¼-¾]", text):  # a footnote mark would otherwise become a digit
            return None
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN)).replace("−", "-")
        text = re.sub(r"(?<=\d)\s*(?:点|文字|字)\s*$", "", text)
    text = text.strip().lower().removeprefix("'")
    if text in _MISSING:
        return float("nan")
    if text in ("true", "false"):
        return float(text == "true")
    if count and re.fullmatch(r"[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*", text):
        return float(re.sub(r"\D", "", text))
    # 1,234 could be either a thousand or about one, so it passes only where commas are known to be decimal.
    if re.fullmatch(r"[-+]?\d+,\d+", text) and (decimal_comma or not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text)):
        text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def header_key(header: object) -> str:
    """A header without its case, width, spacing and punctuation."""
    text = unicodedata.normalize("NFKC", str(header).translate(_PLAIN)).casefold()
    return re.sub(r"[\s_\-.]+", "_", text).strip("_:*")


def identifier(value: object) -> str | None:
    """A cell as a name: text, with 7.0 read as 7, full-width letters as ordinary ones, and 007 left alone."""
    if isinstance(value, str) and value.isascii():
        return value.strip() or None
    if value is None or (not isinstance(value, list | tuple | dict | np.ndarray) and pd.isna(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", storable(str(value))).translate(_PLAIN).strip() or None
