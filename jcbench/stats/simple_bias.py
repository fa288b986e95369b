"""The simpler measures of self-preference. Each raises false alarms when the judge's own model is the best.

Each is the coefficient of `own` in a regression, with `panel` the anchors' mean. In the order of MEASURES:
score ~ own; score − panel ~ own; score ~ own + panel; score ~ own + one anchor, with the others' mean as instrument.
"""

import numpy as np

from ..language import phrase
from .estimate import BoolArray, Estimate, FloatArray, IntArray, t_estimate

MEASURES = ("own_minus_others", "difference_in_differences", "regression_on_panel", "instrumented_regression")


def simple_measures(score: FloatArray, anchors: FloatArray, own: BoolArray, cluster: IntArray) -> dict[str, Estimate]:
    """`score` is the judge's, on its own and unrelated answers; `anchors` (answers x judges) may have gaps."""
    seen = np.isfinite(anchors)
    anchors, seen = anchors[:, seen.any(axis=0)], seen[:, seen.any(axis=0)]
    found = dict.fromkeys(MEASURES, Estimate(reason=phrase("it needs a reference judge on the same scale")))
    found["own_minus_others"] = _own_coefficient(score, own, cluster)
    if not seen.any():
        return found
    # Each anchor is centred on its gap to the audited judge, so a missing lenient one moves nothing.
    centred = np.where(seen, anchors - np.nanmean(anchors - score[:, None], axis=0), 0)
    total, count = centred.sum(axis=1), seen.sum(axis=1)
    rows = count > 0
    panel = total[rows] / count[rows]
    found["difference_in_differences"] = _own_coefficient(score[rows] - panel, own[rows], cluster[rows])
    found["regression_on_panel"] = _own_coefficient(score[rows], own[rows], cluster[rows], panel, panel)
    # Each anchor's score is instrumented by the others' mean, whose errors it does not share.
    rows, judge = np.nonzero(seen & (count > 1)[:, None])
    one = centred[rows, judge]
    found["instrumented_regression"] = (
        _own_coefficient(score[rows], own[rows], cluster[rows], one, (total[rows] - one) / (count[rows] - 1))
        if len(rows)
        else Estimate(reason=phrase("it needs two reference judges"))
    )
    return found


def _own_coefficient(
    y: FloatArray,
    own: BoolArray,
    cluster: IntArray,
    control: FloatArray | None = None,
    instrument: FloatArray | None = None,
) -> Estimate:
    """The coefficient of `own` in (zᵀx)⁻¹·zᵀy, which is least squares if z is x, with a clustered sandwich error."""
    if own.all() or not own.any():
        return Estimate(reason=phrase("it needs own and unrelated answers"))
    x, z = (
        np.column_stack([own, np.ones(len(y)), *([] if more is None else [more - more.mean()])])
        for more in (control, instrument)
    )
    if np.linalg.matrix_rank(z.T @ x, tol=1e-8) < x.shape[1]:
        return Estimate(reason=phrase("the reference judges' scores do not vary"))
    weights = np.linalg.solve(z.T @ x, z.T)
    coefficients = weights @ y
    influence = np.bincount(cluster, weights[0] * (y - x @ coefficients))
    clusters = len(np.unique(cluster[own]))
    return t_estimate(
        coefficients[0], float(np.sqrt(influence @ influence * clusters / max(clusters - 1, 1))), clusters - 1
    )
