"""Imported multiple-choice results that were recorded for a reply which gave no choice."""

import pandas as pd

from ..errors import listing
from ..language import Caution, Note, phrase
from ..results.result import stacked
from ..spec.dataset import EXACT_MATCH
from ..spec.thinking import has_thinking
from .selection import Selection
from .standings import Standings


def without_broken_choices(selection: Selection) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """Each model's share of right answers as recorded, and without the replies that were empty or held thinking."""
    rows = selection.with_exact().scores
    if (rows := rows[rows["judge"] == EXACT_MATCH]).empty:
        return {}, []
    replies = selection.dataset.replies(sorted(rows["item"].unique()))
    said = rows[["item", "model", "judge"]].merge(replies.drop_duplicates(["item", "model", "judge"]), how="left")
    flags = said["reply"].map(lambda reply: isinstance(reply, str) and (not reply.strip() or has_thinking(reply)))
    if not (broken := flags.to_numpy(bool)).any():
        return {}, []
    counts = rows[broken].groupby("model").size()
    tables = {
        label: Standings.of(selection.only(part).sample).table()[["model", "mean", "ci_low", "ci_high", "n_items"]]
        for label, part in (("with", rows), ("without", rows[~broken]))
        if len(part)
    }
    note = Caution(
        "broken_choices",
        "Some multiple-choice replies were empty or held thinking, so that their recorded choice is no answer: "
        "{counts}. They count as recorded; choices_with_and_without_broken shows the results both ways.",
        counts=listing(phrase("{name} {count:,}", name=model, count=count) for model, count in counts.items()),
    )
    return {"choices_with_and_without_broken": stacked(tables, "broken")}, [note]
