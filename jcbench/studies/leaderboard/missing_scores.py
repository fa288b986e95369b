"""Which answers and judgments are missing, as against never asked for, and what that could do to the means."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.rotated_design import rotation_size
from ...analysis.selection import Selection
from ...analysis.standings import Standings
from ...errors import listing
from ...language import Caution, Note, joined, phrase
from ...stats.estimate import BoolArray, IntArray
from ...stats.ratings import Ratings


def _seen(rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> BoolArray:
    seen = np.zeros(shape, dtype=bool)
    seen[rows, columns] = True
    return seen


def _asked_and_failed(selection: Selection) -> tuple[BoolArray, BoolArray]:
    """Items x models. An item that a model was never asked is no failure.

    Scores that come without answers do not say what was asked. If most models have nine items in ten, one that has at
    least half is taken to have been asked them all, and to have failed the rest.
    """
    sample, answers = selection.sample, selection.answers
    ratings, shape = sample.ratings, (len(sample.items), len(sample.models))
    item, model = (
        pd.Index(names).get_indexer(pd.Index(answers[column]))
        for column, names in (("item", sample.items), ("model", sample.models))
    )
    known, broke = (item >= 0) & (model >= 0), (answers["status"] != "ok").to_numpy()
    scored, recorded = _seen(ratings.item, ratings.model, shape), _seen(item[known], model[known], shape)
    share = scored.mean(axis=0)
    presumed = ((share >= 0.9).mean() >= 0.5) & (share >= 0.5) & ~recorded
    presumed[:, model[known & (answers["text"].notna().to_numpy() | broke)]] = False
    failed = presumed | _seen(item[known & broke], model[known & broke], shape)
    return scored | recorded | presumed, failed & ~scored


def failures_at_floor(selection: Selection) -> tuple[Ratings, int] | None:
    """The ratings with the lowest score from each of its item's judges for a failed answer, and how many those are."""
    sample, failed = selection.sample, _asked_and_failed(selection)[1]
    if not failed.any():
        return None
    ratings, cluster = sample.ratings, np.zeros(len(failed), dtype=np.int64)
    cluster[ratings.item] = ratings.cluster
    judged = _seen(ratings.item, ratings.judge, (len(failed), ratings.judges))
    item, model, judge = np.nonzero(failed[:, :, None] & judged[:, None, :])
    floored = replace(
        ratings,
        score=np.append(ratings.score, np.full(len(item), sample.scale[0])),
        item=np.append(ratings.item, item),
        model=np.append(ratings.model, model),
        judge=np.append(ratings.judge, judge),
        cluster=np.append(ratings.cluster, cluster[item]),
    )
    return floored, int(failed.sum())


def gap_notes(selection: Selection, standings: Standings) -> list[Note]:
    sample, means = selection.sample, standings.means
    if means.complete:
        return []
    effects = joined([phrase("judge"), phrase("item")], " and ")
    how = phrase("The means are adjusted for {effects} effects, so they are not plain averages.", effects=effects)
    notes, names, (low, high) = [_what_is_missing(selection).then(how)], np.array(sample.models), sample.scale
    if len(beyond := names[(means.value < low - 1e-9) | (means.value > high + 1e-9)]):
        template = "The adjustment takes {models} beyond the scale; the scale's end is shown instead."
        notes.append(Caution("beyond_scale", template, models=listing(beyond)))
    if len(lone := names[means.clusters == 1]):
        template = "With a single item, {models} cannot be resampled, and so has no part in p_best."
        notes.append(Caution("single_item", template, models=listing(lone)))
    return notes


def _what_is_missing(selection: Selection) -> Note:
    """A judgment is due where the model was asked the item, and the judge scored both that item and that model."""
    sample, asked = selection.sample, _asked_and_failed(selection)[0]
    ratings = sample.ratings
    on_item = _seen(ratings.item, ratings.judge, (len(asked), ratings.judges))
    on_model = _seen(ratings.model, ratings.judge, (ratings.models, ratings.judges))
    absent = (asked * (on_item.astype(float) @ on_model.T)).sum(axis=0).astype(int) - np.bincount(ratings.model)
    if absent.any():
        most = np.argsort(-absent, kind="stable")[: np.count_nonzero(absent)]
        return Note(
            "gaps",
            "There are gaps: {missing:,} of {all:,} judgments are missing ({where}).",
            missing=absent.sum(),
            all=absent.sum() + len(ratings.score),
            where=listing(phrase("{name} {count:,}", name=sample.models[at], count=absent[at]) for at in most),
        )
    if selection.once(rotation_size):
        return Note("rotation", "Not every judge scored every item, but on each item all models met the same judges.")
    return Caution("partial_design", "The models did not all meet the same items and judges.")
