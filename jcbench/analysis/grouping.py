"""Running a study once per group and scale."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from ..errors import counted
from ..language import Caution, Note, Phrase, joined, phrase
from ..results.details import Details
from ..results.result import Result, frame, labelled
from ..stats.means import model_effects
from ..stats.threads import one_thread
from .data_notes import data_notes, stale_notes
from .selection import Selection

_FEW_CLUSTERS = 20
_COLUMN_WORDS = ("item", "model", "judge", "criterion", "repeat", "axis", "theme", "scale", "pool")

Group = tuple[dict[str, str], Selection]
Split = Literal["always", "within_judge", "never"]
"""When scores on different scales get tables of their own; a study that says otherwise keeps them apart itself."""


def by_group(
    name: str,
    columns: list[str],
    selection: Selection,
    study: Callable[[Selection], Result],
    split: Split = "always",
    pools: bool = False,
) -> Result:
    """With `pools`, models that no shared items and judges link are studied apart too."""
    with one_thread():
        groups = list(groups_of(selection, split))
        results = [(labels, study(group)) for labels, group in (_pooled(groups) if pools else groups)]
    said_of_data, statuses = selection.once(data_notes)
    notes = list(said_of_data)
    if not results:
        return Result(
            name,
            frame([], columns),
            {"statuses": statuses},
            notes,
            [*stale_notes(selection), Note("needs_data", "There are no scores to study.")],
        )
    if any("scale" in labels for labels, _ in results):
        notes.append(
            Caution("several_scales", "Scores on different scales are never pooled: each scale has its own rows.")
        )
    named = {labels["pool"] for labels, _ in results if pools and "pool" in labels}
    apart = Caution(
        "pools",
        "The models fall into {count} pools that no shared items and judges link. Each is ranked on its own.",
        count=len(named),
    )

    def stacked(tables: list[tuple[dict[str, str], pd.DataFrame]]) -> pd.DataFrame:
        parts = [labelled(table, labels) for labels, table in tables]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    def said(labels: dict[str, str], sentence: Note) -> Note:
        shared = all(sentence in result.notes for _, result in results)
        if not labels or (shared and len(results) > 1):
            return sentence
        return sentence.within(joined(map(_group_name, labels.items()), ", "))

    def detail(key: str) -> pd.DataFrame:
        return stacked([(labels, result.details[key]) for labels, result in results if key in result.details])

    details = Details({key: partial(detail, key) for _, result in results for key in result.details})
    simulated = [Caution("simulated", "These scores are simulated.")] if selection.dataset.simulated else []
    return Result(
        name,
        stacked([(labels, result.table) for labels, result in results]),
        details | {"statuses": statuses},
        [said(labels, note) for labels, result in results for note in result.caveats] + notes,
        simulated
        + stale_notes(selection)
        + [apart] * bool(named)
        + list(dict.fromkeys(said(labels, text) for labels, result in results for text in result.summary)),
    )


def _group_name(label: tuple[str, str]) -> Phrase:
    column, value = label
    name = phrase(column) if column in _COLUMN_WORDS else column
    return phrase("{column} {value}", column=name, value=value)


def groups_of(selection: Selection, split: Split = "always") -> Iterator[Group]:
    by = selection.options.by
    groups: list[Group] = [({}, selection)]
    if by:
        values = sorted(selection.column(selection.scores, by, "by").unique())
        groups = [({by: value}, selection.where(by, [value])) for value in values]
    for labels, group in groups:
        if group.scores.empty:
            continue
        if split == "never" or not (group.mixes_scales if split == "always" else group.a_judge_mixes_scales):
            yield labels, group
            continue
        for scale in sorted(group.scales.unique()):
            yield labels | {"scale": scale}, replace(group, scores=group.scores[group.scales == scale])


def pools_share_no_judge(selection: Selection) -> bool:
    """Whether the models fall into pools, and each judge keeps to one."""
    judges = [set(pool.scores["judge"].unique()) for pool in _pools(selection)] if len(selection.scores) else []
    return len(judges) > 1 and sum(map(len, judges)) == len(set().union(*judges))


def _pooled(groups: list[Group]) -> list[Group]:
    found = [(labels, _pools(group)) for labels, group in groups]
    if all(len(pools) == 1 for _, pools in found):
        return groups
    return [(labels | {"pool": pool_name(at)}, pool) for labels, pools in found for at, pool in enumerate(pools)]


def _pools(selection: Selection) -> list[Selection]:
    """The one with most models first, and of those, the one with most scores."""
    if "model_second" in selection.scores:  # verdicts link the models that they compare, whoever gave them
        sides = selection.scores[["model", "model_second"]].to_numpy().ravel()
        model, names = pd.factorize(sides, sort=True)
        links = sparse.coo_array((np.ones(len(model) // 2), (model[::2], model[1::2])), (len(names), len(names)))
        pool = csgraph.connected_components(links, directed=False)[1]
    else:
        sample = selection.sample
        model, names, pool = sample.ratings.model, np.array(sample.models), model_effects(sample.ratings).pool
    if not pool.max():
        return [selection]
    order = np.lexsort((-np.bincount(pool[model]), -np.bincount(pool)))
    return [inner for code in order for inner in _pools(selection.where("model", list(names[pool == code])))]


def pool_name(place: int) -> str:
    """A to Z, then A1."""
    return chr(ord("A") + place % 26) + str(place // 26 or "")


def with_pool(result: Result) -> Result:
    """The column `pool`, also where all models are in one."""
    return result if "pool" in result.table else replace(result, table=result.table.assign(pool=pool_name(0)))


def sample_notes(selection: Selection) -> list[Note]:
    """What a reader should know about how overall scores were made."""
    sample, notes = selection.sample, list[Note]()
    if partial := sample.partial_judgments:
        notes.append(
            Caution(
                "partial_judgments",
                "{judgments} lacked some criteria. Their overall score allows for how the judge usually scores the "
                "missing ones.",
                judgments=counted(partial, "judgment"),
            )
        )
    if sample.judges_differ_in_criteria:
        notes.append(
            Caution(
                "criteria_differ",
                "Some judges never scored some criteria, so their overall scores are not of the same things.",
            )
        )
    if sample.rows["repeat"].nunique() > 1:
        notes.append(Note("repeats_averaged", "A judge's repeated scores of one answer are averaged."))
    return notes + few_clusters_notes(sample.bootstrap.clusters)


def few_clusters_notes(clusters: int) -> list[Note]:
    note = Caution(
        "few_items", "With only {clusters} items or clusters to resample, intervals are rough.", clusters=clusters
    )
    return [note] if 1 < clusters < _FEW_CLUSTERS else []
