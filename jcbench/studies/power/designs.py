"""The designs that could reach a goal, sized, priced and put in order."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...errors import counted, listing
from ...language import Note, phrase
from ...results.result import cells, frame, rows_of
from ...spec.dataset import EXACT_MATCH
from ...stats.power import Precision
from .call_prices import Prices

COLUMNS = ["goal", "size", "items", "judges", "repeats", "power", "ci_low", "ci_high", "calls", "cost_usd"]
COLUMNS += ["items_low", "items_high", "models", "judge"]
CURVE = ["goal", "items", "power", "ci_low", "ci_high"]
_CURVE_POINTS = 30


@dataclass(frozen=True)
class Design:
    """`seats` lists, for each place on the panel, the pilot's judges that stand for it."""

    seats: list[list[str]]
    repeats: int
    precision: Precision


@dataclass(frozen=True)
class Goal:
    """`name` is gap or bias. Without designs, `obstacle` says what the pilot lacks."""

    name: str
    size: float
    models: list[str] = field(default_factory=list)
    designs: list[Design] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    obstacle: Note | None = None
    judge: str | None = None


@dataclass(frozen=True)
class Plan:
    rows: list[dict[str, object]]
    curve: list[dict[str, object]]
    summary: Note
    notes: list[Note]


def planned(goal: Goal, target: float, prices: Prices) -> Plan:
    if goal.obstacle:
        return Plan([], [], goal.obstacle, goal.notes)
    table = frame(_row(goal, design, target, prices) for design in goal.designs).astype({"cost_usd": float})
    if table["cost_usd"].isna().any():
        table["cost_usd"] = np.nan
    table = table.round({"cost_usd": 9}).sort_values(["cost_usd", "calls", "judges", "repeats"])
    best, precision = table.iloc[0], goal.designs[table.index[0]].precision
    steps = np.linspace(precision.fewest_items, 2 * best["items"], _CURVE_POINTS).round().astype(int)
    curve: list[dict[str, object]] = [
        {"goal": goal.name, "items": items, **cells(precision.power(goal.size, items), "power")}
        for items in sorted({*steps.tolist(), int(best["items"])})
    ]
    notes = [*goal.notes, *_price_notes(goal, prices, pd.notna(best["cost_usd"]))]
    if best["items"] == precision.fewest_items:
        notes.append(
            Note(
                "fewest_items",
                "No design has fewer than {items}, below which the test's intervals cannot be trusted.",
                items=counted(precision.fewest_items, "item"),
            )
        )
    return Plan(rows_of(table), curve, _headline(goal, best, target, prices), notes)


def _row(goal: Goal, design: Design, target: float, prices: Prices) -> dict[str, object]:
    items, low, high = design.precision.items(goal.size, target)
    price = prices.of_item(goal.models, design.seats, design.repeats)
    called = sum(seat != [EXACT_MATCH] for seat in design.seats)
    return {
        **{"goal": goal.name, "size": goal.size, "items": items, "items_low": low, "items_high": high},
        **{"models": len(goal.models), "judges": len(design.seats), "repeats": design.repeats, "judge": goal.judge},
        **cells(design.precision.power(goal.size, items), "power"),
        "calls": items * len(goal.models) * (1 + called * design.repeats),
        "cost_usd": None if price is None else items * price,
    }


def _headline(goal: Goal, best: pd.Series, target: float, prices: Prices) -> Note:
    size = f"{goal.size:g}"
    aim = (
        phrase("a gap of {size} points between two models", size=size)
        if goal.judge is None
        else phrase("a self-preference of {size} points in {judge}", size=size, judge=goal.judge)
    )
    cost = phrase("{calls:,} calls", calls=int(best["calls"]))
    if pd.notna(best["cost_usd"]):
        dollars = f"{best['cost_usd']:,.2f}" if not 0 < best["cost_usd"] < 0.1 else f"{best['cost_usd']:.4f}"
        cost = phrase(
            "{calls} and about ${dollars}"
            if set(goal.models) <= prices.answerer.keys()
            else "{calls} and about ${dollars}, without the answers that have no price",
            calls=cost,
            dollars=dollars,
        )
    text = Note(
        "design",
        "To detect {aim} with a power of {target:g}%, the cheapest design is {items}, {judges} and {repeats}. "
        "For {models}, that is {cost}.",
        aim=aim,
        target=round(100 * target, 6),
        items=counted(int(best["items"]), "item"),
        judges=counted(int(best["judges"]), "judge"),
        repeats=phrase("no repeats") if best["repeats"] == 1 else counted(int(best["repeats"]), "repeat"),
        models=counted(len(goal.models), "model"),
        cost=cost,
    )
    if best["items_low"] == best["items_high"]:
        return text
    margin = phrase(
        "Given the pilot's own uncertainty, it takes {low:,} to {high:,} items (95% interval).",
        low=int(best["items_low"]),
        high=int(best["items_high"]),
    )
    return text.then(margin)


def _price_notes(goal: Goal, prices: Prices, priced: bool) -> list[Note]:
    judges = sorted({name for design in goal.designs for seat in design.seats for name in seat})
    unknown = [name for name in goal.models if name not in prices.answerer]
    if not priced:
        unknown = sorted({*unknown, *(name for name in judges if name not in prices.judge)})
        return [
            Note(
                "no_price",
                "Designs are in order of calls, since no price is known for {names}. --price NAME=USD gives one.",
                names=listing(unknown),
            )
        ]
    notes: list[Note] = []
    if unknown:
        notes.append(
            Note(
                "no_price",
                "cost_usd leaves out the answers of {names}, which have no price. --price NAME=USD gives one.",
                names=listing(unknown),
            )
        )
    if len({prices.judge[name] for name in judges if name != goal.judge}) > 1:
        notes.append(
            Note(
                "method",
                "A place on the panel costs the mean price of the pilot's judges. --judges plans for chosen ones.",
            )
        )
    return notes
