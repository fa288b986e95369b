"""Joining databases, and saying what came of it."""

from dataclasses import asdict
from pathlib import Path

from ..errors import InputError, counted, listing
from ..results.result import Result, frame
from ..store.merging import Added, merge_databases
from .status import cost_in_words

_NOUNS = ("item", "answer", "judgment", "score", "comparison", "rating", "prediction")


def merge_files(sources: list[Path], database: Path) -> Result:
    """The table has a row per source. What several sources share is counted for the first of them."""
    distinct = _distinct(sources)
    others = [path for path in distinct if not (database.exists() and path.samefile(database))]
    merged = merge_databases(others, database)
    added = {path: merged.added.get(path, Added()) for path in distinct}
    table = frame({"source": str(path), **asdict(counts)} for path, counts in added.items()).drop(columns="rows")
    summary = [_in_words(path, added[path]) if path in others else f"{path} is the target." for path in distinct]
    notes = []
    for role, then in (
        ("judge", ""),
        ("comparer", ""),
        ("rewriter", ""),
        ("rater", " Run the study again to choose the questions by those."),
    ):
        if counts := {name: count for (own, name), count in merged.rival_replies.items() if own == role}:
            notes.append(
                f"{counted(sum(counts.values()), 'call')} to a {role} got different replies in different files "
                f"({listing(f'{name} {count:,}' for name, count in counts.items())}). All are kept in `calls`; "
                f"the other views show the earliest.{then}"
            )
    return Result("merge", table, notes=notes, summary=summary)


def _distinct(sources: list[Path]) -> list[Path]:
    if not sources:
        raise InputError("Name at least one database to merge.")
    distinct: list[Path] = []
    for path in sources:
        if not path.is_file():
            raise InputError(f"{path}: {'a folder, not a jcbench database' if path.is_dir() else 'no such file'}.")
        if not any(path.samefile(other) for other in distinct):
            distinct.append(path)
    return distinct


def _in_words(path: Path, added: Added) -> str:
    parts: list[str] = [counted(count, noun) for noun in _NOUNS if (count := getattr(added, f"{noun}s"))]
    if added.calls:
        cost = cost_in_words(added.cost_usd, added.unpriced_calls, added.calls)
        parts.append(f"{counted(added.calls, 'call')} {cost}")
    return f"{path} added {', '.join(parts) or ('no results, only records of its runs' if added.rows else 'nothing')}."
