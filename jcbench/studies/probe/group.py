"""The entries that are scored together: one model's, in one language and relation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...analysis.options import Options
from ...lexical_probe.entries import BANDS
from ...stats.estimate import Estimate, FloatArray
from ...stats.retrieval import reciprocal_ranks, unit_means

ALL = "all"

Rows = list[dict[str, object]]


@dataclass(frozen=True)
class Group:
    """`entries` and `ranks` share their index. `ranks` has a column for each template."""

    entries: pd.DataFrame
    ranks: pd.DataFrame
    k: int
    options: Options

    def __len__(self) -> int:
        return len(self.entries)

    def where(self, chosen: pd.Series) -> "Group":
        return replace(self, entries=self.entries[chosen], ranks=self.ranks[chosen])

    def bands(self) -> Iterator[tuple[str, "Group"]]:
        for band in BANDS:
            if len(part := self.where(self.entries["band"] == band)):
                yield band, part

    @property
    def best_rank(self) -> FloatArray:
        return np.asarray(self.ranks.min(axis=1), float)

    @property
    def scores(self) -> FloatArray:
        """Each entry's reciprocal rank under its best template."""
        return reciprocal_ranks(self.best_rank, self.k)

    def means(self, columns: Mapping[str, object]) -> dict[str, Estimate]:
        values = np.column_stack([np.asarray(column, float) for column in columns.values()])
        found = unit_means(values, self.entries["cluster"].to_numpy(), self.options.resamples, self.options.seed)
        return dict(zip(columns, found, strict=True))
