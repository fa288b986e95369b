"""Models in order of their means: the table that the leaderboard and the audit's consequences share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import listing
from ..language import Caution, Note
from ..results.result import cells
from ..stats.estimate import Estimate, FloatArray, IntArray
from ..stats.means import Means, Ranking, model_means, ranking
from ..stats.provisional import giving_way, held_back
from ..stats.ratings import Ratings
from ..stats.resampling import mean_interval
from .sample import Sample

COLUMNS = ["model", "mean", "ci_low", "ci_high", "rank", "rank_low", "rank_high", "p_best", "n_items"]


@dataclass(frozen=True)
class Standings:
    """Arrays run over the models that have scores, best first; `codes` are theirs in the sample."""

    names: list[str]
    codes: IntArray
    means: Means
    deviations: FloatArray
    ranks: Ranking
    items: IntArray
    scale: tuple[float, float]
    held: int = 0  # how many models follow the first only because they have too few items

    @classmethod
    def of(cls, sample: Sample, ratings: Ratings | None = None) -> "Standings":
        ratings = sample.ratings if ratings is None else ratings
        means = model_means(ratings)
        codes = np.argsort(-means.value.round(9), kind="stable")[: int((means.clusters > 0).sum())]
        deviations = sample.bootstrap.deviations(means.influence[:, codes])
        ranks = ranking(means.value[codes], deviations, means.clusters[codes])
        items = ratings.distinct_per_model(ratings.item)[codes]
        found = cls([sample.models[code] for code in codes], codes, means, deviations, ranks, items, sample.scale)
        order = codes.tolist()
        held = held_back(ratings, order, lambda a, b: found.lead(order.index(a), order.index(b)))
        return found._behind_the_first(len(held)) if held else found

    def _behind_the_first(self, held: int) -> "Standings":
        rest = ranking(
            self.means.value[self.codes[held:]], self.deviations[held:], self.means.clusters[self.codes[held:]]
        )
        ranks = giving_way(self.ranks, rest, np.arange(len(self.codes)) < held)
        at = np.argsort(ranks.rank, kind="stable")
        ranks = Ranking(ranks.rank[at], ranks.low[at], ranks.high[at], ranks.first[at])
        names = [self.names[place] for place in at]
        return Standings(
            names, self.codes[at], self.means, self.deviations[at], ranks, self.items[at], self.scale, held
        )

    @property
    def second(self) -> int:
        """The place of the runner-up, among the models that may be first."""
        return 1 if self.ranks.rank[1] == 1 else 1 + self.held

    def mean(self, place: int) -> Estimate:
        code = self.codes[place]
        # Adjusting for a lenient judge that missed a model at the ceiling can overshoot the scale.
        value = float(np.clip(self.means.value[code], *self.scale))
        return mean_interval(value, self.deviations[place], self.means.clusters[code], self.scale)

    def lead(self, place: int = 0, other: int | None = None) -> Estimate:
        """One model's mean less another's, paired by item."""
        other = self.second if other is None else other
        first, second = self.codes[[place, other]]
        span = self.scale[1] - self.scale[0]
        return mean_interval(
            self.means.value[first] - self.means.value[second],
            self.deviations[place] - self.deviations[other],
            self.means.clusters[[first, second]].min(),
            (-span, span),
        )

    def chance_first(self, names: list[str]) -> float:
        """The share of resamples in which one of these models is first. One with a single item takes no part."""
        shares = self.ranks.first[np.isin(self.names, names)].mean(axis=1)
        return float(np.nansum(shares) if np.isfinite(shares).any() else np.nan)

    def table(self) -> pd.DataFrame:
        ranks, whole = self.ranks, np.int64 if np.isfinite(self.ranks.low).all() else float
        means = np.array([list(cells(self.mean(place)).values()) for place in range(len(self.names))], dtype=float)
        places = ranks.rank, ranks.low.astype(whole), ranks.high.astype(whole), ranks.first.mean(axis=1)
        columns = pd.Series(self.names, dtype="str"), *means.T, *places, self.items
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def held_note(names: list[str]) -> list[Note]:
    template = "{models} would be first on the figures, but answered too few of the items to be put there."
    return [Caution("too_few_to_lead", template, models=listing(names, 3))] if names else []
