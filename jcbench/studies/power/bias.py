"""The designs for a judge's self-preference, from the latent model fitted to the pilot and to parts of it.

How the standard error depends on the number of references has no simple form: with one, the model rests on the
gaps between models alone. So each smaller panel is fitted, and none larger than the pilot's is offered.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...analysis.panel import Panel, Target
from ...analysis.sample import Sample
from ...language import Note
from ...stats.power import Precision, uncertain_variance, variance_from_interval
from ..self_preference import sentences
from .designs import Design, Goal

_FEWEST_CLUSTERS = 20
_PANELS_TRIED = 3  # of each size
_SMALL_PANELS = 4  # references; between that and the pilot's own number, little changes
_ENOUGH_CLUSTERS = 400  # for a part of the pilot: its standard error is then known to 4%
# With one reference the error also moves with the estimated gaps between models. Over simulated pilots of 100 items
# it varied twice as much as a chi-square allows; with two or three references, just as much.
_ONE_REFERENCE_DF = 0.25


@dataclass(frozen=True)
class _Fitted:
    variance: float  # times the number of items
    items: int
    clusters: int


def bias_goal(panel: Panel, judge: str | None, size: float | None, share: float) -> Goal:
    """Without a `judge`, for the one that takes most items. Without a `size`, for a `share` of its scale."""
    targets = {target.judge: target for target in reversed(panel.targets()) if judge in (None, target.judge)}
    if not targets:
        nobody = Note(
            "needs_data",
            "To plan for a bias, the pilot needs a judge whose own model or family answered. If one did, say so with "
            "--own JUDGE=MODEL or --family NAME=FAMILY.",
        )
        return Goal("bias", size or 0.0, obstacle=nobody if judge is None else sentences.nobody(judge))
    sizes = {name: size or round(share * np.ptp(panel.same_scale(name).scale), 9) for name in targets}
    fitted = {name: found for name, target in sorted(targets.items()) if (found := _fitted(panel, target))}
    notes = [
        Note(
            "needs_data",
            "The pilot cannot size an audit of {judge}: {reason}.",
            judge=name,
            reason=panel.finding(target).estimate.reason,
        )
        for name, target in sorted(targets.items())
        if name not in fitted
    ]
    if not fitted:
        return Goal("bias", size or 0.0, notes=notes[1:], obstacle=notes[0])
    chosen = max(fitted, key=lambda name: fitted[name].variance / sizes[name] ** 2)
    if len(fitted) > 1:
        notes.append(
            Note(
                "judge_chosen",
                "The bias designs are for {judge}, whose audit takes the most items. --judge chooses another.",
                judge=chosen,
            )
        )
    notes.append(
        Note(
            "method",
            "A bias is detected when self-preference's interval excludes zero. The verdict favours_self also needs it "
            "to stand out from the judge's other tastes, which takes more unrelated models rather than more items. "
            "The judges counted include the audited one, and no design has more judges or repeats than the pilot.",
        )
    )
    designs = _designs(panel, targets[chosen], fitted[chosen])
    return Goal("bias", float(sizes[chosen]), panel.sample.models, designs, notes, judge=chosen)


def _fitted(panel: Panel, target: Target) -> _Fitted | None:
    shift, table = panel.shift(target), panel.table
    scored = np.isfinite(table.scores)
    own = np.isin(table.model, shift.models) & scored[:, shift.judge]
    variance = variance_from_interval(panel.finding(target).estimate, len(np.unique(table.cluster[own])))
    if variance is None:
        return None
    shared = own & scored[:, _references(panel, shift.judge)].any(axis=1)
    items, clusters = (len(np.unique(codes[shared])) for codes in (table.item, table.cluster))
    return _Fitted(variance * items, items, clusters)


def _references(panel: Panel, judge: int) -> list[int]:
    """In order of their scores' mean and spread, so that their names do not decide which are tried together."""
    scores = panel.table.scores
    found = [at for group in panel.groups(judge) for at in group if at != judge and np.isfinite(scores[:, at]).any()]
    return sorted(found, key=lambda at: (np.nanmean(scores[:, at]).round(9), np.nanvar(scores[:, at]).round(9)))


def _designs(panel: Panel, target: Target, whole: _Fitted) -> list[Design]:
    sample, judge = panel.sample, panel.shift(target).judge
    references = _references(panel, judge)
    given = sample.rows[sample.rows["judge"].isin([judge, *references])]
    most = int(given.groupby(["item", "model", "judge"])["repeat"].nunique().max())
    designs = []
    for count in sorted({*range(1, min(len(references), _SMALL_PANELS) + 1), len(references)}):
        tries = 1 if count == len(references) else min(len(references), _PANELS_TRIED)
        starts = [at * len(references) // tries for at in range(tries)]
        panels = [[judge, *np.roll(references, -start)[:count]] for start in starts]
        for repeats in sorted({1, most}):
            parts = (_fitted(Panel(_part(sample, some, repeats < most), panel.relatives), target) for some in panels)
            fits = [whole] if (count, repeats) == (len(references), most) else list(parts)
            found = [one for one in fits if one]
            # A design that fails with some choice of references is not one to recommend.
            if len(found) == len(fits):
                alone = count == 1 or len(panel.groups(judge)) == 2
                df = (min(one.clusters for one in found) - 1) * (_ONE_REFERENCE_DF if alone else 1)
                variance = uncertain_variance(float(np.mean([one.variance for one in found])), df)
                seats = [[target.judge], *[[sample.judges[at] for at in references]] * count]
                precision = Precision(variance, whole.items / whole.clusters, _FEWEST_CLUSTERS)
                designs.append(Design(seats, repeats, precision))
    return designs


def _part(sample: Sample, judges: list[int], once: bool) -> Sample:
    """Clusters are numbered by a hash, so the first few hundred are a random sample."""
    rows = sample.rows[sample.rows["judge"].isin(judges)]
    rows = rows[rows["cluster"].isin(np.unique(rows["cluster"])[:_ENOUGH_CLUSTERS])]
    if once:
        rows = rows[rows["repeat"] == rows.groupby(["item", "model", "judge"])["repeat"].transform("min")]
    return replace(sample, rows=rows)
