"""Placebo shifts, each by one Newton step from the main fit, with the fitted parameters free to follow.

With I the information, p the placebos and f the fitted parameters, response = −inverse·I_fp, and the efficient
information is I_pp + I_pf·response. The step is the placebos' gradient over that, and f moves by response times it.
"""

import numpy as np

from ...language import phrase
from ..estimate import Estimate, FloatArray, IntArray, t_estimate
from ..placebo import Specificity, placebo_test
from .fitting import Fit
from .layout import SHIFT_PRIOR, Shift
from .likelihood import Likelihood


class OneStep:
    """The derivatives, at a fit, of a shift of each judge for each model, with the fitted parameters free."""

    def __init__(self, fitted: Fit) -> None:
        self.fit, size = fitted, fitted.layout.size
        at = Likelihood(fitted.layout, placebos=True)(fitted.parameters, fitted.grid, derivatives=True)
        assert at.scores is not None and at.information is not None
        self._scores, self._information = at.scores, at.information
        self._response = -fitted.inverse @ at.information[:size]  # of the fitted parameters to each placebo

    def _efficient(self, judge: int, models: IntArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """The placebos' gradient, per-cluster scores and information, and the fitted parameters' response."""
        size, columns = self.fit.layout.size, self.fit.layout.placebo(judge, models)
        response = self._response[:, columns]
        scores = self._scores[:, columns] + self._scores[:, :size] @ response
        information = self._information[np.ix_(columns, columns)] + self._information[columns, :size] @ response
        return self._scores[:, columns].sum(axis=0), scores - scores.mean(axis=0), information, response

    def placebo(self, shift: Shift) -> Estimate:
        """The estimate that these models would get if they were the judge's own, in score points."""
        gradient, scores, information, response = self._efficient(shift.judge, np.array(shift.models))
        curvature, clusters = information.sum(), self.fit.clusters(shift)
        if curvature < 10 * SHIFT_PRIOR**-2:
            return Estimate(reason=phrase("the other models do not determine it"))
        size = gradient.sum() / curvature
        moved = self.fit.parameters + response.sum(axis=1) * size
        layout = self.fit.layout
        value, _, by_size = Fit(layout, moved, self.fit.grid, scores, self.fit.inverse).points(shift, size)
        error = np.sqrt((scores.sum(axis=1) ** 2).sum() * clusters / max(clusters - 1, 1)) / curvature
        return t_estimate(value, by_size * error, clusters - 1)

    def specificity(self, own: Shift, models: IntArray, family: IntArray, free_trend: bool) -> Specificity:
        """The test of `own` against the placebos of `models`."""
        fit, column, clusters = self.fit, self.fit.column(own), self.fit.clusters(own)

        def step(basis: FloatArray) -> tuple[FloatArray, FloatArray] | None:
            gradient, scores, information, response = self._efficient(own.judge, models)
            if np.linalg.eigvalsh(curvature := basis.T @ information @ basis)[0] < 1e-3:
                return None
            solve = basis @ np.linalg.solve(curvature, basis.T)
            taste, on_taste, on_own = solve @ gradient, scores @ solve, fit.scores @ fit.inverse[column]
            shift = np.append(taste, fit.parameters[column] + response[column] @ taste)
            influence = np.column_stack([on_taste, on_own - on_own.mean() + on_taste @ response[column]])
            return shift, influence.T @ influence * clusters / (clusters - 1)

        quality = fit.parameters[fit.layout.mean]
        flat = phrase("the unrelated models do not differ in quality")
        undetermined = phrase("the scores do not determine every placebo")
        return placebo_test(step, quality[models], family, quality[list(own.models)], free_trend, flat, undetermined)
