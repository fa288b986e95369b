"""Users' own SQL, which can neither change the database nor touch other files."""

from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from ..errors import InputError, suggestion
from .reader import reading, snapshot

_CONFINED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "lock_configuration": True,
}
_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI)  # PIVOT is MULTI


def read_view(path: Path, view: str) -> pa.Table:
    """A public view, in the order of its columns so that two exports of it are alike."""
    with reading(path) as connection:
        query = "SELECT view_name FROM duckdb_views() WHERE NOT internal AND view_name !~ '(current|standing|kept)_.*'"
        views = [name for (name,) in connection.execute(query).fetchall()]
        if view not in views:
            raise InputError(f"{path}: there is no view '{view}'. {suggestion(view, views)}")
        return connection.sql(f'SELECT * FROM "{view}" ORDER BY ALL').to_arrow_table()


def run_query(path: Path, query: str) -> pd.DataFrame:
    """Runs on a copy, so that a long query does not hold up a run."""
    with snapshot(path) as copy, duckdb.connect(copy, read_only=True, config=_CONFINED) as connection:
        try:
            statements = connection.extract_statements(query)
            if len(statements) != 1 or statements[0].type not in _READING:
                raise InputError("The query must be one statement that only reads, such as SELECT or DESCRIBE.")
            result = connection.execute(query)
            whole = [str(column[1]).endswith("HUGEINT") for column in result.description]
            frame = result.df()
        except duckdb.Error as error:
            raise InputError(f"The query failed: {error}") from None
    # pandas has no 128-bit integers, so a sum of counts would otherwise print as 12.0.
    small = [name for name in frame.columns[whole] if not (frame[name].abs() > 2**53).any()]
    return frame.astype(dict.fromkeys(small, "Int64"))
