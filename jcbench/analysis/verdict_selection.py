"""Verdicts as a selection, so that the options and notes of every other study apply to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError, option
from ..language import Note
from ..results.result import Result, frame
from ..spec.dataset import COMPARISON, TIE, Dataset
from ..stats.pairwise.verdicts import Verdicts
from ..stats.resampling import Bootstrap
from .data_notes import stale_notes
from .grouping import by_group, few_clusters_notes
from .options import Options
from .sample import Sample
from .selection import Selection, matching, select

PREFIX = "prefix"


def select_verdicts(dataset: Dataset, options: Options) -> Selection:
    """A verdict is a judgment of the answer shown first, and its score is 1 for a win, a half for a tie, or 0."""
    if options.total:
        raise InputError(
            f"{option('total')} sums scores over criteria, and pairwise verdicts have no scores. Leave it out."
        )
    if options.by == "model":
        raise InputError(
            f"{option('by', 'model')}: a pairwise verdict is on two models. Group by judge, criterion or an item field."
        )
    rows = dataset.comparisons
    assert rows is not None  # the studies ask for `has_verdicts` first
    rows = rows[[*COMPARISON, "status", "winner"]].assign(model=rows["model_first"], rubric="pairwise")
    valid = rows[rows["status"] == "ok"]
    score = (valid["winner"] == valid["model_first"]) + (valid["winner"] == TIE) / 2
    scores = valid.drop(columns=["status", "rubric"]).assign(score=score, scale_low=0.0, scale_high=1.0)
    answers, items = dataset.answers, dataset.items
    if PREFIX not in items:
        items = items.assign(**{PREFIX: items["item"].astype("str").str.extract(r"^(.+)[-/_:]", expand=False)})
    # Multiple-choice items have answers too, and are no part of these studies.
    answers = answers[answers["item"].isin(rows["item"])]
    selection = select(replace(dataset, scores=scores, judgments=rows, answers=answers, items=items), options)
    names = {*answers["model"].unique(), *rows["judge"].unique()}
    gone = matching(options.exclude, names, "exclude", "model or judge")
    parts = {name: getattr(selection, name) for name in ("scores", "people", "judgments")}
    return replace(selection, **{name: part[~part["model_second"].isin(gone)] for name, part in parts.items()})


def on_verdicts(
    name: str, columns: list[str], selection: Selection, study: Callable[[Selection], Result], pools: bool = False
) -> Result:
    result = by_group(name, columns, selection, study, "never", pools)
    if selection.scores.empty:
        nothing = Note("needs_data", "There are no valid pairwise verdicts to study.")
        return Result(name, result.table, result.details, result.caveats, [*stale_notes(selection), nothing])
    return result


def without_verdicts(name: str, columns: list[str], dataset: Dataset) -> Result:
    needs = Note(
        "needs_data", "This study needs pairwise verdicts, and the data hold none. Judge in pairs, or import some."
    )
    return Result(name, frame([], columns), {}, list(dataset.notes), [needs])


@dataclass(frozen=True)
class Coded:
    """`verdicts` are `rows`, in their order, under the codes that `models` and `judges` name."""

    rows: pd.DataFrame
    verdicts: Verdicts
    models: list[str]
    judges: list[str]
    bootstrap: Bootstrap

    @classmethod
    def of(cls, selection: Selection) -> "Coded":
        rows = selection.scores.sort_values(COMPARISON, ignore_index=True)
        # Sample numbers the clusters by what is in them, which here includes the opponent.
        sample = Sample.of(rows.assign(criterion=rows["model_second"]), selection.options)
        codes = sample.rows.sort_index()
        sides, models = pd.factorize(pd.concat([rows["model_first"], rows["model_second"]]), sort=True)
        item, judge, repeat, cluster = (
            codes[name].to_numpy(np.int64) for name in ("item", "judge", "repeat", "cluster")
        )
        verdicts = Verdicts(
            rows["score"].to_numpy(float),
            item,
            sides[: len(rows)],
            sides[len(rows) :],
            judge,
            pd.factorize(rows["criterion"], sort=True)[0],
            repeat,
            cluster,
            len(models),
            len(sample.judges),
            sample.bootstrap.clusters,
        )
        return cls(rows, verdicts, list(models), sample.judges, sample.bootstrap)

    def notes(self) -> list[Note]:
        notes: list[Note] = []
        if self.verdicts.criterion.any():
            notes.append(
                Note(
                    "criteria_pooled",
                    "Verdicts on all the criteria are pooled. --criterion or --by criterion parts them.",
                )
            )
        return notes + few_clusters_notes(self.bootstrap.clusters)
