"""Scores or pairwise verdicts in the one form that recusal takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...analysis.relatives import Relatives
from ...analysis.selection import Selection
from ...analysis.verdict_selection import Coded
from ...stats.estimate import BoolArray, FloatArray, IntArray
from ...stats.judge_table import JudgeTable, score_table, win_rate_table
from ...stats.ratings import Ratings
from ...stats.recusal import Recusal, as_ratings, recusal
from ...stats.resampling import Bootstrap


@dataclass(frozen=True)
class Contest:
    """`seats` has the judge of each of the ratings' judge codes; one that compares answers has two."""

    ratings: Ratings
    models: list[str]
    judges: list[str]
    seats: IntArray
    items: np.ndarray  # the name of each rating's item
    bootstrap: Bootstrap
    span: float  # the largest possible difference
    of_verdicts: bool
    table: Callable[[], JudgeTable]

    @classmethod
    def of(cls, selection: Selection) -> "Contest":
        if "model_second" in selection.scores:
            coded = Coded.of(selection)
            seats, items = np.arange(len(coded.judges)).repeat(2), np.tile(coded.rows["item"].to_numpy(), 2)
            given = as_ratings(coded.verdicts), coded.models, coded.judges, seats, items, coded.bootstrap
            return cls(*given, 100, True, lambda: win_rate_table(coded.verdicts))
        sample = selection.sample
        ratings, (low, high) = sample.ratings, sample.scale
        seats, items = np.arange(ratings.judges), np.array(sample.items, dtype=object)[ratings.item]
        given = ratings, sample.models, sample.judges, seats, items, sample.bootstrap
        return cls(*given, high - low, False, lambda: score_table(ratings, low, high))

    @property
    def unit(self) -> str:
        return " percentage points" if self.of_verdicts else " points"

    def related(self, relatives: Relatives) -> BoolArray:
        """Models x seats."""
        return relatives.kinship(self.judges, self.models).related[:, self.seats]

    def among(self, models: list[str]) -> "Contest":
        """With codes for more models, which have no rating here."""
        codes = pd.Index(models).get_indexer(pd.Index(self.models))
        return replace(
            self, models=models, ratings=replace(self.ratings, model=codes[self.ratings.model], models=len(models))
        )

    def recused(self, relatives: Relatives) -> Recusal:
        return recusal(self.ratings, self.related(relatives), self.bootstrap, self.span)

    def at_equal_length(self, relatives: Relatives, answers: pd.DataFrame) -> Recusal | None:
        """None unless the lengths of most answers are known, and vary."""
        keys = pd.MultiIndex.from_arrays([self.items, np.array(self.models, dtype=object)[self.ratings.model]])
        size: FloatArray = np.log1p(answers.set_index(["item", "model"])["chars"].reindex(keys).to_numpy(float))
        if (known := np.isfinite(size)).mean() < 0.5 or not np.ptp(size[known]):
            return None
        return recusal(self.ratings.where(known), self.related(relatives), self.bootstrap, self.span, size[known])


def without_relatives(selection: Selection, relatives: Relatives) -> Selection:
    """Dropped before anything is computed, so that these scores cannot even change which resamples are drawn."""
    rows, family = selection.scores, relatives.family

    def families(column: str) -> np.ndarray:
        codes, names = pd.factorize(rows[column])
        return np.array([family[name] for name in names], dtype=object)[codes]

    sides = [families(side) != families("judge") for side in ("model", "model_second") if side in rows]
    return replace(selection, scores=rows[np.logical_and.reduce(sides)])
