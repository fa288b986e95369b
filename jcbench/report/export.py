"""A table as a CSV, xlsx, JSON Lines or Parquet file."""

import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet

from ..errors import InputError, listing
from ..readers.delimited import guarded
from ..store.output_files import check_writable

_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 32_767


def check_export(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {listing(_WRITERS)}.")
    check_writable(path)


def write_table(table: pa.Table, path: Path) -> None:
    """Written under another name first, so that a failure leaves an earlier file whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _WRITERS[path.suffix.lower()](table, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        raise InputError(f"{path}: cannot be written ({getattr(error, 'strerror', None) or error}).") from None
    except InputError as error:
        raise InputError(f"{path}: {error} Export it as Parquet, JSON Lines or CSV.") from None


def csv_text(table: pd.DataFrame, newline: str = "\r\n") -> str:
    """No text in it is one that a spreadsheet would run as a formula."""
    safe = cache(guarded)

    def column(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind not in "OU":
            return cells
        texts = [safe(cell) if isinstance(cell, str) else cell for cell in cells.to_numpy(object)]
        return pd.Series(texts, cells.index, object)

    return table.apply(column).rename(columns=lambda name: safe(str(name))).to_csv(index=False, lineterminator=newline)


def _csv(table: pa.Table, path: Path) -> None:
    text = csv_text(table.to_pandas(types_mapper=pd.ArrowDtype))
    # Excel takes a file without the mark for the system's own encoding.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _xlsx(table: pa.Table, path: Path) -> None:
    if len(table) > _SHEET_ROWS:
        raise InputError(f"a sheet holds {_SHEET_ROWS:,} rows, and this has {len(table):,}.")
    options = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, table.column_names, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for at, row in enumerate((row for batch in table.to_batches(10_000) for row in batch.to_pylist()), 1):
            for column, (name, value) in enumerate(row.items()):
                if not isinstance(value, str):
                    sheet.write(at, column, value)
                elif len(value.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
                    raise InputError(
                        f"a cell holds {_CELL_CHARACTERS:,} characters, and the {name} of row {at} has more."
                    )
                elif value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would take it for its own markup
                    sheet.write_rich_string(at, column, value[:1], value[1:2], value[2:])
                else:
                    sheet.write_string(at, column, value)


def _json_lines(table: pa.Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for batch in table.to_batches(10_000):
            file.writelines(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in batch.to_pylist())


_WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".jsonl": _json_lines,
    ".parquet": parquet.write_table,
}
