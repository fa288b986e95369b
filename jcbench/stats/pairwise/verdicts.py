"""Pairwise verdicts as parallel arrays of codes."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..estimate import BoolArray, FloatArray, IntArray
from ..ratings import distinct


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


def unidentified(design: FloatArray) -> FloatArray:
    """Coefficients x directions in which they can move without changing any row's value."""
    values, directions = np.linalg.eigh(design.T @ design)
    return directions[:, values < 1e-7]
