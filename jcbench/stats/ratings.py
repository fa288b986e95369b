"""Scores as parallel arrays of codes: what the methods that compare models and judges take."""

from dataclasses import dataclass, replace

import numpy as np

from .estimate import BoolArray, FloatArray, IntArray

_SPARSEST = 8  # with more possible codes to a row, sorting is quicker than marking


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
        columns, rows = ("score", "item", "model", "judge", "cluster"), np.flatnonzero(keep)
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def by_answer(self) -> "AnswerTable":
        first, answer = distinct(self.item, self.model)
        scores = np.full((len(first), self.judges), np.nan)
        scores[answer, self.judge] = self.score
        return AnswerTable(scores, self.item[first], self.model[first], self.cluster[first])

    def distinct_per_model(self, codes: IntArray) -> IntArray:
        """How many different `codes` (items, judges or clusters) each model has."""
        return np.bincount(self.model[distinct(codes, self.model)[0]], minlength=self.models)


@dataclass(frozen=True)
class AnswerTable:
    """A row per answer and a column per judge; NaN is a missing score."""

    scores: FloatArray
    item: IntArray
    model: IntArray
    cluster: IntArray

    def where(self, keep: BoolArray | np.bool_) -> "AnswerTable":
        return AnswerTable(self.scores[keep], self.item[keep], self.model[keep], self.cluster[keep])


def distinct(*columns: IntArray) -> tuple[IntArray, IntArray]:
    """The first row of each distinct combination of the columns, in their order, and each row's number among them."""
    codes, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if size * span > 2**62:
            codes, size = np.unique(codes, return_inverse=True)[1], len(codes)
        codes, size = codes * span + column - low, size * span
    if size > _SPARSEST * len(codes):
        _, rows, number = np.unique(codes, return_index=True, return_inverse=True)
        return rows, number
    first = np.full(size, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    seen = first < len(codes)
    return first[seen], (np.cumsum(seen) - 1)[codes]


def present(codes: IntArray) -> IntArray:
    """The codes that occur, in order. This is many times quicker than `np.unique`."""
    return np.flatnonzero(np.bincount(codes))
