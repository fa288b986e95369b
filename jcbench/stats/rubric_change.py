"""What a candidate rubric changes in a panel's scores of the same answers, and whether that is a reason to adopt it.

Each measure is taken under both rubrics on the same resamples of items. Its difference d has the interval
d ± t(n − 1)·s·√(n / (n − 1)), where s is the resamples' standard deviation (Efron and Tibshirani 1993, chapter 12).
`panel` is an answer's mean over judges, net of their leniency.

    alpha_ordinal      Krippendorff's, between the judges
    with_people        Spearman's rho of `panel` and people's mean; the ranks are not redone in a resample
    separation         the models' share of the sum of squares of `panel` within items (eta squared)
    told_apart         the share of pairs of answers to which one judge gives different scores
    self_preference    a judge less the unrelated judges, on its relatives' answers less on the rest; mean over judges
    length_effect      the slope of `panel` on doublings of length, net of item and model

A rubric that only stretches the scores would stretch the last two. So the candidate's are multiplied by
√(shared variance now / under the candidate), which is the judges' mean covariance, or a lone judge's variance.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy

from ..language import phrase
from .alpha import ordinal_alpha
from .estimate import TAIL, BoolArray, Estimate, FloatArray, IntArray, mean_of, ratio, t_estimate
from .length_bias import two_way_residuals
from .paired import holm
from .ratings import AnswerTable
from .resampling import Bootstrap, Statistic, summing, tally

ALPHA, PEOPLE, SEPARATION, TOLD_APART = "alpha_ordinal", "with_people", "separation", "told_apart"
SELF_PREFERENCE, LENGTH, MEAN, FAILURES = "self_preference", "length_effect", "mean", "failures"
FEWEST_ITEMS = 10  # on which a change counts for or against a candidate
# A smaller loss is no reason to refuse a gain. The biases' is a share of the scale, and told_apart's of its value.
TOLERATED = {ALPHA: 0.02, PEOPLE: 0.02, SEPARATION: 0.02, FAILURES: 0.02, TOLD_APART: 1 / 3}
TOLERATED |= {SELF_PREFERENCE: 0.025, LENGTH: 0.025}

Key = tuple[str, str]
"""A criterion and a measure."""


@dataclass(frozen=True)
class Change:
    current: float | None
    candidate: float | None
    difference: Estimate
    clusters: int


@dataclass(frozen=True)
class Paired:
    """`answers` has the current scores. The candidate's are on the same scale, and missing in the same places."""

    answers: AnswerTable
    candidate: FloatArray
    people: FloatArray  # by answer, like `chars`; NaN where unknown
    chars: FloatArray
    related: BoolArray  # judges x models
    independent: BoolArray  # judges x judges: of different families


@dataclass(frozen=True)
class Decision:
    conclusion: Literal["better", "mixed", "worse", "not_shown"]
    gains: dict[Key, float]  # with their adjusted p, the smallest first
    losses: list[Key]


def changes(paired: Paired, bootstrap: Bootstrap) -> dict[str, Change]:
    """Of the measures that these answers allow."""
    arms = [replace(paired.answers, scores=scores) for scores in (paired.answers.scores, paired.candidate)]
    now, new = (list(_measures(arm, paired, bootstrap.clusters)) for arm in arms)
    shared = [_shared_variance(arm, bootstrap.clusters) for arm in arms]
    in_points = np.array([name in (SELF_PREFERENCE, LENGTH) for name, _, _ in now])

    def statistic(counts: FloatArray) -> FloatArray:
        values = np.array([[measure(counts) for _, measure, _ in arm] for arm in (now, new)])
        before, after = (np.maximum(variance(counts), 0) for variance in shared)
        values[1, in_points] *= np.sqrt(ratio(before, after))
        return values

    width = len(np.unique(paired.candidate))
    values, replicates = bootstrap.observed(statistic), bootstrap.replicates(statistic, width)
    found = {}
    for at, (name, _, rows) in enumerate(now):
        differences, clusters = replicates[1, at] - replicates[0, at], len(np.unique(paired.answers.cluster[rows]))
        defined = differences[np.isfinite(differences)]
        error = float(defined.std()) if len(defined) >= 0.8 * len(differences) else None
        found[name] = _change(values[0, at], values[1, at], error, clusters)
    return found


