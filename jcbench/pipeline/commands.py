"""The public functions that plan, run and merge."""

from collections.abc import Sequence
from pathlib import Path

from ..readers.study_files import load_study
from ..results.result import Result
from ..spec.paths import PathLike, as_paths
from .merging import merge_files
from .outcome import Outcome
from .planning import plan_study
from .running import run_study
from .scope import Scope, shard_of
from .sending import Progress


def plan(
    study: PathLike,
    db: PathLike | None = None,
    *,
    only: str | None = None,
    limit: int | None = None,
    batch: bool = False,
    shard: str | tuple[int, int] | None = None,
) -> Result:
    """The calls, tokens and cost still to come. Sends nothing."""
    scope = Scope(only, limit, shard_of(shard), batch=batch)
    return plan_study(load_study(Path(study)), None if db is None else Path(db), scope)


def run(
    study: PathLike,
    db: PathLike,
    *,
    only: str | None = None,
    limit: int | None = None,
    budget: float | None = None,
    batch: bool = False,
    shard: str | tuple[int, int] | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Gets the study's missing answers and judgments.

    `limit` keeps to the first items, and `shard`, such as "2/8", to a share of them. `budget` is the most that
    this run may spend, in US dollars. `batch` uses the providers' batch APIs, and waits for them.
    """
    scope = Scope(only, limit, shard_of(shard), budget, batch)
    return run_study(load_study(Path(study)), Path(db), scope, progress or (lambda *_: None))


def merge(sources: PathLike | Sequence[PathLike], db: PathLike) -> Result:
    """Joins shards or colleagues' databases into `db`: all of them or none. A second time changes nothing."""
    return merge_files(as_paths(sources), Path(db))
