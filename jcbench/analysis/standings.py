"""Models in order of their means: the table that the leaderboard and the audit's consequences share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..results.result import cells, frame
from ..stats.estimate import Estimate, FloatArray, IntArray
from ..stats.means import Means, Ranking, model_means, ranking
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

    @classmethod
    def of(cls, sample: Sample, ratings: Ratings | None = None) -> "Standings":
        ratings = sample.ratings if ratings is None else ratings
        means = model_means(ratings)
        codes = np.argsort(-means.value.round(9), kind="stable")[: int((means.clusters > 0).sum())]
        deviations = sample.bootstrap.deviations(means.influence[:, codes])
        ranks = ranking(means.value[codes], deviations, means.clusters[codes])
        items = ratings.distinct_per_model(ratings.item)[codes]
        return cls([sample.models[code] for code in codes], codes, means, deviations, ranks, items, sample.scale)

    def mean(self, place: int) -> Estimate:
        code = self.codes[place]
        # Adjusting for a lenient judge that missed a model at the ceiling can overshoot the scale.
        value = float(np.clip(self.means.value[code], *self.scale))
        return mean_interval(value, self.deviations[place], self.means.clusters[code], self.scale)

    def lead(self, place: int = 0, other: int = 1) -> Estimate:
        """One model's mean less another's, paired by item."""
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
        ranks = self.ranks
        table = frame({"model": name, **cells(self.mean(place), "mean")} for place, name in enumerate(self.names))
        table = table.assign(rank=ranks.rank, rank_low=ranks.low, rank_high=ranks.high, n_items=self.items)
        whole = dict.fromkeys(["rank_low", "rank_high"], "int64" if np.isfinite(ranks.low).all() else float)
        return table.assign(p_best=ranks.first.mean(axis=1)).astype(whole)[COLUMNS]
