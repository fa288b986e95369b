"""The power study, put together."""

from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np

from ...analysis.grouping import by_group, sample_notes
from ...analysis.options import Pairs, pairs
from ...analysis.relatives import Relatives
from ...analysis.selection import Selection
from ...errors import InputError, counted, listing, option
from ...language import Caution, Note
from ...results.result import Result, frame
from .bias import bias_goal
from .call_prices import Prices
from .designs import COLUMNS, CURVE, planned
from .gap import components_of, components_table, gap_goal

DEFAULT_TARGET = 0.8
DEFAULT_SIZE, SMALLEST_SIZE = 0.05, 1e-4  # of the scale's range


@dataclass(frozen=True)
class _Asked:
    gap: float | None
    bias: float | None
    target: float
    judge: str | None
    prices: Prices
    relatives: Relatives


def sample_sizes(
    selection: Selection,
    gap: float | None = None,
    bias: float | None = None,
    target: float | None = None,
    judge: str | None = None,
    price: Pairs = None,
) -> Result:
    if selection.options.by == "axis" or selection.scores.empty:
        selection = selection.with_exact()
    for keyword, size in (("gap", gap), ("bias", bias)):
        if size is not None and not (isinstance(size, Real) and 0 < size < np.inf):
            raise InputError(f"{option(keyword)} is a number of score points above zero, such as 0.2, not {size!r}.")
    if target is not None and not (isinstance(target, Real) and 0.05 < target < 1):
        raise InputError(
            f"{option('target')} is the power wanted, above 0.05 and below 1, such as 0.8, not {target!r}."
        )
    judge = selection.named_judge(judge)
    dataset = selection.dataset
    asked = _Asked(
        gap,
        bias,
        target or DEFAULT_TARGET,
        judge,
        Prices.of(dataset, pairs(price, "price", "NAME", "USD")),
        Relatives.of(dataset, selection.options),
    )
    return by_group("power", COLUMNS, selection, partial(_study, asked), "within_judge")


def _study(asked: _Asked, selection: Selection) -> Result:
    sample, notes = selection.sample, list[Note]()
    scales = selection.scales
    usual = scales[selection.scores["judge"] == asked.judge]
    pooled = sample if scales.nunique() == 1 else sample.part(scales == (usual if len(usual) else scales).mode()[0])
    if pooled is not sample:
        judges = listing(sample.judges[code] for code in np.unique(pooled.rows["judge"]))
        notes.append(
            Caution("several_scales", "Components and gaps are those of {judges}, who share a scale.", judges=judges)
        )
    span = float(np.ptp(pooled.scale))
    for keyword, size in (("gap", asked.gap), ("bias", asked.bias)):
        if size is not None and not SMALLEST_SIZE * span <= size <= span:
            raise InputError(
                f"{option(keyword)} is in points of the scale, {pooled.scale[0]:g} to {pooled.scale[1]:g}, "
                f"so it must lie between {SMALLEST_SIZE * span:g} and {span:g}, not {size:g}."
            )

    components, goals = components_of(pooled), []
    unsaid = asked.gap is None and asked.bias is None
    if unsaid or asked.gap is not None:
        goals.append(gap_goal(pooled, components, float(asked.gap or round(DEFAULT_SIZE * span, 9))))
    related = asked.relatives.kinship(sample.judges, sample.models).related.any()
    if asked.bias is not None or asked.judge is not None or (unsaid and related):
        goals.append(bias_goal(sample, asked.relatives, asked.judge, asked.bias, DEFAULT_SIZE))
    plans = [planned(goal, asked.target, asked.prices) for goal in goals]
    notes += [note for plan in plans for note in plan.notes]
    table = frame((row for plan in plans for row in plan.rows), COLUMNS)
    table = table.astype(
        dict.fromkeys(["power", "cost_usd", "power_limit_low", "power_limit_high"], float) | {"families": "Int64"}
    )
    if any(goal.designs and getattr(asked, goal.name) is None for goal in goals):
        notes.append(Note("method", "A size that --gap or --bias does not give is 5% of the scale's range."))
    if len(table):
        notes.append(
            Note(
                "method",
                "A design is a whole new study, with the pilot's models and with items like its {items}, in which "
                "every call succeeds. Add items for the share that will fail.",
                items=counted(len(sample.items), "item"),
            )
        )
    summary = [text for plan in plans for text in plan.summary]
    details = {
        "components": components_table(components),
        "curve": frame((row for plan in plans for row in plan.curve), CURVE),
    }
    return Result("power", table, details, notes + sample_notes(selection), summary)
