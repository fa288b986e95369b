"""Does a judge pick its own model's answers more often than their quality warrants?"""

from functools import partial

import numpy as np
import pandas as pd

from ...analysis.grouping import pools_share_no_judge
from ...analysis.options import Options
from ...analysis.panel import Target, target_shifts
from ...analysis.relatives import Relatives, family_notes
from ...analysis.selection import Selection
from ...analysis.verdict_selection import Coded, on_verdicts, select_verdicts, without_verdicts
from ...errors import InputError, listing, option
from ...language import Note
from ...results.result import Result, cells, frame
from ...spec.dataset import Dataset
from ...stats.estimate import FloatArray
from ...stats.judge_table import win_rate_table
from ...stats.latent.identification import Kinship
from ...stats.latent.layout import Shift
from ...stats.pairwise.verdict_audit import Audit
from ..fair_ranking.recused_ranking import rank_verdicts
from ..pairwise_leaderboard.strengths import ranked
from . import sentences
from .audit_result import COLUMNS, DEFAULT_MARGIN, NAME, Outcome, led_by
from .biases import Biases


def audit_verdicts(
    dataset: Dataset,
    options: Options,
    judge: str | None = None,
    placebos: bool = True,
    margin: float | None = None,
    winner: bool = False,
) -> Result:
    """With `winner`, the fair ranking's findings come first. A report has them already."""
    if margin is not None and not 0 <= margin <= 100:
        raise InputError(f"{option('margin')} is in percentage points of win rate, from 0 to 100, not {margin}.")
    if not dataset.has_verdicts:
        return without_verdicts(NAME, COLUMNS, dataset)
    selection = select_verdicts(dataset, options)
    judge = selection.named_judge(judge)
    margin = 100 * DEFAULT_MARGIN if margin is None else margin
    study = partial(_study, Relatives.of(selection.dataset, options), judge, placebos, margin)
    result = on_verdicts(NAME, COLUMNS, selection, study, pools_share_no_judge(selection))
    return led_by(partial(rank_verdicts, selection, lengths=False) if winner else None, result)


def _study(relatives: Relatives, judge: str | None, placebos: bool, margin: float, selection: Selection) -> Result:
    coded = Coded.of(selection)
    kinship, details = (
        relatives.kinship(coded.judges, coded.models),
        {"relatives": relatives.table(coded.judges, coded.models)},
    )
    details["kinship"] = relatives.families(coded.judges, coded.models)
    unplaced = family_notes(details["kinship"])
    possible = target_shifts(kinship, coded.judges, coded.models)
    shifts = {target: shift for target, shift in possible.items() if judge in (None, target.judge)}
    log_ratios = _log_ratios(selection, coded)
    biases = Biases(coded.judges, coded.models, relatives, partial(win_rate_table, coded.verdicts), log_ratios)
    if not shifts:
        return Result(NAME, frame([], COLUMNS), details | biases.details([]), unplaced, [sentences.nobody(judge)])

    # In the latent model, a pair with an unknown length counts as even.
    audit = Audit(coded.verdicts, kinship, None if log_ratios is None else np.nan_to_num(log_ratios))
    findings = {target: audit.finding(shift, placebos) for target, shift in shifts.items()}
    outcome = Outcome(
        findings, biases.confirmed_by(findings), lambda _: margin, " percentage points", judge is not None
    )
    found, main = outcome.result(details=True), outcome.main
    details, notes = details | found.details, found.caveats + unplaced
    estimated = [target for target in main if findings[target].estimate.value is not None]
    details["win_rates"] = pd.DataFrame([_win_rates(coded, kinship, target, shifts[target]) for target in main])
    if placebos:
        tastes = (
            {"judge": target.judge, "family": relatives.family[coded.models[models[0]]]}
            | {"model": ", ".join(coded.models[model] for model in models), **cells(taste), "p_value": taste.p_value}
            for target in estimated
            for models, taste in audit.placebos(shifts[target].judge).items()
        )
        details["placebos"] = frame(tastes, ["judge", "family", "model", "estimate", "ci_low", "ci_high", "p_value"])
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
    details |= _without_relatives(coded, kinship)
    return Result(NAME, found.table, details, notes + coded.notes(), found.summary)


def _log_ratios(selection: Selection, coded: Coded) -> FloatArray | None:
    chars = selection.answers.set_index(["item", "model"])["chars"].astype(float)
    first, second = (
        np.log1p(chars.reindex(pd.MultiIndex.from_frame(coded.rows[["item", side]])).to_numpy())
        for side in ("model_first", "model_second")
    )
    return first - second if np.isfinite(first - second).mean() >= 0.5 else None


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


def _without_relatives(coded: Coded, kinship: Kinship) -> dict[str, pd.DataFrame]:
    verdicts, related = coded.verdicts, kinship.related
    neutral = ~related[verdicts.first, verdicts.judge] & ~related[verdicts.second, verdicts.judge]
    return {"without_own_family": ranked(coded, neutral)} if neutral.any() else {}
