"""The mean that people would give each model, from the panel's scores f of all answers and people's y of a few.

Prediction-powered inference (Angelopoulos et al. 2023) with power tuning (Angelopoulos, Duchi and Zrnic 2023):

    value = mean(y) + weight·(mean(f) over all the model's answers − mean(f) over its rated ones)

The weight is the pooled slope of y on f, kept within 0 and 1. The variance is a jackknife's over clusters, so it
includes the weight's own. The interval spans the t interval and Wilson's (1927) with all models' dispersion.
The rated answers must be a random sample of each model's. The panel may be as biased as it likes.

A good pass/fail judge may make no error on the rated answers, and the variance then says too little. So for verdicts
it grows by that of one more error of each kind, as in Bonett and Price's (2012) interval for paired proportions.
"""

from dataclasses import dataclass

import numpy as np

from ..language import phrase
from .estimate import TAIL, Estimate, FloatArray, IntArray, difference, ratio, t_critical

FEWEST_FOR_WEIGHT = 8  # degrees of freedom; a weight fitted on fewer adds more noise than it removes


@dataclass(frozen=True)
class Corrected:
    means: list[Estimate]
    weight: float  # given to the panel, from 0 (people's mean alone) to 1
    influence: FloatArray  # clusters x models: each cluster's share of the sampling error
    rated: IntArray  # by model, as are the next two
    answers: IntArray
    variance: FloatArray  # the largest of its own, that from all models' dispersion, and that behind its interval
    fixed: FloatArray  # models x models: the covariance that no further rating would lessen
    slip: float  # how far one wrong verdict moves a corrected score; 0 for graded scores

    def unseen(self, model: int | np.integer, rated: IntArray) -> FloatArray:
        return _unseen(self.slip, rated, self.answers[model])

    def gap(self, first: int, second: int) -> Estimate:
        """One mean less another."""
        found = difference(self.means[first], self.means[second], self.influence[:, first], self.influence[:, second])
        if found.low is not None and found.high is not None and found.high - found.low < 1e-6:
            return Estimate(found.value, reason=phrase("the two models differ by the same on every item"))
        return found


def corrected_means(
    panel: FloatArray,
    people: FloatArray,
    model: IntArray,
    cluster: IntArray,
    models: int,
    scale: tuple[float, float],
    verdicts: bool = False,
) -> Corrected:
    """The arrays run over answers; `people` is NaN where nobody rated one. Both sides are on `scale`."""
    low, span = scale[0], scale[1] - scale[0]
    rated, cluster = np.isfinite(people), np.unique(cluster, return_inverse=True)[1]
    f, y = (panel - low) / span, np.where(rated, (people - low) / span, 0)
    sums = np.zeros((7, cluster.max() + 1, models))
    for into, values in zip(sums, (np.ones(len(f)), f, rated, f * rated, y, f * f * rated, f * y), strict=True):
        np.add.at(into, (cluster, model), values)
    whole, in_sample = sums.sum(axis=1, keepdims=True), sums[2] > 0
    clusters, all_clusters = in_sample.sum(axis=0), (sums[0] > 0).sum(axis=0)
    freedom = np.maximum(clusters - 1, 0)
    pooled_freedom = int(min(freedom.sum(), in_sample.any(axis=1).sum() - 1))
    tuned = pooled_freedom >= FEWEST_FOR_WEIGHT
    [value], [weight] = _estimates(whole, tuned)
    # The usual factor (n - 1) / n, with the n of the sample that the cluster belongs to.
    size = np.maximum(np.where(in_sample, clusters, all_clusters), 1)
    influence = np.nan_to_num(value - _estimates(whole - sums, tuned)[0]) * np.sqrt((size - 1) / size)
    variance, value = (influence**2).sum(axis=0), np.clip(value, 0, 1)
    dispersion = ratio((freedom * clusters * variance).sum(), np.nansum(freedom * value * (1 - value)))
    answers, ratings = whole[[0, 2], 0].astype(np.int64)
    slip = float(weight) * verdicts
    unseen, means = _unseen(slip, ratings, answers), []
    largest = np.fmax(variance, ratio(dispersion * value * (1 - value), clusters))
    for code, (centre, count) in enumerate(zip(value, clusters, strict=True)):
        if count < 2:
            reason = phrase("people rated only one of its items" if count else "people rated none of its answers")
            means.append(Estimate(float(low + span * centre) if count else None, reason=reason))
            continue
        half = t_critical(count - 1) * np.sqrt(variance[code] + unseen[code])
        ends = [centre - half, centre + half, *_wilson(centre, np.nan_to_num(dispersion) / count, pooled_freedom)]
        if np.ptp(y[rated & (model == code)]) < 1e-9:  # other scores may have gone unseen, as in mean_interval
            ends += [centre + (1 - TAIL ** (1 / count)) * (end - centre) for end in (0, 1)]
        mean, least, most = (float(low + span * end) for end in (centre, max(min(ends), 0), min(max(ends), 1)))
        means.append(Estimate(mean, least, most))
        largest[code] = max(largest[code], ((most - least) / span / 2 / t_critical(count - 1)) ** 2 - unseen[code])
    pull = np.nan_to_num(weight * span * ratio(sums[1] - sums[0] * ratio(whole[1], whole[0]), whole[0]))
    return Corrected(
        means, float(weight), influence * span, ratings, answers, largest * span**2, pull.T @ pull, slip * span
    )


def _unseen(slip: float, rated: IntArray, answers: IntArray) -> FloatArray:
    """The variance of one more error each way, which only the answers that nobody rated can hide."""
    return np.asarray(2 * (slip / np.maximum(rated, 1)) ** 2 * (1 - rated / np.maximum(answers, 1)))


def _estimates(sums: FloatArray, tuned: bool) -> tuple[FloatArray, FloatArray]:
    """The means (sets x models) and the weight, for each set of sums.

    The weight is the slope of people's scores on the panel's within models. One slope serves all, since a model's
    own few ratings would fit it badly; a slope that suits a model less well widens its interval and biases nothing.
    """
    answers, all_f, rated, f, y, ff, fy = sums
    mean_f, mean_y = ratio(f, rated), ratio(y, rated)
    slope = ratio(np.nansum(fy - f * mean_y, axis=1), np.nansum(ff - f * mean_f, axis=1))
    weight = np.clip(np.nan_to_num(slope), 0, 1) * tuned
    return mean_y + weight[:, None] * (ratio(all_f, answers) - mean_f), weight


def _wilson(centre: float, dispersion: float, freedom: int) -> tuple[float, float]:
    """The means m from 0 to 1 that are in reach of `centre` if its variance is dispersion * m * (1 - m).

    A few ratings may agree by chance, most of all near the scale's top, and their own spread then says too little.
    """
    reach = t_critical(freedom) ** 2 * dispersion
    half = np.sqrt(reach * centre * (1 - centre) + reach**2 / 4)
    return (centre + reach / 2 - half) / (1 + reach), (centre + reach / 2 + half) / (1 + reach)
