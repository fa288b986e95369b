"""A ranking that no judge's scores for its own family can move.

Every rating of a judge's relative is dropped. For models a and b, the additive model of `means` is then fitted to the
judges related to neither, and difference[a, b] is a's effect less b's. With complete data that is the mean, over
those judges and the items, of a's score less b's. One fit to all the remaining ratings would compare a and b through
different judges, and so lean on their having equal spreads.

Pairs rest on different judges, so their order may have cycles and holes. Models are ranked by their number of wins
(Copeland's rule), where a tie or an open pair is half a win. An open pair is settled by a third model if a beats it
and it beats b, unless another points the other way.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from .estimate import TAIL, BoolArray, Estimate, FloatArray, IntArray
from .means import Ranking, model_effects
from .pairwise.verdicts import Verdicts
from .provisional import giving_way, held_back
from .ratings import Ratings
from .resampling import Bootstrap, mean_interval, widening


@dataclass(frozen=True)
class Comparison:
    """`difference` has no value where the judges do not link the two models."""

    judges: tuple[int, ...]  # related to neither, and with a rating of one of them
    difference: Estimate


@dataclass(frozen=True)
class Recusal:
    """`ranks.rank` is 0 for a model that no judge compares with another."""

    pairs: dict[tuple[int, int], Comparison]  # in both orders
    ranks: Ranking
    held: list[int]  # that would be first, but have too few items


def recusal(
    ratings: Ratings, related: BoolArray, bootstrap: Bootstrap, span: float, covariate: FloatArray | None = None
) -> Recusal:
    """`related` is models x judges, and `span` the largest possible difference."""
    size, neutral = ratings.models, ~related[ratings.model, ratings.judge]
    rated = np.zeros(related.shape, dtype=bool)
    rated[ratings.model[neutral], ratings.judge[neutral]] = True
    by_panel: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
    for a, b in combinations(range(size), 2):
        by_panel[(~related[a] & ~related[b]).tobytes()].append((a, b))

    pairs: dict[tuple[int, int], Comparison] = {}
    signs = np.zeros((1 + bootstrap.resamples, size, size), dtype=np.int8)  # the data's, then each resample's
    compared, resampled = np.eye(size, dtype=bool), np.eye(size, dtype=bool)
    for key, members in by_panel.items():
        panel = np.frombuffer(key, dtype=bool)
        some = ratings.where(keep := neutral & panel[ratings.judge])
        effects = model_effects(some, None if covariate is None else covariate[keep])
        clusters, deviations = some.distinct_per_model(some.cluster), bootstrap.deviations(effects.influence)
        for a, b in members:
            found = Estimate()
            if effects.pool[a] == effects.pool[b] >= 0:
                value, moved = effects.value[a] - effects.value[b], deviations[a] - deviations[b]
                fewest = int(min(clusters[a], clusters[b]))
                found = mean_interval(float(np.clip(value, -span, span)), moved, fewest, (-span, span))
                draws = value + np.append(0, moved * widening(max(fewest, 2)))
                signs[:, a, b] = np.sign(draws.round(9))
                signs[:, b, a] = -signs[:, a, b]
                compared[[a, b], [b, a]], resampled[[a, b], [b, a]] = True, fewest > 1
            judges = tuple(np.flatnonzero(panel & (rated[a] | rated[b])).tolist())
            pairs[a, b], pairs[b, a] = Comparison(judges, found), Comparison(judges, _reversed(found))
    observed, signs = _settled(signs[:1], compared)[0], _settled(signs[1:], resampled)
    ranks = _ranking(observed, compared, signs, resampled)
    order = [model for model in np.argsort(ranks.rank, kind="stable").tolist() if ranks.rank[model]]
    if held := held_back(ratings, order, lambda a, b: pairs[a, b].difference):
        mask = np.isin(np.arange(size), held)
        rest = np.ix_(~mask, ~mask)
        ranks = giving_way(
            ranks, _ranking(observed[rest], compared[rest], signs[:, ~mask][:, :, ~mask], resampled[rest]), mask
        )
    return Recusal(pairs, ranks, held)


def _reversed(found: Estimate) -> Estimate:
    value, low, high = (None if end is None else -end + 0.0 for end in (found.value, found.high, found.low))
    return replace(found, value=value, low=low, high=high)


def _settled(signs: np.typing.NDArray[np.int8], known: BoolArray) -> np.typing.NDArray[np.int8]:
    """Draws x models x models, with the pairs that are not `known` taken from chains through a third model."""
    if known.all():
        return signs
    wins = ((signs > 0) & known).astype(np.float32)
    chain = (wins @ wins > 0).astype(np.int8)
    return np.where(known, signs, chain - chain.transpose(0, 2, 1))


def _ranking(
    observed: np.typing.NDArray[np.int8], compared: BoolArray, signs: np.typing.NDArray[np.int8], resampled: BoolArray
) -> Ranking:
    """In a resample, a model's best rank counts only the models that beat it, and its worst all that it does not."""
    placed, points = compared.sum(axis=1) > 1, observed.sum(axis=1)
    rank: IntArray = placed * (1 + ((points > points[:, None]) & placed).sum(axis=1))
    losses, wins = (signs < 0).sum(axis=2).T, (signs > 0).sum(axis=2).T
    best = wins - losses == (wins - losses).max(axis=0)
    low = np.minimum(
        np.quantile(np.where(best, 1, 1 + losses), TAIL, axis=1, method="lower"), np.where(placed, rank, len(rank))
    )
    high = np.maximum(np.quantile(len(rank) - wins, 1 - TAIL, axis=1, method="higher"), rank)
    # Where first place hangs on an open pair, no share of the resamples speaks for either model.
    open_pair = ~resampled & ((signs == 0).mean(axis=0) > TAIL) & (low == 1) & (low == 1)[:, None]
    first = np.where(open_pair.any(axis=1)[:, None], np.nan, best / best.sum(axis=0))
    return Ranking(rank, low.astype(float), high.astype(float), first)


