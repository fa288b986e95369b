"""From an estimate and its guards to one word."""

from dataclasses import dataclass, field
from typing import Literal

from ..estimate import Estimate
from ..placebo import Specificity

Conclusion = Literal[
    "not_identifiable", "negligible", "favours_self", "disfavours_self", "inflated", "deflated", "inconclusive"
]

SIGNIFICANCE = 0.05
MOST_BEYOND = 0.75


@dataclass(frozen=True)
class Finding:
    """One shift with everything that its conclusion rests on.

    `with_length` is the same finding with length terms in the model; None where lengths are unknown.
    """

    estimate: Estimate
    specificity: Specificity = field(default_factory=Specificity)
    share_beyond: float | None = None
    items: int = 0
    with_length: "Finding | None" = None

    @property
    def extrapolated(self) -> bool:
        return self.share_beyond is not None and self.share_beyond > MOST_BEYOND

    @property
    def trending(self) -> bool:
        """Whether the placebos rise or fall with quality, which shifts the estimate by an unknown amount."""
        return self.specificity.p_trend is not None and self.specificity.p_trend < SIGNIFICANCE

    @property
    def specific(self) -> bool:
        """Whether the interval excludes zero and the shift stands out from the placebos, on the same side."""
        p_value, side = self.specificity.p_value, self.estimate.side
        return side != 0 and p_value is not None and p_value < SIGNIFICANCE and self.specificity.side == side

    @property
    def survives_length(self) -> bool:
        other = self.with_length
        return other is None or (other.specific and other.estimate.side == self.estimate.side)

    def conclusion(self, margin: float) -> Conclusion:
        estimate = self.estimate
        if estimate.value is None or estimate.low is None or estimate.high is None:
            return "not_identifiable"
        if -margin < estimate.low and estimate.high < margin:
            return "inconclusive" if self.trending else "negligible"
        if self.specific and not self.extrapolated and self.survives_length:
            return "favours_self" if estimate.side > 0 else "disfavours_self"
        if estimate.side and not self.trending:
            return "inflated" if estimate.side > 0 else "deflated"
        return "inconclusive"
