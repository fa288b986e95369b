"""The public functions that plan, run and merge."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from ..analysis.options import Names, names
from ..readers.study_files import load_study
from ..results.result import Result
from ..spec.keywords import Help
from ..spec.paths import PathLike, as_paths
from .merging import merge_files
from .outcome import Outcome
from .planning import plan_study
from .running import run_study
from .scope import Scope, shard_of
from .sending import Progress

Only = Annotated[str | None, Help("Do only this part of the work.", "answer|judge|rate")]
Limit = Annotated[int | None, Help("Only the first N items.", "N", least=1)]
Axis = Annotated[Names, Help("Only the items of this axis.", "NAME", True)]
Batch = Annotated[bool, Help("Use Anthropic's and OpenAI's batch APIs: half price, within a day.")]
Shard = Annotated[str | tuple[int, int] | None, Help("Only the Ith of N shares of the items.", "I/N")]


def plan(
    study: PathLike,
    db: PathLike | None = None,
    *,
    only: Only = None,
    axis: Axis = None,
    limit: Limit = None,
    batch: Batch = False,
    shard: Shard = None,
) -> Result:
    """The calls, tokens and cost still to come. Sends nothing."""
    scope = Scope(only, limit, shard_of(shard), batch=batch, axes=names(axis))
    return plan_study(load_study(Path(study)), None if db is None else Path(db), scope)


def run(
    study: PathLike,
    db: PathLike,
    *,
    only: Only = None,
    axis: Axis = None,
    limit: Limit = None,
    budget: Annotated[float | None, Help("The most that this run may spend.", "USD")] = None,
    batch: Batch = False,
    shard: Shard = None,
    progress: Progress | None = None,
) -> Outcome:
    """Gets the study's missing answers and judgments.

    `axis` keeps to an axis's items, `limit` to the first ones, and `shard`, such as "2/8", to a share of them.
    `budget` is the most that this run may spend, in US dollars. `batch` uses the providers' batch APIs, and waits
    for them.
    """
    scope = Scope(only, limit, shard_of(shard), budget, batch, names(axis))
    return run_study(load_study(Path(study)), Path(db), scope, progress or (lambda *_: None))


def merge(sources: PathLike | Sequence[PathLike], db: PathLike) -> Result:
    """Joins shards or colleagues' databases into `db`: all of them or none. A second time changes nothing."""
    return merge_files(as_paths(sources), Path(db))
