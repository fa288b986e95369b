"""Which judges see which items, under `judges_per_answer`.

Each item has an order of the whole panel, and its judges are the first of that order. The orders are stored with the
judges' selections, so that a change of items or judges keeps what was paid for.
"""

import json
from collections import defaultdict
from collections.abc import Sequence

from ..spec.experiments import ORDERS
from ..spec.hashing import digest
from ..spec.items import Item
from ..stats.balanced_orders import balanced_orders
from ..store.ledger import Ledger

Orders = dict[str, tuple[str, ...]]
"""By item."""


def judge_orders(judges: Sequence[str], items: Sequence[Item], earlier: Orders) -> Orders:
    """New items take the next turns, an axis at a time. A hash shuffles them, since files often repeat a pattern."""
    panel, orders = sorted(judges), _with_panel(earlier, set(judges))
    new = [item for item in items if item.id not in orders and not item.exact_match]
    new.sort(key=lambda item: (str(item.fields.get("axis")), digest(ORDERS, item.id)))
    turns = balanced_orders(len(panel), len(orders) + len(new))[len(orders) :]
    return orders | {item.id: tuple(panel[at] for at in turn) for item, turn in zip(new, turns, strict=True)}


def _with_panel(earlier: Orders, panel: set[str]) -> Orders:
    """A new judge takes the seats of one that left, or else each seat in turn, and the others keep their order."""
    before = {judge for order in earlier.values() for judge in order}
    successors = dict(zip(sorted(before - panel), sorted(panel - before), strict=False))
    orders = {
        item: tuple(successors.get(judge, judge) for judge in order if judge in panel or judge in successors)
        for item, order in earlier.items()
    }
    for judge in sorted(panel):
        # Like orders are neighbours, so the newcomer relieves each of the others equally.
        lacking = sorted((order, item) for item, order in orders.items() if judge not in order)
        for turn, (order, item) in enumerate(lacking):
            seat = turn % (len(order) + 1)
            orders[item] = (*order[:seat], judge, *order[seat:])
    return orders


def stored_orders(ledger: Ledger, judges: Sequence[str]) -> Orders:
    """The latest that these judges were run under. One of this very panel comes first, for a judge that returns."""
    own = [selection for (_, name), selection in ledger.selections.items() if name in judges]
    groups = [json.loads(text) for selection in own for text in selection.experiments.get(ORDERS, [])]
    groups.sort(key=lambda group: set(group[0]) == set(judges))
    return {item: tuple(order) for order, items in groups for item in items}


def as_stored(orders: Orders) -> list[str]:
    """A text for each order, with its items."""
    groups = defaultdict(list)
    for item in sorted(orders):
        groups[orders[item]].append(item)
    return sorted(json.dumps(group) for group in groups.items())
