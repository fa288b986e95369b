"""Each judge's shift for its own and related models, from verdicts, with placebos and the guards."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import linalg, optimize, special

from ...language import phrase
from ..estimate import Estimate, FloatArray, IntArray, t_estimate
from ..latent.conclusion import Finding
from ..latent.identification import FEWEST_ITEMS, Kinship
from ..latent.layout import Shift
from ..placebo import SWITCHED_OFF, Specificity, placebo_test
from .showings import Patterns
from .thurstone import Derivatives, Model
from .verdict_identification import VerdictEvidence
from .verdicts import Verdicts


class Audit:
    """`log_ratio` is, for each verdict, the log of the first answer's length over the second's."""

    def __init__(self, verdicts: Verdicts, kinship: Kinship, log_ratio: FloatArray | None = None) -> None:
        self.evidence, self.log_ratio = VerdictEvidence(verdicts, kinship), log_ratio

    @cached_property
    def _without_length(self) -> "_Fit | None":
        return _Fit.of(self.evidence, None)

    @cached_property
    def _with_length(self) -> "_Fit | None":
        if self.log_ratio is None:
            return None
        log_ratio = self.log_ratio[np.isin(self.evidence.verdicts.judge, self.evidence.usable.judge)]
        return _Fit.of(self.evidence, log_ratio) if log_ratio.any() else None

    def finding(self, shift: Shift, placebos: bool = True) -> Finding:
        verdicts = self.evidence.verdicts
        items = len(np.unique(verdicts.item[(verdicts.judge == shift.judge) & (verdicts.involve(shift.models) != 0)]))
        if reason := self.evidence.why_unidentified(shift):
            return Finding(Estimate(reason=reason), items=items)
        if self._without_length is None:
            return Finding(Estimate(reason=phrase("the model could not be fitted to these verdicts")), items=items)
        adjusted = self._with_length.finding(shift, placebos) if self._with_length else None
        return replace(self._without_length.finding(shift, placebos), items=items, with_length=adjusted)

    def placebos(self, judge: int) -> dict[tuple[int, ...], Estimate]:
        """The estimate that each unrelated family would get if it were the judge's own."""
        return {} if self._without_length is None else self._without_length.placebos(judge)


