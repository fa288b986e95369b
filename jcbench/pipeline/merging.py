"""Joining databases, and saying what came of it."""

from dataclasses import asdict
from pathlib import Path

from ..errors import InputError, counted, listing
from ..language import Note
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
    summary = [_in_words(path, added[path], is_target=path not in others) for path in distinct]
    notes = []
    for role in ("judge", "comparer", "rewriter", "rater"):
        if counts := {name: count for (own, name), count in merged.rival_replies.items() if own == role}:
            note = Note(
                "replies_differ",
                "{calls} to a {role} got different replies in different files ({counts}). All are kept in `calls`; "
                "the other views show the earliest.",
                calls=counted(sum(counts.values()), "call"),
                role=role,
                counts=listing(f"{name} {count:,}" for name, count in counts.items()),
            )
            again = ["Run the study again to choose the questions by those."] if role == "rater" else []
            notes.append(note.then(*again))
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


def _in_words(path: Path, added: Added, is_target: bool) -> Note:
    if is_target:
        return Note("merge_target", "{source} is the target.", source=path)
    parts: list[str] = [counted(count, noun) for noun in _NOUNS if (count := getattr(added, f"{noun}s"))]
    if added.calls:
        cost = cost_in_words(added.cost_usd, added.unpriced_calls, added.calls)
        parts.append(f"{counted(added.calls, 'call')} {cost}")
    rows = ", ".join(parts) or ("no results, only records of its runs" if added.rows else "nothing")
    return Note("merged", "{source} added {rows}.", source=path, rows=rows)
