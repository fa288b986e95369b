"""How many more answers people should rate, and of which models."""

import shlex

import numpy as np
import pandas as pd

from ...errors import listing
from ...language import Note
from ...results.result import Result
from ...spec.dataset import HUMAN
from ...stats.estimate import FloatArray
from ...stats.ratings_needed import POWER, for_first_place, for_precision, half_widths
from .corrected_means import Correction

PRECISION = 0.05  # of the scale's span
_COLUMNS = ["model", "n_rated", "n_answers", "half_width", "precision", "more_for_precision", "more_for_first"]


def budget(correction: Correction, precision: float | None) -> Result:
    """The finding on precision is a mere note, unless it was asked for or no batch would settle first place."""
    found, table, codes = correction.found, correction.table, correction.codes
    names, wanted = table["model"], precision or PRECISION * float(np.ptp(correction.comparison.people.scale))
    precise, first = (np.full(len(codes), np.nan) for _ in range(2))
    if len(lacking := names[table["ci_low"].isna()]):
        template = "A budget for more ratings needs two rated items of every model; {names} had fewer."
        findings = [Note("needs_data", template, names=listing(lacking, 3))]
        summary, notes = (findings, []) if precision else ([], findings)
    else:
        precise, best = for_precision(found, wanted)[codes], int(table["mean"].round(9).argmax())
        findings = _on_precision(precise, names, wanted)
        if contested := len(codes) > 1:
            first = for_first_place(found, int(codes[best]))[codes]
        in_reach = np.isfinite(first).all()
        notes = findings
        summary = [note for note in notes if precision or (not in_reach and note.kind == "budget_for_precision")]
        summary = [_on_first_place(first, names, best), *summary] if contested else summary
        first[best] = first[best] if in_reach else np.nan
        batches = [(0.0, first)] * bool(in_reach) + [(wanted, precise)]
        notes = notes + [
            _command(goal, more, names, correction.comparison.persons) for goal, more in batches if any(more > 0)
        ]
    table = table.assign(half_width=half_widths(found)[codes], precision=wanted)
    table = table.assign(more_for_precision=precise, more_for_first=first)[_COLUMNS]
    return Result(
        "humans", pd.DataFrame(), {"budget": table.astype(dict.fromkeys(_COLUMNS[-2:], "Int64"))}, notes, summary
    )


def _on_precision(more: FloatArray, names: pd.Series, wanted: float) -> list[Note]:
    if not more.any():
        return [Note("precise_enough", "Every corrected interval is within ±{wanted:g}.", wanted=wanted)]
    reached = Note(
        "budget_for_precision",
        "For intervals of ±{wanted:g}, have about {count:,} more answers rated, of {names}.",
        wanted=wanted,
        count=int(np.nansum(more)),
        names=listing(names[more > 0], 3),
    )
    beyond = Note(
        "precision_out_of_reach",
        "An interval of ±{wanted:g} takes more items for {names}: rating all their answers would not do.",
        wanted=wanted,
        names=listing(names[np.isnan(more)], 3),
    )
    return [reached] * any(more > 0) + [beyond] * any(np.isnan(more))


def _on_first_place(more: FloatArray, names: pd.Series, best: int) -> Note:
    if any(np.isnan(more)):
        return Note(
            "first_place_out_of_reach",
            "First place is open. If {model} is as close to {rivals} as it seems, rating all their answers may not "
            "settle it.",
            model=names[best],
            rivals=listing(names[np.isnan(more)], 3),
        )
    if not more.any():
        return Note("first_place_settled", "By people's ratings, {model} is ahead of every other.", model=names[best])
    return Note(
        "budget_for_first_place",
        "First place is open. If {model} leads by as much as it seems, about {count:,} more rated answers, of {names}, "
        "would show it ({power:.0%} power).",
        model=names[best],
        count=int(more.sum()),
        names=listing(names[more > 0], 3),
        power=POWER,
    )


def _command(precision: float, more: FloatArray, names: pd.Series, persons: list[str]) -> Note:
    """Without a `precision`, the batch is for first place."""
    words = ["--raters", ",".join(name.removeprefix(HUMAN) for name in persons)]
    for name, count in zip(names[more > 0], more[more > 0], strict=True):
        words += ["--more", f"{name}={count:.0f}"]
    command = f"jcbench sheets DB -o next {shlex.join(words)}"
    if precision:
        return Note("batch_for_precision", "The batch for ±{wanted:g}: {command}", wanted=precision, command=command)
    return Note("batch_for_first_place", "The batch for first place: {command}", command=command)
