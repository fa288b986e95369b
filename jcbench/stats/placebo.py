"""Is a judge's shift for its own model more than its ordinary taste? The same test serves scores and verdicts.

Each of F unrelated families gets a shift too, its placebo. With x its centred quality, and the own shift last,

    shift = a + b·x + error,   Cov(error) = scale·(known + tau2·I),   excess = own shift − a − b·own_x

where a and b are the placebos' least-squares line. tau2, the variance of tastes, brings the placebos' Q about their
generalised least-squares line down to F − 2 (Paule and Mandel 1982), and scale = Q / (F − 2) (Knapp and Hartung
2003). excess and b have t tests on F − 2 degrees of freedom: with equal precision, those of a prediction and a slope.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from scipy import linalg

from ..language import phrase
from .estimate import FloatArray, IntArray, t_p_value

FEWEST_FAMILIES = 3  # a line takes two, and its scatter one more


@dataclass(frozen=True)
class Specificity:
    """`side` is the sign of the own shift less what the line predicts. `p_trend` tests the line's slope."""

    p_value: float | None = None
    side: int = 0
    p_trend: float | None = None
    reason: str | None = None


SWITCHED_OFF = Specificity(reason=phrase("placebos were switched off"))


def placebo_test(
    step: Callable[[FloatArray], tuple[FloatArray, FloatArray] | None],
    quality: FloatArray,
    family: IntArray,
    own_quality: FloatArray,
    free_trend: bool,
    flat: str,
    undetermined: str,
) -> Specificity:
    """`step(basis)` frees the unrelated models' shifts along `basis`, and gives them and the own one with a covariance.

    They move together: fitted singly, each is measured against the others, which overstates their scatter. With one
    anchor the fit's slope already is the line, so `free_trend` must be false. `flat` and `undetermined` are reasons.
    """
    group = np.unique(family, return_inverse=True)[1]
    if (groups := len(np.unique(group))) < FEWEST_FAMILIES:
        reason = phrase(
            "it needs {fewest} unrelated model families and has {families}", fewest=FEWEST_FAMILIES, families=groups
        )
        return Specificity(reason=reason)
    average = (np.arange(groups)[:, None] == group) / np.bincount(group)[:, None]  # families x models
    if np.ptp(x := average @ quality) < 1e-6:
        return Specificity(reason=flat)
    for trend in (True, False) if free_trend else (False,):
        # A shift common to all is in the fit already, so the step is taken across it.
        if moved := step(linalg.null_space(np.array([np.ones(len(quality)), quality][: 2 - trend]))):
            (shift, covariance), to_family = moved, linalg.block_diag(average, 1.0)
            within = within_family_variance(shift[:-1], covariance[:-1, :-1], group, quality)
            sizes = np.append(np.bincount(group), len(own_quality))
            known = to_family @ covariance @ to_family.T + np.diag(within / sizes)
            return against_line(to_family @ shift, known, x - x.mean(), own_quality.mean() - x.mean(), trend)
    return Specificity(reason=undetermined)


def within_family_variance(taste: FloatArray, covariance: FloatArray, group: IntArray, x: FloatArray) -> float:
    """The variance of tastes about the line within families, less its sampling part: a moment estimate.

    It averages out of a large family's placebo, but not out of the single own model's shift.
    """
    contrasts = linalg.null_space(np.vstack([np.arange(group.max() + 1)[:, None] == group]).astype(float))
    if not contrasts.shape[1]:
        return 0.0
    seen = contrasts.T @ (taste - np.polyval(np.polyfit(x, taste, 1), x))
    return float(max(0.0, (seen @ seen - np.trace(contrasts.T @ covariance @ contrasts)) / len(seen)))


def against_line(shift: FloatArray, known: FloatArray, x: FloatArray, own_x: float, trend: bool) -> Specificity:
    groups = len(x)
    across = np.vstack([linalg.null_space(np.array([np.ones(groups), x])), np.zeros(groups - 2)])
    variance, axes = np.linalg.eigh(across.T @ known @ across)
    variance, residual = np.maximum(variance, 1e-12), axes.T @ across.T @ shift

    def scale(tau2: float) -> float:
        return float((residual**2 / (variance + tau2)).mean())

    tau2 = 0.0 if scale(0) <= 1 else scipy.optimize.brentq(lambda t: scale(t) - 1, 0, 2 * (residual**2).mean())
    covariance = max(scale(tau2), 1e-12) * (known + tau2 * np.eye(groups + 1))
    slope = np.append(x / (x @ x), 0.0)
    excess = np.append(np.full(groups, -1 / groups), 1.0) - own_x * slope

    def p_value(contrast: FloatArray) -> float:
        return t_p_value(float(contrast @ shift / np.sqrt(contrast @ covariance @ contrast)), groups - 2)

    return Specificity(p_value(excess), int(np.sign(excess @ shift)), p_value(slope) if trend else None)
