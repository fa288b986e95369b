"""The poster's parts, each from the jcbench study that gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import jcbench

from .labels import CRITERIA, CULTURES, THEMES, in_order
from .source import AXES, COMPOSITE, JAMC, JUDGED, OVERALL, View, listing
from .statistics import GOOD, POOR, across_models, discrimination

FEW_ITEMS = 30
POOLED = "A-C"
_MEANS = ["mean", "ci_low", "ci_high", "n_items"]
_RANKS = ["rank", "rank_low", "rank_high", "p_best"]
_TESTS = ["kruskal_h", "p_kruskal", "eta_squared", "friedman_chi2", "p_friedman", "kendall_w"]


@dataclass
class Part:
    """`tables` are named after their files. `warnings` go wherever the tables do, and say why a part has none."""

    title: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: Sequence[str] = ()
    command: str = ""


def all_parts(view: View) -> list[Part]:
    axes = four_axes(view)
    models = list(axes.tables["axes"]["model"].unique())
    return [axes, correlations(view), tuning(view), themes(view, models), cultures(view, models), separation(view)]


def four_axes(view: View) -> Part:
    result, command = view.study("leaderboard", axis=view.axes, by="axis")
    floored = [name for name in ["mean_failures_at_floor"] if name in result.table]
    found = _in_percent(result.table, ["mean", "ci_low", "ci_high", *floored])
    warnings, notes = [], []
    if absent := [axis for axis in AXES if axis not in view.axes]:
        warnings.append(f"There is no composite: nothing is scored on {listing(absent)}.")
    else:
        notes.append(f"The composite is A + B + C + {JAMC}% / 5. Its interval resamples the items of all four axes.")
        weights = dict.fromkeys(JUDGED, 1) | {JAMC: 20}  # of the share that is correct
        summed = jcbench.composite(view.db, weights, **view.keywords()).table.assign(axis=COMPOSITE)
        found = pd.concat([found, summed]) if len(summed) else found
    models = _best_first(found, view.models)
    table = _grid(found, {"axis": [*AXES, COMPOSITE], "model": models}, [*_MEANS, *_RANKS, *floored])
    lacking = table[table["mean"].isna() & (table["axis"] != COMPOSITE)].groupby("model")["axis"].agg(list)
    for model, axes in lacking.items():
        table.loc[(table["axis"] == COMPOSITE) & (table["model"] == model), "reason"] = f"no scores on {listing(axes)}"
        if own := [axis for axis in axes if axis not in absent]:
            warnings.append(f"{model} has no scores on {listing(own)}, and so no composite.")
    tables = {"axes": table}
    if (criteria := result.details.get("by_criterion")) is not None:
        tables["criteria"] = pd.concat(
            _grid(rows, {"axis": [axis], "criterion": in_order(rows["criterion"], CRITERIA), "model": models}, _MEANS)
            for axis, rows in criteria.groupby("axis")
        )
    return Part("The four axes", tables, warnings, notes + result.notes, command)


def correlations(view: View) -> Part:
    title = "Correlations between axes"
    if len(view.axes) < 2:
        return Part(title, warnings=[f"Skipped: it needs two axes, and only {view.axes[0]} is scored."])
    result, command = view.study("correlation", axis=view.axes)
    tables = {"correlations": result.table, "reliability": result.details["reliability"]}
    return Part(title, tables, [], result.notes, command)


def tuning(view: View) -> Part:
    title, scored = "Base against tuned", set(view.scores["model"].unique())
    if not view.pairs:
        return Part(title, warnings=["Skipped: no model names its base. Pass --pair BASE=TUNED."])
    pairs = [(tuned, base) for base, tuned in view.pairs if {base, tuned} <= scored]
    warnings = [
        f"{tuned} is not compared with {base}: there are no scores for {listing(sorted({base, tuned} - scored))}."
        for base, tuned in view.pairs
        if (tuned, base) not in pairs
    ]
    if not pairs:
        return Part(title, warnings=warnings)
    result, command = view.study("compare", axis=view.axes, pairs=pairs)
    table = result.table.rename(columns={"model_a": "tuned", "model_b": "base"})
    for tuned, base in pairs:
        compared = set(table.loc[(table["tuned"] == tuned) & (table["base"] == base), "axis"])
        if apart := [axis for axis in view.axes if axis not in compared]:
            warnings.append(f"{tuned} and {base} share no scored item on {listing(apart)}.")
    if table.empty:
        return Part(title, warnings=warnings)
    table = _in_percent(table, ["difference", "ci_low", "ci_high"]).replace({"axis": {"all": POOLED}})
    order = {
        "tuned": list(dict.fromkeys(tuned for tuned, _ in pairs)),
        "base": view.models,
        "axis": [*JUDGED, POOLED, JAMC],
        "criterion": [OVERALL, *in_order(set(table["criterion"]) - {OVERALL}, CRITERIA)],
    }
    table = table.sort_values(list(order), key=lambda column: column.apply(order[str(column.name)].index))
    note = (
        f"A difference is tuned (model_a) less base (model_b): in points of the total out of 20 where the criterion is "
        f"{OVERALL}, in points of 1 to 5 for a criterion, and in percentage points for {JAMC}. {POOLED} pools the "
        "items of the three judged axes. Holm's correction covers both tables."
    )
    return Part(title, {"tuning": table}, warnings, [note, *result.notes], command)


def themes(view: View, models: list[str]) -> Part:
    title, axes = "Themes", [axis for axis in view.axes if axis in JUDGED]
    if not view.has_field("theme", axes):
        return Part(title, warnings=["Skipped: no scored item of A, B or C has a theme."])
    result, command = view.study("leaderboard", axis=axes, by="theme")
    table = _grid(result.table, {"theme": in_order(result.table["theme"], THEMES), "model": models}, _MEANS + _RANKS)
    note = (
        f"A theme's mean is the total out of 20 over its items of {listing(axes)}. Themes differ in their questions "
        "and in their mix of axes, so compare models within a theme; with --details, the study divides each by axis."
    )
    return Part(title, {"themes": table}, [], [note, *result.caveats], command)


def cultures(view: View, models: list[str]) -> Part:
    title, column = "Type C by culture", "foreign_culture"
    if not view.has_field(column, ["C"]):
        return Part(title, warnings=[f"Skipped: no scored item of C has a {column}."])
    result, command = view.study("leaderboard", axis=["C"], by=column)
    table = _grid(result.table, {column: in_order(result.table[column], CULTURES), "model": models}, _MEANS + _RANKS)
    table["small_sample"] = table["n_items"].between(1, FEW_ITEMS - 1).astype(bool)
    warnings = []
    for culture, rows in table[table["small_sample"]].groupby(column, sort=False):
        who = f"on {culture}, {listing(rows['model'])} had under {FEW_ITEMS} items scored"
        if (whole := table.loc[table[column] == culture, "n_items"].max()) < FEW_ITEMS:
            who = f"{culture} has only {_items(whole)}"
        warnings.append(f"Small sample: {who}. Do not rank by those means.")
    return Part(title, {"cultures": table}, warnings, result.caveats, command)


def separation(view: View) -> Part:
    answers = jcbench.answer_scores(view.db, **view.keywords(axis=view.axes))
    totals = {axis: rows.pivot(index="item", columns="model", values="score") for axis, rows in answers.groupby("axis")}
    tests = pd.DataFrame(
        [{"axis": axis, **across_models(found)} for axis, found in totals.items()],
        columns=["axis", *_TESTS, "n_models", "n_answers", "n_complete_items", "reason"],
    )
    items = pd.concat({axis: discrimination(found) for axis, found in totals.items()}, names=["axis"])
    items = _in_percent(items.reset_index("axis").reset_index(drop=True), ["mean"])
    summary = (
        items.assign(good=items["r_rest"].round(9) > GOOD, poor=items["r_rest"].round(9) < POOR)
        .groupby("axis", as_index=False)
        .agg(
            mean_r_rest=("r_rest", "mean"),
            mean_r_total=("r_total", "mean"),
            n_items=("item", "size"),
            n_defined=("r_rest", "count"),
            n_good=("good", "sum"),
            n_poor=("poor", "sum"),
        )
    )
    pairing = (
        "Kruskal-Wallis ignores the pairing by item: it takes the models' answers to the same questions for "
        "independent samples. It is here to match the poster; publish Friedman's test, which ranks the models within "
        "each item that all have a score for."
    )
    notes = [
        "eta_squared is (H - k + 1) / (n - k) for k models and n answers, and can fall below zero. kendall_w is "
        "Friedman's effect size. Neither has an interval; jcbench study compare gives differences that do.",
        "An item's discrimination is its Pearson correlation, over models, with their means on the axis's other items "
        f"(r_rest). n_good counts those above {GOOD} and n_poor those below {POOR}. r_total includes the item itself, "
        "as the poster's does, which inflates it. One item's value rests on a point per model, too few for a useful "
        "interval: it shows which items to reread.",
    ]
    if few := list(tests.loc[tests["p_kruskal"].notna() & (tests["n_complete_items"] < 10), "axis"]):
        notes.append(f"With under 10 complete items on {listing(few)}, the chi-square p-values are rough.")
    if view.options.get("cluster"):
        notes.append("These tests take items as independent, whatever --cluster says.")
    undefined = items.groupby("reason").size()
    notes += [f"r_rest is undefined for {_items(count)}: {reason}." for reason, count in undefined.items()]
    tables = {"model_tests": tests, "discrimination": summary, "discrimination_by_item": items}
    return Part("Do the items tell the models apart?", tables, [pairing], notes)


def _items(count: int) -> str:
    return f"{count:,} item{'' if count == 1 else 's'}"


def _in_percent(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    factor = table["axis"].eq(JAMC).map({True: 100, False: 1})
    return table.assign(**{column: table[column] * factor for column in columns})


def _best_first(found: pd.DataFrame, models: list[str]) -> list[str]:
    """By the composite; models without one follow, by their mean rank on the axes that they have."""
    total = found[found["axis"] == COMPOSITE].set_index("model")["mean"]
    keys = pd.DataFrame({"total": -total, "rank": found.groupby("model")["rank"].mean()}).reindex(models)
    return list(keys.sort_values(["total", "rank"]).index)


def _grid(found: pd.DataFrame, keys: dict[str, list[Any]], columns: list[str]) -> pd.DataFrame:
    """A row for every combination of the keys, in their order, so that what is missing shows and says why."""
    every = pd.MultiIndex.from_product(list(keys.values()), names=list(keys))
    table = found.set_index(list(keys)).reindex(every)[columns].reset_index()
    table["n_items"] = table["n_items"].fillna(0)
    table["reason"] = pd.Series(None, table.index, "str").mask(table["ci_low"].isna(), "one item gives no interval")
    table["reason"] = table["reason"].mask(table["mean"].isna(), "no scores")
    return table.astype({name: "Int64" for name in ("n_items", "rank", "rank_low", "rank_high") if name in table})
