"""A selection's scores, put to the latent model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..results.result import cells
from ..stats.estimate import Estimate, FloatArray
from ..stats.latent.audit import Audit
from ..stats.latent.conclusion import Finding
from ..stats.latent.fitting import Fit
from ..stats.latent.identification import UNSCORED, Kinship
from ..stats.latent.independence import Groups, distances, independent_groups, merged
from ..stats.latent.layout import Shift
from ..stats.ratings import AnswerTable
from .relatives import Relatives
from .sample import Sample


@dataclass(frozen=True)
class Target:
    """A judge and the models that it might favour: its own, or the others of its family."""

    judge: str
    models: tuple[str, ...]
    effect: str  # "own" or "family"

    def cells(self, finding: Finding) -> dict[str, object]:
        names = {"judge": self.judge, "model": ", ".join(self.models), "effect": self.effect}
        found = {
            "p_value": finding.estimate.p_value,
            "n_items": finding.items,
            "extrapolated": finding.extrapolated,
            "reason": finding.estimate.reason,
        }
        return {**names, **cells(finding.estimate), **found}


def target_shifts(kinship: Kinship, judges: list[str], models: list[str]) -> dict[Target, Shift]:
    """Each judge's own models come before its family's."""
    return {
        Target(
            judges[shift.judge],
            tuple(models[model] for model in shift.models),
            "own" if shift.models == kinship.own[shift.judge] else "family",
        ): shift
        for shift in kinship.shifts()
    }


def main_targets(targets: list[Target]) -> list[Target]:
    """Each judge's first: its own models, or its family's if it has none."""
    return list({target.judge: target for target in reversed(targets)}.values())[::-1]


@dataclass(frozen=True)
class Panel:
    sample: Sample
    relatives: Relatives
    answers: pd.DataFrame | None = None  # for their lengths
    _audits: dict[Groups, Audit] = field(default_factory=dict)
    _fits: list[Fit] = field(default_factory=list)
    _groups: dict[int, Groups] = field(default_factory=dict)

    @cached_property
    def kinship(self) -> Kinship:
        return self.relatives.kinship(self.sample.judges, self.sample.models)

    @cached_property
    def table(self) -> AnswerTable:
        return self.sample.ratings.by_answer()

    @cached_property
    def lengths(self) -> FloatArray | None:
        if self.answers is None or self.answers["chars"].isna().all():
            return None
        names = [np.array(self.sample.items)[self.table.item], np.array(self.sample.models)[self.table.model]]
        chars = self.answers.set_index(["item", "model"])["chars"]
        return chars.reindex(pd.MultiIndex.from_arrays(names)).to_numpy(float)

    @cached_property
    def _apart(self) -> FloatArray:
        return distances(self.table, self.kinship)

    def groups(self, judge: int) -> Groups:
        if judge not in self._groups:
            self._groups[judge] = independent_groups(self.table, self.kinship, self._apart, judge)
        return self._groups[judge]

    @cached_property
    def scales(self) -> FloatArray:
        """The low ends of the judges' scales, and the high ends."""
        return self.sample.judge_scales

    def _audit(self, judge: int) -> tuple[Audit, int]:
        """The fit that audits this judge, and the judge's place in it. Unrelated judges share one fit."""
        groups = self.groups(judge)
        if groups not in self._audits:
            self._audits[groups] = Audit(*merged(self.table, self.kinship, groups), self.lengths, fits=self._fits)
        return self._audits[groups], groups.index((judge,))

    def placebos(self, judge: int) -> dict[tuple[int, ...], Estimate]:
        audit, place = self._audit(judge)
        return audit.placebos(place)

    def targets(self) -> list[Target]:
        return list(target_shifts(self.kinship, self.sample.judges, self.sample.models))

    def shift(self, target: Target) -> Shift:
        models = tuple(at for at, name in enumerate(self.sample.models) if name in target.models)
        return Shift(self.sample.judges.index(target.judge), models)

    def finding(self, target: Target, placebos: bool = False) -> Finding:
        shift = self.shift(target)
        if np.isnan(self.table.scores[np.isin(self.table.model, shift.models), shift.judge]).all():
            return Finding(Estimate(reason=UNSCORED))
        audit, place = self._audit(shift.judge)
        return audit.finding(Shift(place, shift.models), placebos)

    def same_scale(self, judge: str) -> Sample:
        """The scores that may be pooled with this judge's."""
        rows = self.sample.rows
        ends = rows[["scale_low", "scale_high"]]
        same = (ends == ends[rows["judge"] == self.sample.judges.index(judge)].iloc[0]).all(axis=1)
        return self.sample if same.all() else self.sample.part(same)
