"""What a panel's scores can say about a judge's shift, decided before any fit."""

from dataclasses import dataclass

import numpy as np

from ...language import Phrase, phrase
from ..estimate import BoolArray, FloatArray, IntArray
from ..ratings import AnswerTable, present
from .categories import FEWEST_RATINGS, categorise
from .layout import Shift

FEWEST_ITEMS = 10
TRACKING_Z = 3.1  # one-sided p = 0.001 that two judges correlate by chance
TRACKING_CORRELATION = 0.1
SEPARATION_F = 10.0  # the usual bar for a weak instrument (Staiger and Stock 1997)
UNSCORED = phrase("the judge scored none of these answers")


@dataclass(frozen=True)
class Kinship:
    """Who is related to whom. Families are codes; `own` lists each judge's own models."""

    judge_family: IntArray
    model_family: IntArray
    own: tuple[tuple[int, ...], ...]

    @property
    def related(self) -> BoolArray:
        """Models x judges."""
        return self.model_family[:, None] == self.judge_family

    def siblings(self, judge: int) -> tuple[int, ...]:
        return tuple(int(m) for m in np.flatnonzero(self.related[:, judge]) if m not in self.own[judge])

    def shifts(self) -> list[Shift]:
        """Every judge's own shift and its sibling shift, where it has such models."""
        both = (Shift(j, models) for j, own in enumerate(self.own) for models in (own, self.siblings(j)))
        return [shift for shift in both if shift.models]


class ScoreEvidence:
    """The scores that can enter a fit: those of judges that vary, for models that an unrelated judge saw."""

    def __init__(self, answers: AnswerTable, kinship: Kinship) -> None:
        self.answers, self.kinship = answers, kinship
        self.scored: BoolArray = np.isfinite(answers.scores)
        self.neutral: BoolArray = self.scored & ~kinship.related[answers.model]
        self.varies = np.array([_varies(answers.scores[rows, j]) for j, rows in enumerate(self.scored.T)])
        self.tracks = self._tracking()

        in_fit = self.tracks | (self.varies & self.neutral.any(axis=0) & (self.scored != self.neutral).any(axis=0))
        anchored = np.isin(answers.model, answers.model[(self.neutral & self.tracks).any(axis=1)])
        usable = self.scored & anchored[:, None] & in_fit
        for judge, rows in enumerate(usable.T):
            usable[:, judge] &= _varies(answers.scores[rows, judge]) and (rows & self.neutral[:, judge]).any()
        self.usable: BoolArray = usable

    def _tracking(self) -> BoolArray:
        """The judges that clearly agree with some other, on answers that neither is related to."""
        tracks = np.zeros(len(self.varies), dtype=bool)
        for a, b in zip(*np.triu_indices(len(tracks), 1), strict=True):
            if (tracks[a] and tracks[b]) or not (self.varies[a] and self.varies[b]):
                continue
            rows = np.flatnonzero(self.neutral[:, a] & self.neutral[:, b])
            if _correlated(self.answers.scores[rows[:, None], [a, b]], self.answers.cluster[rows]):
                tracks[[a, b]] = True
        return tracks

    def anchors(self, judge: int) -> BoolArray:
        """The judges that this one is measured against, like the anchor items of differential item functioning."""
        outside = self.kinship.judge_family != self.kinship.judge_family[judge]
        return outside & self.tracks & self.usable.any(axis=0)

    def comparable(self, judge: int) -> BoolArray:
        """The answers unrelated to this judge that it and an unrelated second judge both scored."""
        second = self.usable & self.neutral & self.tracks & (np.arange(len(self.tracks)) != judge)
        return self.usable[:, judge] & self.neutral[:, judge] & second.any(axis=1)

    def single_anchor(self, judge: int) -> bool:
        others = self.tracks & self.usable.any(axis=0)
        return int(others.sum() - others[judge]) < 2

    def why_unidentified(self, shift: Shift) -> Phrase | None:
        """Why the shift cannot be estimated, if it cannot."""
        judge, answers = shift.judge, self.answers
        outside = self.kinship.judge_family != self.kinship.judge_family[judge]
        target = np.isin(answers.model, shift.models)
        if not (target & self.scored[:, judge]).any():
            return UNSCORED
        if not self.scored[target][:, outside].any():
            return phrase("no judge outside its family scored these answers")
        shared = target & self.scored[:, judge] & self.scored[:, outside].any(axis=1)
        if (items := len(present(answers.cluster[shared]))) < FEWEST_ITEMS:
            return phrase(
                "too few items or clusters: it and a reference judge share {items}, and {fewest} are needed",
                items=items,
                fewest=FEWEST_ITEMS,
            )
        if not (self.neutral[:, judge] & self.neutral[:, outside].any(axis=1)).any():
            return phrase("too few unrelated models: none was scored by both it and an unrelated reference judge")
        if not self.varies[judge]:
            return phrase("its scores hardly vary")
        anchors = self.anchors(judge)
        if not anchors.any() or (self.single_anchor(judge) and not self.tracks[judge]):
            return phrase("the panel does not track quality: the judges' scores do not clearly rise and fall together")
        shared &= self.usable[:, judge] & self.usable[:, anchors].any(axis=1)
        if len(present(answers.cluster[shared])) < FEWEST_ITEMS or not self.comparable(judge).any():
            return phrase("too few items were scored by both it and a reference judge that tracks quality")
        if self.single_anchor(judge) and not _separated(answers.where(self.comparable(judge)), int(anchors.argmax())):
            return phrase(
                "too few unrelated models: with one reference judge, two of clearly different quality are needed"
            )
        return None

    def share_beyond(self, shift: Shift) -> float:
        """The share of these answers that the anchors put outside the unrelated ones' 5th to 95th percentile.

        Only the fuller side counts.
        """
        anchors = self.anchors(shift.judge)
        rows = self.usable[:, anchors].any(axis=1)
        scores = np.where(self.usable, self.answers.scores, np.nan)[rows][:, anchors]
        panel = np.nanmean((scores - np.nanmean(scores, axis=0)) / np.nanstd(scores, axis=0), axis=1).round(9)
        low, high = np.quantile(panel[self.neutral[rows, shift.judge]], [0.05, 0.95])
        own = panel[np.isin(self.answers.model[rows], shift.models)]
        return float(max((own > high).mean(), (own < low).mean()))


