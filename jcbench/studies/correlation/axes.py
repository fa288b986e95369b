"""Do the axes rank the models alike?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group
from ...analysis.options import Options
from ...analysis.rotated_design import rotation_size
from ...analysis.selection import Selection
from ...errors import InputError, listing, option, suggestion
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import either, reasons, spoken
from ...stats.correlation import MOST_EXACT, RANDOM_PERMUTATIONS, rank_correlation, resampled_correlation
from ...stats.estimate import Estimate, FloatArray, IntArray
from ...stats.means import model_means, reliability
from ...stats.ratings import Ratings

COLUMNS = ["axis_a", "axis_b", "rho", "p_value", "p_value_t", "ci_low", "ci_high", "n_models", "resampled"]
_BEYOND = ["ci_models_low", "ci_models_high"]
_OMITTED = ("resampled",)


@dataclass(frozen=True)
class _Axis:
    """Each model's mean (NaN if it has none) and, where items are known, that mean in every resample."""

    means: FloatArray
    resampled: FloatArray | None = None
    clusters: IntArray | None = None


def correlation_of_scores(selection: Selection, across: str | None) -> Result:
    selection, by = selection.with_exact(), selection.options.by
    has_axes = selection.column(selection.scores, "axis").nunique() > 1
    if across is None and by and (by == "axis" or (not has_axes and by != "judge")):
        across = by  # with nothing else to correlate, the groups themselves are the axes
    if across == by:
        selection = replace(selection, options=replace(selection.options, by=None))
    result = by_group("correlation", COLUMNS + _BEYOND, selection, lambda group: _of_scores(group, across), "never")
    return replace(result, omitted=_OMITTED)


def _of_scores(selection: Selection, across: str | None) -> Result:
    notes = []
    if across is None:
        varied = (
            name for name in ("axis", "criterion", "judge") if selection.column(selection.scores, name).nunique() > 1
        )
        across = next(varied, "axis")
        if across != "axis":
            notes.append(
                Note(
                    "method",
                    "The items are not divided into axes, so each {column} is taken as one.",
                    column=phrase(across),
                )
            )
    sample, axes, rows = selection.sample, {}, []
    rotation = selection.once(rotation_size)
    for name, part in selection.parts(across, "across" * (across != "axis")).items():
        means = model_means(part.ratings)
        resampled = means.value[:, None] + sample.bootstrap.deviations(means.influence)
        axes[name], steady = _Axis(means.value, resampled, means.clusters), reliability(means)
        rows.append(
            {
                "axis": name,
                **cells(steady, "reliability"),
                "n_items": part.rows["item"].nunique(),
                "reason": steady.reason,
            }
        )
        if rotation == 1 and _same_items(part.ratings):
            continue  # an item's one judge cannot be told from the item, and need not be
        if means.unadjusted:
            notes.append(
                Caution(
                    "disconnected",
                    "On {axis}, some models share no {effects}: their means may mislead.",
                    axis=name,
                    effects=either(means.unadjusted),
                )
            )
        elif not means.complete and not rotation:
            notes.append(
                Note(
                    "adjusted_for_gaps",
                    "There are gaps, so the means are adjusted for judge and item effects, as in the leaderboard.",
                )
            )
    result = _correlate(axes, sample.models, selection.options.seed)
    if len(axes) > 1:
        notes += [
            Note(
                "method",
                "The 95% interval comes from resampling items: it says what rho might be for these very models with "
                "endless items. To speak of models in general, use p_value and the interval over models.",
            ),
            Note(
                "method",
                "An axis's reliability is the share of the spread of its means that is not item sampling error. Low "
                "reliability pulls a correlation towards zero.",
            ),
        ]
        if across == "judge" and rotation:
            notes.append(
                Caution("judges_items_differ", "The judges scored different items, which lowers their correlations.")
            )
        elif across in ("criterion", "judge"):
            notes.append(
                Note(
                    "axes_not_independent",
                    "These axes score the same answers, so they are not independent measures of a model.",
                )
            )
    return replace(result, details=result.details | {"reliability": frame(rows)}, notes=result.notes + notes)


def _same_items(ratings: Ratings) -> bool:
    """Whether some item links all the models."""
    return bool(np.bincount(ratings.by_answer().item).max() == len(np.unique(ratings.model)))


