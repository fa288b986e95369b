"""A Parquet file as a table."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ..errors import InputError
from . import limits
from .cells import Table


def parquet_table(path: Path) -> Table:
    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
        limits.check_cells(str(path), about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_bytes(f"{path}: it unpacks to", unpacked, limits.UNPACKED_BYTES)
        # As dictionaries, a long text that many rows share is held once.
        texts = [field.name for field in about.schema.to_arrow_schema() if _is_text(field.type)]
        with parquet.ParquetFile(path, read_dictionary=texts) as file:
            table = file.read()
        if len(set(table.column_names)) < table.num_columns:
            raise InputError(f"{path}: two columns have one name. Rename one.")
        columns = {name: _cells(table[name]) for name in table.column_names if not name.startswith("__index_level_")}
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: the Parquet file is damaged or cut short ({error}).") from None
    return Table(str(path), pd.DataFrame(columns).set_axis(range(1, len(table) + 1)), "row")


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _cells(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_float32(column.type):  # by way of its digits, 0.1 does not become 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_binary(column.type):
        column = column.cast(pa.string())
    if pa.types.is_dictionary(column.type) or pa.types.is_floating(column.type):
        return column.to_pandas()
    return pd.Series(column.to_pylist(), dtype=object)