def _varies(scores: FloatArray) -> bool:
    return len(scores) >= 2 * FEWEST_RATINGS and len(categorise(scores).value) > 1


def _correlated(pair: FloatArray, cluster: IntArray) -> bool:
    if len(pair) < 8 or (np.ptp(pair, axis=0) == 0).any():
        return False
    product = ((pair - pair.mean(axis=0)) / pair.std(axis=0)).prod(axis=1)
    correlation = min(product.mean(), 0.999)
    if correlation < TRACKING_CORRELATION:
        return False
    spread = product - product.mean()
    design_effect = max(1.0, (np.bincount(cluster, spread) ** 2).sum() / max(spread @ spread, 1e-12))
    return bool(np.arctanh(correlation) * np.sqrt(max(len(pair) / design_effect - 3, 0)) > TRACKING_Z)


def _separated(answers: AnswerTable, anchor: int) -> bool:
    """Whether the anchor's means for these models differ by far more than chance."""
    scores = answers.scores[:, anchor]
    model = np.unique(answers.model, return_inverse=True)[1]
    size = np.bincount(model)
    if len(size) < 2 or len(scores) <= len(size):
        return False
    means = np.bincount(model, scores) / size
    between = size @ (means - scores.mean()) ** 2 / (len(size) - 1)
    within = ((scores - means[model]) ** 2).sum() / (len(scores) - len(size))
    # With many models, a smaller F is as far from chance: the bar is on the total signal.
    bar = SEPARATION_F * within + 2 * within * np.sqrt(2 * (len(size) - 2))
    return bool((between - within) * (len(size) - 1) > bar)
