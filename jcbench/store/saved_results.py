"""Studies' tables in the schema `results`.

They are no part of the record: each saving replaces the last, and a merge passes them over. All lie as JSON in one
table, since a table each would take a block of the file each. The views in `saved_results` unpack them, and those in
`results` refuse to show them once the data have changed.
"""

import json
import time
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
_SAVED_VIEWS = "SELECT view_name FROM duckdb_views() WHERE schema_name = 'saved_results'"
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
    for (name,) in connection.execute(_SAVED_VIEWS).fetchall():
        connection.execute(f"DROP VIEW IF EXISTS {shown}.{_quoted(name)}; DROP VIEW {kept}.{_quoted(name)}")
    connection.execute(f"CREATE OR REPLACE TABLE {kept}.packed (name VARCHAR, rows JSON)")
    current = f"({_STATE} = {state})"
    about = f"""{_text(json.dumps(settings, ensure_ascii=False))}::JSON AS settings,
                make_timestamp({time.time_ns() // 1000}) AS time, {_text(__version__)} AS jcbench_version"""
    connection.execute(
        f"""CREATE OR REPLACE VIEW {kept}.saved AS SELECT name, {about}, {current} AS current FROM saved_results.packed;
            CREATE OR REPLACE VIEW {shown}.saved AS FROM saved_results.saved"""
    )
    for name, table in tables.items():
        connection.register("result_rows", table)
        rows = connection.sql("FROM result_rows")
        shape = ", ".join(f"{_quoted(column)} {kind}" for column, kind in zip(rows.columns, rows.types, strict=True))
        connection.execute(
            f"""INSERT INTO {kept}.packed SELECT {_text(name)}, to_json(list(one ORDER BY place))
                FROM (SELECT result_rows AS one, row_number() OVER () AS place FROM result_rows);
                CREATE VIEW {kept}.{_quoted(name)} AS SELECT one.* FROM (
                    SELECT unnest(rows::STRUCT({shape})[]) AS one FROM saved_results.packed WHERE name = {_text(name)});
                CREATE OR REPLACE VIEW {shown}.{_quoted(name)} AS FROM saved_results.{_quoted(name)} WHERE (
                    SELECT CASE WHEN bool_and(current) THEN true ELSE error('{_OUTDATED}') END
                    FROM saved_results.saved)"""
        )


def put_current(connection: Connection, tables: Mapping[str, pa.Table]) -> None:
    """In a private copy, in place of the saved ones."""
    shown = _schema(connection, "results")
    for name, table in tables.items():
        connection.execute(f"DROP VIEW IF EXISTS {shown}.{_quoted(name)}")
        connection.register("result_rows", table)
        connection.execute(f"CREATE TABLE {shown}.{_quoted(name)} AS FROM result_rows")


def _schema(connection: Connection, name: str) -> str:
    """With the file's own name, since that may be `results` too."""
    [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {_quoted(catalog)}.{name}")
    return f"{_quoted(catalog)}.{name}"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
