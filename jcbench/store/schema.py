"""The schema's version and its migrations. Step N is `schema_N.sql`; a released step is never edited."""

from pathlib import Path

import duckdb
import pandas as pd

from ..errors import InputError

Connection = duckdb.DuckDBPyConnection

VERSION = 4


def version_of(connection: Connection, path: Path) -> int:
    try:
        [(version,)] = connection.execute("SELECT schema_version FROM jcbench").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        raise InputError(f"{path}: this DuckDB file is not a jcbench database.") from None
    if version > VERSION:
        raise InputError(
            f"{path}: written by a newer jcbench (format {version}; this one reads up to {VERSION}). Upgrade jcbench."
        )
    return int(version)


def migrate(connection: Connection, version: int) -> None:
    """Brings a database from `version` (0 is empty) up to date, a whole step or none of it."""
    for step in range(version + 1, VERSION + 1):
        script = Path(__file__).with_name(f"schema_{step}.sql").read_text(encoding="utf-8")
        connection.execute(f"BEGIN; {script}; UPDATE jcbench SET schema_version = {step}; COMMIT")


def append(connection: Connection, table: str, rows: pd.DataFrame) -> None:
    """Adds the rows that the table lacks, so that adding them twice does no harm."""
    if rows.empty:
        return
    connection.register("new_rows", rows)
    connection.execute(
        f"INSERT INTO {table} BY NAME SELECT * FROM new_rows "
        f"WHERE seq NOT IN (SELECT seq FROM {table} WHERE seq >= {int(rows['seq'].min())})"
    )
    connection.unregister("new_rows")


_NAMES = (
    "items models rubrics selections calls batches batch_requests answers judgments scores comparisons relevance "
    "rewordings probe_runs probe_entries probe_predictions changes"
)
TABLES = tuple(f"stored_{name}" for name in _NAMES.split())


def last_seq(connection: Connection) -> int:
    latest = " UNION ALL ".join(f"SELECT max(seq) AS seq FROM {table}" for table in TABLES)
    return int(connection.execute(f"SELECT coalesce(max(seq), 0) FROM ({latest})").fetchall()[0][0])
