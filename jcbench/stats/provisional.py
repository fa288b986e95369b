"""Models that answered too few of the items to be put first on an adjusted mean.

The adjustment takes a gap between two models to be the same on every kind of item. A few items are often of one kind,
and resampling them cannot show that error. So a model with under 30 items, and under half as many as another, comes
first only by clearly beating the best of the rest, with whom it shares at least half of its items.
"""

from collections.abc import Callable, Sequence

import numpy as np

from .estimate import BoolArray, Estimate
from .means import Ranking
from .ratings import Ratings

ENOUGH = 30  # items, or clusters of them


def held_back(ratings: Ratings, order: Sequence[int], lead: Callable[[int, int], Estimate]) -> list[int]:
    """Those at the head of `order` that give way. `lead` is one model's over another."""
    seen = np.zeros((ratings.clusters, ratings.models), dtype=bool)
    seen[ratings.cluster, ratings.model] = True
    counts = seen.sum(axis=0)
    enough = [model for model in order if counts[model] >= min(ENOUGH, counts.max() / 2)]
    if len(enough) < 2 or not (ahead := list(order[: order.index(enough[0])])):
        return []
    shared = (seen[:, ahead[0]] & seen[:, enough[0]]).sum()
    return [] if 2 * shared >= counts[ahead[0]] and lead(ahead[0], enough[0]).side > 0 else ahead


def giving_way(whole: Ranking, rest: Ranking, held: BoolArray) -> Ranking:
    """`rest` ranks the models that are not `held`, which then follow its first and take no part in `first`."""
    rank, first = whole.rank + held * (rest.rank == 1).sum(), np.full(whole.first.shape, np.nan)
    rank[~held], first[~held] = np.where(rest.rank == 1, 1, whole.rank[~held]), rest.first
    low = whole.low.copy()
    low[~held] = np.where(rest.low == 1, 1, low[~held])
    return Ranking(rank, np.minimum(low, rank), np.maximum(whole.high, rank), first)
