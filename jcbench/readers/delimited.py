"""CSV and its relatives, with every cell kept as written."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import pandas as pd

from ..errors import InputError
from ..language import Note
from .cells import Table
from .grids import HEADER_WITHIN, HeaderTest, Row, grid_table, header_rank

_DELIMITERS = ",\t;|"
_TOP = 200_000  # characters in which the header is looked for
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE = re.compile(r"-\d+(?:\.\d+)?")


def guarded(text: str) -> str:
    """With a quote before what a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def delimited_table(name: str, text: str, is_header: HeaderTest) -> Table:
    import clevercsv  # slow to load, and a database needs none of it

    text = text.rstrip("\x1a\r\n")
    # Only the header line is sniffed, since answers and replies are full of commas, and of tables of their own.
    top = islice(filter(str.strip, text[:_TOP].splitlines()), HEADER_WITHIN)
    ranks = {line: header_rank(re.split(f'"?[{_DELIMITERS}] ?"?', line.strip('"')), is_header) for line in top}
    header = max(ranks, key=lambda line: (ranks[line][0], min(ranks[line][1], 3)), default="")
    dialect = clevercsv.Detector().detect(header, delimiters=list(_DELIMITERS))
    delimiter, notes = (dialect and dialect.delimiter) or ",", list[Note]()
    table = grid_table(name, "line", _rows(name, text, delimiter, notes), is_header)
    rows = table.rows.assign(**{header: _unguarded(table.rows[header]) for header in table.headers if "'" in text})
    return replace(table, rows=rows, decimal_comma=delimiter == ";", notes=tuple(notes[:1]))


def _rows(name: str, text: str, delimiter: str, notes: list[Note]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text) + 1, 2**31 - 1)))
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            if reader.line_num > line and len(row) > 2 and any(_holds_rows(cell, delimiter, len(row)) for cell in row):
                template = (
                    "A quoted cell from line {first} to {last} holds lines that look like rows. If they are, a stray "
                    "quotation mark hides them: delete it."
                )
                notes.append(Note("rows_in_a_cell", template, first=line, last=reader.line_num))
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quotation mark is not closed, or is misplaced ({error}).") from None


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    """The last line of a swallowed stretch ends in mid-row, and prose has a space after its commas."""
    *lines, last = [len(re.findall(rf"[{delimiter}](?! )", line)) + 1 for line in cell.splitlines()[1:] or [""]]
    return min(lines) >= width if lines else last == width


def _unguarded(cells: pd.Series) -> pd.Series:
    """Takes off the quotes of `guarded`, from a column that it could have written."""
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return cells
    bare = {text: text[1:] if text[0] == "'" and _FORMULA.match(text) else text for text in cells.cat.categories}
    return cells.cat.rename_categories(bare) if all(guarded(new) == old for old, new in bare.items()) else cells
