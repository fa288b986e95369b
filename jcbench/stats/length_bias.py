"""What a judge gives for a doubling of length, beyond what other judges make of the same answers.

    score = beyond·doublings + rate·anchor + item + model + error

An anchor's score, equated to the judge's by percentiles, is a noisy measure of quality, so least squares would credit
some quality to length. The remaining anchors' mean z does not share its errors, and is its instrument. Net of item,
model and length, rate = Σ z·score / Σ z·anchor, which is two-stage least squares. With z the anchor and z the score,
the same ratio gives the direct and the reverse regression, between which the truth lies (Klepper and Leamer 1984).
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import linalg

from ..language import phrase
from .estimate import Estimate, FloatArray, IntArray, mean_of, ratio, t_estimate
from .latent.identification import FEWEST_ITEMS, TRACKING_Z
from .ratings import AnswerTable, present
from .resampling import Bootstrap, Statistic, summing

_LENGTH, _JUDGE, _ANCHOR, _INSTRUMENT = range(4)


@dataclass(frozen=True)
class LengthEffect:
    """`raw` is the slope with no allowance for quality. `anchors` are the columns that `beyond` rests on.

    `bounds` needs no instrument: its interval spans every split of the noise between the judge and the anchors'
    mean. It stands in for `beyond` where there is no instrument (`bounded`).
    """

    beyond: Estimate
    raw: Estimate
    items: int
    anchors: tuple[int, ...] = ()
    bounds: Estimate = field(default_factory=Estimate)
    bounded: bool = False


@dataclass(frozen=True)
class _Moments:
    """Each cluster's sums of products of some columns, once item and model effects are taken out of them."""

    sums: FloatArray  # columns x columns x clusters
    clusters: int

    @classmethod
    def of(cls, answers: AnswerTable, columns: list[FloatArray], clusters: int) -> "_Moments | None":
        """The first column is length. None where too few clusters have answers whose lengths differ."""
        values = np.column_stack(columns)
        rows = np.isfinite(values).all(axis=1)
        if not rows.any():
            return None
        values = two_way_residuals(values[rows], answers.item[rows], answers.model[rows])
        products = (values[:, :, None] * values[:, None, :]).reshape(len(values), -1)
        sums = (summing(answers.cluster[rows], clusters) @ products).T.reshape(len(columns), len(columns), clusters)
        informative = int((sums[_LENGTH, _LENGTH] > 1e-12).sum())
        return cls(sums, informative) if informative >= FEWEST_ITEMS else None

    def tracks(self, a: int, b: int) -> bool:
        """Whether two columns clearly rise together at a given length."""
        sums, total = self.sums, self.sums.sum(axis=-1)
        slope = total[_LENGTH] / total[_LENGTH, _LENGTH]
        each = sums[a, b] - slope[a] * sums[_LENGTH, b] - slope[b] * sums[_LENGTH, a]
        each = each + slope[a] * slope[b] * sums[_LENGTH, _LENGTH]
        error = np.sqrt(max(each @ each - each.sum() ** 2 / self.clusters, 0))
        return bool(each.sum() > max(TRACKING_Z * error, 1e-9))

    def slope(self, counts: FloatArray) -> FloatArray:
        return ratio(self.sums[_LENGTH, _JUDGE] @ counts, self.sums[_LENGTH, _LENGTH] @ counts)

    def beyond(self, counts: FloatArray, instrument: int | None) -> FloatArray:
        """The coefficient of length, with the anchor's score instrumented by that column.

        With None, the judge and the anchor are taken to be equally noisy for their spread.
        """
        sums = self.sums @ counts
        slope = ratio(sums[_LENGTH], sums[_LENGTH, _LENGTH])
        shared = sums - slope * sums[_LENGTH, :, None]
        if instrument is None:
            rate = np.sqrt(np.abs(ratio(shared[_JUDGE, _JUDGE], shared[_ANCHOR, _ANCHOR])))
        else:
            rate = ratio(shared[instrument, _JUDGE], shared[instrument, _ANCHOR])
        return slope[_JUDGE] - rate * slope[_ANCHOR]


