"""The six intraclass correlations of Shrout and Fleiss (1979).

For n units and k raters, their mean squares BMS, WMS, JMS and EMS are `between`, `within`, `raters` and `error`:

    icc1_1 = (BMS − WMS) / (BMS + (k − 1)·WMS)                      icc1_k = (BMS − WMS) / BMS
    icc2_1 = (BMS − EMS) / (BMS + (k − 1)·EMS + k·(JMS − EMS) / n)  icc2_k = (BMS − EMS) / (BMS + (JMS − EMS) / n)
    icc3_1 = (BMS − EMS) / (BMS + (k − 1)·EMS)                      icc3_k = (BMS − EMS) / BMS
"""

import numpy as np

from ..language import phrase
from .alpha import NO_VARIATION
from .estimate import Estimate, FloatArray, IntArray, ratio
from .resampling import Bootstrap, summing

NAMES = ("icc1_1", "icc2_1", "icc3_1", "icc1_k", "icc2_k", "icc3_k")


def intraclass(ratings: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> dict[str, Estimate]:
    """ICCs by name, from the units (rows of `ratings`) that every rater scored."""
    complete = np.isfinite(ratings).all(axis=1)
    ratings, cluster, k = ratings[complete], cluster[complete], ratings.shape[1]
    if k < 2 or len(ratings) < 2:
        reason = phrase("it needs two judges, and two answers that all judges scored")
        return dict.fromkeys(NAMES, Estimate(reason=reason))
    scaled = (ratings - ratings.mean()) / (np.ptp(ratings) or 1)
    columns = [np.ones(len(scaled)), (scaled**2).sum(axis=1), scaled.sum(axis=1) ** 2 / k, scaled]
    sums = np.asarray(summing(cluster, bootstrap.clusters) @ np.column_stack(columns)).T

    def statistic(counts: FloatArray) -> FloatArray:
        resampled = sums @ counts
        (n, squares, unit_squares), rater_totals = resampled[:3], resampled[3:]
        grand = ratio(rater_totals.sum(axis=0) ** 2, n * k)
        rater_squares = ratio((rater_totals**2).sum(axis=0), n) - grand
        between, raters = ratio(unit_squares - grand, n - 1), rater_squares / (k - 1)
        within = ratio(squares - unit_squares, n * (k - 1))
        error = ratio(squares - unit_squares - rater_squares, (n - 1) * (k - 1))
        leniency = ratio(raters - error, n)
        return np.array(
            [
                ratio(between - within, between + (k - 1) * within),
                ratio(between - error, between + (k - 1) * error + k * leniency),
                ratio(between - error, between + (k - 1) * error),
                ratio(between - within, between),
                # Below zero, this denominator would turn strong disagreement into a value above 1.
                ratio(between - error, np.maximum(between + leniency, 0)),
                ratio(between - error, between),
            ]
        )

    undefined = NO_VARIATION if np.ptp(ratings) == 0 else phrase("the answers' mean scores do not differ enough")
    return dict(zip(NAMES, bootstrap.estimates(statistic, len(np.unique(cluster)), undefined), strict=True))
