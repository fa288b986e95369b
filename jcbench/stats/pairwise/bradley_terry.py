"""Bradley and Terry's (1952) strengths, with a term for each judge's liking for the first position.

    logit P(first wins) = strength_first − strength_second + position_judge,   each with a N(0, PRIOR²) prior
    chance_m = the mean over the other models k of expit(strength_m − strength_k)

The estimate is the posterior mode, found afresh in each resample. A tie is half a win for each.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from ..estimate import BoolArray, Estimate, FloatArray, IntArray, difference
from ..means import Ranking, ranking
from ..ratings import distinct
from ..resampling import Bootstrap, interval, mean_interval, tally
from .shares import share_interval
from .verdicts import Verdicts, unidentified

PRIOR = 10.0  # a standard deviation in log-odds: it moves nothing but a strength that would be infinite
FEWEST_VERDICTS = 20
_LONGEST_STEP = 1.5  # in log-odds; a Newton step of a logistic fit under 1.79 always improves it
_MOST_STEPS = 200


@dataclass(frozen=True)
class Strengths:
    """Arrays run over `models`, which comparisons link to each other. Resamples are on the last axis.

    `strength` is NaN where it is unbounded, and `position` where it cannot be told from strength.
    """

    models: IntArray
    chance: FloatArray
    chances: FloatArray
    strength: FloatArray
    strengths: FloatArray
    judges: IntArray
    position: FloatArray
    items: IntArray
    clusters: IntArray
    pairs: IntArray

    @property
    def ranks(self) -> Ranking:
        return ranking(self.chance, self.chances - self.chance[:, None], self.clusters)

    def mean(self, at: int) -> Estimate:
        value, clusters = self.chance[at], int(self.clusters[at])
        found = share_interval(value, self.chances[at], self.pairs[at], clusters)
        unseen = mean_interval(value, np.zeros(1), clusters, (0.0, 1.0))
        if np.isfinite(self.strength[at]) or not (found.high and unseen.high):
            return found
        return replace(found, low=min(found.low or 0.0, unseen.low or 0.0), high=max(found.high, unseen.high))

    def log_odds(self, at: int) -> Estimate:
        if np.isnan(self.strength[at]):
            return Estimate()
        return interval(self.strength[at], self.strengths[at], int(self.clusters[at]))

    def lead(self, at: int, other: int) -> Estimate:
        """From the two means' intervals: percentiles of the lead itself are far too narrow near a clean sweep."""
        x, y = (self.chances[one] - self.chances[one].mean() for one in (at, other))
        return difference(self.mean(at), self.mean(other), x, y)


def bradley_terry(verdicts: Verdicts, bootstrap: Bootstrap) -> list[Strengths]:
    """A fit for each group of models that comparisons link, the largest first."""
    group = _components(verdicts.first, verdicts.second, verdicts.models, "weak")[verdicts.first]
    fits = [_fit(verdicts.where(group == code), bootstrap) for code in np.unique(group)]
    return sorted(fits, key=lambda fit: (-len(fit.models), -fit.pairs.sum()))


def _components(start: IntArray, end: IntArray, size: int, connection: str) -> IntArray:
    links = sparse.csr_array((np.ones(len(start)), (start, end)), shape=(size, size))
    return np.asarray(csgraph.connected_components(links, connection=connection)[1])


