"""The intervals for bias, taste included, under the names of judges and families."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...analysis.panel import Panel, Target, target_shifts
from ...analysis.relatives import Relatives
from ...language import phrase
from ...results.result import cells, frame
from ...stats.bias_bounds import Bound, Bounds, bias_bounds
from ...stats.estimate import FloatArray
from ...stats.judge_table import JudgeTable, score_table
from ...stats.latent.conclusion import Finding
from ...stats.latent.identification import Kinship


@dataclass(frozen=True)
class Biases:
    """`table` gives the judges' means, at equal length if it is passed `lengths`. Those are NaN where unknown."""

    judges: list[str]
    models: list[str]
    relatives: Relatives
    table: Callable[[FloatArray | None], JudgeTable]
    lengths: FloatArray | None = None
    confirmed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, panel: Panel) -> "Biases":
        sample, (low, high) = panel.sample, panel.scales
        ratings, answers = sample.ratings, panel.table
        answer = np.searchsorted(
            answers.item * ratings.models + answers.model, ratings.item * ratings.models + ratings.model
        )
        lengths = None if panel.lengths is None else panel.lengths[answer]
        return cls(
            sample.judges, sample.models, panel.relatives, lambda at: score_table(ratings, low, high, at), lengths
        )

    def confirmed_by(self, findings: dict[Target, Finding]) -> "Biases":
        """An extrapolated bias counts if the latent model finds it too, past its placebos and its own guards.

        Those look at single answers, which may well overlap where the models' means are far apart.
        """
        judges = [target.judge for target, finding in findings.items() if finding.conclusion(0) == "favours_self"]
        return replace(self, confirmed=frozenset(self.relatives.family[judge] for judge in judges))

    @cached_property
    def kinship(self) -> Kinship:
        return self.relatives.kinship(self.judges, self.models)

    @cached_property
    def bounds(self) -> Bounds:
        return bias_bounds(self.table(None), self.kinship)

    @cached_property
    def targets(self) -> dict[Target, Bound]:
        shifts = target_shifts(self.kinship, self.judges, self.models)
        return {target: self.bounds.shifts[shift] for target, shift in shifts.items()}

    @cached_property
    def families(self) -> dict[str, Bound]:
        return {self._family(code): bound for code, bound in self.bounds.families.items()}

    @cached_property
    def favouring(self) -> list[str]:
        names = {code: self._family(code) for code in self.bounds.above}
        return [name for code, name in names.items() if code in self.bounds.favouring or name in self.confirmed]

    def _family(self, code: int) -> str:
        return self.relatives.family[self.judges[self.kinship.judge_family.tolist().index(code)]]

    @cached_property
    def at_equal_length(self) -> "Biases | None":
        """None unless most lengths are known, the judges' relatives' among them, and they vary."""
        lengths = self.lengths
        if lengths is None or (known := np.isfinite(lengths)).mean() < 0.5 or not np.ptp(lengths[known]):
            return None
        found = Biases(self.judges, self.models, self.relatives, lambda _: self.table(lengths))
        return found if found.bounds.panel.bias.value is not None else None

    def details(self, scored: list[Target]) -> dict[str, pd.DataFrame]:
        """A family has a row if one of its judges `scored` one of its models."""
        rows = [
            {"family": name, "judges": ", ".join(judges), **bias_cells(bound), "p_value": bound.bias.p_value}
            | {"favours": name in self.favouring, "reason": bound.bias.reason}
            for name, bound in self.families.items()
            if (judges := list(dict.fromkeys(one.judge for one in scored if self.relatives.family[one.judge] == name)))
        ]
        whole = self.bounds.panel
        flags = {"extrapolated": whole.extrapolated, "ceiling": whole.ceiling, "reason": whole.bias.reason}
        return {
            "panel_wide": frame([cells(whole.bias) | {"p_value": whole.bias.p_value} | flags]),
            "families": frame(rows, ["family", "judges", *BIAS_COLUMNS, "p_value", "favours", "reason"]),
        }

    def length_table(self) -> dict[str, pd.DataFrame]:
        if (adjusted := self.at_equal_length) is None:
            return {}
        named = [*adjusted.families.items(), (phrase("whole panel"), adjusted.bounds.panel)]
        rows = ({"family": name, **bias_cells(bound)} for name, bound in named if bound.bias.value is not None)
        return {"at_equal_length": frame(rows)}


BIAS_COLUMNS = ["bias", "bias_low", "bias_high", "bias_extrapolated", "bias_ceiling"]


def bias_cells(bound: Bound) -> dict[str, object]:
    ends = (np.nan if end is None else end for end in (bound.bias.value, bound.bias.low, bound.bias.high))
    return dict(zip(BIAS_COLUMNS, (*ends, bound.extrapolated, bound.ceiling), strict=True))
