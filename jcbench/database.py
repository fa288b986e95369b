"""The public functions that fill a database and look inside it."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Unpack

import pandas as pd

from .analysis.options import ReadingOptions, reading_of
from .analysis.signatures import spelled_out
from .errors import InputError, option
from .importers.import_scores import import_sources, preview
from .importers.reparsing import reparse_replies
from .importers.sources import Source
from .pipeline.amendments import amendment, history_table
from .pipeline.status import progress
from .report.export import check_export, write_table
from .report.result_tables import named_results, save_every_study
from .results.result import Result
from .spec.keywords import Help
from .spec.paths import PathLike
from .store.amending import remove_named, rename_model, undo_change
from .store.progress import load_progress
from .store.query import read_view, run_query

DryRun = Annotated[bool, Help("Only say what it would affect.")]


@spelled_out
def import_scores(
    sources: Source | Sequence[Source],
    db: PathLike | None = None,
    *,
    replace: Annotated[bool, Help("Take each file in place of its earlier import, deleted rows included.")] = False,
    dry_run: Annotated[bool, Help("Only show how the files would be read.")] = False,
    **options: Unpack[ReadingOptions],
) -> Result:
    """Adds tables, other tools' output or folders of them to a database: all or none. A second time changes nothing."""
    several = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else sources
    reading = dataclasses.replace(reading_of(options), replaces=replace)
    if dry_run:
        return preview(several, None if db is None else Path(db), reading)
    if db is None:
        raise InputError(f"Name the database with {option('db', 'FILE')}, or pass {option('dry_run', True)}.")
    return import_sources(several, Path(db), reading)


def history(db: PathLike) -> pd.DataFrame:
    """A row for each change, oldest first: `id`, `time` (UTC), `command` and `summary`."""
    return history_table(Path(db))


def undo(db: PathLike, id: int, *, dry_run: DryRun = False) -> Result:
    """Withdraws an import, a rename, a removal or an undo. The table has the views that this changes."""
    return amendment(undo_change(Path(db), id, dry_run), dry_run)


def rename(db: PathLike, old: str, new: str, *, dry_run: DryRun = False) -> Result:
    """Gives a model or judge another name. Onto an existing name it joins the two, unless they conflict."""
    return amendment(rename_model(Path(db), old, new, dry_run), dry_run)


def remove(
    db: PathLike,
    *,
    model: Annotated[str | None, Help("Its answers, and their judgments.", "NAME")] = None,
    judge: Annotated[str | None, Help("Its scores and verdicts.", "NAME")] = None,
    item: Annotated[str | None, Help("The item, with its answers and judgments.", "NAME")] = None,
    dry_run: DryRun = False,
) -> Result:
    """Takes one model, judge or item out of the views, and out of later runs. Nothing is deleted."""
    named = {"model": model, "judge": judge, "item": item}
    given = [(kind, str(name)) for kind, name in named.items() if name is not None]
    if len(given) != 1:
        raise InputError(f"Name one thing to remove, with {option('model')}, {option('judge')} or {option('item')}.")
    return amendment(remove_named(Path(db), *given[0], dry_run), dry_run)


def reparse(db: PathLike) -> Result:
    """Reads stored scores, verdicts and choices again, without any call, and adds those that come out otherwise."""
    return reparse_replies(Path(db))


def export(db: PathLike, view: str, output: PathLike) -> int:
    """Writes a view as CSV, xlsx, JSON Lines or Parquet, going by the file's name. Returns the number of rows."""
    check_export(Path(output))
    table = read_view(Path(db), view, named_results)
    write_table(table, Path(output))
    return len(table)


def status(db: PathLike) -> Result:
    """What is done, missing and failed for each answerer and judge, and what it cost."""
    return progress(*load_progress(Path(db)))


def sql(db: PathLike, query: str) -> pd.DataFrame:
    """One read-only query. The tables `results.STUDY` and `results.STUDY_DETAIL` are computed if it names them."""
    return run_query(Path(db), query, named_results)


def save_results(db: PathLike) -> list[str]:
    """Saves every study in the file for other SQL clients, as `jcbench run` does, and returns the tables' names."""
    return save_every_study(Path(db))
