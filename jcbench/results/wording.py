"""Estimates in words."""

from collections.abc import Iterable

from ..errors import listing
from ..language import Note, Phrase, joined, number, phrase
from ..stats.estimate import Estimate


def spoken(estimate: Estimate, sign: str = "", unit: str = "") -> Phrase:
    """'+0.16 points (95% interval +0.04 to +0.28)'."""
    if estimate.value is None:
        return phrase("undefined")
    if estimate.low is None or estimate.high is None:
        return phrase("{value}{unit} (no interval)", value=number(estimate.value, f"{sign}.2f"), unit=phrase(unit))
    value, low, high = (number(one, f"{sign}.2f") for one in (estimate.value, estimate.low, estimate.high))
    return phrase("{value}{unit} (95% interval {low} to {high})", value=value, unit=phrase(unit), low=low, high=high)


def percent(estimate: Estimate, digits: int = 1) -> Phrase:
    """'62.5% (95% interval 55.0% to 69.4%)'."""
    if estimate.value is None:
        return spoken(estimate)
    value = number(estimate.value, f".{digits}%")
    if estimate.low is None or estimate.high is None:
        return phrase("{value}{unit} (no interval)", value=value, unit="")
    low, high = (number(end, f".{digits}%") for end in (estimate.low, estimate.high))
    return phrase("{value}{unit} (95% interval {low} to {high})", value=value, unit="", low=low, high=high)


def chance(share: float) -> str:
    """A share of resamples, which never amounts to certainty."""
    return phrase("over 99%") if share > 0.99 else phrase("under 1%") if share < 0.01 else f"{share:.0%}"


def dollars(cost: float) -> str:
    return number(cost, ".4f" if 0 < cost < 0.1 else ",.2f")


def either(effects: Iterable[str]) -> Phrase:
    """'judge or item'."""
    return joined(map(phrase, effects), " or ")


def reasons(estimates: Iterable[tuple[str, Estimate]]) -> list[Note]:
    """A sentence for each reason why some of the labelled estimates, or their intervals, are undefined."""
    labels: dict[tuple[bool, str], list[str]] = {}
    for label, estimate in estimates:
        if estimate.reason:
            labels.setdefault((estimate.value is None, estimate.reason), []).append(label)
    return [
        Note(
            "undefined" if undefined else "no_interval",
            "Undefined for {names}: {reason}." if undefined else "No interval for {names}: {reason}.",
            names=listing(dict.fromkeys(names), 12),
            reason=reason,
        )
        for (undefined, reason), names in labels.items()
    ]
