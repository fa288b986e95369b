"""Scores as parallel arrays of codes: what the methods that compare models and judges take."""

from dataclasses import dataclass, replace

import numpy as np

from .estimate import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Ratings:
    """At most one score per item, model and judge. Codes run from 0; some may be unused."""

    score: FloatArray
    item: IntArray
    model: IntArray
    judge: IntArray
    cluster: IntArray
    models: int
    judges: int
    clusters: int

    def where(self, keep: BoolArray) -> "Ratings":
        columns = ("score", "item", "model", "judge", "cluster")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def by_answer(self) -> "AnswerTable":
        _, first, answer = np.unique(self.item * self.models + self.model, return_index=True, return_inverse=True)
        scores = np.full((len(first), self.judges), np.nan)
        scores[answer, self.judge] = self.score
        return AnswerTable(scores, self.item[first], self.model[first], self.cluster[first])

    def distinct_per_model(self, codes: IntArray) -> IntArray:
        """How many different `codes` (items, judges or clusters) each model has."""
        return np.bincount(np.unique(codes * self.models + self.model) % self.models, minlength=self.models)


@dataclass(frozen=True)
class AnswerTable:
    """A row per answer and a column per judge; NaN is a missing score."""

    scores: FloatArray
    item: IntArray
    model: IntArray
    cluster: IntArray

    def where(self, keep: BoolArray | np.bool_) -> "AnswerTable":
        return AnswerTable(self.scores[keep], self.item[keep], self.model[keep], self.cluster[keep])
