"""How far a database's runs have got."""

import pandas as pd

from ..errors import counted
from ..results.result import Result

_NOUNS = {
    "answerer": "Answers",
    "rewriter": "Rewordings",
    "judge": "Judgments",
    "comparer": "Comparisons",
    "probe": "Probe entries",
}
_FAILURES = ["refused", "truncated", "unparsed", "out_of_scale", "error"]


def progress(counts: pd.DataFrame, errors: pd.DataFrame) -> Result:
    summary = []
    for role, noun in _NOUNS.items():
        own = counts[counts["role"] == role]
        if own.empty and role not in ("answerer", "judge"):
            continue
        failed = ", ".join(f"{own[status].sum():,} {status}" for status in _FAILURES if own[status].sum())
        summary.append(
            f"{noun}: {own['ok'].sum():,} done, {own['missing'].sum():,} missing, {failed or 'none failed'}."
        )
    calls, unpriced, cost = counts["calls"].sum(), counts["unpriced_calls"].sum(), counts["cost_usd"].sum()
    summary.append(f"{counted(calls, 'call')} so far, {cost_in_words(cost, unpriced, calls)}.")
    notes = [f"{row['name']}, {counted(row['calls'], 'call')}: {row['error']}" for row in errors.to_dict("records")]
    if counts["truncated"].sum():
        notes.append("Truncated replies are sent again once max_tokens is raised in the model's params.")
    omitted = tuple(status for status in _FAILURES if not counts[status].any())
    return Result("status", counts, {"errors": errors}, notes, summary, omitted)


def cost_in_words(cost: float, unpriced: int, calls: int) -> str:
    """An unknown price is not a price of zero."""
    dollars = f"${cost:,.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
    if not unpriced:
        return f"costing {dollars}"
    return (
        "at an unknown price"
        if unpriced == calls or not cost
        else f"costing {dollars} and {unpriced:,} at an unknown price"
    )
