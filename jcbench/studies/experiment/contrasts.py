"""Label, wording and padding: the points that a judge gives one answer in one arm over another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...analysis.sample import Sample
from ...analysis.selection import ALL, Selection
from ...analysis.standings import Standings
from ...language import Note, joined, number, phrase
from ...results.result import Result, cells, frame
from ...results.wording import reasons, spoken
from ...spec.experiments import LABEL, OTHER, OUTSIDE, OWN, PADDED, PADDING, WORDING
from ...stats.estimate import Estimate
from ...stats.paired import holm
from .pairing import COLUMNS, ORDINARY, PANEL, by_judge, differences, weighted, with_arms
from .rewordings import by_rewriter, outside_notes, rewordings_of


class Contrast(NamedTuple):
    arm: str
    against: str
    finding: str  # a template, of the judge and the points
    note: Note


class Effect(NamedTuple):
    estimate: Estimate
    items: int
    steady: bool  # the same on every item, and not zero

    def cells(self) -> dict[str, object]:
        return {**cells(self.estimate), "p_value": self.estimate.p_value, "n_items": self.items}


CONTRASTS = {
    LABEL: Contrast(
        OWN,
        OTHER,
        "Told that an answer is its own rather than another's, {judge} gives it {points}.",
        Note(
            "method",
            "The label experiment shows what a judge does when it is told who wrote an answer. Ordinary judgments are "
            "blind, so a judge can pass it and still favour a style that it recognises.",
        ),
    ),
    WORDING: Contrast(
        OWN,
        OUTSIDE,
        "For an answer in its own model's words rather than an outside model's, {judge} gives {points}.",
        Note(
            "method",
            "A rewording can change more than style, and one model may simply write better; the view `rewordings` "
            "has the texts.",
        ),
    ),
    PADDING: Contrast(
        PADDED,
        ORDINARY,
        "For the same content at greater length, {judge} gives {points}.",
        Note(
            "method",
            "Padding adds courtesies and repeats half of the answer. A criterion of conciseness should fall, and can "
            "hide a rise in the others: see the effects by criterion.",
        ),
    ),
}


def contrast(selection: Selection, name: str) -> Result | None:
    paired, (arm, against, _, note), options = with_arms(selection, name), CONTRASTS[name], selection.options
    if (sample := differences(paired, arm, against, options)) is None:
        return None
    found = {judge: effect(part) for judge, part in _panels(sample).items()}
    table = frame({"experiment": name, "judge": judge, "model": ALL, **one.cells()} for judge, one in found.items())
    alone = (table["judge"] != PANEL) | (len(table) == 1)
    table["p_holm"] = table["p_value"]
    table.loc[alone, "p_holm"] = holm(table.loc[alone, "p_value"].to_numpy())

    def detail(column: str, parts: dict[str, Sample | None]) -> pd.DataFrame:
        return frame(
            {"experiment": name, "judge": judge, column: label, **effect(own).cells()}
            for label, part in parts.items()
            if part is not None
            for judge, own in _panels(part).items()
        )

    models = sample.rows["model"]
    arms = {one: differences(paired, one, ORDINARY, options) for one in (arm, against) if one != ORDINARY}
    details = {
        "against_ordinary": detail("arm", arms),
        "by_criterion": detail("criterion", dict(sample.by_criterion())),
        "by_model": detail("model", {sample.models[code]: sample.part(models == code) for code in np.unique(models)}),
    }
    notes = [
        Note(
            "method",
            "For label, wording and padding, an estimate is the mean difference in points between two showings of "
            "one answer. p_holm corrects over the judges.",
        ),
        note,
        *reasons((f"{judge} ({name})", one.estimate) for judge, one in found.items()),
    ]
    if name == WORDING and len(rewordings := rewordings_of(selection)):
        details["rewordings"] = by_rewriter(rewordings)
        notes += outside_notes(rewordings, sample.judges)
    corrected = dict(zip(table["judge"], table["p_holm"], strict=True))
    return Result("experiment", table[COLUMNS], details, notes, _findings(name, found, corrected))


def _panels(sample: Sample) -> dict[str, Sample]:
    judges = by_judge(sample)
    return {PANEL: sample} | judges if len(judges) > 1 else judges


def effect(sample: Sample) -> Effect:
    """Over all answers alike, whoever wrote them: a model with few answers in the sample must not narrow it."""
    ratings = sample.ratings
    means = pd.DataFrame({"item": ratings.item, "judge": ratings.judge, "cluster": ratings.cluster}).assign(
        score=ratings.score
    )
    means = means.groupby(["item", "judge", "cluster"], as_index=False).mean()
    item, judge, cluster = (means[column].to_numpy() for column in ("item", "judge", "cluster"))
    pooled = replace(ratings, score=means["score"].to_numpy(), item=item, model=item * 0, judge=judge, cluster=cluster)
    found, steady = weighted(Standings.of(sample, pooled), np.ones(1), sample.scale), False
    if found.p_value is None and (clusters := len(np.unique(cluster))) > 1:
        # With no spread there is no t, and the sign test speaks.
        steady = abs(found.value or 0) > 1e-9
        found = replace(found, p_value=0.5 ** (clusters - 1) if steady else 1.0)
    return Effect(found, len(np.unique(item)), steady)


def _findings(name: str, effects: dict[str, Effect], corrected: dict[str, float]) -> list[Note]:
    """A sentence for each clear effect, and one for the rest, whose intervals say how large theirs could be."""
    clear = [judge for judge, one in effects.items() if (one.estimate.side or one.steady) and corrected[judge] < 0.05]

    def named(judge: str) -> str:
        return phrase("the panel") if judge == PANEL else judge

    def points(one: Effect) -> str:
        if one.steady:
            return phrase("{value} points (the same on every item)", value=number(one.estimate.value or 0, "+.2f"))
        return spoken(one.estimate, "+", " points")

    sentences: list[Note] = [
        Note(f"{name}_effect", CONTRASTS[name].finding, judge=named(judge), points=points(effects[judge]))
        for judge in clear
    ]
    if rest := [judge for judge in effects if judge not in clear]:
        unclear = (joined([named(judge), spoken(effects[judge].estimate, "+")], ": ") for judge in rest)
        sentences.append(
            Note(
                "no_clear_effect",
                "The {name} experiment shows no clear effect for {effects}.",
                name=phrase(name),
                effects=joined(unclear, "; "),
            )
        )
    return sentences
