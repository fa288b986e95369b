"""Each judge against people alone, who can see a taste that the whole panel shares."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.panel import Panel, Target
from ...analysis.relatives import Relatives
from ...analysis.selection import Selection
from ...language import Caution, Note, phrase
from ...results.result import frame
from ...results.wording import spoken
from ...stats.bias_bounds import Bound
from ...stats.estimate import Estimate
from ...stats.latent.conclusion import Finding
from .bias_lines import amount
from .biases import Biases, bias_cells


def against_people(
    selection: Selection, biases: Biases, targets: list[Target]
) -> tuple[pd.DataFrame, list[Note], list[Note]]:
    """A row for each judge whose relatives people rated, sentences where they contradict the panel, and notes."""
    people, relatives, rows, contradictions, notes = selection.people, biases.relatives, [], [], []
    targets = [target for target in targets if people["model"].isin(target.models).any()]
    if targets and selection.only(people).a_judge_mixes_scales:
        mixed = Caution("several_scales", "People's scores mix scales, so they cannot serve as a reference.")
        return frame([]), [], [mixed]
    for target in targets:
        found = _panel(selection, relatives, target.judge, people).finding(target)
        alone = Biases.of(_panel(selection, relatives, target.judge, _as_one(people)))
        bound = next(
            one for key, one in alone.targets.items() if key.effect == target.effect and key.judge == target.judge
        )
        rated = people.loc[people["model"].isin(target.models), "item"].nunique()
        rows.append(target.cells(found) | {"n_items": min(rated, found.items)} | bias_cells(bound))
        if _apart(found.estimate, biases.targets[target].bias):
            contradictions.append(_contradiction(selection, relatives, target, found).then(_bound(bound)))
        else:
            notes.append(Note("against_people", "{judge}: {note}", judge=target.judge, note=_bound(bound)))
    return frame(rows), contradictions, notes


def _panel(selection: Selection, relatives: Relatives, judge: str, people: pd.DataFrame) -> Panel:
    scores = pd.concat([selection.scores[selection.scores["judge"] == judge], people])
    return Panel(replace(selection, scores=scores).sample, relatives)


def _as_one(people: pd.DataFrame) -> pd.DataFrame:
    """People differ from each other less than from a judge, so their own scatter would understate its tastes."""
    low, width = people["scale_low"], people["scale_high"] - people["scale_low"]
    share = (people["score"] - low) / width
    repeat = people.groupby(["judge", "repeat"]).ngroup()
    return people.assign(judge=people["judge"].min(), repeat=repeat, score=share, scale_low=0.0, scale_high=1.0)


def _apart(a: Estimate, b: Estimate) -> bool:
    """Whether the intervals do not meet, and one of them is above zero."""
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return False
    return a.low > max(b.high, 0) or b.low > max(a.high, 0)


def _contradiction(selection: Selection, relatives: Relatives, target: Target, found: Finding) -> Note:
    note = Caution(
        "people_contradict",
        "People's ratings differ from the panel's: against them, {judge} gives {whose} {size}.",
        judge=target.judge,
        whose=phrase("its own answers" if target.effect == "own" else "its siblings' answers"),
        size=spoken(found.estimate, "+", " points"),
    )
    family, scores, shared = relatives.family, selection.scores, list[float]()
    for other in selection.sample.judges if found.estimate.side > 0 else []:
        if family[other] != family[target.judge]:  # it takes the judge's place
            stand_in = replace(selection, scores=scores[scores["judge"] == other].assign(judge=target.judge))
            effect = _panel(stand_in, relatives, target.judge, selection.people).finding(target).estimate.value
            shared += [] if effect is None else [effect]
    if not shared or (usual := float(np.mean(shared))) < (found.estimate.value or 0) / 2:
        return note
    template = "Unrelated judges give them {usual:+.2f}, so that is mostly a taste which the panel shares."
    return note.then(Note("shared_taste", template, usual=usual))


def _bound(bound: Bound) -> str:
    bias = bound.bias
    if bias.high is None:
        return phrase("Against people alone there is no bound: {reason}.", reason=bias.reason)
    size = phrase(
        "at least {size}" if bias.side > 0 else "at most {size}",
        size=amount(bias.low if bias.side > 0 else bias.high, " points"),
    )
    return phrase(
        "Against people alone, extrapolated from very different models, the bias is {size}."
        if bound.extrapolated
        else "Against people alone, with taste counted, the bias is {size}.",
        size=size,
    )