def mean_change(current: FloatArray, candidate: FloatArray, cluster: IntArray) -> Change:
    """Of something that each judgment has, such as a cost. Its standard error is the clustered sandwich."""
    difference = candidate - current
    influence = np.bincount(cluster, difference - difference.mean()) / len(difference)
    return _change(current.mean(), candidate.mean(), float(np.linalg.norm(influence)), len(np.unique(cluster)))


def _change(current: float, candidate: float, error: float | None, clusters: int) -> Change:
    now, new = (float(value) if np.isfinite(value) else None for value in (current, candidate))
    if now is None or new is None:
        return Change(now, new, Estimate(reason=phrase("the scores vary too little under one rubric")), clusters)
    if error is None:
        found = Estimate(new - now, reason=phrase("it is undefined in over a fifth of the resamples"))
        return Change(now, new, found, clusters)
    found = t_estimate(new - now, error * np.sqrt(clusters / max(clusters - 1, 1)), clusters - 1)
    if found.p_value is None:  # the same change on every item, so the sign test
        found = replace(found, p_value=2.0 ** (1 - clusters) if abs(new - now) > 1e-9 else 1.0)
    return Change(now, new, found, clusters)


def _measures(arm: AnswerTable, paired: Paired, clusters: int) -> Iterator[tuple[str, Statistic, BoolArray]]:
    """Each with the answers that it rests on."""
    seen = np.isfinite(arm.scores)
    every, centred = seen.sum(axis=1) > 0, arm.scores - mean_of(arm.scores, 0)
    panel = mean_of(centred, 1).round(9)
    if (twice := seen.sum(axis=1) > 1).any():
        yield ALPHA, ordinal_alpha(arm.scores, arm.cluster, clusters), twice
    if (rated := np.isfinite(paired.people)).sum() > 2:
        x, y = (scipy.stats.rankdata(values[rated]) / rated.sum() for values in (panel, paired.people))
        yield PEOPLE, _correlation(x, y, arm.cluster[rated], clusters), rated
    if (rivalled := np.bincount(arm.item)[arm.item] > 1).any():
        yield SEPARATION, _separation(arm.where(rivalled), panel[rivalled], clusters), rivalled
    yield TOLD_APART, _told_apart(arm, clusters), every
    if (found := _self_preference(replace(arm, scores=centred), paired, clusters)) is not None:
        yield SELF_PREFERENCE, *found
    if (written := paired.chars > 0).any():
        columns = np.column_stack([np.log2(paired.chars[written]), panel[written]])
        length, score = two_way_residuals(columns, arm.item[written], arm.model[written]).T
        if length @ length > 1e-9:
            yield LENGTH, _quotient(length * score, length**2, arm.cluster[written], clusters), written
    yield MEAN, _quotient(np.nansum(arm.scores, axis=1), seen.sum(axis=1), arm.cluster, clusters), every


def _sums(cluster: IntArray, clusters: int, *columns: FloatArray) -> FloatArray:
    return np.array([np.bincount(cluster, column, clusters) for column in columns])


def _quotient(top: FloatArray, bottom: FloatArray, cluster: IntArray, clusters: int) -> Statistic:
    sums = _sums(cluster, clusters, top, bottom)
    return lambda counts: ratio(*(sums @ counts))


def _correlation(x: FloatArray, y: FloatArray, cluster: IntArray, clusters: int) -> Statistic:
    sums = _sums(cluster, clusters, np.ones(len(x)), x, y, x * x, y * y, x * y)

    def statistic(counts: FloatArray) -> FloatArray:
        n, a, b, aa, bb, ab = sums @ counts
        spread = (n * aa - a * a).round(6) * (n * bb - b * b).round(6)
        return ratio(n * ab - a * b, np.sqrt(np.maximum(spread, 0)))

    return statistic


def _separation(arm: AnswerTable, panel: FloatArray, clusters: int) -> Statistic:
    """Scores that never differ within an item separate nothing."""
    within = panel - np.bincount(arm.item, panel)[arm.item] / np.bincount(arm.item)[arm.item]
    shape = (int(arm.model.max()) + 1, clusters)
    totals, sizes = (tally(arm.model, arm.cluster, values, shape) for values in (within, np.ones(len(within))))
    squares = np.bincount(arm.cluster, within**2, clusters)
    return lambda counts: np.nan_to_num(
        ratio(np.nansum(ratio((totals @ counts) ** 2, sizes @ counts), axis=0), squares @ counts)
    )


