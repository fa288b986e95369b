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


def rotated_intraclass(ratings: FloatArray, cluster: IntArray, bootstrap: Bootstrap) -> dict[str, Estimate]:
    """The same six from every unit with two scores or more, where units have different raters.

    Each is unit / (unit + noise / m), where m is 1, or for the `_k` forms the harmonic mean of the units' numbers of
    raters. The noise is `within` for icc1, `leniency` + `error` for icc2, and `error` for icc3. The components are by
    fitting constants (Henderson's method 3), and so are Shrout and Fleiss's own where nothing is missing.
    """
    pairable = np.isfinite(ratings).sum(axis=1) > 1
    ratings, cluster = ratings[pairable], cluster[pairable]
    if len(ratings) < 2:
        return dict.fromkeys(NAMES, Estimate(reason=phrase("it needs two answers that two judges scored")))
    given, k = np.isfinite(ratings).astype(float), ratings.shape[1]
    scaled = np.nan_to_num(ratings - np.nanmean(ratings)) / ((np.nanmax(ratings) - np.nanmin(ratings)) or 1)
    size, by_cluster = given.sum(axis=1), summing(cluster, bootstrap.clusters)
    means = scaled.sum(axis=1) / size
    columns = [size**0, size, size**2, 1 / size, (scaled**2).sum(axis=1), size * means**2]
    sums = (by_cluster @ np.column_stack([*columns, given, scaled, scaled - given * means[:, None]])).T
    met = np.hstack([by_cluster @ (given * (given[:, [rater]] / size[:, None])) for rater in range(k)]).T

    def statistic(counts: FloatArray) -> FloatArray:
        resampled = sums @ counts
        n, scores, size_squares, inverse_sizes, squares, unit_squares = resampled[:6]
        rated, totals, excess = np.split(resampled[6:], 3)
        values, vectors = np.linalg.eigh(rated.T[:, None] * np.eye(k) - (met @ counts).T.reshape(-1, k, k))
        rank, present = (values > 1e-7).sum(axis=1), (rated > 0).sum(axis=0)
        turned = np.einsum("bjv,jb->bv", vectors, excess)
        raters = (turned**2 / np.where(values > 1e-7, values, np.inf)).sum(axis=1)
        residual, within = squares - unit_squares - raters, ratio(squares - unit_squares, scores - n)
        error = ratio(residual, scores - n - rank)
        leniency = ratio(raters - rank * error, scores - n)
        about_raters = squares - np.nansum(ratio(totals**2, rated), axis=0)
        unit = ratio(about_raters - residual - (n + rank - present) * error, scores - present)
        between = unit_squares - ratio(totals.sum(axis=0) ** 2, scores)
        one_way = ratio(between - (n - 1) * within, scores - ratio(size_squares, scores))
        forms = [(one_way, within), (unit, leniency + error), (unit, error)]
        shares = (1, ratio(inverse_sizes, n))
        return np.array([ratio(own, np.maximum(own + noise * share, 0)) for share in shares for own, noise in forms])

    undefined = phrase("the answers' mean scores do not differ enough") if scaled.any() else NO_VARIATION
    return dict(zip(NAMES, bootstrap.estimates(statistic, len(np.unique(cluster)), undefined, k * k), strict=True))
