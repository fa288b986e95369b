"""Does a judge give the same answer the same score twice?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame, rows_of
from ...results.wording import reasons, spoken
from ...stats import repeats
from ...stats.alpha import alpha
from ...stats.estimate import Estimate
from ...stats.means import model_means
from ...stats.ratings import AnswerTable, Ratings

COLUMNS = ["judge", "criterion", "estimate", "ci_low", "ci_high", "exact_agreement", "n_identical", "n_units"]
COLUMNS += ["spread", "repeats", "ranking_changes", "leader_changes"]
_RANKINGS = ["judge", "criterion", "repeat", "model", "mean", "rank"]


@dataclass(frozen=True)
class _Repeated:
    """One judge on one criterion. `ranks` has no rows where fewer than two models can be ranked."""

    statistics: dict[str, Estimate]
    answers: int
    identical: int
    repeats: int
    ranks: pd.DataFrame

    def changes(self, leader_only: bool = False) -> bool | None:
        ranks = self.ranks["rank"] == 1 if leader_only else self.ranks["rank"]
        return bool((ranks.groupby(self.ranks["model"]).nunique() > 1).any()) if len(ranks) else None

    def cells(self) -> dict[str, object]:
        return {
            **cells(self.statistics["alpha_ordinal"]),
            **{name: self.statistics[name].value for name in ("exact_agreement", "spread")},
            "n_identical": self.identical,
            "n_units": self.answers,
            "repeats": self.repeats,
            "ranking_changes": self.changes(),
            "leader_changes": self.changes(leader_only=True),
        }


def retest_reliability(selection: Selection) -> Result:
    return by_group("stability", COLUMNS, selection, _stability, "within_judge")


def _stability(selection: Selection) -> Result:
    sample, options = selection.sample, selection.options
    parts = sample.overall_and_criteria()
    if options.by == "criterion" or (options.criterion and len(sample.criteria) == 1):
        parts = sample.by_criterion()
    labels = sorted(selection.scores["repeat"].unique())
    tables = {name: _by_repeat(part, len(labels)) for name, part in parts.items()} if len(labels) > 1 else {}
    found = {
        (judge, criterion): _repeated(sample, by_judge[code], labels)
        for code, judge in enumerate(sample.judges)
        for criterion, by_judge in tables.items()
        if len(by_judge[code].item)
    }
    if not found:
        needs = Note(
            "needs_data",
            "Stability needs a judge that scored the same answers twice: set repeats = 2 in the study file.",
        )
        return Result("stability", frame([], COLUMNS), {}, [], [needs])

    keyed = [({"judge": judge, "criterion": criterion}, one) for (judge, criterion), one in found.items()]
    details = {
        "statistics": frame(
            key | {"statistic": name, **cells(estimate), "reason": estimate.reason}
            for key, one in keyed
            for name, estimate in one.statistics.items()
        ),
        "rankings": frame((key | row for key, one in keyed for row in rows_of(one.ranks)), _RANKINGS),
    }
    first = {judge: one for (judge, criterion), one in found.items() if criterion == next(iter(parts))}
    summary = [_headline(judge, one) for judge, one in first.items()]
    varied = {judge for (judge, _), one in found.items() if one.identical < one.answers}
    if frozen := [judge for judge in first if judge not in varied]:
        summary.append(
            Caution(
                "identical_repeats",
                "Every repeat by {judges} is identical, as is usual at temperature 0 or from a cache. That shows "
                "only that the same prompt gets the same score, and such repeats add no information.",
                judges=listing(frozen),
            )
        )
    notes = [
        Note(
            "method",
            "estimate is Krippendorff's ordinal alpha with a judge's repeats as the raters. exact_agreement is the "
            "share of answers on which all repeats agree, so it falls as repeats are added. A stable judge can still "
            "be wrong.",
        )
    ]
    if once := [judge for judge in sample.judges if judge not in first]:
        notes.append(Note("not_repeated", "No answer was scored twice by {judges}.", judges=listing(once)))
    notes += reasons(
        (f"{judge} ({criterion})", one.statistics["alpha_ordinal"]) for (judge, criterion), one in found.items()
    )
    notes += [
        note for note in sample_notes(selection) if note.kind != "repeats_averaged"
    ]  # true of every study but this
    table = frame((key | one.cells() for key, one in keyed), COLUMNS).astype({"spread": float})
    return Result("stability", table, details, notes, summary)


def _by_repeat(sample: Sample, count: int) -> list[AnswerTable]:
    """For each judge, a column per repeat and a row per answer that it scored more than once."""
    each = {code: sample.part(sample.rows["repeat"] == code).ratings for code in sample.rows["repeat"].unique()}
    score, item, model, judge, cluster = (
        np.concatenate([getattr(ratings, name) for ratings in each.values()])
        for name in ("score", "item", "model", "judge", "cluster")
    )
    repeat = np.repeat(list(each), [len(ratings.score) for ratings in each.values()])
    ratings = Ratings(score, item, model, repeat, cluster, len(sample.models), count, sample.bootstrap.clusters)
    tables = [ratings.where(judge == code).by_answer() for code in range(len(sample.judges))]
    return [table.where(np.isfinite(table.scores).sum(axis=1) > 1) for table in tables]


def _repeated(sample: Sample, table: AnswerTable, labels: list[int]) -> _Repeated:
    given = table.scores, table.cluster, sample.bootstrap
    statistics = {
        "alpha_ordinal": alpha(*given, "ordinal"),
        "alpha_interval": alpha(*given, "interval"),
        "exact_agreement": repeats.share_identical(*given),
        "spread": repeats.spread(*given),
    }
    same, most = int(repeats.identical(table.scores).sum()), int(np.isfinite(table.scores).sum(axis=1).max())
    return _Repeated(statistics, len(table.item), same, most, _ranks(sample, table, labels))


def _ranks(sample: Sample, table: AnswerTable, labels: list[int]) -> pd.DataFrame:
    """The leaderboard of each repeat alone, on the same answers, so that a gap is not taken for a change of mind."""
    seen = np.isfinite(table.scores)
    # A repeat of a few answers only would leave few that are in every repeat.
    kept = np.flatnonzero(seen.sum(axis=0) >= np.sort(seen.sum(axis=0))[-2] / 2)
    table = table.where(seen[:, kept].all(axis=1))
    models, rows = np.unique(table.model), []
    for repeat in kept if len(models) > 1 else []:
        codes = table.item, table.model, table.item * 0, table.cluster
        ratings = Ratings(table.scores[:, repeat], *codes, len(sample.models), 1, sample.bootstrap.clusters)
        means = model_means(ratings).value[models].round(9)
        rows += [
            (labels[repeat], sample.models[models[at]], means[at], 1 + int((means > means[at]).sum()))
            for at in np.argsort(-means, kind="stable")
        ]
    return pd.DataFrame(rows, columns=_RANKINGS[2:])


def _headline(judge: str, found: _Repeated) -> Note:
    text = Note(
        "stability",
        "{judge} gave the same score in every repeat to {same:,} of {answers} ({share:.0%}). Its alpha with itself "
        "is {alpha}, and its scores of one answer have a standard deviation of {spread}.",
        judge=judge,
        same=found.identical,
        answers=counted(found.answers, "answer"),
        share=found.identical / found.answers,
        alpha=spoken(found.statistics["alpha_ordinal"]),
        spread=spoken(found.statistics["spread"], unit=" points"),
    )
    if found.changes() is None:
        return text
    if found.changes(leader_only=True):
        leaders = listing(sorted(set(found.ranks.loc[found.ranks["rank"] == 1, "model"])))
        return text.then(phrase("First place depends on the repeat: {models}.", models=leaders))
    if found.changes():
        return text.then(phrase("Its ranking of the models changes between repeats, but not in first place."))
    return text.then(phrase("Its ranking of the models is the same in every repeat."))
