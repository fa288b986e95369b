"""Pairwise verdicts as parallel arrays of codes."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..estimate import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Verdicts:
    """`outcome` is 1 if the answer shown first won, 0 if the second did, and a half for a tie."""

    outcome: FloatArray
    item: IntArray
    first: IntArray
    second: IntArray
    judge: IntArray
    criterion: IntArray
    repeat: IntArray
    cluster: IntArray
    models: int
    judges: int
    clusters: int

    def where(self, keep: BoolArray | IntArray) -> "Verdicts":
        parts: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: part[keep] for name, part in parts.items() if np.ndim(part)})

    @property
    def pair(self) -> IntArray:
        """A code for each two answers that were compared on a criterion, in whichever order."""
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        return distinct(self.item, self.criterion, low, high)[1]

    def involve(self, models: IntArray | tuple[int, ...]) -> IntArray:
        """1 where one of these models is shown first against another, -1 where second, otherwise 0."""
        return np.isin(self.first, models).astype(np.int64) - np.isin(self.second, models)

    def distinct_per_model(self, codes: IntArray) -> IntArray:
        seen = np.unique(np.append(codes * self.models + self.first, codes * self.models + self.second))
        return np.bincount(seen % self.models, minlength=self.models)


def distinct(*columns: IntArray) -> tuple[IntArray, IntArray]:
    """A row for each distinct combination of the columns, and each row's number among them."""
    codes, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        low = int(column.min(initial=0))
        span = int(column.max(initial=0)) - low + 1
        if size * span > 2**62:
            codes, size = np.unique(codes, return_inverse=True)[1], len(codes)
        codes, size = codes * span + column - low, size * span
    _, rows, number = np.unique(codes, return_index=True, return_inverse=True)
    return rows, number


def unidentified(design: FloatArray) -> FloatArray:
    """Coefficients x directions in which they can move without changing any row's value."""
    values, directions = np.linalg.eigh(design.T @ design)
    return directions[:, values < 1e-7]
