"""Users' tables, read as they were saved: delimited text, JSON, a workbook or Parquet."""

from pathlib import Path

from ..errors import InputError, option
from .cells import Table
from .delimited import delimited_table
from .grids import HeaderTest
from .json_files import json_table
from .parquet import parquet_table
from .text_files import read_bytes, read_text
from .workbooks import workbook_table

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".xlsx", ".xlsm", ".parquet")


def read_table(path: Path, is_header: HeaderTest) -> Table:
    """With None in each empty cell."""
    return read_compact_table(path, is_header).plain()


def read_compact_table(path: Path, is_header: HeaderTest, sheet: str | None = None) -> Table:
    """The content decides the format. `is_header` recognises the header row; failing that, the fullest is taken."""
    start = read_bytes(path, 4) if path.is_file() else b""  # a pipe can be read only once
    if start == b"PK\x03\x04":
        return workbook_table(path, is_header, sheet)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: an old .xls workbook, or one with a password. Save it as .xlsx without one.")
    if sheet is not None:
        raise InputError(f"{path}: {option('sheet')} applies only to a workbook.")
    if start == b"PAR1":
        return parquet_table(path)
    text = read_text(path)
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty.")
    if path.suffix.lower() in JSON_SUFFIXES or text[:1000].lstrip().startswith("{"):
        return json_table(str(path), text)
    return delimited_table(str(path), text, is_header)
