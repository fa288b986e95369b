"""A merge from start to end, in one transaction."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from ...errors import InputError, listing
from ...spec.dataset import COMPARISON, JUDGMENT
from .. import schema
from ..changes import Change, Effective, add_change, load_changes
from ..faults import explained, is_damage
from ..reader import copy_whole
from ..schema import Connection
from ..writer import Writer, changing
from . import conflicts, histories, precedence, rows
from .attached_files import TARGET, Files, attached


@dataclass(frozen=True)
class Added:
    """What a source showed and neither the target nor an earlier source had. `rows` counts its history too."""

    items: int = 0
    answers: int = 0
    judgments: int = 0
    scores: int = 0
    comparisons: int = 0
    ratings: int = 0
    calls: int = 0
    cost_usd: float = 0.0  # of the calls whose price is known
    unpriced_calls: int = 0
    predictions: int = 0
    rows: int = 0


@dataclass(frozen=True)
class Merged:
    added: dict[Path, Added]
    rival_replies: dict[tuple[str, str], int]  # calls that have different complete replies, by role and name


def merge_databases(sources: list[Path], target: Path) -> Merged:
    """The sources are different files, and none of them is the target."""
    with tempfile.TemporaryDirectory(prefix="jcbench-") as folder:
        copies = {path: Path(folder, f"{number}.duckdb") for number, path in enumerate(sources)}
        for path, copy in copies.items():
            copy_whole(path, copy)
        with changing(target) as (connection, writer):
            connection.execute("SET temp_directory = ?", [str(Path(folder, "spill"))])
            try:
                return _merge(connection, writer, target, copies)
            except duckdb.OutOfMemoryException:
                raise InputError(f"{target}: too little memory for this merge. Merge fewer files at a time.") from None
            except duckdb.Error as error:
                if is_damage(error):
                    _blame_a_source(copies)
                raise


def _blame_a_source(copies: dict[Path, Path]) -> None:
    """Damage shows only once a block is read, and DuckDB does not say whose it was."""
    for path, copy in copies.items():
        with explained(path), duckdb.connect(copy, read_only=True) as connection:
            for (table,) in connection.execute("SELECT table_name FROM duckdb_tables()").fetchall():
                connection.execute(f'SELECT bit_xor(hash(whole)) FROM "{table}" whole').fetchall()


def _merge(connection: Connection, writer: Writer, target: Path, copies: dict[Path, Path]) -> Merged:
    joint = histories.adopt_joint_history(connection, target, copies)
    histories.adopt(connection, target, joint)
    with attached(connection, target, copies) as files:
        merged = _join(files)
        if brought := sorted(path.name for path, added in merged.added.items() if added.rows):
            writer.continue_after(schema.last_seq(connection))
            add_change(connection, Change.new(writer.reserve(), "merge", f"Merged {listing(brought, 3)}."))
        Effective.of(load_changes(connection)).put_in_force(connection)
    return merged


def _join(files: Files) -> Merged:
    for table in schema.TABLES:
        rows.place_rows(files, table)
    added = {path: Added() for file, path in files.paths.items() if file != TARGET}
    # A source that the target holds in full has no say: the target may have moved on since.
    news = " UNION ".join(
        f"SELECT file FROM {rows.places(table)} WHERE place IN (SELECT place FROM {rows.places(table)} WHERE taken)"
        for table in schema.TABLES
    )
    if bringing := {file for (file,) in files.connection.execute(news).fetchall()}:
        files = replace(files, paths={file: files.paths[file] for file in sorted({TARGET, *bringing})})
        conflicts.check(files)
        added |= {files.paths[file]: _added(files, file) for file in bringing}
        changes = precedence.joint_descriptions(files)
        for table in schema.TABLES:
            rows.add_rows(files, table)
        precedence.apply_precedence(files, changes)
    return Merged(added, _rival_replies(files))


def _added(files: Files, file: int) -> Added:
    def own(relation: str) -> str:
        return files.name(file, relation)

    def new(table: str, relation: str | None = None) -> str:
        credited = f"SELECT seq FROM {rows.places(table)} WHERE file = {file} AND credited"
        return f"FROM {own(relation or table)} WHERE seq IN ({credited})"

    def shown(table: str, view: str, key: str, imported: str = "setup IS NULL") -> str:
        """Two files may each have imported the same table."""
        earlier = f"SELECT hash({key}) FROM {files.each(view)} WHERE file < {file} AND {imported}"
        return f"(SELECT count(*) {new(table, view)} AND hash({key}) NOT IN ({earlier}))"

    # Two files that merge each other in turn would otherwise bring each other a record of that for ever.
    everything = " + ".join(
        f"""(SELECT count(*) {new(table)} {"AND command <> 'merge'" * (table == "stored_changes")})"""
        for table in schema.TABLES
    )
    slot = ", ".join(JUDGMENT)
    [counts] = files.records(f"""
        SELECT (SELECT count(*) FROM {own("current_items")}
                WHERE item NOT IN (SELECT item FROM {files.each("current_items")} WHERE file < {file})) AS items,
               {shown("stored_answers", "current_answers", "item, model, text_hash")} AS answers,
               {shown("stored_judgments", "standing_judgments", slot)} AS judgments,
               {shown("stored_scores", "current_scores", f"{slot}, criterion", "imported")}
               + (SELECT count(*) {new("stored_scores")} AND judgment IN (
                      SELECT seq FROM {own("standing_judgments")} WHERE experiment IS NOT NULL)) AS scores,
               {shown("stored_comparisons", "current_comparisons", ", ".join(COMPARISON))} AS comparisons,
               (SELECT count(DISTINCT (qid, rater)) {new("stored_relevance")}) AS ratings,
               (SELECT count(*) {new("stored_probe_predictions")}) AS predictions,
               count(*) AS calls, coalesce(sum(cost_usd), 0) AS cost_usd,
               count(*) FILTER (cost_usd IS NULL AND finish <> 'error') AS unpriced_calls, {everything} AS "rows"
        {new("stored_calls")}""")
    return Added(**counts)


def _rival_replies(files: Files) -> dict[tuple[str, str], int]:
    query = """
        SELECT role, name, count(*) FROM (
            SELECT role, min(model) AS name FROM kept_calls WHERE finish IN ('ok', 'refused') AND role <> 'answerer'
            GROUP BY role, key HAVING count(DISTINCT hash(finish, reply)) > 1
        ) GROUP BY ALL ORDER BY ALL"""
    return {(role, name): count for role, name, count in files.connection.execute(query).fetchall()}
