"""An order of the judges for each item, such that the first N of each order are an even rotation, whatever N is.

Items come in blocks of k, the number of judges. A block is a cyclic Latin square: item r has the judges
(r + offset) mod k, for some order of the offsets 0 to k − 1, and so every judge has every seat once. Two judges
meet as often as their distance occurs among the first N offsets, so each block takes the distances seen least so far.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from .estimate import IntArray


def balanced_orders(judges: int, items: int) -> IntArray:
    """Items x seats. More items only add rows."""
    return np.array(list(islice(_orders(judges), items)), dtype=np.int64).reshape(items, judges)


def _orders(judges: int) -> Iterator[IntArray]:
    everyone = np.arange(judges)
    met = np.zeros((judges, judges))  # by seat and distance: among the judges up to that seat
    apart = np.zeros((judges, judges, judges))  # by two seats and distance; it breaks ties
    while True:
        offsets = [0]
        for seat in range(1, judges):
            options, earlier = (everyone[:, None] - offsets) % judges, everyone[:seat]
            meetings = met[seat, options].sum(axis=1)
            meetings[offsets] = np.inf
            chosen = int(np.lexsort([apart[seat, earlier, options].sum(axis=1), meetings])[0])
            distances = options[chosen]
            apart[seat, earlier, distances] += 1
            met[seat:] += np.bincount(np.r_[distances, -distances] % judges, minlength=judges)
            offsets.append(chosen)
        square = (everyone[:, None] + offsets) % judges
        seats, overlap = square.argsort(axis=1), np.zeros(judges)
        # The items may run out in this block, so the rows that share the fewest early judges come first.
        for _ in everyone:
            row = int(overlap.argmin())
            yield square[row]
            overlap -= np.maximum(seats, seats[row]).sum(axis=1)
            overlap[row] = np.inf
