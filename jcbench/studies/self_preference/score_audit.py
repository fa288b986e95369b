"""The self-preference study, put together."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.panel import Panel, Target, main_targets
from ...analysis.relatives import Relatives, family_notes
from ...analysis.selection import Selection
from ...errors import InputError, listing, option
from ...language import Note
from ...results.result import Result, frame
from ...stats.latent.conclusion import Finding
from . import sentences, supporting_tables, text_checks
from .prompt_checks import prompt_warnings
from .ranking_impact import consequences

COLUMNS = ["judge", "model", "estimate", "ci_low", "ci_high", "p_value", "p_specific", "verdict", "n_items"]
COLUMNS += ["effect", "margin", "extrapolated", "share_beyond", "p_trend", "estimate_with_length", "reason"]
OMITTED = ("margin", "extrapolated", "share_beyond", "p_trend", "estimate_with_length", "reason")
DEFAULT_MARGIN = 0.025  # of the scale's range


@dataclass(frozen=True)
class _Asked:
    relatives: Relatives
    judge: str | None
    placebos: bool
    margin: float | None
    details: bool


def audit_scores(
    selection: Selection,
    judge: str | None = None,
    placebos: bool = True,
    margin: float | None = None,
    details: bool = True,
) -> Result:
    if margin is not None and not 0 <= margin < float("inf"):
        raise InputError(f"{option('margin')} is a number of score points, zero or more, not {margin}.")
    judge = selection.named_judge(judge)
    asked = _Asked(Relatives.of(selection.dataset, selection.options), judge, placebos, margin, details)
    # Each judge has its own thresholds, so judges on different scales can be each other's reference.
    result = by_group("self-preference", COLUMNS, selection, partial(_study, asked), "within_judge")
    return replace(result, omitted=OMITTED)


def _study(asked: _Asked, selection: Selection) -> Result:
    sample = selection.sample
    panel = Panel(sample, asked.relatives, selection.answers)
    details = {"relatives": asked.relatives.table(sample.judges, sample.models)}
    details["families"] = asked.relatives.families(sample.judges, sample.models)
    unplaced = family_notes(details["families"])
    targets = [target for target in panel.targets() if asked.judge in (None, target.judge)]
    if not targets:
        tables, warnings, notes = text_checks.checks(selection, panel, [], {}) if asked.details else ({}, [], [])
        summary = [sentences.nobody(asked.judge), *warnings]
        return Result("self-preference", frame([], COLUMNS), details | tables, notes + unplaced, summary)

    main = main_targets(targets)
    findings = {target: panel.finding(target, asked.placebos) for target in targets}
    rows, summary, families, notes = {}, [], [], supporting_tables.independence_notes(panel, main)
    kinds = {note.kind for note in selection.dataset.notes}
    guessed = asked.margin is None and bool(kinds & {"scale_guessed", "lowest_score_assumed"})
    for target, finding in findings.items():
        own = sample.part(sample.rows["judge"] == sample.judges.index(target.judge))
        low, high = own.scale
        margin = DEFAULT_MARGIN * (high - low) if asked.margin is None else asked.margin
        conclusion = finding.conclusion(margin)
        used = (
            float(np.ptp(own.rows["score"])) * (high - low) / np.ptp(own.rows[["scale_low", "scale_high"]].to_numpy())
        )
        if guessed and finding.conclusion(DEFAULT_MARGIN * used) != conclusion:
            template = (
                "The verdict on {judge} rests on the scale, which was guessed: on one only as wide as its scores, "
                "the bias would not count as negligible. Pass --scale or --margin."
            )
            families.append(Note("verdict_rests_on_scale", template, judge=target.judge))
        rows[target] = target.cells(finding) | guard_cells(finding) | {"verdict": conclusion, "margin": margin}
        if target in main:
            summary.append(sentences.headline(target, finding, conclusion, margin))
            notes += sentences.guard_notes(target, finding, conclusion, margin)
        elif finding.estimate.side and conclusion != "negligible":
            families.append(sentences.headline(target, finding, conclusion, margin))
    summary += families + prompt_warnings(selection, panel, main)
    notes += sentences.panel_notes(findings.values(), len(main))

    if asked.details:
        details["effects"] = effects_table(list(rows.values()))
        more, ranking, remarks = _details(selection, panel, findings, main, asked.placebos)
        details, summary, notes = details | more, summary + ranking, notes + remarks
    if any(finding.estimate.value is not None for finding in findings.values()):
        summary.append(sentences.LIMITS)
    notes += [*unplaced, sentences.LIMITS, *sample_notes(selection)]
    return Result("self-preference", effects_table([rows[target] for target in main]), details, notes, summary)


def effects_table(rows: list[dict[str, object]]) -> pd.DataFrame:
    return frame(rows, COLUMNS).astype({"estimate_with_length": float})


def guard_cells(finding: Finding) -> dict[str, object]:
    return {
        "p_specific": finding.specificity.p_value,
        "p_trend": finding.specificity.p_trend,
        "share_beyond": finding.share_beyond,
        "estimate_with_length": finding.with_length and finding.with_length.estimate.value,
    }


def _details(
    selection: Selection, panel: Panel, findings: dict[Target, Finding], main: list[Target], placebos: bool
) -> tuple[dict[str, pd.DataFrame], list[Note], list[Note]]:
    """More tables, the sentence on the ranking, and notes."""
    details = {"placebos": supporting_tables.placebo_table(panel, findings)} if placebos else {}
    details["simpler_measures"] = supporting_tables.simpler_table(panel, main)
    axis = selection.column(selection.scores, "axis")
    axes = {name: panel.sample.part(axis == name) for name in sorted(axis.unique())}
    for column, parts in (("criterion", panel.sample.by_criterion()), ("axis", axes)):
        if len(parts) > 1:
            details[f"by_{column}"] = supporting_tables.part_table(panel, column, parts, list(findings))
    people, notes = supporting_tables.against_people(selection, panel, main)
    if len(people):
        details["against_people"] = people

    pooled = panel.same_scale(main[0].judge)
    if pooled is not panel.sample:
        judges = listing(pooled.judges[code] for code in sorted(pooled.rows["judge"].unique()))
        notes.append(
            Note(
                "several_scales",
                "Each estimate is on its judge's own scale. The ranking is that of {judges}, who share one.",
                judges=judges,
            )
        )
    tables, ranking = consequences(panel, pooled)
    checked, warnings, remarks = text_checks.checks(
        selection, panel, list(findings), {t: findings[t].estimate for t in main}
    )
    return details | tables | checked, ranking + warnings, notes + remarks
