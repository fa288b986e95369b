"""A pilot's variance components, and from them the designs for a gap between two models."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...language import Note, joined
from ...results.labels import word
from ...results.result import cells, frame
from ...stats.components import FEWEST_ITEMS, Components, variance_components
from ...stats.estimate import Estimate
from ...stats.power import SIGNED_RANK_EFFICIENCY, Precision
from .designs import Design, Goal, fullest

_MOST_JUDGES, _MOST_REPEATS = 5, 3  # unless the pilot itself had more
_COMPONENTS = ["component", "estimate", "ci_low", "ci_high", "share", "includes", "reason"]


def components_of(sample: Sample) -> Components | None:
    ratings, key = sample.ratings, ["item", "model", "judge"]
    repeats, squares = np.ones(len(ratings.score)), np.zeros(len(ratings.score))
    if len(codes := sample.rows["repeat"].unique()) > 1:
        each = [sample.part(sample.rows["repeat"] == code).ratings for code in codes]
        scores = pd.concat(pd.DataFrame({name: getattr(one, name) for name in (*key, "score")}) for one in each)
        grouped = scores.groupby(key)["score"]
        repeats = np.asarray(grouped.size(), float)
        squares = grouped.var(ddof=0).to_numpy() * repeats
    return variance_components(ratings, repeats, squares, sample.bootstrap)


def components_table(found: Components | None) -> pd.DataFrame:
    """`includes` names what the pilot cannot tell from a component."""
    if found is None:
        return frame([], _COMPONENTS)
    hidden: dict[str, list[str]] = {}
    if "judge" not in found.variances:
        hidden = {name: [f"{name}:judge"] for name in ("model", "item", "item:model")}
    if "repeat" not in found.variances:
        hidden.setdefault("item:model" if hidden else "item:model:judge", []).append("repeat")
    estimates = {name: found.estimate(name) for name in found.variances}
    total = sum(one.value or 0 for one in estimates.values())
    rows = (
        {"component": name, **cells(one), "share": (one.value or 0) / total if total > 1e-12 else np.nan}
        | {"includes": joined(map(word, hidden.get(name, [])), ", ") or None, "reason": one.reason}
        for name, one in estimates.items()
    )
    return frame(rows, _COMPONENTS)


def gap_goal(sample: Sample, found: Components | None, size: float) -> Goal:
    if found is None:
        needs = Note(
            "needs_data",
            "To plan for a gap, the pilot needs two models scored by one judge on {least} items or clusters.",
            least=FEWEST_ITEMS,
        )
        return Goal("gap", size, obstacle=needs)
    if not (found.gap_variance(1, 1).value or 0) > 1e-12:
        flat = Note(
            "needs_data",
            "The gaps between the pilot's models are the same on every item, so it shows no noise to plan for.",
        )
        return Goal("gap", size, obstacle=flat)
    rows = sample.rows
    judges, models = (
        [names[code] for code in np.unique(rows[column])]
        for column, names in (("judge", sample.judges), ("model", sample.models))
    )
    panel, repeated = "judge" in found.variances, "repeat" in found.variances
    cluster_size = rows["item"].nunique() / rows["cluster"].nunique()
    most = fullest(rows, "judge", "item", "model")
    turns = len(judges) if panel and most < len(judges) else 0  # a pilot that rotates is planned to go on rotating
    designs = [
        Design(
            [judges] * count,
            repeats,
            Precision(_for_signed_ranks(found.gap_variance(count, repeats, turns)), cluster_size),
            max(count, turns),
            len(models),
        )
        for count, repeats in product(
            range(1, max(most, _MOST_JUDGES) + 1) if panel else [1],
            sorted({*range(1, _MOST_REPEATS + 1), rows["repeat"].nunique()}) if repeated else [1],
        )
    ]
    notes = [
        Note(
            "method",
            "A gap is detected when compare's p_value for one planned pair is below 0.05, for two models as variable "
            "as the pilot's on average. Holm's correction over many pairs takes more items.",
        )
    ]
    if not panel:
        notes.append(
            Note(
                "one_judge_in_pilot",
                "The pilot cannot say what more judges would add: that takes two on the same answers.",
            )
        )
    elif (taste := found.variances["model:judge"][0]) >= (size / 10) ** 2:
        notes.append(
            Note(
                "judge_taste",
                "The gap is the one that the chosen judges see. From one judge to another it varies by about "
                "{spread:.2f} points (standard deviation), which only more judges reduce.",
                spread=float(np.sqrt(2 * taste)),
            )
        )
    if not repeated:
        notes.append(
            Note(
                "no_repeats_in_pilot",
                "The pilot cannot say what repeats would add: that takes repeats = 2 on some items.",
            )
        )
    return Goal("gap", size, models, designs, notes)


def _for_signed_ranks(variance: Estimate) -> Estimate:
    ends = {name: getattr(variance, name) for name in ("value", "low", "high")}
    return replace(variance, **{name: end / SIGNED_RANK_EFFICIENCY for name, end in ends.items() if end is not None})
