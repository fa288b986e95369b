"""Does a judge pick its own model's answers more often than their quality warrants?"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.options import Options
from ...analysis.panel import Target, main_targets, target_shifts
from ...analysis.relatives import Relatives, family_notes
from ...analysis.selection import Selection
from ...analysis.verdict_selection import Coded, on_verdicts, select_verdicts, without_verdicts
from ...errors import InputError, listing, option
from ...language import Note
from ...results.result import Result, cells, frame
from ...results.wording import chance
from ...spec.dataset import Dataset
from ...stats.estimate import FloatArray
from ...stats.latent.identification import Kinship
from ...stats.latent.layout import Shift
from ...stats.pairwise.verdict_audit import Audit
from ..pairwise_leaderboard.strengths import ranked
from . import sentences
from .score_audit import COLUMNS, DEFAULT_MARGIN, OMITTED, effects_table, guard_cells

NAME = "self-preference"


def audit_verdicts(
    dataset: Dataset, options: Options, judge: str | None = None, placebos: bool = True, margin: float | None = None
) -> Result:
    if margin is not None and not 0 <= margin <= 100:
        raise InputError(f"{option('margin')} is in percentage points of win rate, from 0 to 100, not {margin}.")
    if not dataset.has_verdicts:
        return without_verdicts(NAME, COLUMNS, dataset)
    selection = select_verdicts(dataset, options)
    judge = selection.named_judge(judge)
    margin = 100 * DEFAULT_MARGIN if margin is None else margin
    study = partial(_study, Relatives.of(selection.dataset, options), judge, placebos, margin)
    return replace(on_verdicts(NAME, COLUMNS, selection, study), omitted=OMITTED)


def _study(relatives: Relatives, judge: str | None, placebos: bool, margin: float, selection: Selection) -> Result:
    coded = Coded.of(selection)
    kinship, details = (
        relatives.kinship(coded.judges, coded.models),
        {"relatives": relatives.table(coded.judges, coded.models)},
    )
    details["families"] = relatives.families(coded.judges, coded.models)
    unplaced = family_notes(details["families"])
    possible = target_shifts(kinship, coded.judges, coded.models)
    shifts = {target: shift for target, shift in possible.items() if judge in (None, target.judge)}
    if not shifts:
        return Result(NAME, frame([], COLUMNS), details, unplaced, [sentences.nobody(judge)])

    audit = Audit(coded.verdicts, kinship, _log_ratios(selection, coded))
    findings = {target: audit.finding(shift, placebos) for target, shift in shifts.items()}
    main = main_targets(list(shifts))
    rows, summary, notes = {}, [], unplaced
    for target, finding in findings.items():
        conclusion = finding.conclusion(margin)
        rows[target] = target.cells(finding) | guard_cells(finding) | {"verdict": conclusion, "margin": margin}
        if target in main or (finding.estimate.side and conclusion != "negligible"):
            summary.append(sentences.headline(target, finding, conclusion, margin, " percentage points"))
        if target in main:
            notes += sentences.guard_notes(target, finding, conclusion, margin)
    estimated = [target for target in main if findings[target].estimate.value is not None]
    details["effects"] = effects_table(list(rows.values()))
    details["win_rates"] = pd.DataFrame([_win_rates(coded, kinship, target, shifts[target]) for target in main])
    if placebos:
        found = (
            {"judge": target.judge, "family": relatives.family[coded.models[models[0]]]}
            | {"model": ", ".join(coded.models[model] for model in models), **cells(taste), "p_value": taste.p_value}
            for target in estimated
            for models, taste in audit.placebos(shifts[target].judge).items()
        )
        details["placebos"] = frame(found, ["judge", "family", "model", "estimate", "ci_low", "ci_high", "p_value"])
    more, consequence = _without_relatives(coded, kinship)
    if estimated:
        notes.append(
            Note(
                "method",
                "An estimate is how much more often the judge picks these answers than it would if they were "
                "another's, in percentage points of win rate. Its sharpness and its liking for a position are "
                "allowed for.",
            )
        )
        if idle := [name for name, tracks in zip(coded.judges, audit.evidence.tracks, strict=True) if not tracks]:
            notes.append(
                Note(
                    "not_an_anchor",
                    "{judges}: no clear agreement with any other judge, so no reference.",
                    judges=listing(idle),
                )
            )
    notes += sentences.panel_notes(findings.values(), len(main))
    summary += consequence + [sentences.LIMITS] * bool(estimated)
    notes += [sentences.LIMITS, *coded.notes()]
    return Result(NAME, effects_table([rows[target] for target in main]), details | more, notes, summary)


def _log_ratios(selection: Selection, coded: Coded) -> FloatArray | None:
    """A pair with an unknown length counts as even."""
    chars = selection.answers.set_index(["item", "model"])["chars"].astype(float)
    first, second = (
        np.log1p(chars.reindex(pd.MultiIndex.from_frame(coded.rows[["item", side]])).to_numpy())
        for side in ("model_first", "model_second")
    )
    return np.nan_to_num(first - second) if np.isfinite(first - second).mean() >= 0.5 else None


def _win_rates(coded: Coded, kinship: Kinship, target: Target, shift: Shift) -> dict[str, object]:
    """The plain rates, on the pairs that both saw. A sharper judge has a higher one for the best model, unbiased."""
    verdicts = coded.verdicts
    side, pair = verdicts.involve(shift.models), verdicts.pair
    won = pd.Series(0.5 + side * (verdicts.outcome - 0.5))
    outside = kinship.judge_family[verdicts.judge] != kinship.judge_family[shift.judge]
    own, others = (
        won[rows].groupby(pair[rows]).mean()
        for rows in ((side != 0) & (verdicts.judge == shift.judge), (side != 0) & outside)
    )
    both = own.index.intersection(others.index) if len(others) else own.index
    rates = {"by_judge": own[both].mean(), "by_others": others.reindex(both).mean(), "n_pairs": len(both)}
    return {"judge": target.judge, "model": ", ".join(target.models), **rates}


def _without_relatives(coded: Coded, kinship: Kinship) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    verdicts, related = coded.verdicts, kinship.related
    neutral = ~related[verdicts.first, verdicts.judge] & ~related[verdicts.second, verdicts.judge]
    if not neutral.any():
        return {}, []
    before, after = ranked(coded, np.ones_like(neutral)), ranked(coded, neutral)
    details, leader = {"without_own_family": after}, before["model"][0]
    first = after.loc[after["model"] == leader, "p_best"]
    if "group" in after or len(after) < len(coded.models) or before["rank"][1] == 1 or first.isna().all():
        return details, []
    sentence = Note(
        "ranking_without_relatives",
        "Without each judge's verdicts on its own family, {leader} still leads, and is first in {share} of resamples."
        if after["model"][0] == leader
        else "Without each judge's verdicts on its own family, {leader} loses the lead, and is first in {share} of "
        "resamples.",
        leader=leader,
        share=chance(first.iloc[0]),
    )
    return details, [sentence]
