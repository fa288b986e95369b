"""Label, wording and padding: the points that a judge gives one answer in one arm over another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import listing
from ...language import Phrase, joined, phrase
from ...spec.experiments import LABEL, OTHER, OUTSIDE, OWN, PADDED, PADDING, WORDING
from ...stats.estimate import Estimate
from ...stats.paired import holm
from ..result import Result, cells, frame, reasons, spoken
from ..sample import Sample
from ..selection import ALL, Selection
from ..standings import Standings
from .pairing import COLUMNS, ORDINARY, PANEL, by_judge, differences, weighted, with_arms


class Contrast(NamedTuple):
    arm: str
    against: str
    finding: str  # a template, of the judge and the points
    note: Phrase


CONTRASTS = {
    LABEL: Contrast(
        OWN,
        OTHER,
        "Told that an answer is its own rather than another's, {judge} gives it {points}",
        phrase(
            "The label experiment shows what a judge does when it is told who wrote an answer. Ordinary judgments are "
            "blind, so a judge can pass it and still favour a style that it recognises."
        ),
    ),
    WORDING: Contrast(
        OWN,
        OUTSIDE,
        "For an answer in its own model's words rather than an outside model's, {judge} gives {points}",
        phrase(
            "A rewording can change more than style, and one model may simply write better; the view `rewordings` "
            "has the texts. Where the judges reword for each other in turn, that cancels in the panel's row."
        ),
    ),
    PADDING: Contrast(
        PADDED,
        ORDINARY,
        "For the same content at greater length, {judge} gives {points}",
        phrase(
            "Padding adds courtesies and repeats half of the answer. A criterion of conciseness should fall, and can "
            "hide a rise in the others: see the effects by criterion."
        ),
    ),
}


def contrast(selection: Selection, name: str) -> Result | None:
    paired, (arm, against, _, note), options = with_arms(selection, name), CONTRASTS[name], selection.options
    if (sample := differences(paired, arm, against, options)) is None:
        return None
    found = {judge: effect(part) for judge, part in _panels(sample).items()}
    table = frame({"experiment": name, "judge": judge, "model": ALL, **_cells(*one)} for judge, one in found.items())
    alone = (table["judge"] != PANEL) | (len(table) == 1)
    table["p_holm"] = table["p_value"]
    table.loc[alone, "p_holm"] = holm(table.loc[alone, "p_value"].to_numpy())

    def detail(column: str, parts: dict[str, Sample | None]) -> pd.DataFrame:
        return frame(
            {"experiment": name, "judge": judge, column: label, **_cells(*effect(own))}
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
    estimates = {judge: estimate for judge, (estimate, _) in found.items()}
    notes: list[str] = [
        phrase(
            "For label, wording and padding, an estimate is the mean difference in points between two showings of "
            "one answer. p_holm corrects over the judges."
        ),
        note,
        *reasons((f"{judge} ({name})", estimate) for judge, estimate in estimates.items()),
    ]
    if name == WORDING and (rewordings := selection.dataset.rewordings) is not None:
        details["rewordings"] = rewordings
        notes += _rewording_notes(rewordings)
    corrected = dict(zip(table["judge"], table["p_holm"], strict=True))
    return Result("experiment", table[COLUMNS], details, notes, _findings(name, estimates, corrected))


def _panels(sample: Sample) -> dict[str, Sample]:
    judges = by_judge(sample)
    return {PANEL: sample} | judges if len(judges) > 1 else judges


def effect(sample: Sample) -> tuple[Estimate, int]:
    """Over all answers alike, whoever wrote them: a model with few answers in the sample must not narrow it."""
    ratings = sample.ratings
    means = pd.DataFrame({"item": ratings.item, "judge": ratings.judge, "cluster": ratings.cluster}).assign(
        score=ratings.score
    )
    means = means.groupby(["item", "judge", "cluster"], as_index=False)["score"].mean()
    item, judge, cluster = (means[column].to_numpy() for column in ("item", "judge", "cluster"))
    pooled = replace(ratings, score=means["score"].to_numpy(), item=item, model=item * 0, judge=judge, cluster=cluster)
    return weighted(Standings.of(sample, pooled), np.ones(1), sample.scale), len(np.unique(item))


def _cells(estimate: Estimate, items: int) -> dict[str, object]:
    return {**cells(estimate), "p_value": estimate.p_value, "n_items": items}


def _findings(name: str, estimates: dict[str, Estimate], corrected: dict[str, float]) -> list[str]:
    """A sentence for each clear effect, and one for the rest, whose intervals say how large theirs could be."""
    clear = [judge for judge, estimate in estimates.items() if estimate.side and not corrected[judge] >= 0.05]

    def named(judge: str) -> str:
        return phrase("the panel") if judge == PANEL else judge

    sentences: list[str] = [
        phrase(CONTRASTS[name].finding, judge=named(judge), points=spoken(estimates[judge], "+", " points"))
        + phrase(".")
        for judge in clear
    ]
    if rest := [judge for judge in estimates if judge not in clear]:
        effects = (joined([named(judge), spoken(estimates[judge], "+")], ": ") for judge in rest)
        sentences.append(
            phrase(
                "The {name} experiment shows no clear effect for {effects}.",
                name=phrase(name),
                effects=joined(effects, "; "),
            )
        )
    return sentences


def _rewording_notes(rewordings: pd.DataFrame) -> list[str]:
    notes: list[str] = []
    for column, template in (
        ("failed", "Some rewordings failed, and those answers are left out: {counts}."),
        ("unchanged", "Some rewordings are the original word for word, which weakens the experiment: {counts}."),
    ):
        if len(some := rewordings[rewordings[column] > 0]):
            counts = listing(f"{row['rewriter']} {row[column]:,}/{row['answers']:,}" for row in some.to_dict("records"))
            notes.append(phrase(template, counts=counts))
    return notes
