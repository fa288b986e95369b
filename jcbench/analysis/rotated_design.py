"""Whether scores come from a panel in rotation."""

import pandas as pd

from ..spec.dataset import EXACT_MATCH
from ..stats.ratings import distinct
from .sample import Sample
from .selection import Selection

_FILLED = 0.95  # a table of scores leaves out the judgments that failed


def rotation_size(selection: Selection) -> int | None:
    """The usual number of judges on an item if the judges take turns, and all of an item's answers meet the same ones.

    Fewer than half of the items may have the whole panel, as after a pilot.
    """
    if selection.scores.empty or _all_meet(selection.sample):
        return None
    key = ["item", "model", "judge"]
    judged = selection.scores.loc[selection.scores["judge"] != EXACT_MATCH, key]
    failed = selection.judgments.loc[selection.judgments["status"] != "ok", key]
    asked = pd.concat([judged, failed[failed["item"].isin(judged["item"].unique())]]).drop_duplicates()
    by_item, turns = asked.groupby("item").nunique(), asked.groupby("judge")["item"].nunique()
    sizes = by_item.loc[by_item["judge"] < len(turns), "judge"]
    take_turns = turns.between(len(by_item) - len(sizes), len(by_item), inclusive="neither").all()
    if 2 * len(sizes) <= len(by_item) or not take_turns or len(asked) < _FILLED * by_item.prod(axis=1).sum():
        return None
    return int(sizes.mode().max())


def _all_meet(sample: Sample) -> bool:
    return len(distinct(sample.ratings.item, sample.ratings.judge)[0]) == len(sample.items) * len(sample.judges)
