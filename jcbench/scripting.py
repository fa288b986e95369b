"""What a script needs to build tables of its own that agree with the studies'."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from .analysis.grouping import by_group
from .analysis.options import StudyOptions
from .analysis.selection import NO_VALUE, Selection
from .analysis.signatures import spelled_out
from .analysis.standings import COLUMNS, Standings
from .errors import InputError, suggestion
from .importers.sources import Source
from .results.result import Result, cells, frame, stacked
from .spec.paths import PathLike
from .stats.means import judge_severity, ranking
from .stats.resampling import mean_interval
from .store import reader
from .studies.inputs import Inputs


def snapshot(db: PathLike) -> AbstractContextManager[Path]:
    """A private copy for a `with` block, so that several studies see the same scores while a run adds more."""
    return reader.snapshot(Path(db))


@spelled_out
def selected_scores(source: Source, fields: Sequence[str] = ("axis",), **options: Unpack[StudyOptions]) -> pd.DataFrame:
    """The scores that a study with these options rests on, multiple choice included, with those item `fields`."""
    selection = _selected(source, options)
    found = {name: selection.column(selection.scores, name).replace(NO_VALUE, None) for name in fields}
    return selection.scores.drop(columns="cluster").assign(**found).reset_index(drop=True)


@spelled_out
def answer_scores(source: Source, **options: Unpack[StudyOptions]) -> pd.DataFrame:
    """The panel's `score` by `axis`, `item` and `model`. Where judges are missing, it allows for their leniency."""
    tables = {}
    for axis, sample in _selected(source, options).parts("axis").items():
        answers, severity = sample.ratings.by_answer(), judge_severity(sample.ratings)
        leniency = np.nan_to_num(severity.value) * (not severity.complete and not severity.unadjusted)
        names = {"item": np.array(sample.items)[answers.item], "model": np.array(sample.models)[answers.model]}
        # Rounded, so that scores that are equal on paper are tied.
        tables[axis] = pd.DataFrame(names).assign(score=np.nanmean(answers.scores - leniency, axis=1).round(9))
    return stacked(tables, "axis") if tables else frame([], ["axis", "item", "model", "score"])


@spelled_out
def composite(source: Source, weights: Mapping[str, float], **options: Unpack[StudyOptions]) -> Result:
    """A leaderboard of the weighted sum of the axes' means, for the models that have a score on each of those axes.

    One resample of the items serves every axis, so with `cluster` the intervals allow for what the axes share.
    """
    selection = _selected(source, options)
    if not weights or not all(map(math.isfinite, weights.values())):
        raise InputError("`weights` takes a number for each axis, such as {'A': 1, 'B': 0.5}.")
    known = set(selection.column(selection.scores, "axis").unique())
    if (axis := min(weights.keys() - known, default=None)) is not None:
        raise InputError(f"`weights`: the scores have no axis '{axis}'. {suggestion(axis, known)}")
    chosen = selection.where("axis", list(weights))
    return by_group("composite", COLUMNS, chosen, lambda group: _sum(group, weights), "never")


def _sum(selection: Selection, weights: Mapping[str, float]) -> Result:
    samples = selection.parts("axis")
    if mixed := sorted(samples.keys() - weights.keys()):
        raise InputError(f"An axis with scores on two scales has no mean to weigh: {', '.join(mixed)}.")
    by_axis = {axis: Standings.of(samples[axis]) for axis in weights if axis in samples}
    models = sorted(set.intersection(*(set(by_axis[axis].names) if axis in by_axis else set() for axis in weights)))
    if not models:
        return Result("composite", frame([], COLUMNS))
    values, deviations, clusters, items, ends = [], [], [], [], []
    for axis, found in by_axis.items():
        weight, places = weights[axis], [found.names.index(model) for model in models]
        values.append(weight * np.array([found.mean(place).value for place in places]))
        deviations.append(weight * found.deviations[places])
        clusters.append(found.means.clusters[found.codes[places]])
        items.append(found.items[places])
        ends.append(sorted(weight * end for end in found.scale))
    # The smallest axis decides how far the interval is widened.
    value, deviation, fewest = np.sum(values, axis=0), np.sum(deviations, axis=0), np.min(clusters, axis=0)
    ranks, scale = ranking(value, deviation, fewest), tuple(np.sum(ends, axis=0))
    table = frame(cells(mean_interval(*one, scale), "mean") for one in zip(value, deviation, fewest, strict=True))
    table = table.assign(model=models, rank=ranks.rank, rank_low=ranks.low, rank_high=ranks.high)
    table = table.assign(p_best=ranks.first.mean(axis=1), n_items=np.sum(items, axis=0))
    return Result("composite", table[COLUMNS].sort_values("rank", kind="stable"))


def _selected(source: Source, options: StudyOptions) -> Selection:
    return Inputs.read(source, options).scores.with_exact()
