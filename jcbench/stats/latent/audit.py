"""One fit of the latent model to a panel, and what it finds for each judge's own and sibling models."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...language import phrase
from ..estimate import Estimate, FloatArray, IntArray
from ..placebo import SWITCHED_OFF
from ..ratings import AnswerTable, present
from .conclusion import Finding
from .fitting import Fit, fit
from .identification import Kinship, ScoreEvidence
from .layout import Layout, Shift
from .one_step import OneStep


class Audit:
    """Every judge gets its own shifts, so one judge's favouritism does not taint it as another's anchor.

    `lengths` (per answer; NaN if unknown) feed the length guard; `adjust` puts them into this fit itself. Audits
    that share `fits` start from each other's.
    """

    def __init__(
        self,
        answers: AnswerTable,
        kinship: Kinship,
        lengths: FloatArray | None = None,
        adjust: bool = False,
        fits: list[Fit] | None = None,
    ) -> None:
        self.evidence = ScoreEvidence(answers, kinship)
        self._lengths, self._adjust, self._fits = lengths, adjust, [] if fits is None else fits
        usable = self.evidence.usable
        self._rows = usable.any(axis=1)
        self._judges, self._models = np.flatnonzero(usable.any(axis=0)), np.unique(answers.model[self._rows])

    def _inner(self, shift: Shift) -> Shift:
        """The shift in the fit's own numbering, without the models that the judge has no usable score for."""
        scored = self.evidence.answers.model[self.evidence.usable[:, shift.judge]]
        models = np.searchsorted(self._models, np.intersect1d(shift.models, scored))
        return Shift(int(np.searchsorted(self._judges, shift.judge)), tuple(models.tolist()))

    @cached_property
    def _fit(self) -> Fit | None:
        evidence, kept = self.evidence, self.evidence.answers.where(self._rows)
        scores = np.where(evidence.usable[self._rows], kept.scores, np.nan)[:, self._judges]
        answers = replace(kept, scores=scores, model=np.searchsorted(self._models, kept.model))
        shifts = [shift for shift in map(self._inner, evidence.kinship.shifts()) if shift.models]
        own = np.flatnonzero(np.isin(self._models, [m for models in evidence.kinship.own for m in models]))
        covariates = None
        if self._adjust and self._lengths is not None:
            # Length and its logarithm, since a judge's liking for brevity could be straight in either.
            terms = np.column_stack([self._lengths[self._rows], np.log1p(self._lengths[self._rows])])
            covariates = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), 1e-9)
        found = fit(Layout(answers, len(self._models), shifts, own.tolist(), covariates), self._fits)
        self._fits += [found] if found else []
        return found

    @cached_property
    def _one_step(self) -> OneStep:
        assert self._fit is not None
        return OneStep(self._fit)

    @cached_property
    def _with_length(self) -> "Audit | None":
        if self._lengths is None or self._adjust:
            return None
        known = np.isfinite(self._lengths)
        if not known.any() or np.ptp(self._lengths[known]) == 0:
            return None
        return Audit(self.evidence.answers.where(known), self.evidence.kinship, self._lengths[known], True, self._fits)

    def _lengths_known(self, shift: Shift) -> bool:
        assert self._lengths is not None
        sides = np.isin(self.evidence.answers.model, shift.models), self.evidence.comparable(shift.judge)
        return all(np.isfinite(self._lengths[rows]).mean() >= 0.5 for rows in sides)

    def _unrelated(self, judge: int) -> IntArray:
        return np.unique(self.evidence.answers.model[self.evidence.comparable(judge)])

    def finding(self, shift: Shift, placebos: bool = True) -> Finding:
        evidence, answers = self.evidence, self.evidence.answers
        items = len(present(answers.item[evidence.scored[:, shift.judge] & np.isin(answers.model, shift.models)]))
        if reason := evidence.why_unidentified(shift):
            return Finding(Estimate(reason=reason), items=items)
        if self._fit is None:
            return Finding(Estimate(reason=phrase("the fit failed to reach a maximum")), items=items)
        estimate = self._fit.effect(self._inner(shift))
        if estimate.low is None:
            return Finding(Estimate(reason=estimate.reason), items=items)
        specificity = SWITCHED_OFF
        if placebos:
            models = self._unrelated(shift.judge)
            inner, family = np.searchsorted(self._models, models), evidence.kinship.model_family[models]
            free_trend = not evidence.single_anchor(shift.judge)
            specificity = self._one_step.specificity(self._inner(shift), inner, family, free_trend)
        found = Finding(estimate, specificity, evidence.share_beyond(shift), items)
        # The second fit can only change the conclusion on an interval that excludes zero.
        if placebos and estimate.side and self._with_length is not None and self._lengths_known(shift):
            return replace(found, with_length=self._with_length.finding(shift))
        return found

    def placebos(self, judge: int) -> dict[tuple[int, ...], Estimate]:
        """An estimate for each unrelated family of models, for a judge that has a finding with a value."""
        models = self._unrelated(judge)
        family = self.evidence.kinship.model_family[models]
        groups = [tuple(models[family == code].tolist()) for code in np.unique(family)]
        return {group: self._one_step.placebo(self._inner(Shift(judge, group))) for group in groups}
