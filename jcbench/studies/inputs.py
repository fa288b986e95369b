"""A source, read once, with the options that say which part of it to study."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd

from ..analysis.direction import higher_is_better
from ..analysis.options import Options, StudyOptions, reading_of
from ..analysis.selection import Selection, select_scores
from ..analysis.verdict_selection import select_verdicts
from ..errors import InputError, option
from ..importers.sources import Source, read_scores, read_scores_or_means
from ..language import Caution
from ..results.result import Result
from ..spec.dataset import Dataset
from ..store.files import is_database
from ..store.probing import count_probed

Evidence = Literal["scores", "verdicts", "means", "probe"]


@dataclass(frozen=True)
class Inputs:
    path: Path | None  # None for a DataFrame
    contents: Dataset | pd.DataFrame  # or a table of means, by model and axis
    options: Options
    pass_at: float | None = None  # the report's, for the comparison with people

    @classmethod
    def read(cls, source: Source, given: StudyOptions, means: bool = False) -> "Inputs":
        reading, options = reading_of(given), Options.of(given)
        found = (read_scores_or_means if means else read_scores)(source, reading)
        path = None if isinstance(source, pd.DataFrame) else Path(source)
        if isinstance(found, Dataset):
            return cls(path, higher_is_better(found, reading.lower_is_better), options.on(found))
        if reading.lower_is_better:
            raise InputError(f"{option('lower_is_better')} names a criterion, and a table of means has only axes.")
        return cls(path, found, options)

    @cached_property
    def holds(self) -> list[Evidence]:
        """What there is to study, the main thing first. Beside scores, the studies of verdicts say what they need."""
        if isinstance(self.contents, pd.DataFrame):
            return ["means"]
        probed = self.path is not None and self.path.is_file() and is_database(self.path) and count_probed(self.path)
        probe: list[Evidence] = ["probe"] if probed else []
        if self.dataset.only_verdicts:
            return ["verdicts", *probe]
        return probe if probe and self.dataset.judgments.empty else ["scores", "verdicts", *probe]

    @property
    def dataset(self) -> Dataset:
        assert isinstance(self.contents, Dataset)  # only a study that reads means is given a table of them
        return self.contents

    @cached_property
    def scores(self) -> Selection:
        return select_scores(self.dataset, self.options)

    @property
    def selection(self) -> Selection | None:
        """Of the main thing, if that is scores or verdicts."""
        if self.holds[0] == "verdicts":
            return select_verdicts(self.dataset, self.options)
        return self.scores if self.holds[0] == "scores" else None

    def noting_verdicts(self, result: Result) -> Result:
        """For a study of scores that could have been one of verdicts."""
        note = Caution("verdicts_unread", "The source also holds pairwise verdicts, which --pairwise studies.")
        return replace(result, notes=[*result.notes, note]) if self.dataset.has_verdicts else result
