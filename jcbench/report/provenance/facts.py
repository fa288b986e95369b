"""What is known of a report's data, from its results and, if there is one, its database."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ...analysis.options import Options
from ...analysis.rotated_design import rotation_size
from ...results.result import Result
from ...spec.dataset import Dataset
from ...store.files import is_database
from ...store.provenance import History, Setup, load_history
from ...studies import declared
from ...studies.inputs import Inputs

STATUSES = ["role", "name", "status", "count"]
_IN_STUDIES = ("answerer", "judge", "comparer")


def on_verdicts(result: Result) -> bool:
    return "verdicts" in declared()[result.study].reads


@dataclass(frozen=True)
class Facts:
    path: Path | None
    results: list[Result]
    options: Options
    dataset: Dataset | None
    scores: pd.DataFrame | None  # the panel's, as the options select them
    judges_per_answer: int | None  # where the panel rotates
    history: History | None  # a database's

    @classmethod
    def of(cls, inputs: Inputs, results: list[Result]) -> "Facts":
        path, dataset = inputs.path, inputs.contents if isinstance(inputs.contents, Dataset) else None
        history = load_history(path) if path is not None and is_database(path) else None
        scores = inputs.scores.scores if "scores" in inputs.holds and len(inputs.scores.scores) else None
        return cls(
            path,
            results,
            inputs.options,
            dataset,
            scores,
            None if scores is None else inputs.scores.once(rotation_size),
            history,
        )

    @cached_property
    def statuses(self) -> pd.DataFrame:
        """Of the answers and judgments that the studies drew on. Each study repeats the same counts."""
        found = []
        for result in sorted(self.results, key=on_verdicts):
            if set(STATUSES) <= set(table := result.details.get("statuses", pd.DataFrame())):
                found.append(table[STATUSES].replace({"role": {"judge": "comparer"}} if on_verdicts(result) else {}))
        return pd.concat(found).drop_duplicates(STATUSES[:3]) if found else pd.DataFrame(columns=STATUSES)

    def names(self, *roles: str) -> list[str]:
        return sorted(set(self.statuses.loc[self.statuses["role"].isin(roles), "name"]))

    @cached_property
    def setups(self) -> list[Setup]:
        """Without the models that the options leave out."""
        named = set(self.statuses["name"])
        return [
            setup
            for setup in (self.history.setups if self.history else [])
            if setup.name in named or not named or setup.role not in _IN_STUDIES
        ]

    @cached_property
    def probed(self) -> pd.DataFrame:
        """The probe's models."""
        runs = next((one.details["coverage"] for one in self.results if one.study == "probe" and len(one.table)), None)
        return pd.DataFrame(runs).reindex(columns=["model", "model_id", "revision"]).drop_duplicates()

    @property
    def simulated(self) -> bool:
        return self.dataset is not None and self.dataset.simulated
