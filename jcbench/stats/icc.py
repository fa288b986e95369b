"""The six intraclass correlations of Shrout and Fleiss (1979).

For n units and k raters, their mean squares BMS, WMS, JMS and EMS are `between`, `within`, `raters` and `error`:

    icc1_1 = (BMS − WMS) / (BMS + (k − 1)·WMS)                      icc1_k = (BMS − WMS) / BMS
    icc2_1 = (BMS − EMS) / (BMS + (k − 1)·EMS + k·(JMS − EMS) / n)  icc2_k = (BMS − EMS) / (BMS + (JMS − EMS) / n)
    icc3_1 = (BMS − EMS) / (BMS + (k − 1)·EMS)                      icc3_k = (BMS − EMS) / BMS
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..language import phrase
from .alpha import NO_VARIATION
from .estimate import BoolArray, Estimate, FloatArray, IntArray, ratio
from .ratings import distinct, present
from .resampling import Bootstrap, packed, summing

NAMES = ("icc1_1", "icc2_1", "icc3_1", "icc1_k", "icc2_k", "icc3_k")
_EXACT = 1e-20  # a squared residual, as a share of the sum of squares
_ROUNDS_PER_RATER = 10  # one would do, but for rounding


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
    return dict(zip(NAMES, bootstrap.estimates(statistic, len(present(cluster)), undefined), strict=True))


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
    sums = (by_cluster @ np.column_stack(columns)).T
    by_rater = packed(
        sparse.csr_array(np.hstack([by_cluster @ one for one in (given, scaled, scaled - given * means[:, None])]).T)
    )
    first, team = distinct(cluster, *np.packbits(given > 0, axis=1).T.astype(np.int64))
    teams, share = sparse.csr_array(given[first]), np.bincount(team, 1 / size)

    def statistic(counts: FloatArray) -> FloatArray:
        n, scores, size_squares, inverse_sizes, squares, unit_squares = sums @ counts
        rated, totals, excess = np.split(by_rater @ counts, 3)
        weight = share[:, None] * counts[cluster[first]]
        raters, rank = _rater_squares(teams, weight, rated, excess), k - _unlinked(teams, weight > 0)
        there = (rated > 0).sum(axis=0)
        residual, within = squares - unit_squares - raters, ratio(squares - unit_squares, scores - n)
        error = ratio(residual, scores - n - rank)
        leniency = ratio(raters - rank * error, scores - n)
        about_raters = squares - np.nansum(ratio(totals**2, rated), axis=0)
        unit = ratio(about_raters - residual - (n + rank - there) * error, scores - there)
        between = unit_squares - ratio(totals.sum(axis=0) ** 2, scores)
        one_way = ratio(between - (n - 1) * within, scores - ratio(size_squares, scores))
        forms = [(one_way, within), (unit, leniency + error), (unit, error)]
        shares = (1, ratio(inverse_sizes, n))
        return np.array([ratio(own, np.maximum(own + noise * share, 0)) for share in shares for own, noise in forms])

    undefined = phrase("the answers' mean scores do not differ enough") if scaled.any() else NO_VARIATION
    return dict(
        zip(
            NAMES, bootstrap.estimates(statistic, len(present(cluster)), undefined, 3 * max(k, len(first))), strict=True
        )
    )


def _rater_squares(teams: sparse.csr_array, weight: FloatArray, rated: FloatArray, excess: FloatArray) -> FloatArray:
    """excessᵀ·L⁻·excess in each resample, where L = diag(rated) − teamsᵀ·diag(weight)·teams.

    A team is the raters who met on some of a cluster's units. Conjugate gradients (Hestenes and Stiefel 1952) take
    time in proportion to the teams, where an inverse would take the cube of the raters.
    """
    forth, back, scale = packed(teams), packed(teams.T.tocsr()), 1 / np.maximum(rated, 1)
    found, residual, direction = np.zeros(rated.shape[1]), excess, excess * scale
    left = np.einsum("jb,jb->b", residual, direction)
    for _ in range(_ROUNDS_PER_RATER * len(rated)):
        if not (going := left > _EXACT * (1 + found)).any():
            break
        moved = rated * direction - back @ (weight * (forth @ direction))
        step = np.divide(left, np.einsum("jb,jb->b", direction, moved), out=0 * left, where=going)
        found, residual = found + step * left, residual - step * moved
        before, left = left, np.einsum("jb,jb->b", residual, scaled := residual * scale)
        direction = scaled + np.divide(left, before, out=0 * left, where=going) * direction
    return found


def _unlinked(teams: sparse.csr_array, drawn: BoolArray) -> IntArray:
    """How many groups of raters no team links, in each resample. One who is absent is a group."""
    (team, rater), k, resamples = teams.nonzero(), teams.shape[1], drawn.shape[1]
    resample, at = np.nonzero(drawn[team[1:]].T & (team[1:] == team[:-1]))
    ends = resample * k + rater[at], resample * k + rater[at + 1]
    links = sparse.coo_array((np.ones(len(at)), ends), shape=(resamples * k, resamples * k))
    group = csgraph.connected_components(links, directed=False)[1]
    return np.bincount(distinct(group)[0] // k)
