"""Is a judge's shift for its own model more than its ordinary taste?

Every model outside the judge's family is given the same kind of shift, by one Newton step from the main fit.
Tastes may trend with quality, so the own shift is tested as a new point on the line through those placebos.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import linalg

from ...language import phrase
from ..estimate import Estimate, FloatArray, IntArray, t_estimate, t_p_value
from .fitting import Fit
from .layout import SHIFT_PRIOR, Shift
from .likelihood import Likelihood

FEWEST_FAMILIES = 3  # a line takes two, and its scatter one more


@dataclass(frozen=True)
class Specificity:
    """`side` is the sign of the own shift less what the line predicts. `p_trend` tests the line's slope."""

    p_value: float | None = None
    side: int = 0
    p_trend: float | None = None
    reason: str | None = None


class Probes:
    """The derivatives, at a fit, of a shift of each judge for each model, with the fitted parameters free."""

    def __init__(self, fitted: Fit) -> None:
        self.fit, size = fitted, fitted.layout.size
        at = Likelihood(fitted.layout, probes=True)(fitted.parameters, fitted.grid, derivatives=True)
        assert at.scores is not None and at.information is not None
        self._scores, self._information = at.scores, at.information
        self._response = -fitted.inverse @ at.information[:size]  # of the fitted parameters to each probe

    def _efficient(self, judge: int, models: IntArray) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
        """The probes' gradient, per-cluster scores and information, and the fitted parameters' response."""
        size, columns = self.fit.layout.size, self.fit.layout.probe(judge, models)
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
        """The prediction test of `own` against the line through the placebos of `models`.

        All placebos move in one joint step: fitted one at a time, each is measured against the others and their
        scatter is overstated. With a single reference judge the fit's slope already is that line, so
        `free_trend` must be false.
        """
        group = np.unique(family, return_inverse=True)[1]
        groups = int(group.max()) + 1 if len(group) else 0
        if groups < FEWEST_FAMILIES:
            return Specificity(
                reason=phrase(
                    "it needs {fewest} unrelated model families and has {families}",
                    fewest=FEWEST_FAMILIES,
                    families=groups,
                )
            )
        layout, column = self.fit.layout, self.fit.column(own)
        quality = self.fit.parameters[layout.mean[models]]
        average = (np.arange(groups)[:, None] == group) / np.bincount(group)[:, None]  # families x models
        x = average @ quality
        x, own_x = x - x.mean(), self.fit.parameters[layout.mean[list(own.models)]].mean() - x.mean()
        if np.ptp(x) < 1e-6:
            return Specificity(reason=phrase("the unrelated models do not differ in quality"))

        gradient, scores, information, response = self._efficient(own.judge, models)
        # A shift common to all is in the thresholds already, so the step is taken across it.
        fixed = [np.ones(len(models))] if free_trend else [np.ones(len(models)), quality]
        basis = linalg.null_space(np.array(fixed))
        curvature = basis.T @ information @ basis
        if np.linalg.eigvalsh(curvature)[0] < 1e-3:
            if free_trend:
                return self.specificity(own, models, family, free_trend=False)
            return Specificity(reason=phrase("the scores do not determine every placebo"))
        solve = basis @ np.linalg.solve(curvature, basis.T)
        taste, taste_pull = solve @ gradient, scores @ solve
        own_pull = self.fit.scores @ self.fit.inverse[column]
        shift = np.append(taste, self.fit.parameters[column] + response[column] @ taste)
        pull = np.column_stack([taste_pull, own_pull - own_pull.mean() + taste_pull @ response[column]])
        clusters = self.fit.clusters(own)
        covariance = pull.T @ pull * clusters / (clusters - 1)

        to_family = linalg.block_diag(average, 1.0)
        within = within_family_variance(taste, covariance[:-1, :-1], group, quality)
        individual = np.diag(within / np.append(np.bincount(group), len(own.models)))
        known = to_family @ covariance @ to_family.T + individual
        return against_line(to_family @ shift, known, x, own_x, free_trend)


def within_family_variance(taste: FloatArray, covariance: FloatArray, group: IntArray, x: FloatArray) -> float:
    """The part of a taste that related models do not share.

    It averages out of a large family's placebo, but not out of the single own model's shift.
    """
    contrasts = linalg.null_space(np.vstack([np.arange(group.max() + 1)[:, None] == group]).astype(float))
    if not contrasts.shape[1]:
        return 0.0
    seen = contrasts.T @ (taste - np.polyval(np.polyfit(x, taste, 1), x))
    return float(max(0.0, (seen @ seen - np.trace(contrasts.T @ covariance @ contrasts)) / len(seen)))


def against_line(shift: FloatArray, known: FloatArray, x: FloatArray, own_x: float, trend: bool) -> Specificity:
    """A random-effects regression of the placebos on centred `x`; the last `shift` is the own one.

    The variance of tastes is Paule and Mandel's (1982), and the scale Knapp and Hartung's (2003). When all
    shifts are equally precise, this is the textbook t test of a new observation.
    """
    groups = len(x)
    across = np.vstack([linalg.null_space(np.array([np.ones(groups), x])), np.zeros(groups - 2)])
    variance, axes = np.linalg.eigh(across.T @ known @ across)
    variance, residual = np.maximum(variance, 1e-12), axes.T @ across.T @ shift

    def scale(tastes: float) -> float:
        return float((residual**2 / (variance + tastes)).mean())

    tastes = 0.0 if scale(0) <= 1 else scipy.optimize.brentq(lambda t: scale(t) - 1, 0, 2 * (residual**2).mean())
    covariance = max(scale(tastes), 1e-12) * (known + tastes * np.eye(groups + 1))
    slope = np.append(x / (x @ x), 0.0)
    excess = np.append(np.full(groups, -1 / groups), 1.0) - own_x * slope

    def p_value(contrast: FloatArray) -> float:
        return t_p_value(float(contrast @ shift / np.sqrt(contrast @ covariance @ contrast)), groups - 2)

    return Specificity(p_value(excess), int(np.sign(excess @ shift)), p_value(slope) if trend else None)
