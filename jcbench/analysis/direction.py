"""Criteria on which low scores are good: turning them round, and noticing one that was not declared."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Caution, Note
from ..spec.dataset import Dataset
from ..stats.estimate import ratio
from ..stats.ratings import distinct
from ..stats.resampling import crossed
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
    if selection.options.by == "criterion" or selection.scores.empty or len(selection.sample.criteria) < 2:
        return []
    rows, criteria = selection.sample.rows, selection.sample.criteria
    first, answer = distinct(rows["item"].to_numpy(), rows["model"].to_numpy())
    cells = answer, rows["criterion"].to_numpy(), (len(first), len(criteria))
    means = ratio(crossed(*cells, rows["score"].to_numpy()), crossed(*cells))
    r, given = pd.DataFrame(means).corr(min_periods=_FEWEST_ANSWERS).to_numpy(), np.isfinite(means).astype(float)
    clear = np.where(r < -np.maximum(_WEAKEST, 2 / np.sqrt((given.T @ given).clip(min=1))), r, 0)
    if not clear.any():
        return []
    a, b = sorted(criteria[at] for at in divmod(int(clear.argmin()), len(clear)))
    template = (
        "The criteria {a} and {b} pull against each other (r = {r:.2f}), and are averaged. If low scores are good on "
        "one, say so with --lower-is-better; --by criterion keeps them apart."
    )
    return [Caution("criteria_opposed", template, a=a, b=b, r=clear.min())]
