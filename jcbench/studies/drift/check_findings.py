"""What the rows of the `checks` view say."""

from collections.abc import Iterator

import pandas as pd

from ...errors import counted, listing
from ...language import Caution, Note, Phrase, joined, phrase
from ...results.result import Result, rows_of
from ...results.result_set import Record
from ...stats.rejudging import FEWEST, MARGIN

_COLUMNS = ["judge", "measure", "model", "n_answers", "stored", "fresh", "difference", "ci_low", "ci_high"]
_COLUMNS += ["p_value", "verdict"]


def one_check(rows: pd.DataFrame, notes: list[Note]) -> Result:
    summary = list(_findings(rows))
    untested = rows[(rows["measure"] == "order") & (rows["verdict"] == "untested")]
    if len(untested):
        template = (
            "For {judges}, only a reversed order of the answers would show: a second judge or repeats = 2 is needed "
            "to tell a new order from noise."
        )
        notes = [Note("order_untested", template, judges=listing(untested["judge"])), *notes]
    return Result("check", rows[_COLUMNS].reset_index(drop=True), notes=notes, summary=summary)


def check_history(rows: pd.DataFrame) -> Result | None:
    """The latest check, with all of them as `details.history`."""
    if rows.empty:
        return None
    rows = rows.assign(time=rows["time"].dt.strftime("%Y-%m-%d %H:%M"))
    latest = one_check(rows[rows["check_id"] == rows["check_id"].max()], [])
    record = Note(
        "checks_so_far",
        "Of {checks}, {changed} found a change. The latest was at {time} UTC.",
        checks=counted(rows["check_id"].nunique(), "check"),
        changed=rows.loc[rows["verdict"] == "changed", "check_id"].nunique(),
        time=rows["time"].max(),
    )
    history = rows[["check_id", "time", *_COLUMNS]].reset_index(drop=True)
    return Result("drift", latest.table, {"history": history}, latest.caveats, [*latest.summary, record])


def _findings(rows: pd.DataFrame) -> Iterator[Note]:
    changed, unproved, steady = [], [], []
    for judge, own in rows.groupby("judge", sort=False):
        measures = {row["measure"]: row for row in rows_of(own)}
        if changes := [_change(row) for row in measures.values() if row["verdict"] == "changed"]:
            template = "{judge} has changed: {changes}."
            changed.append(Caution("judge_changed", template, judge=judge, changes=joined(changes, "; ")))
        if measures["level"]["n_left"] or (not changes and (own["verdict"] == "inconclusive").any()):
            template = "No pass for {judge}: {why}."
            unproved.append(Caution("check_inconclusive", template, judge=judge, why=_why(measures)))
        elif not changes:
            steady.append(measures["level"])
    yield from changed + unproved
    if steady:
        reach = max(max(-row["ci_low"], row["ci_high"]) for row in steady)
        names, bound = listing(row["judge"] for row in steady), abs(reach)
        template = (
            "No change beyond noise and tolerance in {judges}: the level moved by at most {bound:.2f} points (95%)."
        )
        if changed or unproved:
            yield Note("others_steady", template, judges=names, bound=bound)
        else:
            yield Note("judges_steady", template, judges=names, bound=bound)


def _change(row: Record) -> Phrase:
    if row["measure"] == "failures":
        return phrase("it gives no score to {fresh:.0%} of the answers, against {stored:.0%} before", **row)
    by = phrase("{difference:+.2f} points ({ci_low:+.2f} to {ci_high:+.2f})", **row)
    if row["measure"] == "level":
        return phrase("its mean score moved by {by}, from {stored:.2f} to {fresh:.2f}", by=by, **row)
    if row["measure"] == "spread":
        return phrase("its standard deviation moved from {stored:.2f} to {fresh:.2f}", **row)
    if row["measure"] == "lead":
        return phrase("the lead of {model} over the other models moved by {by}", by=by, **row)
    return phrase("in its order of the answers, what a good one gains moved by {by}", by=by)


def _why(measures: dict[str, Record]) -> Phrase:
    level, answered = measures["level"], measures["failures"]["n_answers"]
    if left := level["n_left"]:
        return phrase("the check was cut short, with {left:,} of {all:,} answers left", left=left, all=left + answered)
    if not answered:
        return phrase("it has no stored scores to compare with; run the study first")
    if level["n_answers"] < FEWEST:
        return phrase(
            "the sample is too small, with {answers} scored both times; a pass takes {fewest} or more",
            answers=counted(level["n_answers"], "answer"),
            fewest=FEWEST,
        )
    if level["verdict"] == "inconclusive":
        return phrase(
            "a sample of {n_answers:,} is too small to rule out a shift of {shift:.2g} points ({ci_low:+.2f} to "
            "{ci_high:+.2f}); raise --size, or judge more items",
            shift=level["tolerance"] + MARGIN * (level["scale_high"] - level["scale_low"]) / 4,
            **level,
        )
    return phrase("its scores are too far from the stored ones to be taken for noise; run the study with repeats = 2")
