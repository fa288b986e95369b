"""The public functions that fill a database and look inside it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from .analysis.options import ReadingOptions, reading_of
from .analysis.signatures import spelled_out
from .importers.import_scores import import_sources
from .importers.reparsing import reparse_replies
from .importers.sources import Source
from .pipeline.status import progress
from .report.export import check_export, write_table
from .results.result import Result
from .spec.paths import PathLike
from .store.progress import load_progress
from .store.query import read_view, run_query


@spelled_out
def import_scores(
    sources: Source | Sequence[Source],
    db: PathLike,
    **options: Unpack[ReadingOptions],
) -> Result:
    """Adds tables, other tools' output or folders of them to a database: all or none. A second time changes nothing."""
    several = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else sources
    return import_sources(several, Path(db), reading_of(options))


def reparse(db: PathLike) -> Result:
    """Reads the judges' stored replies again, without any call, and adds the judgments that come out otherwise."""
    return reparse_replies(Path(db))


def export(db: PathLike, view: str, output: PathLike) -> int:
    """Writes a view as CSV, xlsx, JSON Lines or Parquet, going by the file's name. Returns the number of rows."""
    check_export(Path(output))
    table = read_view(Path(db), view)
    write_table(table, Path(output))
    return len(table)


def status(db: PathLike) -> Result:
    """What is done, missing and failed for each answerer and judge, and what it cost."""
    return progress(*load_progress(Path(db)))


def sql(db: PathLike, query: str) -> pd.DataFrame:
    """One read-only query."""
    return run_query(Path(db), query)
