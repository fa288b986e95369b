"""The designs that could reach a goal, sized, priced and put in order."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...errors import counted, listing
from ...language import Note, Phrase, phrase
from ...results.result import cells, frame, rows_of
from ...results.wording import dollars
from ...spec.dataset import EXACT_MATCH
from ...stats.bias_power import BiasPrecision
from ...stats.power import Precision, first_reaching
from .call_prices import Prices

COLUMNS = ["goal", "size", "items", "judges", "repeats", "power", "ci_low", "ci_high", "calls", "cost_usd"]
COLUMNS += ["items_low", "items_high", "models", "judge", "panel_size", "families", "added_families"]
COLUMNS += ["power_limit", "power_limit_low", "power_limit_high"]
CURVE = ["goal", "items", "power", "ci_low", "ci_high"]
_CURVE_POINTS = 30
_SIZE_STEP = 0.05  # of the size asked for


@dataclass(frozen=True)
class Design:
    """`seats` lists, for each place on the panel, the pilot's judges that stand for it."""

    seats: list[list[str]]
    repeats: int
    precision: Precision | BiasPrecision
    panel_size: int  # more than the seats, where judges take turns
    answers: int  # to an item, by the pilot's models
    families: int | None = None  # of unrelated answerers
    added: int = 0  # of those, the new ones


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
    remedy: list[Note] = field(default_factory=list)  # for when items are not enough


@dataclass(frozen=True)
class Plan:
    rows: list[dict[str, object]]
    curve: list[dict[str, object]]
    summary: list[Note]
    notes: list[Note]


def fullest(rows: pd.DataFrame, column: str, *within: str) -> int:
    """The most different values of a column, such as judges of one answer."""
    return int(rows.groupby(list(within))[column].nunique().max())


def planned(goal: Goal, target: float, prices: Prices) -> Plan:
    if goal.obstacle:
        return Plan([], [], [goal.obstacle], goal.notes)
    table = frame(_row(goal, design, target, prices) for design in goal.designs).astype({"cost_usd": float})
    if table["cost_usd"].isna().any():
        table["cost_usd"] = np.nan
    # Designs that fall short come last, the nearest to the pilot first. Families that save no item are left out.
    short = (table["power"] < target) * (1 + table["added_families"])
    table = table.round({"cost_usd": 9}).assign(short=short)
    table = table.sort_values(["short", "cost_usd", "calls", "judges", "repeats"])
    table = table.drop_duplicates(["short", "items", "judges", "repeats"]).drop(columns="short")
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
    summary = [_headline(goal, best, target, prices)] if best["power"] >= target else []
    summary += _with_the_panel(goal, table, target)
    if short[0]:
        summary.insert(0, _limit(goal, table, target))
    return Plan(rows_of(table), curve, summary + goal.remedy * bool(short[0] or best["added_families"]), notes)


def _row(goal: Goal, design: Design, target: float, prices: Prices) -> dict[str, object]:
    items, low, high = design.precision.items(goal.size, target)
    price = prices.of_item(goal.models, design.seats, design.repeats)
    answers = items * (design.answers + design.added)
    limit, models = design.precision.power(goal.size, math.inf), len(goal.models) + design.added
    called = sum(seat != [EXACT_MATCH] for seat in design.seats)
    return {
        **{"goal": goal.name, "size": goal.size, "items": items, "items_low": low, "items_high": high},
        **{"models": models, "judges": len(design.seats), "repeats": design.repeats, "judge": goal.judge},
        **{"panel_size": design.panel_size, "families": design.families, "added_families": design.added},
        **{"power_limit": limit.value, "power_limit_low": limit.low, "power_limit_high": limit.high},
        **cells(design.precision.power(goal.size, items), "power"),
        "calls": answers * (1 + called * design.repeats),
        "cost_usd": None if price is None else answers * price / len(goal.models),
    }


def _aim(goal: Goal) -> Phrase:
    size = f"{goal.size:g}"
    if goal.name == "gap":
        return phrase("a gap of {size} points between two models", size=size)
    if goal.judge is None:
        return phrase("a self-preference of {size} points across the panel", size=size)
    return phrase("a self-preference of {size} points in {judge}", size=size, judge=goal.judge)


