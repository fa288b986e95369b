"""What a panel's verdicts can say about a judge's shift, decided before any fit."""

import numpy as np
from scipy import special

from ...language import phrase
from ..estimate import BoolArray, ratio
from ..latent.identification import FEWEST_ITEMS, Kinship, _correlated
from ..latent.layout import Shift
from .showings import showings
from .verdicts import Verdicts, distinct, unidentified

_SEPARATION_P = 0.001


class Evidence:
    """`usable` are the verdicts of the judges that track quality or have a relative among the models."""

    def __init__(self, verdicts: Verdicts, kinship: Kinship) -> None:
        self.verdicts, self.kinship = verdicts, kinship
        self.tracks = self._tracking()
        self.usable = verdicts.where((self.tracks | kinship.related.any(axis=0))[verdicts.judge])

    def _tracking(self) -> BoolArray:
        """The judges that clearly agree with an unrelated one."""
        verdicts, family = self.verdicts, self.kinship.judge_family
        lead, table = showings(verdicts)
        outcome = verdicts.outcome[table]
        outcome = np.where(verdicts.first[table] == verdicts.first[lead][:, None], outcome, 1 - outcome)
        tracks = np.zeros(verdicts.judges, dtype=bool)
        for a, b in zip(*np.triu_indices(len(tracks), 1), strict=True):
            if family[a] != family[b] and not tracks[[a, b]].all():
                rows = (table[:, a] >= 0) & (table[:, b] >= 0)
                tracks[[a, b]] |= _correlated(outcome[rows][:, [a, b]], verdicts.cluster[lead[rows]])
        return tracks

    def references(self, judge: int) -> BoolArray:
        return self.tracks & (self.kinship.judge_family != self.kinship.judge_family[judge])

    def single_reference(self, judge: int) -> bool:
        return len(np.unique(self.kinship.judge_family[self.references(judge)])) < 2

    def obstacle(self, shift: Shift) -> str | None:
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
        single, references = self.single_reference(judge), self.references(judge)
        if self._shared(own, outside & references[verdicts.judge]) < FEWEST_ITEMS or (single > self.tracks[judge]):
            return phrase("the panel does not track quality: the judges' verdicts do not clearly agree")
        if not self._estimable(shift, position=False):
            return phrase("too few unrelated models and judges were compared to tell a bias from quality")
        if not self._estimable(shift, position=True):
            return phrase("these answers were always shown in the same place, so a bias cannot be told from position")
        if single and not self._separated(judge):
            return phrase("one reference judge needs two unrelated models of clearly different quality")
        return None

    def _shared(self, some: BoolArray, others: BoolArray) -> int:
        return len(np.intersect1d(self.verdicts.cluster[some], self.verdicts.cluster[others]))

    def _estimable(self, shift: Shift, position: bool) -> bool:
        """Whether anything else in the model could take the shift's place, were the judges' slopes known."""
        cells = self.usable.where(distinct(self.usable.judge, self.usable.first, self.usable.second)[0])
        shifts = [shift, *(other for other in self.kinship.shifts() if other != shift)]
        columns = [cells.involve(one.models) * (cells.judge == one.judge) for one in shifts]
        sides = np.eye(cells.models)[cells.first] - np.eye(cells.models)[cells.second]
        design = np.column_stack([*columns, sides, np.eye(cells.judges)[cells.judge] * position])
        return bool(np.abs(unidentified(design)[0]).sum() < 1e-6)

    def _separated(self, judge: int) -> bool:
        """Whether the reference clearly prefers some models to others, among those that neither is related to."""
        verdicts, references = self.verdicts, self.references(judge)
        related = self.kinship.related[:, references].any(axis=1) | self.kinship.related[:, judge]
        neutral, pair = ~related[verdicts.first] & ~related[verdicts.second], verdicts.pair
        seen = verdicts.where(neutral & references[verdicts.judge] & np.isin(pair, pair[verdicts.judge == judge]))
        net = np.zeros((verdicts.clusters, verdicts.models))
        np.add.at(net, (seen.cluster, seen.first), seen.outcome - 0.5)
        np.add.at(net, (seen.cluster, seen.second), 0.5 - seen.outcome)
        z = np.nan_to_num(ratio(np.abs(net.sum(axis=0)), np.sqrt((net**2).sum(axis=0))))
        return bool(2 * special.ndtr(-z.max()) * max((~related).sum() - 1, 1) < _SEPARATION_P)
