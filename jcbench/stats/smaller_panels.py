"""How many independent judges a panel is worth, and how well a part of it keeps its ranking.

The mean of k judges whose errors have the mean correlation rho is as steady as that of

    effective = k / (1 + (k − 1)·rho)

independent ones: k over Kish's (1965) design effect. True errors are unknown, so a judge's error is here its score
less its own item and model effects, scaled to a unit variance: z. That also holds the answer's real quality, on which
good judges agree, so `effective` is a floor if the judges follow quality about equally well. Over the answers, with m
judges each, rho = Σ ((Σz)² − Σz²) / Σ (m − 1)·Σz², which is the mean of Pearson's r where nothing is missing.

Two rankings are compared by Kendall's (1945) tau-b = Σ a·b / √(Σ a²·Σ b²), where a and b are the signs of the two
differences within each pair of models. Only pairs that the full panel can compare count.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..language import phrase
from .balanced_orders import balanced_orders
from .estimate import TAIL, BoolArray, Estimate, FloatArray, IntArray, ratio
from .length_bias import two_way_residuals
from .ratings import AnswerTable, Ratings, present
from .resampling import Bootstrap, crossed, interval, widening

_MOST_SIGNS = 2_000_000  # pairs of models x resamples, held at once


def error_correlation(answers: AnswerTable, bootstrap: Bootstrap) -> tuple[Estimate, int]:
    """rho, and k: the judges that have errors to correlate."""
    errors = np.zeros(answers.scores.shape)
    given, item, model = np.isfinite(answers.scores), answers.item, answers.model
    for judge, own in enumerate(given.T):
        if own.any():
            errors[own, judge] = two_way_residuals(answers.scores[own, judge, None], item[own], model[own])[:, 0]
    spread = np.sqrt(ratio((errors**2).sum(axis=0), given.sum(axis=0)))
    varies = spread > 1e-7
    z, size = errors[:, varies] / spread[varies], given[:, varies].sum(axis=1)
    squares = (z**2).sum(axis=1)
    shared, total = (
        np.bincount(answers.cluster, values, bootstrap.clusters)
        for values in (z.sum(axis=1) ** 2 - squares, (size - 1) * squares)
    )
    if total.sum() < 1e-9:
        reason = phrase("it needs two judges of the same answers whose scores vary by more than item and model")
        return Estimate(reason=reason), int(varies.sum())
    replicates = bootstrap.replicates(lambda counts: ratio(shared @ counts, total @ counts))
    return interval(shared.sum() / total.sum(), replicates, int((total > 0).sum()), bounds=(-1, 1)), int(varies.sum())


def effective_judges(rho: Estimate, judges: int) -> Estimate:
    """Never more than there are."""
    value, low, high = (
        None if end is None else judges / (1 + (judges - 1) * max(end, 0)) for end in (rho.value, rho.high, rho.low)
    )
    return Estimate(value, low, high, reason=rho.reason)


@dataclass(frozen=True)
class Levels:
    """Models' effects in score = model + judge + item. Only their differences within a pool mean anything."""

    value: FloatArray
    pool: IntArray
    influence: Callable[[], FloatArray]  # clusters x models

    @classmethod
    def of(cls, ratings: Ratings) -> "Levels":
        """The leaderboard's least squares, in a form that is quick enough to repeat for each draw of a rotation."""
        models, item, items = ratings.models, ratings.item, int(ratings.item.max(initial=0)) + 1

        def by_term(rows: IntArray, count: int, values: FloatArray | None = None) -> FloatArray:
            sides = (ratings.model, models), (ratings.judge, ratings.judges)
            return np.hstack([crossed(rows, codes, (count, width), values) for codes, width in sides])

        scores = np.maximum(np.bincount(item, minlength=items), 1)
        share = by_term(item, items) / scores[:, None]
        met = crossed(ratings.model, ratings.judge, (models, ratings.judges))
        normal = np.diag(np.append(met.sum(axis=1), met.sum(axis=0)))
        normal[:models, models:], normal[models:, :models] = met, met.T
        values, vectors = np.linalg.eigh(normal - share.T @ (share * scores[:, None]))
        known = values > 1e-7
        inverse = (vectors[:, known] / values[known]) @ vectors[:, known].T
        centred = ratings.score - (np.bincount(item, ratings.score, items) / scores)[item]
        effects = inverse @ by_term(item * 0, 1, centred)[0]

        def influence() -> FloatArray:
            residual = centred - effects[ratings.model] - effects[models + ratings.judge] + (share @ effects)[item]
            return by_term(ratings.cluster, ratings.clusters, residual) @ inverse[:, :models]

        free = vectors[:models, ~known]  # a difference is estimable if nothing that is left free moves it
        pool = (np.abs(free[:, None] - free).sum(axis=2) < 1e-6).argmax(axis=1)
        return cls(effects[:models], pool, influence)


