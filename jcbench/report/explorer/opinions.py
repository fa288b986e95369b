"""What the explorer lists: an answer, or a pair of answers, with what each judge made of it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from ...analysis.grouping import groups_of
from ...analysis.selection import Selection
from ...results.answer_links import filter_of

Key = tuple[str, tuple[str, ...]]  # an entry's item and models
Reply = tuple[Key, str, str, str]  # then the judge, what tells it from that judge's other replies, and the text


@dataclass(slots=True)
class Opinion:
    judge: str
    person: bool = False  # outside the panel
    score: float | None = None  # of a pair, the share of verdicts for the first model
    verdict: str = ""
    criteria: dict[str, float] = field(default_factory=dict)  # where there are several
    winners: list[tuple[str, str]] = field(default_factory=list)  # of a pair, in each order
    failed: list[str] = field(default_factory=list)  # statuses
    from_panel: float | None = None
    from_people: float | None = None


@dataclass(slots=True)
class Entry:
    item: str
    models: tuple[str, ...]
    filters: dict[str, str]
    read_replies: Callable[[list[str]], Iterable[Reply]]  # on some items; a database's are read only if they fit
    width: float = 1  # of the scale, so that gaps on different scales can be sorted together
    peoples_width: float = 1
    opinions: dict[str, Opinion] = field(default_factory=dict)
    statuses: set[str] = field(default_factory=set)
    spread: float | None = None
    from_people: float | None = None

    @property
    def panel(self) -> dict[str, float]:
        return {name: one.score for name, one in self.opinions.items() if one.score is not None and not one.person}

    @property
    def dispute(self) -> float:
        return round(max((self.spread or 0) / self.width, abs(self.from_people or 0) / self.peoples_width), 9)

    def compare_judges(self, leniency: Mapping[str, float]) -> None:
        """`spread` is the one of the items study. A judge's distance is from the mean of the others."""
        if len(given := self.panel) < 2:
            return
        level = {judge: score - leniency.get(judge, 0) for judge, score in given.items()}
        # Judges who gave one score do not differ, however their habits do.
        differ, total = len(set(given.values())) > 1, sum(level.values())
        self.spread = (max(level.values()) - min(level.values())) * differ
        for judge, score in level.items():
            self.opinions[judge].from_panel = (score - (total - score) / (len(level) - 1)) * differ


def filtered_groups(selection: Selection) -> Iterator[tuple[dict[str, str], Selection]]:
    """The studies' groups, each with the filter that finds it."""
    by = selection.options.by
    for labels, group in groups_of(selection):
        yield {filter_of(by): labels[by]} if by else {}, group


def axes_of(selection: Selection) -> dict[str, str]:
    items = pd.concat([selection.answers["item"], selection.judgments["item"], selection.scores["item"]])
    rows = items.drop_duplicates().to_frame()
    return dict(zip(rows["item"], selection.column(rows.reset_index(drop=True), "axis"), strict=True))
