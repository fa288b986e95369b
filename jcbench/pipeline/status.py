"""How far a database's runs have got."""

import pandas as pd

from ..errors import counted
from ..language import Note
from ..results.result import Result
from ..results.wording import dollars

_NOUNS = {
    "answerer": "Answers",
    "rewriter": "Rewordings",
    "judge": "Judgments",
    "comparer": "Comparisons",
    "probe": "Probe entries",
}
_FAILURES = ["refused", "truncated", "unparsed", "out_of_scale", "error", "stale"]


def progress(counts: pd.DataFrame, errors: pd.DataFrame) -> Result:
    summary = []
    for role, noun in _NOUNS.items():
        own = counts[counts["role"] == role]
        if own.empty and role not in ("answerer", "judge"):
            continue
        failed = ", ".join(f"{own[status].sum():,} {status}" for status in _FAILURES if own[status].sum())
        done, missing, failed = own["ok"].sum(), own["missing"].sum(), failed or "none failed"
        template = "{noun}: {done:,} done, {missing:,} missing, {failed}."
        summary.append(Note("progress", template, noun=noun, done=done, missing=missing, failed=failed))
    calls = counts["calls"].sum()
    cost = cost_in_words(counts["cost_usd"].sum(), counts["unpriced_calls"].sum(), calls)
    summary.append(Note("calls_so_far", "{calls} so far, {cost}.", calls=counted(calls, "call"), cost=cost))
    notes = [
        Note("call_error", "{name}, {calls}: {error}", name=name, calls=counted(count, "call"), error=error)
        for name, count, error in errors[["name", "calls", "error"]].itertuples(index=False)
    ]
    if counts["truncated"].sum():
        template = "Truncated replies are sent again once max_tokens is raised in the model's params."
        notes.append(Note("truncated_replies", template))
    if counts["stale"].sum():
        template = "Stale judgments were imported before their references were mended, and no study uses them."
        notes.append(Note("stale_scores", template))
    omitted = tuple(status for status in _FAILURES if not counts[status].any())
    return Result("status", counts, {"errors": errors}, notes, summary, omitted)


def cost_in_words(cost: float, unpriced: int, calls: int) -> str:
    """An unknown price is not a price of zero."""
    if not unpriced:
        return f"costing ${dollars(cost)}" if cost else "at no cost"
    return (
        "at an unknown price"
        if unpriced == calls or not cost
        else f"costing ${dollars(cost)} and {unpriced:,} at an unknown price"
    )
