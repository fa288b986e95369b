"""CSV and its relatives, with every cell kept as written."""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ..errors import InputError
from .cells import Table
from .grids import HEADER_WITHIN, Column, HeaderTest, body, header_rank

_DELIMITERS = ",\t;|"
_TOP = 200_000  # characters in which the header is looked for
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def delimited_table(name: str, text: str, is_header: HeaderTest) -> Table:
    text = text.rstrip("\x1a\r\n")
    candidates = [
        (header_rank(row, is_header), -line, len(row), mark, end, row)
        for mark in _DELIMITERS
        for line, end, row in islice(_records(name, text[:_TOP], mark, strict=False), HEADER_WITHIN)
    ]
    if not candidates:
        raise InputError(f"{name}: the file is empty.")
    _, line, _, delimiter, end, header = max(candidates, key=lambda found: found[:3])
    width = max(at for at, cell in enumerate(header) if cell.strip()) + 1
    columns, lines = _regular(text, delimiter, end, width) or _irregular(name, text, delimiter, end, width)
    return Table(name, body(f"{name}, line {-line}", header[:width], columns, lines), decimal_comma=delimiter == ";")


def _records(name: str, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, int, list[str]]]:
    """The rows that are not blank, each with its first and last line."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text) + 1, 2**31 - 1)))
    lines = (found[0] for found in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, reader.line_num, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quotation mark is not closed, or is misplaced ({error}).") from None


def _regular(text: str, delimiter: str, above: int, width: int) -> tuple[list[Column], Sequence[int]] | None:
    """Many times faster, where each line is one full row and no space or quotation mark needs judging."""
    if " " in text and any(f"{mark} " in text for mark in (delimiter, "\n")):
        return None
    if ('"' in text and text.count('"') % 2) or ("\r" in text and text.count("\r") != text.count("\r\n")):
        return None
    names = [str(at) for at in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, skip_rows=above, block_size=1 << 22),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in text),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
        )
    except pa.ArrowException:
        return None
    if not len(table) or len(table) != text.count("\n") + 1 - above:
        return None
    whole = [column.combine_chunks() for column in table.unify_dictionaries().columns]
    lines = range(above + 1, above + 1 + len(table))
    return [(column.indices.to_numpy(), column.dictionary.to_pylist()) for column in whole], lines


def _irregular(name: str, text: str, delimiter: str, above: int, width: int) -> tuple[list[Column], Sequence[int]]:
    lines: list[int] = []
    codes, distinct = array("i"), [dict[str, int]() for _ in range(width)]
    for line, _, row in _records(name, text, delimiter, strict=True):
        if line <= above:
            continue
        if "".join(row[width:]).strip():
            cause = f"{len(row)} cells under {width} headers. Put quotes round a cell that holds {delimiter!r}."
            raise InputError(f"{name}, line {line}: {cause}")
        lines.append(line)
        row += [""] * (width - len(row))
        codes.extend([known.setdefault(cell, len(known)) for known, cell in zip(distinct, row, strict=False)])
    grid = np.array(codes).reshape(-1, width)
    return [(grid[:, at], list(known)) for at, known in enumerate(distinct)], lines
