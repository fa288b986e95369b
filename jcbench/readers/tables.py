"""Users' tables, read as they were saved: delimited text, JSON, a workbook or Parquet, compressed or not."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError, option
from ..language import Note
from .cells import Table
from .compressed_files import unpacked
from .delimited import delimited_table
from .grids import HeaderTest
from .json_files import json_table
from .parquet import parquet_table
from .text_files import decoded, read_bytes

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")


def read_table(path: Path, is_header: HeaderTest) -> Table:
    """With None in each empty cell."""
    return read_compact_table(path, is_header).plain()


def read_compact_table(
    path: Path, is_header: HeaderTest, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """The content decides the format. `is_header` recognises the header row; failing that, the fullest is taken."""
    with unpacked(path) as plain:
        return replace(_table(plain, is_header, sheet, encoding), name=str(path))


def _table(path: Path, is_header: HeaderTest, sheet: str | None, encoding: str | None) -> Table:
    start = read_bytes(path, 4) if path.is_file() else b""  # a pipe can be read only once
    if start == b"PK\x03\x04":
        from .workbooks import workbook_table  # openpyxl is slow to import

        return workbook_table(path, is_header, sheet)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: an old .xls workbook, or one with a password. Save it as .xlsx without one.")
    if sheet is not None:
        raise InputError(f"{path}: {option('sheet')} applies only to a workbook.")
    if start == b"PAR1":
        return parquet_table(path)
    text, found = decoded(path, encoding)
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty.")
    is_json = path.suffix.lower() in JSON_SUFFIXES or text[:1000].lstrip().startswith("{")
    table = json_table(str(path), text) if is_json else delimited_table(str(path), text, is_header)
    if encoding or found.lower().startswith("utf"):
        return table
    template = "The text is not Unicode, and was read as {encoding}. If it looks garbled, pass --encoding NAME."
    return replace(table, notes=(*table.notes, Note("encoding_guessed", template, encoding=found)))