class FullPanel:
    """The ranking that parts of the panel are held against, in the data and in each resample of its items."""

    def __init__(self, ratings: Ratings, bootstrap: Bootstrap) -> None:
        self.ratings, self.levels, self._bootstrap = ratings, Levels.of(ratings), bootstrap
        self.first, self.second = np.nonzero(np.triu(self.levels.pool[:, None] == self.levels.pool, 1))
        self._clusters = len(present(ratings.cluster))
        self._resampled = self._resample(self.levels)

    @property
    def ranks(self) -> bool:
        """Whether it puts any model above another."""
        return bool(self._signs(self.levels.value[:, None]).any())

    def _resample(self, levels: Levels) -> FloatArray:
        factor = widening(self._clusters) if self._clusters > 1 else 0
        return levels.value[:, None] + factor * self._bootstrap.deviations(levels.influence())

    def _signs(self, values: FloatArray) -> FloatArray:
        return np.sign((values[self.first] - values[self.second]).round(9))

    def _compared(self, levels: Levels) -> BoolArray:
        return np.asarray(levels.pool[self.first] == levels.pool[self.second])

    def _tau(self, x: FloatArray, y: FloatArray, compared: BoolArray) -> FloatArray:
        """For each column. A pair that `x` cannot compare is a tie in it, and nothing but ties scores 0."""
        taus, width = [], 1 + _MOST_SIGNS // max(len(compared), 1)
        for columns in (slice(start, start + width) for start in range(0, x.shape[1] or 1, width)):
            a, b = self._signs(x[:, columns]) * compared[:, None], self._signs(y[:, columns])
            taus.append(ratio((a * b).sum(axis=0), np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))))
        return np.nan_to_num(np.concatenate(taus))

    def _between(self, part: Levels, other: Levels) -> float:
        if not self._compared(other).all():
            return np.nan
        return float(self._tau(part.value[:, None], other.value[:, None], self._compared(part))[0])

    def _estimate(self, value: float, replicates: FloatArray) -> Estimate:
        if self._clusters < 2:
            return Estimate(value, reason=phrase("there is only one item to resample"))
        low, high = np.quantile(replicates, TAIL, method="lower"), np.quantile(replicates, 1 - TAIL, method="higher")
        return Estimate(value, min(float(low), value), max(float(high), value))

    def subset(self, keep: BoolArray) -> tuple[Estimate, float] | None:
        """The tau of some scores against all, and against the rest. None if they cannot compare every pair."""
        part = Levels.of(self.ratings.where(keep))
        if not (compared := self._compared(part)).all():
            return None
        replicates = self._tau(self._resample(part), self._resampled, compared)
        rest = Levels.of(self.ratings.where(~keep))
        return self._estimate(self._between(part, self.levels), replicates), self._between(part, rest)

    def rotation(self, draws: list[BoolArray]) -> tuple[Estimate, float]:
        """The mean of those two over some assignments.

        A resample stands for other items, which would be assigned afresh. So it is the full panel's resample plus one
        assignment's departure from the full panel; resampling the assigned scores too would count that twice.
        """
        taus, replicates = [], []
        for at, keep in enumerate(draws):
            part, full = Levels.of(self.ratings.where(keep)), self._resampled[:, at :: len(draws)]
            taus.append([self._between(part, other) for other in (self.levels, Levels.of(self.ratings.where(~keep)))])
            replicates.append(self._tau(full + (part.value - self.levels.value)[:, None], full, self._compared(part)))
        against_all, against_rest = np.mean(taus, axis=0).tolist()
        return self._estimate(against_all, np.concatenate(replicates)), against_rest

    def seats(self, axis: IntArray, draws: int) -> Iterator[IntArray]:
        """For each of some assignments, each score's seat among its item's judges. `axis` is by item."""
        ratings, rng = self.ratings, np.random.default_rng(self._bootstrap.seed)
        there = np.zeros((len(axis), ratings.judges), dtype=bool)
        there[ratings.item, ratings.judge] = True
        # Put in order by their scores, so that no name changes a draw.
        items, first = np.unique(ratings.item, return_index=True)
        items = items[np.argsort(ratings.cluster[first], kind="stable")]
        judges = np.argsort(np.bincount(ratings.judge, ratings.score, ratings.judges).round(6), kind="stable")
        turns, seat = balanced_orders(ratings.judges, len(items)), np.zeros(there.shape, dtype=np.int64)
        for _ in range(draws):
            dealt = items[np.lexsort([rng.random(len(items)), axis[items]])][:, None]
            orders = rng.permutation(judges)[turns]
            seat[dealt, orders] = there[dealt, orders].cumsum(axis=1) - 1
            yield seat[ratings.item, ratings.judge]
