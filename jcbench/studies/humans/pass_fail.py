"""Passes and fails: the judges' against people's, and each model's pass rate as people would have it."""

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...errors import InputError, counted, option
from ...language import Caution, Note, phrase
from ...results.result import Result, frame
from ...results.wording import percent, reasons, spoken
from ...stats.confusion import CELLS, Confusion, confusion, majority
from ...stats.estimate import Estimate, mean_of
from .corrected_means import Correction
from .matched_scores import Comparison

MEASURES = ["sensitivity", "specificity", "kappa"]
_RATES = {"panel_mean": "raw", "mean": "corrected", "people_mean": "people_rate"}


def as_verdicts(comparison: Comparison, pass_at: float | None) -> tuple[Comparison | None, list[Note]]:
    """The comparison with every judgment a pass or a fail, if it can be had, and what was taken for a pass."""
    judges, people = comparison.sides
    if pass_at is None:
        if judges.two_levels and people.two_levels:
            every = Note("pass_mark", "A pass is a pass on every criterion.")
            return comparison.passing(None, None), [every] * (judges.rows["criterion"].nunique() > 1)
        hint = Note(
            "needs_pass_mark",
            "Only one side's scores are passes and fails. For pass rates, give the other's pass mark with --pass-at.",
        )
        return None, [hint] * (judges.two_levels or people.two_levels)
    if comparison.same_scale:
        _check(pass_at, judges)
        note = Note("pass_mark", "An overall score of {mark:g} or more is a pass.", mark=pass_at)
        return comparison.passing(pass_at, pass_at), [note]
    if not (judges.two_levels or people.two_levels):
        raise InputError(
            f"{option('pass_at')} is one mark, but the judges' scale is {_ends(judges)} and people's {_ends(people)}. "
            "Import one side's scores as 0 and 1, or on the other's scale."
        )
    _check(pass_at, judges if people.two_levels else people)
    template = (
        "A judge's overall score of {mark:g} or more is a pass, and so is a person's top score."
        if people.two_levels
        else "A person's overall score of {mark:g} or more is a pass, and so is a judge's top score."
    )
    note = Note("pass_mark", template, mark=pass_at)
    return comparison.passing(*((pass_at, None) if people.two_levels else (None, pass_at))), [note]


def _check(mark: float, side: Sample) -> None:
    if not side.scale[0] < mark <= side.scale[1]:
        raise InputError(
            f"{option('pass_at')} is the lowest score that passes, so it lies above the bottom of the scale "
            f"({_ends(side)}) and no higher than its top; not {mark:g}. If scales differ, choose one with "
            f"{option('axis')} or {option('criterion')}."
        )


def _ends(side: Sample) -> str:
    return "{:g} to {:g}".format(*side.scale)


def judges_errors(verdicts: Comparison, panel: str | None) -> Result:
    part = verdicts.main.rated(verdicts.clusters)
    shares = {panel: mean_of(np.column_stack(list(part.judges.values())), 1)} if panel else {}
    people, found, split = majority(part.consensus), dict[str, Confusion](), False
    for name, share in (shares | part.judges).items():
        if (both := np.isfinite(share)).any():
            ours = majority(share[both])
            found[name] = confusion(ours, people[both], part.cluster[both], part.bootstrap)
            split |= 0.5 in ours or 0.5 in people
    rows, labelled = [], list[tuple[str, Estimate]]()
    for name, one in found.items():
        row: dict[str, object] = {"judge": name}
        for measure, estimate in zip(MEASURES, (one.sensitivity, one.specificity, one.kappa), strict=True):
            row |= {measure: estimate.value, f"{measure}_low": estimate.low, f"{measure}_high": estimate.high}
            labelled.append((phrase("{name} ({measure})", name=name, measure=phrase(measure)), estimate))
        rows.append(row | dict(zip(CELLS, one.counts, strict=True)) | {"n_units": round(one.counts.sum())})
    table = frame(rows)
    table = table.astype(dict.fromkeys(table.columns[1:-1], float) | dict.fromkeys([] if split else CELLS, int))
    halves = Note("even_splits", "Several raters' verdict is their majority's. An even split counts as half of each.")
    first, alone = next(iter(found.values())), len(part.judges) == 1
    finding = Note(
        "confusion",
        "On {answers}, {judge} passes {sensitivity} of those that people pass, and fails {specificity} of those that "
        "they fail. Kappa is {kappa}.",
        answers=counted(round(first.counts.sum()), "answer"),
        judge=next(iter(part.judges)) if alone else phrase("the panel's majority"),
        sensitivity=percent(first.sensitivity),
        specificity=percent(first.specificity),
        kappa=spoken(first.kappa),
    )
    if reason := first.sensitivity.reason or first.specificity.reason:
        finding = Note("undefined", "How well passes are told from fails is unknown: {reason}.", reason=reason)
    return Result("humans", pd.DataFrame(), {"confusion": table}, reasons(labelled) + [halves] * split, [finding])


def pass_rates(correction: Correction) -> Result:
    table, means = correction.table, correction.means
    details = {"pass_rates": table.rename(columns=_RATES)}
    if not len(known := table[table["ci_low"].notna()]):
        unknown = Note("needs_data", "People rated too few answers of each model to correct its pass rate.")
        return Result("humans", pd.DataFrame(), details, summary=[unknown])
    shift = (known["mean"] - known["panel_mean"]).abs()
    best, moved = (known.index[int(values.round(9).argmax())] for values in (known["mean"], shift))
    summary = [
        Note(
            "pass_rate",
            "Corrected for the judges' errors, {model} has the highest pass rate: {rate}, from a raw {raw:.1%}."
            if len(table) > 1
            else "Corrected for the judges' errors, {model} has a pass rate of {rate}, from a raw {raw:.1%}.",
            model=table["model"][best],
            rate=percent(means[best]),
            raw=table["panel_mean"][best],
        )
    ]
    if moved != best and not known["ci_low"][moved] <= known["panel_mean"][moved] <= known["ci_high"][moved]:
        summary.append(
            Caution(
                "pass_rate_moved",
                "The correction is largest for {model}: from {raw:.1%} to {rate}.",
                model=table["model"][moved],
                raw=table["panel_mean"][moved],
                rate=percent(means[moved]),
            )
        )
    return Result("humans", pd.DataFrame(), details, summary=summary)
