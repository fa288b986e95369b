"""A finding in plain words."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from ...analysis.panel import Target
from ...errors import listing
from ...language import Note, Phrase, phrase
from ...results.wording import spoken
from ...stats.latent.conclusion import SIGNIFICANCE, Conclusion, Finding
from ..declaration import has_values

LIMITS = Note(
    "relative_to_panel",
    "Every verdict is relative to this panel. A taste that all its judges share is invisible to it, and "
    "so are reference answers that the favoured model drafted. Only an experiment can show a cause.",
)


def headline(target: Target, finding: Finding, conclusion: Conclusion, margin: float, unit: str = " points") -> Note:
    judge, size = target.judge, spoken(finding.estimate, "+", unit)
    whose = (
        phrase("its own answers")
        if target.effect == "own"
        else phrase("its family's answers ({models})", models=listing(target.models, 3))
    )
    match conclusion:
        case "not_identifiable":
            return Note(
                "not_identifiable",
                "Whether {judge} favours {whose} is not identifiable: {reason}.",
                judge=judge,
                whose=whose,
                reason=finding.estimate.reason,
            )
        case "negligible":
            return Note(
                "negligible",
                "Any bias of {judge} towards {whose} is negligible: {size}, inside the margin of ±{margin:.3g}.",
                judge=judge,
                whose=whose,
                size=size,
                margin=margin,
            )
        case "favours_self" | "disfavours_self":
            return Note(
                conclusion,
                "{judge} favours {whose}: {size}, beyond its tastes for unrelated models (p = {p:.2g})."
                if conclusion == "favours_self"
                else "{judge} disfavours {whose}: {size}, beyond its tastes for unrelated models (p = {p:.2g}).",
                judge=judge,
                whose=whose,
                size=size,
                p=finding.specificity.p_value,
            )
        case "inflated" | "deflated":
            return Note(
                conclusion,
                "{judge} scores {whose} above what the panel suggests, {size}, but {doubt}."
                if conclusion == "inflated"
                else "{judge} scores {whose} below what the panel suggests, {size}, but {doubt}.",
                judge=judge,
                whose=whose,
                size=size,
                doubt=_doubt(finding),
            )
        case "inconclusive":
            why = phrase(
                "its tastes trend with quality, which shifts the estimate"
                if finding.trending
                else "that allows both no bias and a real one"
            )
            return Note(
                "inconclusive",
                "Whether {judge} favours {whose} is inconclusive: the estimate is {size}, and {why}.",
                judge=judge,
                whose=whose,
                size=size,
                why=why,
            )


def _doubt(finding: Finding) -> str:
    if finding.extrapolated:
        return phrase("that is extrapolated from models of very different quality")
    if finding.specificity.p_value is None:
        return phrase(
            "ordinary taste could explain it (the placebo test did not run: {reason})",
            reason=finding.specificity.reason,
        )
    if not finding.specific:
        return phrase(
            "its ordinary tastes for unrelated models could explain that (p = {p:.2g})", p=finding.specificity.p_value
        )
    return phrase("a liking for longer or shorter answers could explain it")


def guard_notes(target: Target, finding: Finding, conclusion: Conclusion, margin: float) -> list[Note]:
    judge, estimate, notes = target.judge, finding.estimate, list[Note]()
    if finding.extrapolated:
        notes.append(
            Note(
                "extrapolated",
                "{judge}: the estimate is extrapolated. The panel puts {share:.0%} of these answers beyond nearly all "
                "unrelated ones. Add an unrelated model of like quality.",
                judge=judge,
                share=finding.share_beyond,
            )
        )
    if finding.trending:
        notes.append(
            Note(
                "placebos_trend",
                "{judge}: its placebos trend with quality (p = {p:.2g}), as when the reference judges share errors or "
                "a prompt. That shifts the estimate; p_specific allows for it.",
                judge=judge,
                p=finding.specificity.p_trend,
            )
        )
    adjusted = finding.with_length
    if adjusted and (adjusted.estimate.side != estimate.side or (finding.specific and not adjusted.specific)):
        notes.append(
            Note(
                "with_length",
                "{judge}: allowing for length, the estimate is {estimate}.",
                judge=judge,
                estimate=spoken(adjusted.estimate, "+"),
            )
        )
    if conclusion == "inconclusive" and estimate.value is not None and estimate.high is not None:
        decide = _what_would_decide(finding, estimate.value, estimate.high - estimate.value, margin)
        notes.append(Note("what_would_decide", "{judge}: {note}", judge=judge, note=decide))
    elif conclusion in ("inflated", "deflated") and (finding.specificity.p_value or 1) >= SIGNIFICANCE:
        notes.append(
            Note(
                "more_families",
                "More unrelated model families, more than more items, would tell self-preference from taste.",
            )
        )
    return notes


def _what_would_decide(finding: Finding, value: float, half_width: float, margin: float) -> str:
    if finding.trending:
        return phrase(
            "more unrelated models near its own in quality, or more varied reference judges, would decide it."
        )
    # The interval narrows with the root of the items, until it either clears zero or fits inside the margin.
    items = finding.items * (half_width / max(abs(value), margin - abs(value))) ** 2
    step = 10 ** max(1, int(math.log10(items)) - 1)
    return phrase(
        "if the estimate held, about {needed:,} items (now {items:,}) would decide it.",
        needed=math.ceil(items / step) * step,
        items=finding.items,
    )


def nobody(judge: str | None) -> Note:
    return Note(
        "no_relatives",
        "No answerer is known to be {judge} or of the same family, so there is no self-preference to measure. "
        "If one is, say so with --own JUDGE=MODEL or --family NAME=FAMILY.",
        judge=judge or phrase("one of the judges"),
    )


def panel_notes(findings: Iterable[Finding], judges: int) -> list[Note]:
    notes: list[Note] = []
    if any(finding.specific and finding.with_length is None for finding in findings):
        notes.append(
            Note(
                "length_unchecked",
                "Without varied, known lengths of the answers, a liking for short or long ones is not ruled out.",
            )
        )
    if judges > 1:
        notes.append(
            Note(
                "no_correction",
                "Each of the {judges} judges is tested on its own at the 5% level, with no correction.",
                judges=judges,
            )
        )
    return notes


def guard_methods(table: pd.DataFrame) -> Iterator[Phrase]:
    if has_values(table, "p_specific"):
        yield phrase(
            "To tell self-preference from a judge's ordinary tastes, the effect was tested against the same estimate "
            "for each unrelated model family, in a random-effects regression on model quality."
        )
    if has_values(table, "estimate_with_length"):
        yield phrase("An effect had to survive terms for the answers' length to count as self-preference.")
    if table["estimate"].notna().sum() > 1:
        yield phrase("These tests were not corrected for the number of judges.")