class _Fit:
    def __init__(self, evidence: VerdictEvidence, model: Model, at: FloatArray) -> None:
        self.evidence, self.model, self.at = evidence, model, at
        self.derivatives = model.derivatives(at)
        self._by_judge: dict[int, tuple[IntArray, Derivatives]] = {}

    @classmethod
    def of(cls, evidence: VerdictEvidence, log_ratio: FloatArray | None) -> "_Fit | None":
        kinship = evidence.kinship
        patterns = Patterns.of(evidence.usable, kinship.judge_family, log_ratio)
        model = Model(patterns, kinship.shifts(), np.unique([m for own in kinship.own for m in own]).astype(np.int64))
        if (at := model.fit()) is None:
            return None
        found = cls(evidence, model, at)
        return found if np.linalg.eigvalsh(found.derivatives.information)[0] > 0 else None

    def _clusters(self, shift: Shift) -> int:
        verdicts = self.evidence.usable
        rows = (verdicts.judge == shift.judge) & (verdicts.involve(shift.models) != 0)
        return len(np.unique(verdicts.cluster[rows]))

    def _step(self, found: Derivatives, basis: FloatArray, clusters: int) -> tuple[FloatArray, FloatArray]:
        """One Newton step with the placebos free along `basis`, and the clustered covariance of where it ends."""
        free = linalg.block_diag(np.eye(len(self.at)), basis)
        inverse = free @ np.linalg.pinv(free.T @ found.information @ free, hermitian=True) @ free.T
        scores = found.scores[found.scores.any(axis=1)]
        scores = scores - scores.mean(axis=0)
        # What only the prior holds in place must not look certain.
        prior = np.diag(np.pad(self.model.precision, (0, len(basis))))
        covariance = inverse @ (scores.T @ scores * clusters / (clusters - 1) + prior) @ inverse
        return np.pad(self.at, (0, len(basis))) + inverse @ found.gradient, covariance

    def finding(self, shift: Shift, placebos: bool) -> Finding:
        place, clusters = self.model.terms[self.model.shifts.index(shift)], self._clusters(shift)
        value, gradient, by_size = self.model.points(self.at, self.model.column(shift), self.at[place], fitted=True)
        gradient[place] += by_size
        covariance = self._step(self.derivatives, np.zeros((0, 0)), clusters)[1]
        estimate = t_estimate(value, math.sqrt(gradient @ covariance @ gradient), clusters - 1)
        specificity = self._specificity(shift, place) if placebos else SWITCHED_OFF
        return Finding(estimate, specificity, self._share_beyond(shift))

    def _unrelated(self, judge: int) -> IntArray:
        verdicts = self.evidence.usable
        seen = verdicts.where(verdicts.judge == judge)
        others = verdicts.where(self.evidence.anchors(judge)[verdicts.judge])
        known = (seen.distinct_per_model(seen.cluster) >= FEWEST_ITEMS) & (others.distinct_per_model(others.item) > 0)
        return np.flatnonzero(known & ~self.evidence.kinship.related[:, judge])

    def _with_placebos(self, judge: int) -> tuple[IntArray, Derivatives]:
        if judge not in self._by_judge:
            models, own = self._unrelated(judge), self.model.judge[:, [judge]]
            self._by_judge[judge] = models, self.model.derivatives(self.at, placebos=self.model.sides[:, models] * own)
        return self._by_judge[judge]

    def placebos(self, judge: int) -> dict[tuple[int, ...], Estimate]:
        (models, found), size, estimates = self._with_placebos(judge), len(self.at), {}
        family = self.evidence.kinship.model_family[models]
        for code in np.unique(family) if len(np.unique(family)) > 1 else ():
            shift, chosen = Shift(judge, tuple(map(int, models[family == code]))), (family == code) * 1.0
            if (clusters := self._clusters(shift)) < 2:
                continue
            moved, covariance = self._step(found, chosen[:, None], clusters)
            taste = moved[size:] @ chosen / chosen.sum()
            value, gradient, by_size = self.model.points(moved[:size], self.model.column(shift), taste, fitted=False)
            gradient = np.append(gradient, by_size * chosen / chosen.sum())
            estimates[shift.models] = t_estimate(value, math.sqrt(gradient @ covariance @ gradient), clusters - 1)
        return estimates

    def _specificity(self, own: Shift, place: int) -> Specificity:
        (models, found), size = self._with_placebos(own.judge), len(self.at)

        def step(basis: FloatArray) -> tuple[FloatArray, FloatArray] | None:
            free = linalg.block_diag(np.eye(size), basis)
            if np.linalg.eigvalsh(free.T @ found.information @ free)[0] < 1e-3:
                return None
            moved, covariance = self._step(found, basis, self._clusters(own))
            wanted = np.append(size + np.arange(len(models)), place)
            return moved[wanted], covariance[np.ix_(wanted, wanted)]

        quality, family = self.at[self.model.quality], self.evidence.kinship.model_family[models]
        free_trend = not self.evidence.single_anchor(own.judge)
        reason = phrase("the verdicts do not determine every placebo")
        return placebo_test(step, quality[models], family, quality[list(own.models)], free_trend, reason, reason)

    def _share_beyond(self, shift: Shift) -> float | None:
        """The fitted share of these answers outside the unrelated ones' 5th to 95th percentile, on the fuller side."""
        if not len(others := self._unrelated(shift.judge)):
            return None
        quality, deviation = self.at[self.model.quality], np.full(len(self.model.quality), np.sqrt(0.5))
        deviation[self.model.spread_models] *= np.exp(self.at[self.model.spread])

        def below(level: float, models: IntArray, less: float = 0.0) -> float:
            return float(special.ndtr((level - quality[models]) / deviation[models]).mean()) - less

        low, high = (optimize.brentq(below, -1e3, 1e3, (others, tail)) for tail in (0.05, 0.95))
        return max(below(low, np.array(shift.models)), 1 - below(high, np.array(shift.models)))
