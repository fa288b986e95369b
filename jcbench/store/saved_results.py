"""Studies' tables in the schema `results`.

They are no part of the record: each saving replaces the last, and a merge passes them over. The tables lie in
`saved_results`, behind views that refuse to show them once the data have changed.
"""

import json
from collections.abc import Mapping
from pathlib import Path

import duckdb
import pyarrow as pa

from ..errors import InputError
from ..version import __version__
from . import files
from .reader import reading
from .schema import TABLES, Connection
from .writer import writing

# Rows are only ever added, so their number changes whenever anything does.
_STATE = "(SELECT schema_version FROM main.jcbench)" + "".join(f" + (SELECT count(*) FROM main.{t})" for t in TABLES)
_OUTDATED = (
    "The data have changed since these results were saved. jcbench sql has current ones, and jcbench run saves "
    "them; the old ones are in the schema saved_results."
)


def data_state(path: Path) -> int:
    """To be taken before the results are computed."""
    with reading(path) as connection:
        return int(connection.execute(f"SELECT {_STATE}").fetchall()[0][0])


def save_tables(path: Path, tables: Mapping[str, pa.Table], settings: Mapping[str, object], state: int) -> None:
    try:
        with writing(path) as writer, writer.connection() as connection:
            connection.begin()
            _replace(connection, tables, settings, state)
            connection.commit()
    except (files.Busy, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException):
        raise InputError(
            f"{path}: the results were not saved in it; another program holds it, or the disk is full. "
            "jcbench sql has them all the same."
        ) from None


def _replace(
    connection: Connection, tables: Mapping[str, pa.Table], settings: Mapping[str, object], state: int
) -> None:
    shown, kept = _schema(connection, "results"), _schema(connection, "saved_results")
    earlier = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'saved_results'"
    for (name,) in connection.execute(earlier).fetchall():
        connection.execute(f"DROP VIEW IF EXISTS {shown}.{_quoted(name)}; DROP TABLE {kept}.{_quoted(name)}")
    current = f"({_STATE} = {state})"
    for name, table in tables.items():
        _create(connection, f"{kept}.{_quoted(name)}", table)
        connection.execute(
            f"""CREATE OR REPLACE VIEW {shown}.{_quoted(name)} AS
                FROM saved_results.{_quoted(name)} WHERE (SELECT if({current}, true, error('{_OUTDATED}')))"""
        )
    connection.execute(
        f"""CREATE TABLE {kept}.saved AS
            SELECT unnest(?::VARCHAR[]) AS name, ?::JSON AS settings, make_timestamp(epoch_us(now())) AS time,
                   ?::VARCHAR AS jcbench_version""",
        [list(tables), json.dumps(settings, ensure_ascii=False), __version__],
    )
    connection.execute(
        f"CREATE OR REPLACE VIEW {shown}.saved AS SELECT *, {current} AS current FROM saved_results.saved"
    )


def put_current(connection: Connection, tables: Mapping[str, pa.Table]) -> None:
    """In a private copy, in place of the saved ones."""
    shown = _schema(connection, "results")
    for name, table in tables.items():
        connection.execute(f"DROP VIEW IF EXISTS {shown}.{_quoted(name)}")
        _create(connection, f"{shown}.{_quoted(name)}", table)


def _schema(connection: Connection, name: str) -> str:
    """With the file's own name, since that may be `results` too."""
    [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {_quoted(catalog)}.{name}")
    return f"{_quoted(catalog)}.{name}"


def _create(connection: Connection, name: str, table: pa.Table) -> None:
    connection.register("result_rows", table)
    connection.execute(f"CREATE TABLE {name} AS FROM result_rows")
    connection.unregister("result_rows")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