def _limit(goal: Goal, table: pd.DataFrame, target: float) -> Note:
    """For a goal whose first design, the pilot's own, falls short."""
    same, *_, widest = rows_of(table.sort_values("added_families"))
    text = Note(
        "items_cannot_help",
        "More items alone {cannot} detect {aim} with a power of {target:g}%: endless items would give {limit:.0%} "
        "(95% interval {low:.0%} to {high:.0%}), since judges' tastes for models do not average out over items.",
        cannot=phrase("cannot" if same["power_limit_high"] < target else "cannot be counted on to"),
        aim=_aim(goal),
        target=round(100 * target, 6),
        limit=same["power_limit"],
        low=same["power_limit_low"],
        high=same["power_limit_high"],
    )
    if (table["power"] >= target).any():
        return text
    step, precision, items = _SIZE_STEP * goal.size, goal.designs[0].precision, int(same["items"])
    steps = first_reaching(lambda steps: precision.power(steps * step, items).value or 0.0, target, 1)
    rest = phrase(
        "With {added} more families of answerers, they would give {limit:.0%}. The pilot's models and {items} can "
        "detect {size:.2g} points.",
        added=int(widest["added_families"]),
        limit=widest["power_limit"],
        items=counted(items, "item"),
        size=steps * step,
    )
    return text.then(rest)


def _headline(goal: Goal, best: pd.Series, target: float, prices: Prices) -> Note:
    judges = counted(int(best["judges"]), "judge")
    if best["panel_size"] > best["judges"]:
        judges = phrase("{judges} of {size} in rotation", judges=judges, size=int(best["panel_size"]))
    models = counted(int(best["models"]), "model")
    if best["added_families"]:
        models = phrase("{models}, with {added} from new families", models=models, added=int(best["added_families"]))
    cost = phrase("{calls:,} calls", calls=int(best["calls"]))
    if best["cost_usd"] and pd.notna(best["cost_usd"]):
        cost = phrase(
            "{calls} and about ${dollars}"
            if set(goal.models) <= prices.answerer.keys()
            else "{calls} and about ${dollars}, without the answers that have no price",
            calls=cost,
            dollars=dollars(best["cost_usd"]),
        )
    text = Note(
        "design",
        "To detect {aim} with a power of {target:g}%, the cheapest design is {items}, {judges} and {repeats}. "
        "For {models}, that is {cost}.",
        aim=_aim(goal),
        target=round(100 * target, 6),
        items=counted(int(best["items"]), "item"),
        judges=judges,
        repeats=phrase("no repeats") if best["repeats"] == 1 else counted(int(best["repeats"]), "repeat"),
        models=models,
        cost=cost,
    )
    if best["power_limit_low"] < target:
        return text.then(
            phrase(
                "Given the pilot's own uncertainty, its power is {low:.0%} to {high:.0%} (95% interval), and more "
                "items may not make up the difference.",
                low=best["ci_low"],
                high=best["ci_high"],
            )
        )
    if best["items_low"] == best["items_high"]:
        return text
    margin = phrase(
        "Given the pilot's own uncertainty, it takes {low:,} to {high:,} items (95% interval).",
        low=int(best["items_low"]),
        high=int(best["items_high"]),
    )
    return text.then(margin)


def _with_the_panel(goal: Goal, table: pd.DataFrame, target: float) -> list[Note]:
    """The cheapest design may have a single judge, whom nothing could then check."""
    panel = len(goal.designs[0].seats[0])
    whole = table[(table["panel_size"] >= panel) & (table["judges"] > 1) & (table["power"] >= target)]
    if whole.empty or whole.index[0] == table.index[0]:
        return []
    row = rows_of(whole)[0]
    note = Note(
        "design_with_panel",
        "With {judges}, who can check each other, it takes {items} (95% interval {low:,.0f} to {high:,.0f}).",
        judges=judges_of(row),
        items=counted(int(row["items"]), "item"),
        low=row["items_low"],
        high=row["items_high"],
    )
    return [note]


def judges_of(design: Mapping[str, Any]) -> Phrase:
    judges = counted(int(design["judges"]), "judge")
    if design["panel_size"] > design["judges"]:
        judges = phrase("{judges} of {size} in rotation", judges=judges, size=design["panel_size"])
    if design["repeats"] > 1:
        judges = phrase("{judges} with {repeats}", judges=judges, repeats=counted(int(design["repeats"]), "repeat"))
    return judges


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
    if len({prices.judge[name] for name in judges}) > 1:
        notes.append(
            Note(
                "method",
                "A place on the panel costs the mean price of the pilot's judges. --judges plans for chosen ones.",
            )
        )
    return notes
