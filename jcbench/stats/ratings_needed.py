"""How many rated answers would narrow the corrected means' intervals, or tell the best model from the rest.

A corrected mean from n ratings, where there are n₀ now, has about the variance

    fixed + (today's variance − fixed)·n₀ / n

`fixed` is that of the panel's weighted mean over all the model's answers, which only more items would lessen. Two
models' fixed parts are paired by item. A lead is taken to be settled when it is z(97.5%) + z(80%) standard errors,
with which four samples in five would show it. No model can have more ratings than answers.
"""

import numpy as np
from scipy import special

from .corrected import Corrected
from .estimate import TAIL, FloatArray, IntArray

POWER = 0.8


def half_widths(found: Corrected) -> FloatArray:
    low, high = np.array([[mean.low, mean.high] for mean in found.means], dtype=float).T
    return np.asarray((high - low) / 2)


def for_precision(found: Corrected, half_width: float) -> FloatArray:
    """By model, the further ratings that bring its interval to ± `half_width`; NaN if all its answers would not."""
    more = np.zeros(len(found.means))
    for model in np.flatnonzero(half_widths(found) > half_width):
        sizes = np.arange(found.rated[model] + 1, found.answers[model] + 1)
        variance = found.fixed[model, model] + _from_ratings(found, model, sizes)
        enough = sizes[special.stdtrit(sizes - 1, 1 - TAIL) * np.sqrt(variance) <= half_width]
        more[model] = enough[0] - found.rated[model] if len(enough) else np.nan
    return more


def for_first_place(found: Corrected, first: int) -> FloatArray:
    """By model, the further ratings that would show `first` to be ahead of each other, if its leads are as they look.

    A pair is brought to equal numbers. NaN marks a rival that all the answers would not tell from it.
    """
    more = np.zeros(len(found.means))
    for rival in np.flatnonzero(found.answers):
        if rival == first or (lead := found.gap(first, int(rival))).side > 0:
            continue
        pair = np.array([first, rival])
        now, most = found.rated[pair, None], found.answers[pair, None]
        sizes = np.clip(np.arange(now.min() + 1, most.max() + 1), now, most)
        variance = np.array([1, -1]) @ found.fixed[np.ix_(pair, pair)] @ np.array([1, -1])
        variance += _from_ratings(found, first, sizes[0]) + _from_ratings(found, rival, sizes[1])
        errors = special.stdtrit(sizes.min(axis=0) - 1, 1 - TAIL) + special.ndtri(POWER)
        added = (sizes - now)[:, errors * np.sqrt(variance) < (lead.value or 0)]
        if added.any():
            more[pair] = np.maximum(more[pair], added[:, added.any(axis=0).argmax()])
        else:
            more[rival] = np.nan
    return more


def _from_ratings(found: Corrected, model: int | np.integer, sizes: IntArray) -> FloatArray:
    now = max(found.variance[model] - found.fixed[model, model], 0)
    return np.asarray(now * found.rated[model] / sizes + found.unseen(model, sizes))
