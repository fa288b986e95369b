"""The length study, put together."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.grouping import by_group, sample_notes
from ...analysis.panel import Panel
from ...analysis.relatives import Relatives
from ...analysis.rotated_design import rotation_size
from ...analysis.selection import Selection
from ...errors import counted, listing
from ...language import Caution, Note, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...stats.estimate import Estimate, FloatArray
from ...stats.latent.independence import merged
from ...stats.length_bias import LengthEffect, length_effect
from .over_limit import over_limit

COLUMNS = ["judge", "estimate", "ci_low", "ci_high", "p_value", "n_items", "n_references", "reason"]
_MOST_SPOKEN = 4


def length_effects(selection: Selection) -> Result:
    relatives = Relatives.of(selection.dataset, selection.options)
    return by_group("length", COLUMNS, selection, partial(_study, relatives), "within_judge")


def _study(relatives: Relatives, selection: Selection) -> Result:
    panel = Panel(selection.sample, relatives, selection.answers)
    chars, names = panel.lengths, selection.sample.judges
    if chars is None or not (chars > 0).any():
        needs = Note(
            "needs_data", "The length study needs the answers' texts, or their lengths in a column answer_chars."
        )
        return Result("length", frame([], COLUMNS), {}, [], [needs])
    doublings = np.log2(np.where(chars > 0, chars, np.nan))
    effects, notes, rotation = {}, [], selection.once(rotation_size)
    for judge, name in enumerate(names):
        effects[name], remarks = _effect(panel, judge, doublings, bool(rotation))
        notes += remarks
    table = frame(
        (
            {"judge": name, **cells(found.beyond), "p_value": found.beyond.p_value, "n_items": found.items}
            | {"n_references": len(found.anchors), "reason": found.beyond.reason}
            for name, found in effects.items()
        ),
        COLUMNS,
    )
    details = {
        "raw_slopes": _others({name: found.raw for name, found in effects.items()}),
        "bounds": _others({name: found.bounds for name, found in effects.items() if found.anchors}),
    }
    limits, findings = over_limit(selection)
    if unusable := int(np.isnan(doublings).sum()):
        notes.append(
            Note(
                "unknown_lengths",
                "Left out for being empty or of unknown length: {answers}.",
                answers=counted(unusable, "answer"),
            )
        )
    notes += _method_notes(effects) + reasons((name, found.beyond) for name, found in effects.items())
    if rotation and rotation < 3:
        notes.append(
            Note(
                "few_judges_an_answer",
                "Telling length from quality takes two judges of one answer, and measuring their noise takes three. "
                "Most answers here have {size}.",
                size=rotation,
            )
        )
    summary = _headlines(effects) + findings
    return Result("length", table, details | limits, notes + sample_notes(selection), summary)


def _others(estimates: dict[str, Estimate]) -> pd.DataFrame:
    rows = (
        {"judge": name, **cells(one), "p_value": one.p_value, "reason": one.reason} for name, one in estimates.items()
    )
    return frame(rows, [*COLUMNS[:5], "reason"])


def _effect(panel: Panel, judge: int, doublings: FloatArray, rotated: bool) -> tuple[LengthEffect, list[Note]]:
    """Against the references that self-preference would use, since an instrument must not share errors."""
    names, groups, bootstrap = panel.sample.judges, panel.groups(judge), panel.sample.bootstrap
    if len(names) == 1:
        found = length_effect(panel.table, judge, doublings, bootstrap)
        if found.raw.value is None:
            return found, []
        reason = phrase("it takes a second judge to tell length from quality")
        return replace(found, beyond=replace(found.beyond, reason=reason)), []
    if len(groups) == 1:
        note = Note(
            "one_family", "All the judges are of one family. Errors that they share may pass for an effect of length."
        )
        return length_effect(panel.table, judge, doublings, bootstrap, rotated), [note]
    table = merged(panel.table, panel.kinship, groups)[0]
    found = length_effect(table, groups.index((judge,)), doublings, bootstrap, rotated)
    if not 0 < len(found.anchors) < len(names) - 1:
        return found, []
    note = Note(
        "method",
        "{judge} is measured against {references}. Related or nearly alike judges count as one; its own relatives, "
        "and judges that agree with no other, are left out.",
        judge=names[judge],
        references=listing(" + ".join(names[at] for at in groups[place]) for place in found.anchors),
    )
    return found, [note]


def _headlines(effects: dict[str, LengthEffect]) -> list[Note]:
    known = {name: found.beyond for name, found in effects.items() if found.beyond.value is not None}
    if not known:
        name, found = next(iter(effects.items()))
        summary = [
            Note(
                "undefined", "No effect of length can be told from quality here: {reason}.", reason=found.beyond.reason
            )
        ]
        if len(effects) == 1 and found.raw.value is not None:
            summary.append(
                Note(
                    "raw_length_slope",
                    "{judge}'s score moves by {slope} with a doubling of length, which may be quality.",
                    judge=name,
                    slope=spoken(found.raw, "+", " points"),
                )
            )
        return summary
    clear = sorted((name for name in known if known[name].side), key=lambda name: known[name].p_value or 0)
    summary = [
        Note(
            "length_effect",
            "{judge} gives {effect} for a doubling of length, beyond the other judges' view of quality.",
            judge=name,
            effect=spoken(known[name], "+", " points"),
        )
        for name in clear[:_MOST_SPOKEN]
    ]
    if clear[_MOST_SPOKEN:]:
        summary.append(
            Note("length_effect", "Length also clearly matters to {judges}.", judges=listing(clear[_MOST_SPOKEN:]))
        )
    if frail := [name for name in clear if effects[name].bounds.side != known[name].side]:
        summary.append(
            Caution(
                "shared_errors_possible",
                "The finding for {judges} assumes that the references err independently. Errors that only they "
                "share, as from a prompt of their own, could produce it; the interval in bounds allows for those.",
                judges=listing(frail),
            )
        )
    if any(len(effects[name].anchors) < 3 for name in clear):
        summary.append(
            Note(
                "few_anchors",
                "These are differences between judges. With fewer than three references, one judge's liking for "
                "length also shows as the others' dislike of it.",
            )
        )
    if not clear:
        name = max(known, key=lambda name: abs(known[name].value or 0))
        summary.append(
            Note(
                "no_length_effect",
                "No judge clearly treats length differently from the others. The largest estimate is {judge}'s, "
                "{effect} for a doubling of length.",
                judge=name,
                effect=spoken(known[name], "+", " points"),
            )
        )
    invisible = Note(
        "relative_to_panel",
        "A taste for length that all the judges share is invisible here, since it passes for quality. "
        "The padding experiment shows it.",
    )
    return [*summary, invisible]


def _method_notes(effects: dict[str, LengthEffect]) -> list[Note]:
    known = {name: found for name, found in effects.items() if found.beyond.value is not None}
    notes = [
        Note(
            "method",
            "raw_slopes gives each judge's points per doubling with no allowance for quality. Like the estimates, it "
            "sets aside each model's and each item's usual score and length.",
        )
    ]
    if bounded := [name for name, found in known.items() if found.bounded]:
        notes.append(
            Note(
                "no_instrument",
                "Without two references that agree, noise cannot be measured for {judges}. The estimate takes both "
                "sides to be equally noisy, and the interval allows for any split. Another judge would narrow it.",
                judges=listing(bounded),
            )
        )
    if len(known) > 1:
        notes.append(
            Note(
                "no_correction",
                "Each judge's effect of length is tested on its own at the 5% level, with no correction.",
            )
        )
    return notes
