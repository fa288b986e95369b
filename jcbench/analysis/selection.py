"""The part of a dataset that a study's options ask for."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option, suggestion
from ..language import phrase
from ..readers.cells import identifier
from ..readers.headers import ROLES
from ..spec.dataset import CORRECT, EXACT_MATCH, HUMAN, STALE, Dataset
from ..stats.ratings import distinct
from .options import Options
from .sample import Sample, asked_criteria

NO_VALUE = "(none)"
ALL = "all"
T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    """`scores` are the panel's; `exact` (multiple choice) and `people` are kept apart from them."""

    dataset: Dataset
    options: Options
    scores: pd.DataFrame
    exact: pd.DataFrame
    people: pd.DataFrame
    judgments: pd.DataFrame  # the panel's, failed ones too
    answers: pd.DataFrame
    stale: pd.DataFrame  # the panel's and people's judgments that are left out for their reference

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.scores, self.options)

    @cached_property
    def _found(self) -> dict[Callable[..., Any], Any]:
        return {}

    def once(self, finding: Callable[["Selection"], T]) -> T:
        """For what every study of a report asks of the same scores. The caller must not change it."""
        if finding not in self._found:
            self._found[finding] = finding(self)
        found: T = self._found[finding]
        return found

    def column(self, rows: pd.DataFrame, name: str, keyword: str = "") -> pd.Series:
        """A column of the scores, or an item field, for each of `rows`, as text."""
        if name in ("item", "model", "judge", "criterion", "repeat"):
            return rows[name].astype(str)
        items = self.dataset.items
        if name not in items:  # a header such as `question` is stored under its role
            name = next((role for role, headers in ROLES.items() if name in headers and role in items), name)
        if name not in items and keyword:
            known = [*items.columns, "model", "judge", "criterion", "repeat"]
            raise InputError(
                f"{option(keyword)}: the scores have no column or item field '{name}'. {suggestion(name, known)}"
            )
        values = items[name].map(identifier) if name in items else pd.Series(None, index=items.index, dtype="str")
        codes, names = pd.factorize(rows["item"])
        of_items = values.set_axis(items["item"]).reindex(names).astype("str").fillna(NO_VALUE)
        found = pd.Series(of_items.array.take(codes), rows.index, name="item")
        if name == "axis" and "judge" in rows and (of_items == NO_VALUE).any():
            found = found.mask((found == NO_VALUE) & (rows["judge"] == EXACT_MATCH), EXACT_MATCH)
        return found

    def named_judge(self, name: str | None) -> str | None:
        """What --judge was given, as text. It must be on the panel."""
        if name is None:
            return None
        if (name := str(name)) not in (known := set(self.judgments["judge"].unique())):
            raise InputError(f"{option('judge')}: the panel has no judge '{name}'. {suggestion(name, known)}")
        return name

    def where(self, name: str, values: Collection[str]) -> "Selection":
        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            applies = name in rows or name not in ("model", "judge", "criterion", "repeat")
            return rows[self.column(rows, name).isin(values)] if applies else rows

        people = self.people if name == "judge" else kept(self.people)
        parts = kept(self.scores), kept(self.exact), people, kept(self.judgments), kept(self.answers), kept(self.stale)
        return Selection(self.dataset, self.options, *parts)

    def with_exact(self) -> "Selection":
        """Multiple-choice scores as one more axis."""
        if self.exact.empty:
            return self
        return replace(self, scores=pd.concat([self.scores, self.exact]), exact=self.exact[:0])

    def with_exact_if_apart(self) -> "Selection":
        """Only where they would share no table with the panel's scores."""
        return self.with_exact() if self.options.by in ("axis", "judge") or self.scores.empty else self

    def only(self, scores: pd.DataFrame) -> "Selection":
        same = scores is self.scores and self.exact.empty
        return self if same else replace(self, scores=scores, exact=self.exact[:0])

    def labels(self, column: str, keyword: str = "") -> pd.Series:
        """Each score's value of a column. A value whose scores mix scales gives a label per scale."""
        labels = self.column(self.scores, column, keyword)
        if set(labels.unique()) <= {NO_VALUE, EXACT_MATCH}:
            labels = labels.replace(NO_VALUE, ALL)
        if self.mixes_scales and (mixed := self.scales.groupby(labels).transform("nunique") > 1).any():
            labels = labels.mask(mixed, labels + " (" + self.scales.astype("str") + ")")
        return labels

    def parts(self, column: str, keyword: str = "") -> dict[str, Sample]:
        return self.sample.parts(self.labels(column, keyword))

    @cached_property
    def mixes_scales(self) -> bool:
        ends_vary = any(self.scores[end].min() < self.scores[end].max() for end in ("scale_low", "scale_high"))
        return (ends_vary or self.options.total) and self.scales.nunique() > 1

    @property
    def a_judge_mixes_scales(self) -> bool:
        return self.mixes_scales and self.scales.groupby(self.scores["judge"]).nunique().max() > 1

    @cached_property
    def scales(self) -> pd.Series:
        """Each score's scale, as a label. Under --total, that of the sum over its item's criteria."""
        rows = self.scores
        ends = rows[["scale_low", "scale_high"]].assign(count=1)
        if self.options.total:
            key = ["item", "judge", "scale_low", "scale_high"]
            counts = asked_criteria(rows, *key[2:]).groupby(key).size()
            ends["count"] = counts.reindex(pd.MultiIndex.from_frame(rows[key])).to_numpy()
        first, code = distinct(*(pd.factorize(column)[0] for _, column in ends.items()))
        labels = [
            phrase("{low} to {high}", low=f"{low * count:g}", high=f"{high * count:g}")
            for low, high, count in ends.iloc[first].to_numpy()
        ]
        return pd.Series(np.array(labels, dtype=object)[code], rows.index, object)


