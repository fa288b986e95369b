"""What a terminal shows of a result unless it is asked for the details."""

from collections.abc import Collection
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from ..errors import counted
from ..language import Caution, Note
from ..spec.dataset import OVERALL
from .details import mapped
from .result import Result

FINDINGS, ROWS = 3, 12


def topped(result: Result, top: int, by: str | None = None) -> Result:
    """With the first rows of each table, in each group."""

    def first(table: pd.DataFrame) -> pd.DataFrame:
        keys = [key for key in dict.fromkeys([by, "scale", "pool"]) if key and key in table]
        return (table.groupby(keys, dropna=False) if keys else table).head(top)

    return replace(result, table=first(result.table), details=mapped(result.details, first))


def brief(result: Result, minor: Collection[str], top: int | None, by: str | None) -> tuple[Result, str]:
    """The first findings, a narrow table and every other caution, and a line that counts the rest."""
    opening: list[Note] = list(takewhile(lambda note: isinstance(note, Caution), result.summary))
    findings = result.summary[len(opening) :]
    findings.sort(key=lambda note: note.kind == "needs_data" and len(result.table) > 0)
    groups: dict[str, list[Note]] = {}
    for note in findings:
        groups.setdefault(note.group, []).append(note)
    first = [note for notes in groups.values() for note in notes[: FINDINGS if len(groups) < FINDINGS else 1]]
    summary = [note for note in result.summary if note in first or note in opening]
    warnings: list[Note] = [note for note in findings if isinstance(note, Caution) and note not in first]
    cautions: list[Note] = [note for note in result.caveats if isinstance(note, Caution) or result.table.empty]
    table = result.table
    if top is None and "criterion" in table and (overall := table["criterion"] == OVERALL).any():
        table = table[overall]
    twice = ["model"] * ({"judge", "model"} <= set(table) and list(table["judge"]) == list(table["model"]))
    short = Result(result.study, table, {}, warnings + cautions, summary, (*result.omitted, *minor, *twice))
    short = topped(short, top or ROWS, by)
    rest = {
        "more finding": len(result.summary) - len(summary) - len(warnings),
        "more row": len(result.table) - len(short.table),
        "note": len(result.caveats) - len(cautions),
    }
    counts = ", ".join(counted(count, noun) for noun, count in rest.items() if count)
    return short, f"{counts}: --details" if counts else ""
