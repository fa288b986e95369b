"""The tables that stand beside the headline estimate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.panel import Panel, Target
from ...analysis.sample import Sample
from ...analysis.selection import Selection
from ...errors import listing
from ...language import Note, phrase
from ...results.result import cells, frame
from ...results.wording import spoken
from ...stats.latent.conclusion import Finding
from ...stats.means import model_means
from ...stats.simple_bias import simple_measures


def placebo_table(panel: Panel, findings: dict[Target, Finding]) -> pd.DataFrame:
    """What each unrelated family's estimate would be if it were the judge's own."""
    rows, sample = [], panel.sample
    for judge in dict.fromkeys(target.judge for target, found in findings.items() if found.estimate.value is not None):
        code, ratings = sample.judges.index(judge), panel.same_scale(judge).ratings
        outside = panel.kinship.judge_family[ratings.judge] != panel.kinship.judge_family[code]
        means = model_means(ratings.where(outside) if outside.any() else ratings).value
        for models, estimate in panel.placebos(code).items():
            names = [sample.models[model] for model in models]
            rows.append(
                {"judge": judge, "family": panel.relatives.family[names[0]], "model": ", ".join(names)}
                | {"panel_mean": means[list(models)].mean(), **cells(estimate), "p_value": estimate.p_value}
            )
    return frame(rows, ["judge", "family", "model", "panel_mean", "estimate", "ci_low", "ci_high", "p_value"])


def simpler_table(panel: Panel, targets: list[Target]) -> pd.DataFrame:
    rows, kinship = [], panel.kinship
    for target in targets:
        shift, table = panel.shift(target), panel.same_scale(target.judge).ratings.by_answer()
        own, unrelated = np.isin(table.model, shift.models), ~kinship.related[table.model, shift.judge]
        keep = (own | unrelated) & np.isfinite(table.scores[:, shift.judge])
        outside = kinship.judge_family != kinship.judge_family[shift.judge]
        table = table.where(keep)
        measures = simple_measures(table.scores[:, shift.judge], table.scores[:, outside], own[keep], table.cluster)
        rows += [
            {
                "judge": target.judge,
                "measure": name,
                **cells(found),
                "p_value": found.p_value,
                "reason": found.reason,
            }
            for name, found in measures.items()
        ]
    return frame(rows)


def part_table(panel: Panel, column: str, parts: dict[str, Sample], targets: list[Target]) -> pd.DataFrame:
    """The model fitted afresh to each criterion or axis."""
    panels = {name: Panel(part, panel.relatives) for name, part in parts.items()}
    return frame(
        {column: name, **target.cells(part.finding(target))} for target in targets for name, part in panels.items()
    )


def against_people(selection: Selection, panel: Panel, targets: list[Target]) -> tuple[pd.DataFrame, list[Note]]:
    """A second estimate with people as the only reference, for the judges whose own answers they rated."""
    rows, notes, people = [], list[Note](), selection.people
    for target in targets:
        if people["model"].isin(target.models).any():
            scores = pd.concat([selection.scores[selection.scores["judge"] == target.judge], people])
            if selection.scales(scores).groupby(scores["judge"]).nunique().max() > 1:
                notes.append(Note("several_scales", "People's scores mix scales, so they cannot serve as a reference."))
                continue
            found = Panel(replace(selection, scores=scores).sample, panel.relatives).finding(target)
            rated = people.loc[people["model"].isin(target.models), "item"].nunique()
            rows.append(target.cells(found) | {"n_items": min(rated, found.items)})
            outcome = (
                spoken(found.estimate, "+", " points")
                if found.estimate.value is not None
                else phrase("not identifiable ({reason})", reason=found.estimate.reason)
            )
            notes.append(
                Note(
                    "against_people",
                    "{judge}: with people as the only reference, the effect is {effect}, extrapolated from models of "
                    "very different quality."
                    if found.extrapolated
                    else "{judge}: with people as the only reference, the effect is {effect}.",
                    judge=target.judge,
                    effect=outcome,
                )
            )
    return frame(rows), notes


def independence_notes(panel: Panel, targets: list[Target]) -> list[Note]:
    """Which judges did not count as references in their own right."""
    notes, names = list[Note](), panel.sample.judges
    for target in targets:
        groups = panel.groups(names.index(target.judge))
        for group in (group for group in groups if len(group) > 1):
            together = listing(names[judge] for judge in group)
            notes.append(
                Note(
                    "anchors_merged",
                    "As references, {judges} count as one judge: they are related or nearly alike.",
                    judges=together,
                )
            )
        if unused := [name for at, name in enumerate(names) if not any(at in group for group in groups)]:
            notes.append(
                Note(
                    "not_an_anchor",
                    "{judge} is not measured against {others}, which would share its errors.",
                    judge=target.judge,
                    others=listing(unused),
                )
            )
    return notes