def select_scores(dataset: Dataset, options: Options) -> Selection:
    """For a study that takes scores, and not pairwise verdicts."""
    if dataset.only_verdicts:
        raise InputError(
            f"{dataset.name}: it holds pairwise verdicts and no scores, and this study takes scores. "
            "position, leaderboard and self-preference read verdicts."
        )
    return select(dataset, options)


def select(dataset: Dataset, options: Options) -> Selection:
    scores, judgments, answers = dataset.scores, dataset.judgments, dataset.answers
    if len(unanswered := unanswered_choices(dataset, answers)):
        wrong = unanswered[["item", "model"]].assign(judge=EXACT_MATCH, criterion=CORRECT, repeat=0, score=0.0)
        scores = pd.concat([scores, wrong.assign(scale_low=0.0, scale_high=1.0)], ignore_index=True)
    judges = set(judgments["judge"].unique())
    excluded = matching(options.exclude, judges | set(answers["model"].unique()), "exclude", "model or judge")
    people = {name for name in judges if name.startswith(HUMAN)}
    panel = matching(options.judges, judges, "judges", "judge") or judges - people - {EXACT_MATCH} or people
    panel -= excluded | {EXACT_MATCH}
    scores = scores[~scores["model"].isin(excluded) & ~scores["judge"].isin(excluded)]
    is_stale = judgments["status"] == STALE
    stale, judgments = judgments[is_stale & ~judgments["model"].isin(excluded)], judgments[~is_stale]
    stale = stale[stale["judge"].isin(panel | people - excluded)]
    everything = Selection(dataset, options, scores, scores[:0], scores[:0], judgments, answers, stale)
    scores = scores.assign(cluster=_clusters(everything))
    selection = replace(
        everything,
        scores=scores[scores["judge"].isin(panel)],
        exact=scores[scores["judge"] == EXACT_MATCH],
        people=scores[scores["judge"].isin(people - panel)],
        judgments=judgments[judgments["judge"].isin(panel) & ~judgments["model"].isin(excluded)],
        answers=answers[~answers["model"].isin(excluded)],
    )
    for name, asked in (("axis", options.axis), ("criterion", options.criterion)):
        if asked:
            known = set(everything.column(scores, name).unique())
            selection = selection.where(name, matching(asked, known, name, name))
    return selection


def unanswered_choices(dataset: Dataset, answers: pd.DataFrame) -> pd.DataFrame:
    """Multiple-choice questions on which a model refused, ran out of tokens or gave no final text.

    Exact match is the share answered rightly, so these count as wrong. Left out, they would reward a model for
    giving up on the hard ones. A failed call is not the model's doing, and stays missing.
    """
    items = dataset.items
    if "exact_match" not in items:
        return answers[:0]
    choices = items["item"][items["exact_match"].notna()]
    return answers[answers["item"].isin(choices) & answers["status"].isin(["truncated", "refused", "unparsed"])]


def matching(asked: tuple[str, ...], known: set[str], keyword: str, noun: str) -> set[str]:
    """Names as given, split at commas, or matched by a pattern such as `human:*`."""
    found: set[str] = set()
    for text in asked:
        for name in [text] if text in known else [part.strip() for part in text.split(",")]:
            matches = {name} & known or {other for other in known if fnmatchcase(other, name)}
            if not matches:
                raise InputError(f"{option(keyword)}: the scores have no {noun} '{name}'. {suggestion(name, known)}")
            found |= matches
    return found


def _clusters(selection: Selection) -> pd.Series:
    rows, field = selection.scores, selection.options.cluster
    if field is None:
        return rows["item"]
    if field in ("model", "judge", "criterion", "repeat"):
        fields = listing(selection.dataset.items.columns)
        raise InputError(f"{option('cluster')} takes a field of the items ({fields}), since items are resampled whole.")
    values = selection.column(rows, field, "cluster")
    return ("=" + values).where(values != NO_VALUE, "#" + rows["item"])  # an item without one stands alone
