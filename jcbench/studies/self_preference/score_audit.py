"""The self-preference study of scores, put together."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, pools_share_no_judge, sample_notes
from ...analysis.panel import Panel, main_targets
from ...analysis.relatives import Relatives, family_notes
from ...analysis.selection import Selection
from ...errors import InputError, listing, option
from ...language import Caution, Note
from ...results.details import Details
from ...results.result import Result, frame
from ..fair_ranking.recused_ranking import rank_scores
from . import sentences, supporting_tables, text_checks
from .audit_result import COLUMNS, DEFAULT_MARGIN, NAME, Outcome, led_by
from .biases import Biases
from .people_check import against_people
from .prompt_checks import prompt_warnings
from .ranking_impact import consequences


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
    winner: bool = False,
) -> Result:
    """With `winner`, the fair ranking's findings come first. A report has them already."""
    if margin is not None and not 0 <= margin < float("inf"):
        raise InputError(f"{option('margin')} is a number of score points, zero or more, not {margin}.")
    judge = selection.named_judge(judge)
    asked = _Asked(Relatives.of(selection.dataset, selection.options), judge, placebos, margin, details)
    # Each judge has its own thresholds, so judges on different scales can be each other's reference.
    result = by_group(NAME, COLUMNS, selection, partial(_study, asked), "within_judge", pools_share_no_judge(selection))
    return led_by(partial(rank_scores, selection.only(selection.scores), lengths=False) if winner else None, result)


def _study(asked: _Asked, selection: Selection) -> Result:
    sample = selection.sample
    panel = Panel(sample, asked.relatives, selection.answers)
    biases, details = Biases.of(panel), {"relatives": asked.relatives.table(sample.judges, sample.models)}
    details["kinship"] = asked.relatives.families(sample.judges, sample.models)
    unplaced = [] if selection.dataset.simulated else family_notes(details["kinship"])
    targets = [target for target in panel.targets() if asked.judge in (None, target.judge)]
    if not targets:
        tables, warnings, notes = text_checks.checks(selection, panel, [], {}) if asked.details else ({}, [], [])
        summary = [sentences.nobody(asked.judge), *warnings]
        return Result(NAME, frame([], COLUMNS), details | biases.details([]) | tables, notes + unplaced, summary)

    def margin(judge: str) -> float:
        low, high = panel.scales[:, sample.judges.index(judge)].tolist()
        return DEFAULT_MARGIN * (high - low) if asked.margin is None else asked.margin

    findings = {target: panel.finding(target, asked.placebos) for target in targets}
    outcome = Outcome(findings, biases.confirmed_by(findings), margin, " points", asked.judge is not None)
    found = outcome.result(asked.details)
    tables, warnings, notes = _details(selection, panel, outcome, asked.placebos) if asked.details else ({}, [], [])
    summary = found.summary + warnings + prompt_warnings(selection, panel, outcome.main)
    if asked.margin is None and {"scale_guessed", "lowest_score_assumed"} & {n.kind for n in selection.dataset.notes}:
        summary += _resting_on_scale(panel, outcome, found.table)
    notes = found.caveats + supporting_tables.independence_notes(panel, outcome.main) + notes + sample_notes(selection)
    return Result(NAME, found.table, details | found.details | tables, notes + unplaced, summary)


def _resting_on_scale(panel: Panel, outcome: Outcome, table: pd.DataFrame) -> list[Note]:
    """The margin is a share of the scale, so a scale that was guessed too wide can clear a judge."""

    def margin(judge: str) -> float:
        rows = panel.sample.rows[panel.sample.rows["judge"] == panel.sample.judges.index(judge)]
        return float(
            outcome.margin(judge) * np.ptp(rows["score"]) / np.ptp(rows[["scale_low", "scale_high"]].to_numpy())
        )

    words = ["verdict", "finding"]
    changed = (replace(outcome, margin=margin).result(details=False).table[words] != table[words]).any(axis=1)
    template = (
        "The verdict on {judge} rests on the scale, which was guessed: on one only as wide as its scores, "
        "the bias would not count as negligible. Pass --scale or --margin."
    )
    return [Caution("verdict_rests_on_scale", template, judge=listing(table["judge"][changed]))] * bool(changed.any())


def _details(
    selection: Selection, panel: Panel, outcome: Outcome, placebos: bool
) -> tuple[dict[str, pd.DataFrame], list[Note], list[Note]]:
    """More tables, sentences for the summary, and notes."""
    findings, main, notes = outcome.findings, outcome.main, list[Note]()
    details = Details({"placebos": lambda: supporting_tables.placebo_table(panel, findings)} if placebos else {})
    details |= Details({"simpler_measures": lambda: supporting_tables.simpler_table(panel, main)})
    axes = panel.sample.parts(selection.column(selection.scores, "axis"))
    for column, parts in (("criterion", panel.sample.by_criterion()), ("axis", axes)):
        if len(parts) > 1:
            table, said = supporting_tables.part_table(panel, column, parts, list(findings))
            details, notes = details | table, notes + said
    people, contradictions, said = against_people(selection, outcome.biases, main)
    details |= {"against_people": people} if len(people) else {}
    tables, on_ranking = consequences(panel, main[0].judge)
    # Each of these is fitted again without the broken answers, which is too slow for a whole peer matrix.
    again = {target: findings[target].estimate for target in main_targets(list(findings)) if target in main}
    checked, warnings, remarks = text_checks.checks(selection, panel, list(findings), again)
    return details | tables | checked, contradictions + warnings, notes + said + on_ranking + remarks