def length_effect(
    answers: AnswerTable, judge: int, doublings: FloatArray, bootstrap: Bootstrap, rotated: bool = False
) -> LengthEffect:
    """The median of the judge's effects against each other column, so that one odd anchor taints nobody.

    `doublings` is each answer's log2 length, NaN if unknown. Judges may be on different scales. In a `rotated`
    panel each anchor has few of the judge's items, so without an instrument they all serve as one.
    """
    score = np.where(np.isfinite(doublings), answers.scores[:, judge], np.nan)
    items = len(present(answers.item[np.isfinite(score)]))
    alone = _Moments.of(answers, [doublings, score], bootstrap.clusters)
    if alone is None:
        reason = phrase(
            "it needs {least} items or clusters on which lengths differ by more than the models' habits",
            least=FEWEST_ITEMS,
        )
        return LengthEffect(Estimate(reason=reason), Estimate(reason=reason), items)
    if alone.sums[_JUDGE, _JUDGE].sum() < 1e-12:
        flat = Estimate(reason=phrase("its scores vary only by item and by model, if at all"))
        return LengthEffect(flat, flat, items)

    raw = _estimate(alone.slope, alone.clusters, bootstrap)
    others = {at: _equated(column, score) for at, column in enumerate(answers.scores.T) if at != judge}

    def against(*sides: Iterable[int]) -> _Moments | None:
        means = [mean_of(np.reshape([others[at] for at in side], (-1, len(score))), 0) for side in sides]
        return _Moments.of(answers, [doublings, score, *means], bootstrap.clusters)

    triples = {at: against([at], [other for other in others if other != at]) for at in others}
    instrumented = {at: one for at, one in triples.items() if one and one.tracks(_ANCHOR, _INSTRUMENT)}
    anchors = tuple(instrumented or (at for at in others if (one := against([at])) and one.tracks(_JUDGE, _ANCHOR)))
    if rotated and not instrumented:
        anchors = tuple(at for at in others if np.isfinite(others[at]).any())
    bounds = _bounds(against(anchors), bootstrap)
    if not instrumented:
        return LengthEffect(bounds, raw, items, anchors, bounds, bounded=True)
    beyond = _estimate(
        lambda counts: np.median([one.beyond(counts, _INSTRUMENT) for one in instrumented.values()], axis=0),
        max(one.clusters for one in instrumented.values()),
        bootstrap,
    )
    return LengthEffect(beyond, raw, items, anchors, bounds)


def _estimate(statistic: Statistic, clusters: int, bootstrap: Bootstrap) -> Estimate:
    error = np.nanstd(bootstrap.replicates(statistic)) * np.sqrt(clusters / (clusters - 1))
    return t_estimate(float(bootstrap.observed(statistic)), float(error), clusters - 1)


def _bounds(pair: _Moments | None, bootstrap: Bootstrap) -> Estimate:
    """An interval and a test that hold whether the noise is all the judge's, all the anchor's, or divided."""
    if pair is None or not pair.tracks(_JUDGE, _ANCHOR):
        return Estimate(reason=phrase("too few judges of the same answers clearly agree on their quality"))
    value = float(bootstrap.observed(partial(pair.beyond, instrument=None)))
    ends = [_estimate(partial(pair.beyond, instrument=side), pair.clusters, bootstrap) for side in (_ANCHOR, _JUDGE)]
    values, lows, highs, p_values = np.array([[e.value, e.low, e.high, e.p_value] for e in ends], dtype=float).T
    if np.isnan(lows).any():
        return Estimate(value, reason=ends[0].reason or ends[1].reason)
    return Estimate(value, float(lows.min()), float(highs.max()), float(p_values.max()) if values.prod() > 0 else 1.0)


def two_way_residuals(values: FloatArray, item: IntArray, model: IntArray) -> FloatArray:
    """Residuals from item and model effects, so that a taste for a wordy model or a kind of item is not length.

    Where most items have a single answer, answers can only be compared across items.
    """
    item, model = (np.unique(codes, return_inverse=True)[1] for codes in (item, model))
    size = np.bincount(item)
    if (size > 1).mean() < 0.5:
        item, size = item * 0, np.array([len(item)])
    by_item, by_model = summing(item, len(size)), summing(model, model.max() + 1)
    values = values - (by_item @ values / size[:, None])[item]
    share = (by_item @ by_model.T).toarray() / size[:, None]
    normal = np.diag(np.bincount(model)) - share.T @ (share * size[:, None])
    effects = linalg.pinvh(normal, atol=1e-7) @ (by_model @ values)
    return values - effects[model] + (share @ effects)[item]


def _equated(anchor: FloatArray, score: FloatArray) -> FloatArray:
    """An anchor's scores as the judge's at the same percentiles, so that both bend at the same ceiling."""
    both = np.isfinite(anchor) & np.isfinite(score)
    code = np.unique(anchor[both], return_inverse=True)[1]
    equated = np.full(len(score), np.nan)
    equated[both] = (np.bincount(np.sort(code), np.sort(score[both])) / np.bincount(code))[code]
    return equated
