"""Which judges can tell an item's reference from another item's, and the warning that other studies give."""

import pandas as pd

from ..errors import listing
from ..language import Caution, Note
from ..spec.dataset import Dataset
from ..spec.experiments import CONTROLS, MISMATCHED, REFERENCE
from ..stats.discrimination import conclusion, share_above
from ..stats.estimate import Estimate
from .selection import Selection


def control_scores(dataset: Dataset) -> pd.DataFrame:
    scores = dataset.experiment_scores
    return dataset.scores[:0].assign(arm="") if scores is None else scores[scores["experiment"] == CONTROLS]


def item_gaps(scores: pd.DataFrame, arm: str, against: str) -> pd.DataFrame:
    """By judge, item and cluster, the `gap` between two controls' scores."""
    means = scores.groupby(["judge", "item", "cluster", "arm"])["score"].mean().unstack("arm")
    means = means.reindex(columns=[arm, against]).dropna()
    return (means[arm] - means[against]).round(9).rename("gap").reset_index()


def accuracies(scores: pd.DataFrame) -> dict[str, Estimate]:
    """By judge, the share of items on which the reference scored higher. `scores` has `arm` and `cluster`."""
    return {
        str(judge): share_above(own["gap"].to_numpy(), pd.factorize(own["cluster"])[0])
        for judge, own in item_gaps(scores, REFERENCE, MISMATCHED).groupby("judge")
    }


def control_notes(selection: Selection) -> list[Note]:
    return failed_control_notes(selection.dataset, set(selection.scores["judge"].unique()))


def failed_control_notes(dataset: Dataset, judges: set[str]) -> list[Note]:
    """It goes by all of a judge's controls, whatever part of the scores a study is on."""
    scores = control_scores(dataset)
    if (scores := scores[scores["judge"].isin(judges)]).empty:
        return []
    found = accuracies(scores.assign(cluster=scores["item"]))
    if not (failed := [judge for judge, share in found.items() if conclusion(share) == "cannot_tell"]):
        return []
    return [
        Caution(
            "controls_failed",
            "These results lean on {judges}, which in the controls could not be shown to tell the reference from "
            "another item's answer. Such scores may say little about quality; --judges chooses the panel.",
            judges=listing(failed),
        )
    ]
