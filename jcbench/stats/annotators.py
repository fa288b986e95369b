"""A judge in the place of one person: who comes closer to the remaining people?

`people` is answers x persons and `judge` has a score per answer; NaN is a missing score.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

from ..language import phrase
from .estimate import BoolArray, Estimate, FloatArray, IntArray, ratio
from .resampling import Bootstrap, centred_midranks, interval, mean_interval, summing

FEWEST_TESTED = 30  # answers per person, as the test's authors ask
FEWEST_RANKED = 5
FALSE_DISCOVERIES = 0.05


def left_out(people: FloatArray, among: BoolArray, fewest: int) -> Iterator[tuple[int, IntArray, FloatArray]]:
    """Each person who shares enough of the answers with others: the person, those answers, and the others' mean."""
    given = np.isfinite(people)
    total, count = np.nansum(people, axis=1), given.sum(axis=1)
    for person in range(people.shape[1]):
        if len(rows := np.flatnonzero(among & given[:, person] & (count > 1))) >= fewest:
            yield person, rows, ((total[rows] - people[rows, person]) / (count[rows] - 1)).round(9)


@dataclass(frozen=True)
class AnnotatorTest:
    """The arrays run over the persons who could be tested."""

    persons: IntArray
    answers: IntArray
    p_values: FloatArray
    wins: BoolArray
    advantage: Estimate  # the chance that the judge is at least as close as a person

    @property
    def passes(self) -> bool:
        return bool(self.wins.mean() >= 0.5)


def annotator_test(
    judge: FloatArray, people: FloatArray, cluster: IntArray, bootstrap: Bootstrap, epsilon: float
) -> AnnotatorTest | None:
    """The alternative annotator test (Calderon, Reichart and Dror 2025); None if nobody can be tested.

    On an answer, behind = sign(|judge − others| − |person − others|), the paper's W^h − W^f. The judge wins against a
    person if a t test rejects E(behind) ≥ epsilon after Benjamini and Yekutieli's (2001) correction. Its error is
    clustered, and the paper's with one answer per cluster. advantage is the persons' mean share of behind ≤ 0.
    """
    found, influence, seen = [], np.zeros(bootstrap.clusters), np.zeros(bootstrap.clusters, dtype=bool)
    for person, rows, others in left_out(people, np.isfinite(judge), FEWEST_TESTED):
        if len(np.unique(own := cluster[rows])) < 2:
            continue
        # The root mean squared distance to the others is least for whoever is nearest to their mean.
        behind = np.sign((np.abs(judge[rows] - others) - np.abs(people[rows, person] - others)).round(7))
        level = behind <= 0
        influence += np.bincount(own, level - level.mean(), bootstrap.clusters) / len(rows)
        seen[own] = True
        found.append((person, len(rows), _p_below(behind, own, epsilon), level.mean()))
    if not found:
        return None
    persons, answers, p_values, shares = map(np.array, zip(*found, strict=True))
    deviations = bootstrap.deviations(influence[:, None] / len(found))[0]
    wins = scipy.stats.false_discovery_control(p_values, method="by") <= FALSE_DISCOVERIES
    return AnnotatorTest(persons, answers, p_values, wins, mean_interval(shares.mean(), deviations, seen.sum(), (0, 1)))


def _p_below(behind: FloatArray, cluster: IntArray, epsilon: float) -> float:
    count, mean = len(np.unique(cluster)), behind.mean()
    error = np.sqrt((np.bincount(cluster, behind - mean) ** 2).sum() * count / (count - 1)) / len(behind)
    if error > 1e-12:
        return float(special.stdtr(count - 1, (mean - epsilon) / error))
    # With no spread there is no t. This is the most often that so many clusters could all miss a worse one.
    return 1.0 if mean >= epsilon else float(((1 - epsilon) / (1 - mean)) ** count)


@dataclass(frozen=True)
class Likeness:
    """Spearman's rho with the mean of the other people, averaged over persons by their numbers of answers."""

    person: Estimate
    judge: Estimate
    difference: Estimate  # the judge's less the person's
    answers: int


def likeness(judge: FloatArray | None, people: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> Likeness | None:
    """Like for like: the mean of all people is steadier than that of the rest, and would flatter the judge."""
    among = np.ones(len(people), dtype=bool) if judge is None else np.isfinite(judge)
    if not (splits := list(left_out(people, among, FEWEST_RANKED))):
        return None

    def statistic(counts: FloatArray) -> FloatArray:
        sums, answers = np.zeros((2, counts.shape[1])), np.zeros(counts.shape[1])
        for person, rows, others in splits:
            weights = counts[cluster[rows]]
            rest = _standard_ranks(others, weights) * weights
            sides = [people[rows, person]] if judge is None else [people[rows, person], judge[rows]]
            both = np.array([(_standard_ranks(side, weights) * rest).sum(axis=0) for side in sides])
            defined = np.isfinite(both).all(axis=0) * weights.sum(axis=0)
            sums += np.nan_to_num(both) * defined
            answers += defined
        person_rho, judge_rho = ratio(sums, answers)
        return np.array([person_rho, judge_rho, judge_rho - person_rho])

    used = np.unique(np.concatenate([rows for _, rows, _ in splits]))
    values, replicates = bootstrap.observed(statistic), bootstrap.replicates(statistic, len(used))
    found = [
        interval(value, row, len(np.unique(cluster[used])), bounds=(-most, most), recentre=True)
        if np.isfinite(value)
        else Estimate(reason=phrase("one side gave the same score throughout"))
        for value, row, most in zip(values, replicates, (1, 1, 2), strict=True)
    ]
    return Likeness(found[0], found[1], found[2], len(used))


def _standard_ranks(scores: FloatArray, weights: FloatArray) -> FloatArray:
    """Answers x resamples: centred ranks, scaled so that their weighted squares sum to one."""
    values, code = np.unique(scores, return_inverse=True)
    each = summing(code, len(values)) @ weights
    ranks = centred_midranks(each)[0]
    return ratio(ranks, np.sqrt((each * ranks**2).sum(axis=0)))[code]
