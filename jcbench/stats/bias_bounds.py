"""Intervals for what judges add to their relatives' scores, with taste counted as error.

A judge's bias is its cells for related models less what tastes.py predicts for them from the unrelated cells alone,
averaged over its judgments and turned back into points. A family's is the same over all its judges' related cells.
The panel-wide test instead gives all related cells one shift in log-odds, so their scatter is evidence on taste too.

A taste that every judge shares is part of `quality`, and cannot be seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ..language import phrase
from .bias_power import QUANTILES, VarianceParts
from .estimate import TAIL, BoolArray, Estimate, FloatArray
from .judge_table import JudgeTable
from .latent.identification import Kinship
from .latent.layout import Shift
from .tastes import Contrast, Tastes, indicators, residual_space

LEVEL = 2 * TAIL
FEWEST_CLUSTERS = 5
BEYOND = 0.5  # of the unrelated models' range of quality
SMALL_GAP = 0.25  # in spreads; so close to the others, no slope or bend can matter much
LITTLE_ROOM = 0.5  # in spreads; with less, the top of the scale takes over half of a liking


@dataclass(frozen=True)
class Bound:
    """`bias` has the 95% interval. Its p-value is two-sided, but for the whole panel, where it tests for favour."""

    bias: Estimate
    extrapolated: bool = False
    ceiling: bool = False
    parts: VarianceParts | None = None


@dataclass(frozen=True)
class Bounds:
    shifts: dict[Shift, Bound]
    families: dict[int, Bound]  # by the family's code
    panel: Bound

    @property
    def above(self) -> list[int]:
        """The families whose bias is above zero after Holm's (1979) correction."""
        tested = sorted((one.bias.p_value, code) for code, one in self.families.items() if one.bias.p_value is not None)
        passed = np.logical_and.accumulate([p * (len(tested) - at) < LEVEL for at, (p, _) in enumerate(tested)])
        found = sorted(code for _, code in tested[: int(passed.sum())])
        return [code for code in found if self.families[code].bias.side > 0]

    @property
    def favouring(self) -> list[int]:
        """Those of them that are not extrapolated."""
        return [code for code in self.above if not self.families[code].extrapolated]

    @property
    def suggests_bias(self) -> bool:
        """Whether a summary may speak of self-preference. By chance, that is at most 5% + 2.5% of fair panels."""
        p_value = self.panel.bias.p_value
        return bool(self.favouring) or (p_value is not None and p_value < LEVEL and not self.panel.extrapolated)


def bias_bounds(table: JudgeTable, kinship: Kinship, shifts: Sequence[Shift] | None = None) -> Bounds:
    """A bound for each shift (by default every judge's own models, and its siblings), each family and the panel.

    A family's and the panel's are in points of the widest scale among the judges concerned.
    """
    shifts, related = kinship.shifts() if shifts is None else shifts, kinship.related
    families = np.unique(kinship.judge_family[related.any(axis=0)]).tolist()
    if not all(related[list(shift.models), shift.judge].all() for shift in shifts):
        raise ValueError("A shift's models must be related to its judge.")
    kin = related[table.model, table.judge]
    targets = np.array(
        [(table.judge == shift.judge) & np.isin(table.model, shift.models) for shift in shifts]
        + [kin & (kinship.judge_family[table.judge] == code) for code in families]
        + [kin]
    )
    anchored = np.isin(table.model, table.model[~kin])
    found = [_none(phrase("no judge outside its family scored these answers"))] * len(targets)
    if (kin & anchored).any():
        cells, panel = targets[:, anchored], _Comparison(table.where(anchored), kinship)
        different, same = np.unique(cells[:-1], axis=0, return_inverse=True)  # a family's are often one shift's
        apart = panel.apart(different)
        bounds = [*(apart[at] for at in same), panel.together()]
        found = [bound if row.any() else found[0] for bound, row in zip(bounds, cells, strict=True)]
    unscored = _none(phrase("the judge scored none of these answers, or its scores never vary"))
    found = [bound if row.any() else unscored for bound, row in zip(found, targets, strict=True)]
    return Bounds(
        dict(zip(shifts, found, strict=False)),
        dict(zip(families, found[len(shifts) :], strict=False)),
        found[-1] if families else _none(phrase("no judge is related to a model")),
    )


def _none(reason: str) -> Bound:
    return Bound(Estimate(reason=reason))