def correlation_of_means(means: pd.DataFrame, options: Options) -> Result:
    """From a table with a row per model and a column per axis."""
    for keyword in ("criterion", "by", "judges", "cluster"):
        if getattr(options, keyword):
            raise InputError(f"{option(keyword)} needs scores of single answers, and this is a table of means.")
    axes = [name for text in options.axis for name in ([text] if text in means else text.split(","))]
    for keyword, asked, known in (
        ("axis", axes, means.columns),
        ("exclude", options.exclude, means.index),
    ):
        for name in asked:
            if name not in known:
                raise InputError(f"{option(keyword)}: the table has no '{name}'. {suggestion(name, known)}")
    means = means.drop(index=list(options.exclude))[axes or means.columns]
    result = _correlate(
        {name: _Axis(means[name].to_numpy()) for name in means.columns}, list(means.index), options.seed
    )
    note = Note(
        "method",
        "A table of means has no items to resample and no reliabilities. The intervals treat the models as a "
        "sample (Fisher's z, with Bonett and Wright's standard error).",
    )
    return replace(result, notes=[*result.notes, note], omitted=_OMITTED)


def _correlate(axes: Mapping[str, _Axis], models: list[str], seed: int) -> Result:
    rows, estimates = [], dict[str, Estimate]()
    for (name_a, a), (name_b, b) in combinations(axes.items(), 2):
        both = np.isfinite(a.means) & np.isfinite(b.means)
        found = rank_correlation(a.means[both], b.means[both], seed=seed)
        estimate = over_models = found.estimate
        if estimate.value is not None and a.resampled is not None and b.resampled is not None:
            assert a.clusters is not None and b.clusters is not None
            clusters = min(a.clusters[both].min(), b.clusters[both].min())
            estimate = resampled_correlation(estimate.value, a.resampled[both], b.resampled[both], clusters)
        estimates[phrase("{a} and {b}", a=name_a, b=name_b)] = estimate
        rows.append(
            {"axis_a": name_a, "axis_b": name_b, **cells(estimate, "rho"), "n_models": int(both.sum())}
            | {"p_value": over_models.p_value, "p_value_t": found.p_value_t}
            | {"resampled": "models" if a.resampled is None else "items"}
            | dict(zip(_BEYOND, (over_models.low, over_models.high), strict=True))
        )
    table = frame(rows, COLUMNS + _BEYOND)
    means = pd.DataFrame(
        {"model": models} | {name + " (axis)" * (name == "model"): axis.means for name, axis in axes.items()}
    )
    return Result(
        "correlation",
        table,
        {"means": means},
        reasons(estimates.items()) + _notes(table),
        [_headline(table, estimates)],
    )


def _headline(table: pd.DataFrame, estimates: dict[str, Estimate]) -> Note:
    if table.empty:
        return Note(
            "needs_data", "A correlation needs two axes, criteria or judges, and these scores have one of each."
        )
    defined = sorted((found.value, label) for label, found in estimates.items() if found.value is not None)
    if not defined:
        return Note("undefined", "No correlation is defined: {reason}.", reason=next(iter(estimates.values())).reason)
    low, high, models = defined[0][1], defined[-1][1], table["n_models"].max()
    if len(defined) == 1:
        p_value = table["p_value"].max()
        return Note(
            "correlation",
            "The rank correlation between {axes} is {rho}; with {models} models that could be chance (p = {p:.2g})."
            if p_value >= 0.05
            else "The rank correlation between {axes} is {rho}; p = {p:.2g}.",
            axes=low,
            rho=spoken(estimates[low]),
            models=models,
            p=p_value,
        )
    return Note(
        "correlation",
        "Over {models} models, rank correlations run from {lowest} for {low_axes} to {highest} for "
        "{high_axes}; {significant} of {defined} have p below 0.05.",
        models=models,
        lowest=spoken(estimates[low]),
        low_axes=low,
        highest=spoken(estimates[high]),
        high_axes=high,
        significant=(table["p_value"] < 0.05).sum(),
        defined=len(defined),
    )


def _notes(table: pd.DataFrame) -> list[Note]:
    if table["rho"].isna().all():
        return []
    exact = table["n_models"].max() <= MOST_EXACT
    method = (
        phrase("exact, over all orders of the models")
        if exact
        else phrase("from {permutations:,} seeded permutations", permutations=RANDOM_PERMUTATIONS)
    )
    notes = [
        Note(
            "method",
            "p_value is {method}. p_value_t is the t approximation, for comparison with published tables.",
            method=method,
        )
    ]
    unsure = table[table["p_value"] >= 0.05]
    if len(unsure):
        pairs = listing((phrase("{a} and {b}", a=a, b=b) for a, b in unsure[["axis_a", "axis_b"]].to_numpy()), 4)
        notes.append(
            Note(
                "no_evidence_of_independence",
                "A large p-value ({pairs}) does not show that axes are independent: few models cannot tell.",
                pairs=pairs,
            )
        )
    return notes
