"""Who reworded the answers for each judge, and how that went."""

import pandas as pd

from ...analysis.selection import Selection
from ...errors import listing
from ...language import Caution, Note, phrase
from ...spec.experiments import OUTSIDE


def rewordings_of(selection: Selection) -> pd.DataFrame:
    """Those made for the selection's judges, of its answers."""
    judged, rows = selection.scores[["item", "model", "judge"]], selection.dataset.rewordings
    return judged[:0] if rows is None or rows.empty else rows.merge(judged.drop_duplicates())


def by_rewriter(rewordings: pd.DataFrame) -> pd.DataFrame:
    """One rewording may serve several judges, and counts once."""
    return (
        rewordings.drop_duplicates(["rewriter", "item", "model"])
        .groupby("rewriter", as_index=False)
        .agg(
            answers=("item", "size"),
            failed=("failed", "sum"),
            unchanged=("unchanged", "sum"),
            length_ratio=("length_ratio", "median"),
        )
    )


def outside_notes(rewordings: pd.DataFrame, judges: list[str]) -> list[Note]:
    """The estimate holds the gap between two writers, which sums to nothing only if each judge is one's outside."""
    rows = rewordings[(rewordings["arm"] == OUTSIDE) & rewordings["judge"].isin(judges)]
    outside = rows.groupby("judge")["rewriter"].first()
    pairs = (phrase("{model} for {judge}", model=model, judge=judge) for judge, model in outside.items())
    return [
        Note("method", "The outside model is {pairs}.", pairs=listing(pairs, len(outside))),
        Note(
            "method", "The judges reword for each other in turn, so a better writer's gain cancels in the panel's row."
        )
        if sorted(outside) == sorted(judges)
        else Caution(
            "rewriters_unbalanced",
            "The judges do not reword for each other in turn, so every row of the wording experiment may show only "
            "which model writes better.",
        ),
    ]


def rewording_failures(selection: Selection) -> list[Note]:
    if (rewordings := rewordings_of(selection)).empty:
        return []
    table, notes = by_rewriter(rewordings), list[Note]()
    for column, template in (
        ("failed", "Some rewordings failed, and those answers are left out: {counts}."),
        ("unchanged", "Some rewordings are the original word for word, which weakens the experiment: {counts}."),
    ):
        if len(some := table[table[column] > 0]):
            counts = listing(f"{row['rewriter']} {row[column]:,}/{row['answers']:,}" for row in some.to_dict("records"))
            notes.append(Note(f"{column}_rewordings", template, counts=counts))
    return notes