def _fit(verdicts: Verdicts, bootstrap: Bootstrap) -> Strengths:
    models, judges = np.union1d(verdicts.first, verdicts.second), np.unique(verdicts.judge)
    # A term of its own would swallow the few verdicts of a passing voter, so such judges share one.
    few = np.bincount(verdicts.judge)[judges] < FEWEST_VERDICTS
    term = np.unique(np.where(few, -1, judges), return_inverse=True)[1]
    terms = term[np.searchsorted(judges, verdicts.judge)]
    rows, cell = distinct(terms, verdicts.first, verdicts.second)
    sides = (verdicts.first[rows, None] == models) * 1.0 - (verdicts.second[rows, None] == models)
    shown = np.eye(term.max() + 1)[terms[rows]]
    # Where one model was always shown first, its strength and the position are one thing.
    separable = np.abs(unidentified(np.hstack([sides, shown]))[len(models) :]).sum(axis=1) < 1e-6
    design = sparse.csr_array(np.hstack([sides, shown[:, separable]]))
    size, shape = design.shape[1], (len(rows), verdicts.clusters)
    products = sparse.csr_array(
        sparse.kron(design, np.ones((1, size)), "csr").multiply(sparse.kron(np.ones((1, size)), design, "csr")).T
    )
    wins, games = (tally(cell, verdicts.cluster, part, shape) for part in (verdicts.outcome, np.ones(len(cell))))

    start = np.zeros((size, 1))
    best = _newton(design, products, wins.sum(axis=1)[:, None], games.sum(axis=1)[:, None], start, start)
    bounded, rng = _bounded(verdicts, models), np.random.default_rng([bootstrap.seed, 1])
    order = np.argsort(np.argsort(best[: len(models), 0].round(6), kind="stable"))

    def resampled(counts: FloatArray) -> FloatArray:
        # Only the prior orders two unbeaten models, so it is drawn afresh, or their order would look certain.
        centre = np.zeros((size, counts.shape[1]))
        centre[: len(models)] = rng.normal(0, PRIOR, (len(models), counts.shape[1]))[order] * ~bounded[:, None]
        return _newton(design, products, wins @ counts, games @ counts, best, centre)

    strength = np.hstack([best, bootstrap.replicates(resampled, max(len(rows), size**2))])[: len(models)]
    chance = np.array([special.expit(own - strength).sum(axis=0) - 0.5 for own in strength]) / (len(models) - 1)
    items, clusters, pairs = (
        verdicts.distinct_per_model(codes)[models] for codes in (verdicts.item, verdicts.cluster, verdicts.pair)
    )
    # No resample shows an upset that the data lack. Their share is drawn as Clopper and Pearson (1934) bound it.
    upsets = 1 - rng.random(bootstrap.resamples) ** (1 / clusters[~bounded, None])
    chance[~bounded, 1:] += upsets * (1 - 2 * chance[~bounded, 1:])
    strength = np.where(bounded[:, None], strength - strength[bounded].sum(axis=0) / max(bounded.sum(), 1), np.nan)
    position = np.full(len(separable), np.nan)
    position[separable] = best[len(models) :, 0]
    estimates = chance[:, 0], chance[:, 1:], strength[:, 0], strength[:, 1:]
    return Strengths(models, *estimates, judges, position[term], items, clusters, pairs)


def _newton(
    design: sparse.csr_array,
    products: sparse.csr_array,
    wins: FloatArray,
    games: FloatArray,
    start: FloatArray,
    centre: FloatArray,
) -> FloatArray:
    """One logistic fit per column of `wins`, all at once. `centre` is the prior's."""
    size = design.shape[1]
    found, going, across = np.repeat(start, wins.shape[1], axis=1), np.arange(wins.shape[1]), design.T.tocsr()
    for _ in range(_MOST_STEPS):
        chance = special.expit(design @ found[:, going])
        expected = games[:, going] * chance
        gradient = across @ (wins[:, going] - expected) - (found - centre)[:, going] / PRIOR**2
        information = (products @ (expected * (1 - chance))).T.reshape(-1, size, size) + np.eye(size) / PRIOR**2
        step = np.linalg.solve(information, gradient.T[:, :, None])[:, :, 0].T
        length = np.abs(design @ step).max(axis=0)
        found[:, going] += step * _LONGEST_STEP / np.maximum(length, _LONGEST_STEP)
        if not len(going := going[length > 1e-5]):
            break
    return found


def _bounded(verdicts: Verdicts, models: IntArray) -> BoolArray:
    """The largest set of models that each lead to every other by wins and ties (Ford 1957), if there is one."""
    ahead, behind = verdicts.outcome > 0, verdicts.outcome < 1
    start = np.append(verdicts.first[ahead], verdicts.second[behind])
    end = np.append(verdicts.second[ahead], verdicts.first[behind])
    group = _components(start, end, verdicts.models, "strong")[models]
    size = np.bincount(group)
    return (group == size.argmax()) & ((size == size.max()).sum() == 1)
