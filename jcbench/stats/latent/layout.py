"""Where each parameter sits in the model's vector, and which of them each answer touches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..estimate import BoolArray, FloatArray, IntArray
from ..ratings import AnswerTable
from .categories import categorise

# Normal priors, as standard deviations. They are far wider than any real value, and only keep a fit finite
# when a model is always at the ceiling. The one on log spread shrinks an own model's towards the pooled one.
SLOPE_PRIOR = 5.0
SHIFT_PRIOR = 5.0
MEAN_PRIOR = 10.0
LOG_SPREAD_PRIOR = 0.35


@dataclass(frozen=True)
class Shift:
    """One judge adds the same amount to every answer of these models."""

    judge: int
    models: tuple[int, ...]


@dataclass(frozen=True)
class Design:
    """The parameters that some answers touch. Each answer has J seats, one for each judge that scored it.

    Its 3J + 2 own quantities are, per seat, the upper and the lower cut of the category given and the slope; then the
    mean and the log spread of its model. Each is one parameter, but that a seat's terms move both its cuts.
    """

    rows: IntArray
    seats: IntArray  # answers x J: the judges
    columns: IntArray  # the own quantities' parameters, then the terms'; -1 where there is none
    term_seats: IntArray  # answers x terms
    terms: FloatArray  # answers x terms: what each term's parameter is multiplied by

    def quantities(self, parameters: FloatArray) -> FloatArray:
        """Quantities x answers."""
        values, (answers, seats) = np.append(parameters, 0.0)[self.columns.T], self.seats.shape
        own, terms = values[: 3 * seats + 2], values[3 * seats + 2 :] * self.terms.T
        cells = self.term_seats.T * answers + np.arange(answers)
        moved = np.bincount(cells.ravel(), terms.ravel(), seats * answers).reshape(seats, answers)
        own[:seats] += moved
        own[seats : 2 * seats] += moved
        return own

    def chained(self, by_own: FloatArray) -> FloatArray:
        """From derivatives by the own quantities (answers x quantities x anything), to those by the terms."""
        answer = np.arange(len(by_own))[:, None]
        both_cuts = by_own[answer, self.term_seats] + by_own[answer, self.seats.shape[1] + self.term_seats]
        return both_cuts * self.terms[:, :, None]


class Layout:
    """The parameters in order: thresholds, slopes, model means, log spreads, shifts, covariates, placebos.

    Placebos are shifts that stay at zero in the fit; only their derivatives are taken.
    """

    def __init__(
        self,
        answers: AnswerTable,
        models: int,
        shifts: Sequence[Shift],
        own_spread: Sequence[int],
        covariates: FloatArray | None = None,
    ) -> None:
        self.answers, self.models, self.shifts = answers, models, list(shifts)
        self.judges = answers.scores.shape[1]
        self.rated: BoolArray = np.isfinite(answers.scores)
        self.covariates = np.zeros((len(answers.model), 0)) if covariates is None else covariates
        self.code = np.zeros(self.rated.shape, dtype=np.int64)
        self.values: list[FloatArray] = []
        self.fingerprints: list[bytes] = []  # by which another fit knows the same judge
        for judge, rated in enumerate(self.rated.T):
            found = categorise(answers.scores[rated, judge])
            self.code[rated, judge] = found.code
            self.values.append(found.value)
            self.fingerprints.append(found.code.tobytes())

        self.size = 0
        self.thresholds = [self._take(len(values) - 1) for values in self.values]
        self.slope, self.mean = self._take(self.judges), self._take(models)
        self.log_spread = np.full(models, -1)
        self.log_spread[list(own_spread)] = self._take(len(own_spread))
        self.shift = self._take(len(self.shifts))
        self.covariate = self._take(self.judges * self.covariates.shape[1]).reshape(self.judges, -1)

        cuts = np.array([len(cut) for cut in self.thresholds])
        self.has_upper: BoolArray = self.rated & (self.code < cuts)
        self.has_lower: BoolArray = self.rated & (self.code > 0)
        self.shift_of = np.full((models, self.judges), -1)
        for column, shift in zip(self.shift, self.shifts, strict=True):
            self.shift_of[list(shift.models), shift.judge] = column
        self.penalty = self._penalty()

    def _take(self, count: int) -> IntArray:
        self.size += count
        return np.arange(self.size - count, self.size)

    def _penalty(self) -> FloatArray:
        precision = np.zeros(self.size)
        precision[self.slope] = SLOPE_PRIOR**-2
        precision[self.mean] = MEAN_PRIOR**-2
        precision[self.log_spread[self.log_spread >= 0]] = LOG_SPREAD_PRIOR**-2
        precision[self.shift] = precision[self.covariate] = SHIFT_PRIOR**-2
        penalty = np.diag(precision)
        # Quality has no origin of its own. Centring the means gives it one without singling out a model.
        penalty[np.ix_(self.mean, self.mean)] += 100 / self.models
        return penalty

    @property
    def named(self) -> dict[object, IntArray]:
        """The parameters, under names that hold in any fit to the same answers."""
        found: dict[object, IntArray] = {"mean": self.mean}
        found |= {("spread", model): at for model, at in enumerate(self.log_spread) if at >= 0}
        for judge, name in enumerate(self.fingerprints):
            found |= {("thresholds", name): self.thresholds[judge], ("slope", name): self.slope[judge]}
            found |= {("covariate", name, term): at for term, at in enumerate(self.covariate[judge])}
        shifts = zip(self.shifts, self.shift, strict=True)
        return found | {("shift", self.fingerprints[shift.judge], shift.models): at for shift, at in shifts}

    def placebo(self, judge: int | IntArray, model: IntArray) -> IntArray:
        return self.size + judge * self.models + model

    def design(self, rows: IntArray, placebos: bool) -> Design:
        """For answers that have equally many judges."""
        seats = np.nonzero(self.rated[rows])[1].reshape(len(rows), -1)
        model, seated = self.answers.model[rows, None], (rows[:, None], seats)
        cut = np.array([cuts[0] for cuts in self.thresholds])[seats] + self.code[seated]
        own = [np.where(self.has_upper[seated], cut, -1), np.where(self.has_lower[seated], cut - 1, -1)]
        own += [self.slope[seats], self.mean[model], self.log_spread[model]]
        shift = self.shift_of[model, seats]
        shifted = np.argsort(shift < 0, axis=1, kind="stable")[:, : (shift >= 0).sum(axis=1).max()]
        on_every_seat = [*[self.placebo(seats, model)] * placebos, *self.covariate.T[:, seats]]
        columns = np.hstack([*own, np.take_along_axis(shift, shifted, 1), *on_every_seat])
        term_seats = np.hstack([shifted, np.tile(np.arange(seats.shape[1]), (len(rows), len(on_every_seat)))])
        values = np.hstack([np.ones((len(rows), placebos * 1)), self.covariates[rows]]).repeat(seats.shape[1], axis=1)
        return Design(rows, seats, columns, term_seats, -np.hstack([np.ones(shifted.shape), values]))
