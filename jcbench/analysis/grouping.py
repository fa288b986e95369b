"""Running a study once per group and scale."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

import pandas as pd
from threadpoolctl import threadpool_limits

from ..errors import counted
from ..language import Note, Phrase, joined, phrase
from ..results.result import Result, frame, labelled
from .data_notes import data_notes
from .selection import Selection

_FEW_CLUSTERS = 20
_COLUMN_WORDS = ("item", "model", "judge", "criterion", "repeat", "axis", "theme", "scale")

Split = Literal["always", "within_judge", "never"]
"""When scores on different scales get tables of their own; a study that says otherwise keeps them apart itself."""


def by_group(
    name: str,
    columns: list[str],
    selection: Selection,
    study: Callable[[Selection], Result],
    split: Split = "always",
) -> Result:
    # Threads only slow down matrix products this small.
    with threadpool_limits(1, "blas"):
        results = [(labels, study(group)) for labels, group in _groups(selection, split)]
    notes, statuses = data_notes(selection)
    if not results:
        return Result(
            name,
            frame([], columns),
            {"statuses": statuses},
            notes,
            [Note("needs_data", "There are no scores to study.")],
        )
    if any("scale" in labels for labels, _ in results):
        notes.append(
            Note("several_scales", "Scores on different scales are never pooled: each scale has its own rows.")
        )

    def stacked(tables: list[tuple[dict[str, str], pd.DataFrame]]) -> pd.DataFrame:
        parts = [labelled(table, labels) for labels, table in tables]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    def said(labels: dict[str, str], sentence: Note) -> Note:
        shared = all(sentence in result.notes for _, result in results)
        if not labels or (shared and len(results) > 1):
            return sentence
        return sentence.within(joined(map(_group_name, labels.items()), ", "))

    details = {
        key: stacked([(labels, result.details[key]) for labels, result in results if key in result.details])
        for key in dict.fromkeys(key for _, result in results for key in result.details)
    }
    simulated = [Note("simulated", "These scores are simulated.")] if selection.dataset.simulated else []
    return Result(
        name,
        stacked([(labels, result.table) for labels, result in results]),
        details | {"statuses": statuses},
        [said(labels, note) for labels, result in results for note in result.caveats] + notes,
        simulated + list(dict.fromkeys(said(labels, text) for labels, result in results for text in result.summary)),
    )


def _group_name(label: tuple[str, str]) -> Phrase:
    column, value = label
    name = phrase(column) if column in _COLUMN_WORDS else column
    return phrase("{column} {value}", column=name, value=value)


def _groups(selection: Selection, split: Split) -> Iterator[tuple[dict[str, str], Selection]]:
    by = selection.options.by
    groups: list[tuple[dict[str, str], Selection]] = [({}, selection)]
    if by:
        values = sorted(selection.column(selection.scores, by, "by").unique())
        groups = [({by: value}, selection.where(by, [value])) for value in values]
    for labels, group in groups:
        if group.scores.empty:
            continue
        scales = group.scales(group.scores)
        mixed = scales.groupby(group.scores["judge"]).nunique().max() if split == "within_judge" else scales.nunique()
        if split == "never" or mixed == 1:
            yield labels, group
        else:
            for scale in sorted(scales.unique()):
                yield labels | {"scale": scale}, replace(group, scores=group.scores[scales == scale])


def sample_notes(selection: Selection) -> list[Note]:
    """What a reader should know about how overall scores were made."""
    sample, notes = selection.sample, list[Note]()
    if partial := sample.partial_judgments:
        notes.append(
            Note(
                "partial_judgments",
                "{judgments} lacked some criteria. Their overall score allows for how the judge usually scores the "
                "missing ones.",
                judgments=counted(partial, "judgment"),
            )
        )
    if sample.judges_differ_in_criteria:
        notes.append(
            Note(
                "criteria_differ",
                "Some judges never scored some criteria, so their overall scores are not of the same things.",
            )
        )
    if sample.rows["repeat"].nunique() > 1:
        notes.append(Note("repeats_averaged", "A judge's repeated scores of one answer are averaged."))
    return notes + few_clusters_notes(sample.bootstrap.clusters)


def few_clusters_notes(clusters: int) -> list[Note]:
    note = Note(
        "few_items", "With only {clusters} items or clusters to resample, intervals are rough.", clusters=clusters
    )
    return [note] if 1 < clusters < _FEW_CLUSTERS else []
