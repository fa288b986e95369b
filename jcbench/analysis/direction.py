"""Criteria on which low scores are good: turning them round, and noticing one that was not declared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Caution, Note
from ..spec.dataset import Dataset
from .selection import Selection, matching

_FEWEST_ANSWERS, _WEAKEST = 8, 0.3


def higher_is_better(dataset: Dataset, declared: tuple[str, ...]) -> Dataset:
    """With each lower-is-better score mirrored on its scale, so that no study need know of direction."""
    if not declared and not dataset.lower_is_better:
        return dataset
    known = set(dataset.scores["criterion"].unique())
    if not (lower := (dataset.lower_is_better & known) | matching(declared, known, "lower_is_better", "criterion")):
        return dataset

    def mirrored(rows: pd.DataFrame) -> pd.DataFrame:
        mirror = rows["scale_low"] + rows["scale_high"] - rows["score"]
        return rows.assign(score=rows["score"].mask(rows["criterion"].isin(lower), mirror))

    template = "Lower is better for {criteria}, so those scores are reversed on their scale: here, high is always good."
    return replace(
        dataset,
        scores=mirrored(dataset.scores),
        experiment_scores=None if dataset.experiment_scores is None else mirrored(dataset.experiment_scores),
        notes=[*dataset.notes, Note("scores_reversed", template, criteria=listing(sorted(lower)))],
        lower_is_better=frozenset(),
    )


def opposed_criteria_notes(selection: Selection) -> list[Note]:
    """The two criteria whose answers' means correlate most negatively, if that is clearly so."""
    scores = selection.scores
    if selection.options.by == "criterion" or scores["criterion"].nunique() < 2:
        return []
    means = scores.groupby(["item", "model", "criterion"])["score"].mean().unstack("criterion")
    given = means.notna().astype(float)
    r = means.corr(min_periods=_FEWEST_ANSWERS)
    clear = r.where(r < -np.maximum(_WEAKEST, 2 / np.sqrt((given.T @ given).clip(lower=1)))).fillna(0).to_numpy()
    if not clear.any():
        return []
    a, b = sorted(means.columns[at] for at in divmod(int(clear.argmin()), len(clear)))
    template = (
        "The criteria {a} and {b} pull against each other (r = {r:.2f}), and are averaged. If low scores are good on "
        "one, say so with --lower-is-better; --by criterion keeps them apart."
    )
    return [Caution("criteria_opposed", template, a=a, b=b, r=clear.min())]
