"""A share with its interval, in words."""

from ...language import Phrase, phrase
from ...stats.estimate import Estimate
from ..result import spoken


def percent(estimate: Estimate) -> Phrase:
    """'62.5% (95% interval 55.0% to 69.4%)'."""
    if estimate.value is None:
        return spoken(estimate)
    value = f"{estimate.value:.1%}"
    if estimate.low is None or estimate.high is None:
        return phrase("{value}{unit} (no interval)", value=value, unit="")
    low, high = f"{estimate.low:.1%}", f"{estimate.high:.1%}"
    return phrase("{value}{unit} (95% interval {low} to {high})", value=value, unit="", low=low, high=high)