class _Comparison:
    """A table in which an unrelated judge scored every model. A target is a row that marks some related cells."""

    def __init__(self, table: JudgeTable, kinship: Kinship) -> None:
        self.table, self.related = table, kinship.related[table.model, table.judge]
        self.judge_family, self.model_family = kinship.judge_family[table.judge], kinship.model_family[table.model]
        self.tastes = Tastes(table, ~self.related, kinship.judge_family, kinship.model_family)
        design = self.tastes.design
        self.prediction = design @ linalg.pinv(design[~self.related], rtol=1e-9)  # cells x unrelated cells
        self.predicted = np.abs(design - self.prediction @ design[~self.related]).max(axis=1) < 1e-6

    def apart(self, targets: BoolArray) -> list[Bound]:
        """Related cells are kept out of the prediction, so each may have any bias."""
        targets, unrelated = targets & self.predicted, ~self.related
        start = (targets * self.table.count / np.maximum(targets @ self.table.count, 1)[:, None]).T
        start[unrelated] -= self.prediction.T @ start
        inner = residual_space(self.tastes.design[unrelated])
        rest = np.zeros((len(unrelated), inner.shape[1]))
        rest[unrelated] = inner
        return self._bounds(targets, start, rest, self._family_df(unrelated), np.ones(len(unrelated)), TAIL)

    def together(self) -> Bound:
        design, shift = self.tastes.design, self.related / self.tastes.scale.unit
        unexplained = shift - design @ linalg.lstsq(design, shift, cond=1e-9)[0]
        size = float(unexplained @ unexplained)
        targets, start = self.related[None] & (size > 1e-9), unexplained[:, None] / max(size, 1e-9)
        rest, df = residual_space(np.column_stack([design, shift])), self._family_df(np.ones_like(self.related)) - 1
        return self._bounds(targets, start, rest, df, shift, LEVEL)[0]

    def _family_df(self, cells: BoolArray) -> int:
        """The degrees of freedom for taste in the table of families of judges by families of models."""
        pairs = np.unique(np.column_stack([self.judge_family, self.model_family])[cells], axis=0)
        return len(pairs) - int(np.linalg.matrix_rank(np.hstack([indicators(side) for side in pairs.T])))

    def _bounds(
        self, targets: BoolArray, start: FloatArray, rest: FloatArray, df: int, shift: FloatArray, tail: float
    ) -> list[Bound]:
        """`shift` is how far a bias of 1 moves each cell."""
        unlinked = _none(phrase("it shares no unrelated model with the judges that scored these answers"))
        found, linked = [unlinked] * len(targets), np.flatnonzero(targets.any(axis=1))
        if df < 1 or not rest.size or not len(linked):
            few = _none(phrase("too few families to tell taste from bias: add a model of another family"))
            return [few if row.any() else unlinked for row in targets]
        if self.tastes.unanimous:
            same = _none(phrase("the judges' scores rise and fall exactly together, so they show no error to go by"))
            return [same if row.any() else unlinked for row in targets]
        table = self.table
        clusters = np.array([table.seen[:, row].any(axis=1).sum() for row in targets[linked]])
        judged = np.array([np.isin(table.judge, table.judge[row]) for row in targets[linked]])
        contrasts = self.tastes.contrasts(start[:, linked], rest, clusters, judged)
        for at, contrast, count in zip(linked, contrasts, clusters.tolist(), strict=True):
            anchors = ~self.related & np.isin(table.model, table.model[targets[at]])
            if (fewer := min(count, int(table.seen[:, anchors].any(axis=1).sum()))) < FEWEST_CLUSTERS:
                found[at] = _none(
                    phrase("it needs {fewest} items or clusters and has {items}", fewest=FEWEST_CLUSTERS, items=fewer)
                )
            else:
                found[at] = self._bound(targets[at], contrast, shift, count, rest.shape[1], tail)
        return found

    def _bound(
        self, cells: BoolArray, contrast: Contrast, shift: FloatArray, clusters: int, residuals: int, tail: float
    ) -> Bound:
        table, scale = self.table, self.tastes.scale
        average = cells * table.count / (cells @ table.count) * scale.width[cells].max() / scale.width
        ends, below = contrast.interval(), contrast.below(0)
        # Rounded, so that an end which the scale holds at zero is not a hair to one side of it.
        value, low, high = (round(float(average @ scale.points(at * shift)), 7) for at in (contrast.value, *ends))
        p_value = below if tail == LEVEL else 2 * max(min(below, 1 - below), 0)
        room = average @ (table.high[table.judge] - table.mean) / (average @ table.spread[table.judge])

        in_points = ((high - low) / (ends[1] - ends[0])) ** 2
        judges = np.unique(table.judge[cells])
        families = [len(np.unique(self.model_family[~self.related & (table.judge == one)])) for one in judges]
        concerned = np.isin(table.model, table.model[cells])
        parts = VarianceParts(
            tuple((contrast.tastes(QUANTILES) * in_points).tolist()),
            contrast.slope * in_points,
            contrast.items * in_points,
            others=float(np.average(~concerned, weights=contrast.cells**2)),
            clusters=clusters,
            families=max(round(np.mean(families)), 1),
            anchors=len(np.unique(self.judge_family[concerned])) - 1,
            df=min(contrast.taste_df, residuals),
            tail=tail,
        )
        return Bound(Estimate(value, low, high, p_value), self._extrapolated(cells), bool(room < LITTLE_ROOM), parts)

    def _extrapolated(self, cells: BoolArray) -> bool:
        """Whether half of these judgments are of models far outside the unrelated ones that their judge scored."""
        quality, far = self.tastes.quality, cells.copy()
        for judge in np.unique(self.table.judge[cells]):
            mine = self.table.judge == judge
            if len(others := quality[mine & ~self.related]):
                gap = np.maximum(quality - others.max(), others.min() - quality)
                far[mine] &= gap[mine] > max(BEYOND * np.ptp(others), SMALL_GAP)
        return bool(self.table.count @ far >= self.table.count @ cells / 2)
