"""Caveats on an audit, in plain words."""

from collections.abc import Iterator

import pandas as pd

from ...analysis.panel import Target
from ...errors import listing
from ...language import Note, Phrase, phrase
from ...results.wording import spoken
from ...stats.estimate import Estimate
from ...stats.latent.conclusion import Finding
from ..declaration import has_values
from .biases import Biases

LIMITS = Note(
    "relative_to_panel",
    "Every bias is relative to this panel. A taste that all its judges share is invisible to it, and "
    "so are reference answers that the favoured model drafted. Only an experiment can show a cause.",
)


def _by_reason(estimates: list[tuple[str, Estimate]]) -> list[dict[str, str]]:
    """Reasons that differ only in their numbers are given once, as the first judge's."""
    alike: dict[str, dict[str, str]] = {}
    for judge, estimate in estimates:
        if estimate.value is None and (reason := estimate.reason):
            alike.setdefault(reason.template if isinstance(reason, Phrase) else reason, {})[judge] = reason
    found = []
    for reasons in alike.values():
        judge, reason = next(iter(reasons.items()))
        if len(set(reasons.values())) > 1:
            reason = phrase("{reason} (for {judge})", reason=reason, judge=judge)
        found.append({"judges": listing(reasons, 3), "reason": reason})
    return found


def unidentified(estimates: list[tuple[str, Estimate]]) -> list[Note]:
    template = "For {judges}, the difference from the panel is not identifiable: {reason}."
    return [Note("not_identifiable", template, **values) for values in _by_reason(estimates)]


def unbounded(biases: list[tuple[str, Estimate]]) -> list[Note]:
    template = "For {judges}, these data put no bound on a bias: {reason}."
    return [Note("no_bound", template, **values) for values in _by_reason(biases)]


def guard_notes(target: Target, finding: Finding) -> list[Note]:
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
    return notes


def nobody(judge: str | None) -> Note:
    return Note(
        "no_relatives",
        "No answerer is known to be {judge} or of the same family, so there is no self-preference to measure. "
        "If one is, say so with --own JUDGE=MODEL or --family NAME=FAMILY.",
        judge=judge or phrase("one of the judges"),
    )


def panel_notes(biases: Biases, bounded: bool) -> list[Note]:
    notes: list[Note] = []
    if (biases.favouring or biases.bounds.suggests_bias) and biases.at_equal_length is None:
        template = "Without varied, known lengths of the answers, a liking for short or long ones is not ruled out."
        notes.append(Note("length_unchecked", template))
    if bounded:
        template = (
            "The bias's interval counts the judge's tastes for unrelated models as error; the estimate's does "
            "not. More items narrow it only so far, and more families of models further."
        )
        notes.append(Note("more_families", template))
    return [*notes, LIMITS]


def shared_methods(table: pd.DataFrame) -> Iterator[Phrase]:
    if has_values(table, "bias_high"):
        yield phrase(
            "Intervals for the bias were obtained from the table of judges' means by model, on a log-odds scale: the "
            "cells of related models were predicted from the unrelated ones, with each judge's taste for each model "
            "as a random effect whose variance was integrated out. A family of judges was said to favour its models "
            "only after Holm's correction, and the panel as a whole was tested once, one-sided."
        )
    if has_values(table, "p_specific"):
        yield phrase(
            "To tell self-preference from a judge's ordinary tastes, the effect was tested against the same estimate "
            "for each unrelated model family, in a random-effects regression on model quality."
        )
    if has_values(table, "estimate_with_length"):
        yield phrase("An effect had to survive terms for the answers' length to count as self-preference.")
