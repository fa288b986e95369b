"""Which rows of several files are one row, and the `seq` that each gets in the target.

A row keeps its `seq` where the target has that free, and otherwise takes the next free one. So it never moves further
than the table has rows, and two rows are one if their content is equal and their times are that close. The target's
own rows stay as they are.
"""

from typing import NamedTuple

from .attached_files import TARGET, Files

_POINTERS = {"call": "stored_calls", "judgment": "stored_judgments"}


class _Sameness(NamedTuple):
    """Rows that are one whenever they were written: `where` picks them, and `columns` (by default all) must agree."""

    where: str
    columns: str | None = None


_TIMELESS = {
    "stored_rubrics": _Sameness("true", "version"),
    # Two copies of a file may each collect the same batch, which is paid for once.
    "stored_calls": _Sameness("batch IS NOT NULL", "batch, key, finish, reply"),
    "stored_answers": _Sameness("setup IS NULL", "origin, item, model, status, text_hash, chars"),
    "stored_judgments": _Sameness("setup IS NULL", "origin, item, model, judge, repeat, status, source"),
    "stored_scores": _Sameness("true", "judgment, criterion"),
    "stored_comparisons": _Sameness(
        "setup IS NULL", "origin, item, judge, criterion, repeat, model_first, model_second, status, winner"
    ),
    "stored_changes": _Sameness("true", "change, summary"),
}


def places(table: str) -> str:
    """The temporary table that gives each `file` and `seq` its `place` in the target.

    Of the copies of a row that the target lacks, one is `taken`, and the first source's is `credited`.
    """
    return f"places_of_{table}"


def _repointed(files: Files, table: str) -> str:
    """Every file's rows, pointing at calls and judgments by their places in the target."""
    rows = files.each(table)
    for column in sorted(_POINTERS.keys() & files.columns(table)):
        rows = f"""(SELECT r.* REPLACE (p.place AS {column}) FROM {rows} r
                    LEFT JOIN {places(_POINTERS[column])} p ON p.file = r.file AND p.seq = r.{column})"""
    return rows


def _hash(columns: str) -> str:
    return f"md5_number(to_json(row({columns})))"


def place_rows(files: Files, table: str) -> None:
    """Fills `places(table)`. The tables that this one points at must have been placed."""
    if not files.connection.execute(f"SELECT 1 FROM {files.each(table)} LIMIT 1").fetchall():
        columns = "file INTEGER, seq BIGINT, place BIGINT, credited BOOLEAN, taken BOOLEAN"
        files.connection.execute(f"CREATE OR REPLACE TEMP TABLE {places(table)} ({columns})")
        return
    content = _hash(", ".join(f'"{name}"::VARCHAR' for name in files.columns(table) if name != "seq"))
    timeless = _TIMELESS.get(table, _Sameness("false"))
    alike = _hash(timeless.columns) if timeless.columns else "content"
    files.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE hashed AS
        SELECT file, seq, {content} AS content, NOT ({timeless.where}) AS timed, if(timed, content, {alike}) AS alike
        FROM {_repointed(files, table)}""")
    # Equal rows within one file are all kept: its nth is another file's nth.
    files.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE matched AS
        WITH gaps AS (
            SELECT *, timed AND seq - lag(seq, 1, seq) OVER (PARTITION BY alike ORDER BY seq, file)
                                > (SELECT count(*) FROM hashed) AS apart
            FROM hashed
        ), occasions AS (
            SELECT *, sum(apart::INTEGER) OVER (ORDER BY alike, seq, file ROWS UNBOUNDED PRECEDING) AS occasion
            FROM gaps
        ), numbered AS (
            SELECT *, row_number() OVER (PARTITION BY alike, occasion, file ORDER BY seq) AS nth FROM occasions
        ), copies AS (
            SELECT alike, occasion, nth, max(if(file = {TARGET}, seq, NULL)) AS held, max(seq) AS last_seq,
                   min(file) AS first_file, min((seq, content, file))[3] AS earliest_file,
                   row_number() OVER (ORDER BY alike, occasion, nth) AS id
            FROM numbered GROUP BY alike, occasion, nth
        )
        SELECT file, seq, timed, id, held, coalesce(held, last_seq) AS anchor,
               held IS NULL AND file = first_file AS credited, held IS NULL AND file = earliest_file AS taken
        FROM numbered JOIN copies USING (alike, occasion, nth)""")
    # A new row follows those before it in its file, even where an earlier merge has moved them. New rows are spread
    # along an axis of only the free numbers, which is then stretched around the target's rows.
    files.connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE {places(table)} AS
        WITH followed AS (
            SELECT *, if(timed, max(anchor) OVER runs, anchor) AS earliest
            FROM matched WINDOW runs AS (PARTITION BY file, timed ORDER BY seq ROWS UNBOUNDED PRECEDING)
        ), fresh AS (
            SELECT id, anchor, max(earliest) AS earliest FROM followed WHERE held IS NULL GROUP BY id, anchor
        ), occupied AS (
            SELECT seq, row_number() OVER (ORDER BY seq) AS below FROM hashed WHERE file = {TARGET}
        ), stretches AS (
            SELECT seq - below + 1 AS free, max(below) AS below FROM occupied GROUP BY free
        ), squeezed AS (
            SELECT id, earliest - coalesce(below, 0) AS wanted,
                   row_number() OVER (ORDER BY earliest, earliest > anchor, anchor, id) AS n
            FROM fresh ASOF LEFT JOIN occupied ON earliest > occupied.seq
        ), spread AS (
            SELECT id, n + max(wanted - n) OVER (ORDER BY n ROWS UNBOUNDED PRECEDING) AS free FROM squeezed
        ), placed AS (
            SELECT id, spread.free + coalesce(below, 0) AS place
            FROM spread ASOF LEFT JOIN stretches ON spread.free >= stretches.free
        )
        SELECT file, seq, coalesce(held, place) AS place, credited, taken FROM matched LEFT JOIN placed USING (id)""")


def add_rows(files: Files, table: str) -> None:
    if not files.connection.execute(f"SELECT 1 FROM {places(table)} WHERE taken LIMIT 1").fetchall():
        return
    files.connection.execute(f"""
        INSERT INTO {table} BY NAME
        SELECT r.* EXCLUDE (file) REPLACE (p.place AS seq)
        FROM {_repointed(files, table)} r JOIN {places(table)} p USING (file, seq) WHERE p.taken""")


def latest(files: Files, table: str) -> str:
    """Each file's current rows. One is `behind` if another file has that very row, and shows another."""
    kept = files.each(table.replace("stored_", "kept_"))
    return f"""(
        WITH placed AS (
            SELECT file, seq, place, NOT bool_and(k.seq IS NOT NULL) OVER (PARTITION BY place) AS behind
            FROM {places(table)} LEFT JOIN {kept} k USING (file, seq)
        )
        FROM {kept} JOIN placed USING (file, seq))"""
