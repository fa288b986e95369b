"""How far one judge's verdicts depend on the order of the answers."""

from dataclasses import dataclass

import numpy as np

from ...language import phrase
from ..estimate import Estimate, ratio
from ..resampling import Bootstrap
from .shares import share
from .verdicts import Verdicts


@dataclass(frozen=True)
class OrderEffects:
    """`pairs` counts those with a verdict in both orders. With none, `first_rate` is over all the verdicts."""

    consistency: Estimate
    first_rate: Estimate
    same_order: Estimate  # consistency between repeats, which is what noise alone allows
    pairs: int


def order_effects(verdicts: Verdicts, bootstrap: Bootstrap) -> OrderEffects:
    """consistency = the mean over pairs of Σ_outcomes shares(outcome in one order)·shares(its mirror in the other).

    first_rate = Σ first / Σ (first + second), where each pair, and each of its orders, weighs the same.
    """
    pair = verdicts.pair
    cluster = verdicts.cluster[np.unique(pair, return_index=True)[1]]
    counts = np.zeros((len(cluster), 2, 3))  # pairs x orders x (second, tie, first)
    np.add.at(counts, (pair, (verdicts.first < verdicts.second).astype(int), (2 * verdicts.outcome).astype(int)), 1)
    size = counts.sum(axis=2)
    shares, both = counts / np.maximum(size, 1)[:, :, None], (size > 0).all(axis=1)
    alike = (shares[:, 0] * shares[:, 1, ::-1]).sum(axis=1)
    consistency = share(alike, both * 1.0, cluster, bootstrap, phrase("no pair has a verdict in both orders"))

    second, _, first = (shares.sum(axis=1) * (both[:, None] / 2 if both.any() else 1)).T
    # Only the pairs that flip move this rate, so one is added each way (Bonett and Price 2012).
    first_rate = share(first, first + second, cluster, bootstrap, phrase("no verdict names a winner"), 2 - both.any())

    repeated = np.nan_to_num(ratio((counts * (counts - 1)).sum(axis=2), size * (size - 1))).sum(axis=1)
    same_order = share(repeated / 2, (size > 1).sum(axis=1) / 2, cluster, bootstrap, phrase("nothing was repeated"))
    return OrderEffects(consistency, first_rate, same_order, int(both.sum()))
