"""The judges' and people's scores of the same answers, side by side."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note
from ...spec.dataset import JUDGMENT, OVERALL
from ...stats.estimate import FloatArray, IntArray, mean_of
from ...stats.means import judge_severity
from ...stats.resampling import Bootstrap

_ANSWER, _ENDS = ["item", "model"], ["scale_low", "scale_high"]


@dataclass(frozen=True)
class Matched:
    """One criterion, or the overall score. The arrays run over answers, and NaN is a missing score."""

    judges: dict[str, FloatArray]
    panel: FloatArray
    people: FloatArray  # answers x persons
    item: IntArray
    model: IntArray
    cluster: IntArray
    bootstrap: Bootstrap

    @property
    def consensus(self) -> FloatArray:
        return _mean(self.people)

    def rated(self, cluster_of_item: IntArray) -> "Matched":
        """The answers that people rated, with resamples of those alone."""
        keep = np.isfinite(self.people).any(axis=1)
        clusters, cluster = np.unique(cluster_of_item[self.item[keep]], return_inverse=True)
        judges = {name: scores[keep] for name, scores in self.judges.items()}
        bootstrap = replace(self.bootstrap, clusters=max(len(clusters), 1))
        return Matched(
            judges, self.panel[keep], self.people[keep], self.item[keep], self.model[keep], cluster, bootstrap
        )


@dataclass(frozen=True)
class Comparison:
    """`parts` are by criterion; the first is the one that findings are about."""

    parts: dict[str, Matched]
    panel: Sample
    people: Sample
    clusters: IntArray  # of the rated items, numbered by both sides' scores, so that no name changes a resample
    notes: list[Note]
    sides: tuple[Sample, Sample]  # the judges' and people's scores behind the first part

    @property
    def main(self) -> Matched:
        return next(iter(self.parts.values()))

    @property
    def persons(self) -> list[str]:
        return self.people.judges

    @property
    def same_scale(self) -> bool:
        return self.panel.scale == self.people.scale

    def on_peoples_scale(self, scores: FloatArray) -> FloatArray:
        (low, high), (bottom, top) = self.panel.scale, self.people.scale
        return bottom + (scores - low) * (top - bottom) / (high - low)

    def passing(self, judges_mark: float | None, peoples_mark: float | None) -> "Comparison":
        """The first part, with each judgment a pass or a fail."""
        panel, people = self.sides[0].passing(judges_mark), self.sides[1].passing(peoples_mark)
        return Comparison({OVERALL: _matched(panel, people)}, panel, people, self.clusters, [], (panel, people))

    @classmethod
    def of(cls, selection: Selection) -> "Comparison | None":
        """None if people rated no answer that a judge scored."""
        scores, people, notes = _comparable(selection.scores, selection.people)
        if people.empty:
            return None
        options = selection.options
        panel = selection.sample if len(scores) == len(selection.scores) else Sample.of(scores, options)
        whole = _whole_judgments(people, scores)
        if partial := len(people[~whole].drop_duplicates(JUDGMENT)):
            notes.append(
                Caution(
                    "partial_judgments",
                    "People left some criteria empty in {judgments}. Those count for the criteria that they have, "
                    "and not for the overall score.",
                    judgments=counted(partial, "judgment"),
                )
            )
        rated = Sample.of(people, options)
        ours, theirs = panel.overall_and_criteria(), rated.overall_and_criteria()
        if partial:
            theirs[OVERALL] = rated.part(whole)
            rated = theirs[OVERALL] if whole.any() else rated  # under --total, only whole judgments show the scale
        names = [name for name in ours if name in theirs]
        if len(names) == 2 == len(ours) and (options.by == "criterion" or options.criterion):
            names = names[1:]
        joint = Sample.of(pd.concat([scores[scores["item"].isin(rated.items)], people]), options)
        clusters = np.zeros(len(panel.items), dtype=np.int64)
        clusters[pd.Index(panel.items).get_indexer(pd.Index(joint.items))[joint.rows["item"]]] = joint.rows["cluster"]
        parts = {name: _matched(ours[name], theirs[name]) for name in names}
        return cls(parts, panel, rated, clusters, notes, (ours[names[0]], theirs[names[0]]))


def _mean(scores: FloatArray) -> FloatArray:
    # Rounded, so that means that are equal on paper tie.
    return mean_of(scores, 1).round(9)


def _among(rows: pd.DataFrame, others: pd.DataFrame, key: list[str]) -> np.ndarray:
    return np.asarray(pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(others[key].drop_duplicates())))


def _comparable(scores: pd.DataFrame, people: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """Both sides' scores, cut down so that their overall scores are of the same answers and criteria."""
    notes: list[Note] = []
    people = people[people["item"].isin(scores["item"].unique())]
    if unscored := len(people[~(judged := _among(people, scores, _ANSWER))].drop_duplicates(_ANSWER)):
        text = Note(
            "answers_without_scores",
            "People rated {answers} that no judge scored; those are left out.",
            answers=counted(unscored, "answer"),
        )
        people, notes = people[judged], [text]
    if len(sizes := people.groupby(_ENDS).size()) > 1:
        own = tuple(scores[_ENDS].iloc[0])
        low, high = own if own in sizes.index else sizes.index[int(sizes.argmax())]
        people = people[(people["scale_low"] == low) & (people["scale_high"] == high)]
        notes.append(
            Caution(
                "several_scales",
                "People used several scales. Only their scores from {low:g} to {high:g} count here.",
                low=low,
                high=high,
            )
        )
    ours, theirs = set(scores["criterion"][_among(scores, people, _ANSWER)]), set(people["criterion"])
    if ours and not ours & theirs:
        notes.append(
            Caution(
                "criteria_differ",
                "The judges and people share no criterion, so only their overall scores are compared.",
            )
        )
    elif one_sided := ours ^ theirs:
        scores, people = (rows[~rows["criterion"].isin(one_sided)] for rows in (scores, people))
        notes.append(
            Caution(
                "criteria_differ",
                "Criteria that only the judges or only people scored are left out, of the overall score too: {names}.",
                names=listing(sorted(one_sided)),
            )
        )
    if ours & theirs:
        people = people[_among(people, scores, [*_ANSWER, "criterion"])]
    return scores, people, notes


def _whole_judgments(people: pd.DataFrame, scores: pd.DataFrame) -> pd.Series:
    """Whether each of people's scores is part of a judgment with all its item's criteria."""
    shared = set(people["criterion"].unique()) <= set(scores["criterion"].unique())
    asked = (scores if shared else people).groupby("item")["criterion"].nunique()
    return people.groupby(JUDGMENT)["criterion"].transform("size") >= people["item"].map(asked)


def _matched(panel: Sample, people: Sample) -> Matched:
    table = panel.ratings.by_answer()
    given = np.full((len(table.item), len(people.judges)), np.nan)
    if len(people.rows):
        theirs, size = people.ratings, len(panel.models)
        item = pd.Index(panel.items).get_indexer(pd.Index(people.items))[theirs.item]
        model = pd.Index(panel.models).get_indexer(pd.Index(people.models))[theirs.model]
        given[np.searchsorted(table.item * size + table.model, item * size + model), theirs.judge] = theirs.score
    present = np.isfinite(table.scores).any(axis=0)
    scores = table.scores[:, present]
    # An answer that the most lenient judge missed must not look worse for it.
    leniency = judge_severity(panel.ratings).value[present] if np.isnan(scores).any() else 0
    judges = dict(zip(np.array(panel.judges)[present].tolist(), scores.T, strict=True))
    return Matched(judges, _mean(scores - leniency), given, table.item, table.model, table.cluster, panel.bootstrap)
