"""An entry for each item and pair of models, with the verdicts in both orders."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from typing import Any

import pandas as pd

from ...analysis.selection import Selection
from ...language import joined, phrase
from ...results.answer_links import VERDICTS
from ...spec.dataset import COMPARISON, TIE
from .opinions import Entry, Key, Opinion, Reply, axes_of, filtered_groups

ORDER_MATTERED = "order_mattered"


def compared_pairs(selection: Selection) -> list[Entry]:
    axes, scale = axes_of(selection), {"scale": VERDICTS}
    return [entry for filters, group in filtered_groups(selection) for entry in _entries(group, axes, filters | scale)]


def _verdicts(rows: pd.DataFrame) -> Iterator[tuple[Key, Any, str]]:
    """Each with its pair, and what tells it from the judge's other verdicts on the pair."""
    several = rows["criterion"].nunique() > 1
    for row in rows.sort_values(["criterion", "model_first", "repeat"]).itertuples():
        order = phrase("with {model} first", model=row.model_first)
        pair = (str(row.item), tuple(sorted([str(row.model_first), str(row.model_second)])))
        yield pair, row, joined([row.criterion, order], ", ") if several else order


def _entries(group: Selection, axes: dict[str, str], filters: dict[str, str]) -> list[Entry]:
    rows = pd.concat([group.judgments, group.stale, group.people.assign(status="ok")])
    people, reader = set(group.people["judge"]), partial(_replies, group, rows)
    entries: dict[Key, Entry] = {}
    given: dict[tuple[Key, str], list[Any]] = {}
    for pair, row, label in _verdicts(rows):
        entry = entries.setdefault(pair, Entry(*pair, {"axis": axes.get(row.item, "")} | filters, reader))
        opinion = entry.opinions.setdefault(row.judge, Opinion(row.judge, row.judge in people))
        if row.status == "ok":
            opinion.winners.append((label, phrase("a tie") if row.winner == TIE else row.winner))
            given.setdefault((pair, row.judge), []).append(row)
        else:
            opinion.failed.append(row.status)
    for (pair, judge), own in given.items():
        entry = entries[pair]
        opinion, one = entry.opinions[judge], entry.models[0]
        opinion.score = fmean((row.winner == one) + (row.winner == TIE) / 2 for row in own)
        winners = {winner for _, winner in opinion.winners}
        opinion.verdict = winners.pop() if len(winners) == 1 else phrase("verdicts differ")
        if _order_mattered(own):
            entry.statuses.add(ORDER_MATTERED)
    for entry in entries.values():
        entry.compare_judges({})
        _add_distances(entry)
    return list(entries.values())


def _order_mattered(verdicts: list[Any]) -> bool:
    """A criterion and repeat has one verdict in each order."""
    asked = {(row.criterion, row.repeat) for row in verdicts}
    return len({(row.criterion, row.repeat, row.winner) for row in verdicts}) > len(asked)


def _add_distances(entry: Entry) -> None:
    people = [one.score for one in entry.opinions.values() if one.person and one.score is not None]
    if people and entry.panel:
        entry.from_people = fmean(entry.panel.values()) - fmean(people)
        for judge, score in entry.panel.items():
            entry.opinions[judge].from_people = score - fmean(people)


def _replies(group: Selection, rows: pd.DataFrame, items: list[str]) -> Iterator[Reply]:
    for pair, row, label in _verdicts(rows[COMPARISON].merge(group.dataset.verdict_replies(items))):
        yield pair, row.judge, label, row.reply
