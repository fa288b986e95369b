"""What a panel's verdicts can say about a judge's shift, decided before any fit."""

from itertools import combinations

import numpy as np
from scipy import special

from ...language import phrase
from ..estimate import BoolArray, ratio
from ..latent.identification import FEWEST_ITEMS, TRACKING_Z, Kinship
from ..latent.layout import Shift
from ..ratings import distinct
from .showings import showings
from .verdicts import Verdicts, unidentified

_SEPARATION_P = 0.001


class VerdictEvidence:
    """`usable` are the verdicts of the judges that track quality or have a relative among the models."""

    def __init__(self, verdicts: Verdicts, kinship: Kinship) -> None:
        self.verdicts, self.kinship = verdicts, kinship
        self._lead, self._table = showings(verdicts)
        self.tracks = self._tracking(None)
        self.usable = verdicts.where((self.tracks | kinship.related.any(axis=0))[verdicts.judge])

    def _tracking(self, audited: int | None) -> BoolArray:
        """The judges that clearly agree with an unrelated one, on more than the standing of anyone's own models."""
        family, tracks = self.kinship.judge_family, np.zeros(self.verdicts.judges, dtype=bool)
        for a, b in combinations(range(len(tracks)), 2):
            if family[a] != family[b] and not tracks[[a, b]].all():
                tracks[[a, b]] |= self._agree(a, b, [s for s in self.kinship.shifts() if s.judge in (a, b, audited)])
        return tracks

    def _agree(self, a: int, b: int, shifts: list[Shift]) -> bool:
        rows = (self._table[:, [a, b]] >= 0).all(axis=1)
        shown = self.verdicts.where(self._lead[rows])
        if len(np.unique(shown.cluster)) < FEWEST_ITEMS:
            return False
        seen = self._table[rows][:, [a, b]].T
        swapped = self.verdicts.first[seen] != shown.first
        group = distinct(*swapped.astype(np.int64), *(shown.involve(shift.models) for shift in shifts))[1]
        x, y = (
            outcome - (np.bincount(group, outcome) / np.bincount(group))[group]
            for outcome in np.abs(swapped - self.verdicts.outcome[seen])
        )
        spread = np.bincount(shown.cluster, x * y - (x * y).mean())
        return bool(x @ y > TRACKING_Z * np.sqrt(max(spread @ spread, (x @ x) * (y @ y) / len(x), 1e-9)))

    def anchors(self, judge: int) -> BoolArray:
        return self.tracks & (self.kinship.judge_family != self.kinship.judge_family[judge])

    def single_anchor(self, judge: int) -> bool:
        return len(np.unique(self.kinship.judge_family[self.anchors(judge)])) < 2

    def why_unidentified(self, shift: Shift) -> str | None:
        """Why the shift cannot be estimated, if it cannot."""
        verdicts, judge, family = self.verdicts, shift.judge, self.kinship.judge_family
        about = verdicts.involve(shift.models) != 0
        own, outside = about & (verdicts.judge == judge), about & (family[verdicts.judge] != family[judge])
        if not own.any():
            return phrase("the judge compared none of these answers with another model's")
        if not outside.any():
            return phrase("no judge outside its family compared these answers")
        if (shared := self._shared(own, outside)) < FEWEST_ITEMS:
            return phrase(
                "it and a reference judge share {shared} items or clusters, and {needed} are needed",
                shared=shared,
                needed=FEWEST_ITEMS,
            )
        if reason := self._confounded(self.verdicts, shift):
            return reason
        single, anchors = self.single_anchor(judge), self.anchors(judge)
        # A judge that does not track quality can still be audited, if others show that there is quality to track.
        anchored = self.tracks[judge] or (not single and self._tracking(judge).any())
        if self._shared(own, outside & anchors[verdicts.judge]) < FEWEST_ITEMS or not anchored:
            return phrase("the judges do not clearly agree on which answers are better, so nothing gauges a bias")
        if reason := self._confounded(self.usable, shift):
            return reason
        if single and not self._separated(judge):
            return phrase("one reference judge needs two unrelated models of clearly different quality")
        return None

    def _shared(self, some: BoolArray, others: BoolArray) -> int:
        return len(np.intersect1d(self.verdicts.cluster[some], self.verdicts.cluster[others]))

    def _confounded(self, verdicts: Verdicts, shift: Shift) -> str | None:
        """What else in the model could take the shift's place, even were the judges' slopes known."""
        cells = verdicts.where(distinct(verdicts.judge, verdicts.first, verdicts.second)[0])
        shifts = [shift, *(other for other in self.kinship.shifts() if other != shift)]
        columns = [cells.involve(one.models) * (cells.judge == one.judge) for one in shifts]
        columns.append(np.eye(cells.models)[cells.first] - np.eye(cells.models)[cells.second])
        if np.abs(unidentified(np.column_stack(columns))[0]).sum() > 1e-6:
            return phrase("too few unrelated models and judges were compared to tell a bias from quality")
        if np.abs(unidentified(np.column_stack([*columns, np.eye(cells.judges)[cells.judge]]))[0]).sum() > 1e-6:
            return phrase("these answers were always shown in the same place, so a bias cannot be told from position")
        return None

    def _separated(self, judge: int) -> bool:
        """Whether the anchor clearly prefers some models to others, among those that neither is related to."""
        verdicts, anchors = self.verdicts, self.anchors(judge)
        related = self.kinship.related[:, anchors].any(axis=1) | self.kinship.related[:, judge]
        neutral, pair = ~related[verdicts.first] & ~related[verdicts.second], verdicts.pair
        seen = verdicts.where(neutral & anchors[verdicts.judge] & np.isin(pair, pair[verdicts.judge == judge]))
        net = np.zeros((verdicts.clusters, verdicts.models))
        np.add.at(net, (seen.cluster, seen.first), seen.outcome - 0.5)
        np.add.at(net, (seen.cluster, seen.second), 0.5 - seen.outcome)
        z = np.nan_to_num(ratio(np.abs(net.sum(axis=0)), np.sqrt((net**2).sum(axis=0))))
        return bool(2 * special.ndtr(-z.max()) * max((~related).sum() - 1, 1) < _SEPARATION_P)
