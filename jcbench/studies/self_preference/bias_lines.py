"""What the intervals for bias show: a line on the panel, and one on each family that ends in a bound.

Only `Biases.favouring` and the test of the panel may lead to the word "favours": their false alarms were measured.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ...analysis.panel import Target
from ...errors import listing
from ...language import Caution, Note, Phrase, joined, number, phrase
from ...results.wording import spoken
from ...stats.bias_bounds import LEVEL, Bound
from ...stats.latent.conclusion import Finding
from .biases import Biases

MOST_LINES = 4
LEFT_BY_LENGTH = 0.75  # length is named if it leaves less of a bias than this, and an interval that reaches zero


@dataclass(frozen=True)
class _Subject:
    """A family of judges, or one judge, with its `bound` in any `Biases` of the panel."""

    name: str
    whose: Phrase
    bound: Callable[[Biases], Bound]
    above: bool  # whether the latent model puts any of these answers clearly above the panel
    favours: bool
    averaged: bool = False  # over several of the table's rows, each of which has a wider bound


def amount(value: float | None, unit: str) -> Phrase:
    return phrase("{value}{unit}", value=number(max(value or 0.0, 0.0), ".2f"), unit=phrase(unit))


def panel_line(biases: Biases, unit: str) -> list[Note]:
    whole = biases.bounds.panel
    if (p_value := whole.bias.p_value) is None:
        return []
    values = {"size": spoken(whole.bias, "+", unit), "p": "< 0.001" if p_value < 0.001 else f"= {p_value:.2g}"}
    if p_value < LEVEL and not whole.extrapolated:
        template = "Taken together, the judges favour their own families: {size}, one-sided p {p}."
        narrowly = [phrase("A two-sided test would not show it.")] * (whole.bias.side < 1)
        length = _length(biases, lambda one: one.bounds.panel)
        return [Caution("panel_favours", template, **values).then(*narrowly, *length)]
    template = (
        "Taken together, the judges score their own families above the panel: {size}, one-sided p {p}."
        if p_value < LEVEL
        else "Taken together, the judges are not shown to favour their own families: {size}, one-sided p {p}."
    )
    note = Note("panel_wide", template, **values)
    return [note.then(phrase("That is extrapolated from very different models.")) if whole.extrapolated else note]


def family_lines(biases: Biases, scored: dict[Target, Finding], unit: str, one_judge: bool) -> list[Note]:
    """Those with a finding first. Beyond a few, the rest share a line."""
    subjects = [one for one in _subjects(biases, scored, one_judge) if one.bound(biases).bias.value is not None]

    def high(one: _Subject) -> float:
        return one.bound(biases).bias.high or 0.0

    subjects.sort(key=lambda one: (not one.favours, -abs(one.bound(biases).bias.side), not one.above, -high(one)))
    spelt = subjects if len(subjects) <= MOST_LINES else subjects[: MOST_LINES - 1]
    lines, rest = [_line(biases, one, unit) for one in spelt], subjects[len(spelt) :]
    if rest:
        names, widest = listing((one.name for one in rest), 3), max(rest, key=high)
        bound = _at_most(widest.bound(biases), unit, any(one.averaged for one in rest))
        lines.append(Note("bias_at_most", "For {names}, {bound}", names=names, bound=bound))
    return lines


def _subjects(biases: Biases, scored: dict[Target, Finding], one_judge: bool) -> list[_Subject]:
    def whose(targets: list[Target]) -> Phrase:
        return phrase("its own answers" if {one.effect for one in targets} == {"own"} else "its family's answers")

    def alone(target: Target, favours: bool) -> _Subject:
        models = whose([target]) if target.effect == "own" else phrase("its siblings' answers")
        above = scored[target].estimate.side > 0
        return _Subject(target.judge, models, lambda one: one.targets[target], above, favours)

    def together(family: str, targets: list[Target]) -> _Subject:
        judges, above = {one.judge for one in targets}, any(scored[one].estimate.side > 0 for one in targets)
        name = judges.pop() if len(judges) == 1 else phrase("{family} (all its judges)", family=family)
        favours = family in biases.favouring
        return _Subject(name, whose(targets), lambda one: one.families[family], above, favours, len(targets) > 1)

    found = []
    for family in biases.families:
        targets = [one for one in scored if biases.relatives.family[one.judge] == family]
        favours = family in biases.favouring
        clear = [one for one in targets if biases.targets[one].bias.side > 0]
        if one_judge:
            found += [alone(one, favours and one in clear) for one in targets]
        elif targets:
            found.append(together(family, targets))
            # An average over the family must not hide a judge that stands out.
            if len(targets) > 1 and not favours:
                found += [alone(one, False) for one in clear]
    return found


def _line(biases: Biases, subject: _Subject, unit: str) -> Note:
    bound, names = subject.bound(biases), {"judge": subject.name, "whose": subject.whose}
    side, at_most = bound.bias.side, _at_most(bound, unit, subject.averaged)
    length = _length(biases, subject.bound) if subject.above or side > 0 else []
    if subject.favours:
        at_least = phrase(
            "The bias is, by extrapolation, at least {size}." if bound.extrapolated else "The bias is at least {size}.",
            size=amount(bound.bias.low, unit),
        )
        return Caution("favours_family", "{judge} favours {whose}, beyond its tastes.", **names).then(*length, at_least)
    if side > 0:
        return Caution(
            "bias_unconfirmed",
            "{judge} scores {whose} above the panel, but that is extrapolated from very different models."
            if bound.extrapolated
            else "{judge} scores {whose} above the panel, but the corrected test of its family does not confirm it.",
            **names,
        ).then(*length, phrase("At face value, the bias is at least {size}.", size=amount(bound.bias.low, unit)))
    if side < 0:
        template = "{judge} scores {whose} below the panel, by at least {size}."
        return Note("below_the_panel", template, size=amount(-(bound.bias.high or 0), unit), **names)
    if subject.above and (bound.bias.value or 0) > 0:
        note = Note("bias_at_most", "{judge} scores {whose} above the panel, but within its tastes.", **names)
        return note.then(*length, phrase("So {bound}", bound=at_most))
    return Note("bias_at_most", "{judge} is not shown to favour {whose}: {bound}", bound=at_most, **names)


def _at_most(bound: Bound, unit: str, averaged: bool) -> Phrase:
    size = amount(bound.bias.high, unit)
    return phrase(
        "any bias is, extrapolated from very different models, at most {size}."
        if bound.extrapolated
        else "any bias is, with little room left on the scale, at most {size}."
        if bound.ceiling
        else "any bias is at most {size}.",
        size=phrase("{size}, averaged over the family", size=size) if averaged else size,
    )


def _length(biases: Biases, bound: Callable[[Biases], Bound]) -> list[Note]:
    if biases.at_equal_length is None:
        return []
    before, after = bound(biases).bias.value or 0, bound(biases.at_equal_length).bias
    if before <= 0 or after.value is None or after.side > 0 or after.value >= LEFT_BY_LENGTH * before:
        return []
    template = "Length may explain that ({before:+.2f} falls to {after:+.2f} at equal length)."
    return [Note("length_explains", template, before=before, after=after.value)]


def in_a_word(bound: Bound, finding: Finding, margin: float, family_favours: bool) -> Phrase:
    """For the table's column `finding`."""
    bias = bound.bias
    if bias.high is None:
        return phrase("no bound")
    if bias.side > 0:
        word = phrase("favours its family" if family_favours else "above, unconfirmed")
    elif bias.side < 0:
        word = phrase("below the panel")
    elif bias.high < margin:
        word = phrase("negligible bias")
    elif family_favours:
        word = phrase("not shown alone")
    else:
        word = phrase("within its tastes" if finding.estimate.side else "not shown")
    flags = [phrase("by extrapolation")] * bound.extrapolated + [phrase("near the ceiling")] * bound.ceiling
    return joined([word, *flags[:1]], ", ")
