"""What is known of a report's data, from its results and, if there is one, its database."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ...analysis.options import Options
from ...analysis.selection import select
from ...results.result import Result
from ...spec.dataset import Dataset
from ...store.files import is_database
from ...store.loading import load_dataset
from ...store.provenance import History, Setup, load_history
from ..cues import Cue

STATUSES = ["role", "name", "status", "count"]
_IN_STUDIES = ("answerer", "judge", "comparer")


def has_values(table: pd.DataFrame | None, column: str) -> bool:
    return table is not None and column in table and bool(table[column].notna().any())


def says(result: Result, cue: Cue) -> bool:
    return any(cue in note for note in result.notes)


def on_verdicts(result: Result) -> bool:
    """The leaderboard and self-preference go by one name, whether they are of scores or of pairwise verdicts."""
    return result.study == "position" or "strength" in result.table or "win_rates" in result.details


@dataclass(frozen=True)
class Facts:
    path: Path | None
    results: list[Result]
    options: Options
    dataset: Dataset | None
    history: History | None  # a database's

    @classmethod
    def of(cls, source: object, results: list[Result], options: Options, dataset: Dataset | None) -> "Facts":
        path, history = Path(source) if isinstance(source, str | os.PathLike) else None, None
        if path is not None and is_database(path):
            dataset, history = dataset or load_dataset(path), load_history(path)
        return cls(path, results, options.on(dataset) if dataset else options, dataset, history)

    @cached_property
    def statuses(self) -> pd.DataFrame:
        """Of the answers and judgments that the studies drew on. Each study repeats the same counts."""
        found = []
        for result in sorted(self.results, key=on_verdicts):
            if result.study == "self-preference" and result.table.empty:
                continue  # nothing in it shows whether it counted scores or verdicts
            if set(STATUSES) <= set(table := result.details.get("statuses", pd.DataFrame())):
                found.append(table[STATUSES].replace({"role": {"judge": "comparer"}} if on_verdicts(result) else {}))
        return pd.concat(found).drop_duplicates(STATUSES[:3]) if found else pd.DataFrame(columns=STATUSES)

    def names(self, *roles: str) -> list[str]:
        return sorted(set(self.statuses.loc[self.statuses["role"].isin(roles), "name"]))

    @cached_property
    def scores(self) -> pd.DataFrame | None:
        """The panel's, as the options select them."""
        if self.dataset is None or not self.names("judge"):
            return None
        scores = select(self.dataset, self.options).scores
        return scores if len(scores) else None

    @cached_property
    def setups(self) -> list[Setup]:
        """Without the models that the options leave out."""
        studied = set(self.statuses["name"])
        return [
            setup
            for setup in (self.history.setups if self.history else [])
            if setup.name in studied or not studied or setup.role not in _IN_STUDIES
        ]

    @cached_property
    def probed(self) -> pd.DataFrame:
        """The probe's models."""
        runs = next((one.details["coverage"] for one in self.results if one.study == "probe" and len(one.table)), None)
        return pd.DataFrame(runs).reindex(columns=["model", "model_id", "revision"]).drop_duplicates()

    @property
    def simulated(self) -> bool:
        said = any(Cue.SIMULATED in result.summary for result in self.results)
        return self.dataset.simulated if self.dataset else said
