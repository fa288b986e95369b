"""Where each parameter sits in the model's vector, and which of them each answer touches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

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
        for judge, rated in enumerate(self.rated.T):
            found = categorise(answers.scores[rated, judge])
            self.code[rated, judge] = found.code
            self.values.append(found.value)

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

    def placebo(self, judge: int, model: IntArray) -> IntArray:
        return self.size + judge * self.models + model

    def design(self, rows: slice, placebos: bool) -> sparse.csr_array:
        """The linear map from the parameters to each answer's own 3J + 2 quantities.

        These are, per judge, the upper and the lower cut of the category given (less any shift) and the slope;
        then the mean and the log spread of the answer's model.
        """
        model, covariates = self.answers.model[rows], self.covariates[rows]
        judges, width = self.judges, 3 * self.judges + 2
        base = np.arange(len(model)) * width
        parts = []

        def add(slot: int, where: BoolArray, column: IntArray | int, value: FloatArray | float) -> None:
            columns, values = np.broadcast_to(column, base.shape), np.broadcast_to(value, base.shape)
            parts.append((values[where], base[where] + slot, columns[where]))

        for judge in range(judges):
            shift, first = self.shift_of[model, judge], self.thresholds[judge][0]
            for side, bounded in enumerate((self.has_upper[rows, judge], self.has_lower[rows, judge])):
                slot = side * judges + judge
                add(slot, bounded, first + self.code[rows, judge] - side, 1.0)
                add(slot, bounded & (shift >= 0), shift, -1.0)
                for column, values in zip(self.covariate[judge], covariates.T, strict=True):
                    add(slot, bounded, column, -values)
                if placebos:
                    add(slot, bounded, self.placebo(judge, model), -1.0)
            add(2 * judges + judge, self.rated[rows, judge], self.slope[judge], 1.0)
        add(width - 2, model >= 0, self.mean[model], 1.0)
        add(width - 1, self.log_spread[model] >= 0, self.log_spread[model], 1.0)
        data, row, columns = (np.concatenate(part) for part in zip(*parts, strict=True))
        size = self.size + placebos * judges * self.models
        return sparse.csr_array((data, (row, columns)), shape=(len(model) * width, size))
