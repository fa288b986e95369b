"""Refusals that show a table's columns, and commands that were tried on it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from ..errors import InputError, command
from ..readers.cells import Table, header_key, identifier
from ..readers.nested_cells import leaves
from ..readers.reading import Reading

T = TypeVar("T")
Way = Mapping[str, Any]  # reading options

_MOST_TRIED, _MOST_STEPS, _MOST_SHOWN = 8, 4, 40


class Unclear(InputError):
    """A table that options could explain. Of the `ways`, the first that works is shown, or `each`."""

    def __init__(self, message: str, *ways: Way, each: bool = False) -> None:
        super().__init__(message)
        self.ways, self.each = ways, each


def advised(read: Callable[[Table, Reading], T], table: Table, reading: Reading) -> T:
    try:
        return read(table, reading)
    except Unclear as error:
        commands = [f"  {command(way)}" for way in _working(read, table, reading, error, {}, _MOST_STEPS)]
        heading = "Each of these reads it; choose the one that is meant:" if commands[1:] else "This reads it:"
        lines = [str(error), "Its columns:", *_samples(table), *([heading, *commands] if commands else [])]
        raise InputError("\n".join(lines)) from None


def _working(
    read: Callable[[Table, Reading], T], table: Table, reading: Reading, error: Unclear, so_far: Way, steps: int
) -> Iterator[Way]:
    """Each way is followed through any further refusal, until the table is read."""
    for step in error.ways[:_MOST_TRIED] if steps else ():
        way = {**so_far, **step}
        if "columns" in step:
            way["columns"] = {**reading.columns, **so_far.get("columns", {}), **step["columns"]}
        labels = {**reading.labels, **{header_key(word): score for word, score in way.get("labels", {}).items()}}
        try:
            read(table, replace(replace(reading, **way), labels=labels))
            found: list[Way] = [way]
        except Unclear as further:
            found = list(_working(read, table, reading, further, way, steps - 1))
        except InputError:
            continue
        yield from found
        if found and not error.each:
            return


def _samples(table: Table) -> list[str]:
    found = leaves(table)
    lines = []
    for path, cells in islice(found.items(), _MOST_SHOWN):
        texts = islice(filter(None, dict.fromkeys(map(identifier, cells))), 3)
        shown = (" ".join(text[:30].split()) + "…" * (len(text) > 30) for text in texts)
        lines.append(f"  {path}: {', '.join(shown)}")
    return lines + [f"  and {len(found) - _MOST_SHOWN} more"] * (len(found) > _MOST_SHOWN)
