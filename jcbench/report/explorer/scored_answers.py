"""An entry for each answer. As in the studies, groups and scales are kept apart."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...language import phrase
from ...spec.dataset import JUDGMENT
from ...stats.means import judge_severity
from ...studies.humans.matched_scores import Comparison
from .opinions import Entry, Opinion, Reply, axes_of, groups_of

_ANSWER = ["item", "model"]
Answer = tuple[str, str]


def scored_answers(selection: Selection) -> list[Entry]:
    selection, entries = selection.with_exact(), []
    axes = axes_of(selection)
    for filters, group in groups_of(selection) if len(selection.scores) else ():
        scales = group.scales
        for scale in sorted(distinct := scales.unique()):
            part = replace(group, scores=group.scores[scales == scale]) if len(distinct) > 1 else group
            entries += _entries(part, _answers(part.scores), axes, filters | {"scale": scale})
    unscored = _answers(selection.answers, selection.judgments) - _answers(selection.scores)
    return entries + _entries(replace(selection, scores=selection.scores[:0]), unscored, axes, {})


def _answers(*tables: pd.DataFrame) -> set[Answer]:
    return {(item, model) for rows in tables for item, model in rows[_ANSWER].drop_duplicates().to_numpy()}


def _entries(part: Selection, answers: Iterable[Answer], axes: dict[str, str], filters: dict[str, str]) -> list[Entry]:
    reader = partial(_replies, part)
    entries = {
        (item, model): Entry(item, (model,), {"axis": axes[item]} | filters, reader) for item, model in sorted(answers)
    }
    if len(part.scores):
        sample = part.sample
        _add_scores(entries, sample, person=False)
        leniency = dict(zip(sample.judges, judge_severity(sample.ratings).value.tolist(), strict=True))
        width = float(np.ptp(sample.scale)) or 1
        for entry in entries.values():
            entry.width = width
            entry.compare_judges(leniency)
    if len(part.people) and entries:
        _add_scores(entries, Sample.of(part.people, part.options), person=True)
        if len(part.scores) and (comparison := Comparison.of(part)):
            _add_distances(entries, comparison)
    _add_failures(entries, part)
    return list(entries.values())


def _add_failures(entries: dict[Answer, Entry], part: Selection) -> None:
    for item, model, judge, status in _failures(part)[[*_ANSWER, "judge", "status"]].to_numpy():
        if entry := entries.get((item, model)):
            entry.opinions.setdefault(judge, Opinion(judge)).failed.append(status)
    for item, model, status in part.answers.loc[part.answers["status"] != "ok", [*_ANSWER, "status"]].to_numpy():
        if entry := entries.get((item, model)):
            entry.statuses.add(status)


def _failures(part: Selection) -> pd.DataFrame:
    return pd.concat([part.judgments[part.judgments["status"] != "ok"], part.stale])


def _add_scores(entries: dict[Answer, Entry], sample: Sample, person: bool) -> None:
    ratings = sample.ratings
    # Both are in the order of item, model and judge.
    means = sample.rows.groupby([*_ANSWER, "judge", "criterion"])["score"].mean().unstack().round(2)
    criteria = [sample.criteria[code] for code in means.columns.to_numpy()] if means.shape[1] > 1 else []
    columns = (ratings.item, ratings.model, ratings.judge, ratings.score, means.to_numpy())
    for item, model, judge, score, parts in zip(*(column.tolist() for column in columns), strict=True):
        if entry := entries.get((sample.items[item], sample.models[model])):
            given = {name: part for name, part in zip(criteria, parts, strict=False) if not math.isnan(part)}
            entry.opinions[sample.judges[judge]] = Opinion(sample.judges[judge], person, score, criteria=given)


def _add_distances(entries: dict[Answer, Entry], comparison: Comparison) -> None:
    """Those of the study of people: on their scale, and on the criteria that both sides scored."""
    matched, names, width = comparison.main, comparison.sides[0], float(np.ptp(comparison.people.scale)) or 1
    consensus = matched.consensus
    gaps = {judge: comparison.on_peoples_scale(scores) - consensus for judge, scores in matched.judges.items()}
    for at in np.flatnonzero(np.isfinite(consensus)):
        entry = entries[names.items[matched.item[at]], names.models[matched.model[at]]]
        own = {judge: float(gap[at]) for judge, gap in gaps.items() if np.isfinite(gap[at])}
        entry.from_people, entry.peoples_width = sum(own.values()) / len(own), width
        for judge, gap in own.items():
            entry.opinions[judge].from_people = gap


def _replies(part: Selection, items: list[str]) -> Iterator[Reply]:
    made = pd.concat([rows[JUDGMENT] for rows in (part.scores, part.people, _failures(part))]).drop_duplicates()
    rows = made.merge(part.dataset.replies(items)[[*JUDGMENT, "reply"]]).sort_values("repeat", kind="stable")
    repeated = rows.duplicated([*_ANSWER, "judge"], keep=False)
    for (item, model, judge, repeat, reply), several in zip(rows.to_numpy(), repeated, strict=True):
        label = phrase("{column} {value}", column=phrase("repeat"), value=repeat) if several else ""
        yield (item, (model,)), judge, label, reply