def as_ratings(verdicts: Verdicts) -> Ratings:
    """Verdicts as ratings of 100 for a win and 0 for a loss: those of the first answers, then of the second.

    Each verdict is an item of its own, and judge j is judge 2j in the first position and 2j + 1 in the second. A
    difference is then wins less losses, in percentage points, free of any liking for a position.
    """
    v = verdicts
    score, model = 100 * np.append(v.outcome, 1 - v.outcome), np.append(v.first, v.second)
    item, judge = np.tile(np.arange(len(v.outcome)), 2), np.append(2 * v.judge, 2 * v.judge + 1)
    return Ratings(score, item, model, judge, np.tile(v.cluster, 2), v.models, 2 * v.judges, v.clusters)


def bias_to_erase(ratings: Ratings, leader: int, bias: FloatArray, bootstrap: Bootstrap, span: float) -> Estimate:
    """The least bias that would account for all of the leader's lead over some model, with the whole panel.

    `bias` is what a bias of 1 adds to each rating. The effects are linear in the scores, so one fit gives the rate.
    """
    effects, rate = model_effects(ratings), model_effects(replace(ratings, score=bias)).value
    closing = rate[leader] - rate
    gaps = effects.value[leader] - effects.value
    rivals = np.flatnonzero((closing > 1e-9) & (gaps > -1e-9) & (effects.pool == effects.pool[leader]))
    if not len(rivals):
        return Estimate()
    rival = rivals[(gaps[rivals] / closing[rivals]).argmin()]
    moved = bootstrap.deviations(effects.influence[:, [leader]] - effects.influence[:, [rival]])[0]
    lead = mean_interval(
        gaps[rival], moved, ratings.distinct_per_model(ratings.cluster)[[leader, rival]].min(), (-span, span)
    )
    value, low, high = (None if end is None else end / closing[rival] for end in (lead.value, lead.low, lead.high))
    return Estimate(value, low, high)