def _told_apart(arm: AnswerTable, clusters: int) -> Statistic:
    answer, judge = np.nonzero(np.isfinite(arm.scores))
    values, value = np.unique(arm.scores[answer, judge], return_inverse=True)
    cells, cell = np.unique(judge * len(values) + value, return_inverse=True)
    given = tally(cell, arm.cluster[answer], np.ones(len(cell)), (len(cells), clusters))
    by_judge = summing(cells // len(values), arm.scores.shape[1])

    def statistic(counts: FloatArray) -> FloatArray:
        each = given @ counts
        return 1 - ratio((each**2).sum(axis=0), ((by_judge @ each) ** 2).sum(axis=0))

    return statistic


def _self_preference(arm: AnswerTable, paired: Paired, clusters: int) -> tuple[Statistic, BoolArray] | None:
    """Another judge is no anchor on the answers of its own relatives."""
    own = paired.related[:, arm.model].T
    anchors, sums, used = np.where(own, np.nan, arm.scores), [], np.zeros(len(own), bool)
    for judge, others in enumerate(paired.independent):
        gap = arm.scores[:, judge] - mean_of(anchors[:, others], 1)
        sides = [np.isfinite(gap) & side for side in (own[:, judge], ~own[:, judge])]
        if all(side.any() for side in sides):
            sums.append([_sums(arm.cluster, clusters, np.where(side, gap, 0), side.astype(float)) for side in sides])
            used |= sides[0]

    def statistic(counts: FloatArray) -> FloatArray:
        totals = np.array(sums) @ counts
        means = ratio(totals[:, :, 0], totals[:, :, 1])
        return mean_of(means[:, 0] - means[:, 1], 0)

    return (statistic, used) if sums else None


def _shared_variance(arm: AnswerTable, clusters: int) -> Statistic:
    centred = arm.scores - mean_of(arm.scores, 0)
    size, total, squares = np.isfinite(centred).sum(axis=1), np.nansum(centred, axis=1), np.nansum(centred**2, axis=1)
    if size.max() < 2:
        return _quotient(squares, size, arm.cluster, clusters)
    return _quotient(total**2 - squares, size * (size - 1), arm.cluster, clusters)


def decide(trials: Mapping[str, Mapping[Key, Change]], span: float) -> dict[str, Decision]:
    """`span` is the width of the scale.

    A gain is a rise in agreement, between judges or with people; where neither can be measured, in separation.
    Holm's correction runs over every candidate and criterion, so trying more of them brings no more luck.
    A loss is corrected within its candidate, and must exceed what is tolerated.
    """
    tested: dict[tuple[str, Key], Change] = {}
    for name, found in trials.items():
        aims = {ALPHA, PEOPLE} & {measure for _, measure in found} or {SEPARATION}
        tested |= {(name, key): change for key, change in found.items() if key[1] in aims}
    adjusted = dict(zip(tested, _adjusted(list(tested.values())), strict=True))
    risen = sorted((p, place) for place, p in adjusted.items() if p < 2 * TAIL and tested[place].difference.side > 0)
    decisions = {}
    for name, found in trials.items():
        gains = {key: float(p) for p, (trial, key) in risen if trial == name}
        guarded = {key: change for key, change in found.items() if key[1] in TOLERATED}
        losses = [
            key
            for (key, change), p in zip(guarded.items(), _adjusted(list(guarded.values())), strict=True)
            if p < 2 * TAIL and _loss(key[1], change, span) > TOLERATED[key[1]]
        ]
        if gains:
            decisions[name] = Decision("mixed" if losses else "better", gains, losses)
        else:
            decisions[name] = Decision("worse" if losses else "not_shown", gains, losses)
    return decisions


def _adjusted(found: list[Change]) -> FloatArray:
    return holm(np.array([one.difference.p_value if one.clusters >= FEWEST_ITEMS else None for one in found], float))


def _loss(measure: str, change: Change, span: float) -> float:
    assert change.current is not None and change.candidate is not None
    if measure in (SELF_PREFERENCE, LENGTH):
        return (abs(change.candidate) - abs(change.current)) / span
    if measure == TOLD_APART:
        return 1 - change.candidate / change.current if change.current else 0.0
    return (change.candidate - change.current) * (1 if measure == FAILURES else -1)
