"""Users' own SQL, which can neither change the database nor touch other files."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from ..errors import InputError, suggestion
from .reader import reading, snapshot
from .saved_results import put_current
from .schema import Connection

_CONFINED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "lock_configuration": True,
}
_READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI)  # PIVOT is MULTI
_RESULT = re.compile(rb'(?:results|"results")\s*\.\s*(?:(\w+)|"([^"]+)")', re.IGNORECASE)

Studies = Callable[[Path, set[str]], dict[str, pa.Table]]
"""Computes the tables of results that have these names, from a database."""


def read_view(path: Path, view: str, studies: Studies) -> pa.Table:
    """A public view, in the order of its columns so that two exports of it are alike, or a table of results."""
    if (name := view.removeprefix("results.")) != view and (found := studies(path, {name})):
        return found[name]
    with reading(path) as connection:
        query = """SELECT view_name FROM duckdb_views()
                   WHERE NOT internal AND schema_name = 'main' AND view_name !~ '(current|standing|kept)_.*'"""
        views = [name for (name,) in connection.execute(query).fetchall()]
        if view not in views:
            raise InputError(f"{path}: there is no view '{view}'. {suggestion(view, views)}")
        return connection.sql(f'SELECT * FROM "{view}" ORDER BY ALL').to_arrow_table()


def _named_results(query: str) -> set[str]:
    """The X of each `results.X`, outside strings and comments."""
    text = query.encode()  # DuckDB counts in bytes
    found = (_RESULT.match(text, start) for start, _ in duckdb.tokenize(query))
    return {(match[1] or match[2]).decode().lower() for match in found if match}


@contextmanager
def _with_results(path: Path, query: str, studies: Studies) -> Iterator[Connection]:
    with snapshot(path) as copy:
        if names := _named_results(query):
            try:
                tables = studies(copy, names)
            except InputError as error:
                raise InputError(str(error).replace(copy.name, path.name)) from None
            with duckdb.connect(copy) as connection:
                put_current(connection, tables)
        with duckdb.connect(copy, read_only=True, config=_CONFINED) as connection:
            yield connection


def run_query(path: Path, query: str, studies: Studies) -> pd.DataFrame:
    """Runs on a copy, so that a long query does not hold up a run."""
    with _with_results(path, query, studies) as connection:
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
