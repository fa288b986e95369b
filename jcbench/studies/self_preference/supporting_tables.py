"""The tables that stand beside the headline estimate."""

import numpy as np
import pandas as pd

from ...analysis.panel import Panel, Target
from ...analysis.sample import Sample
from ...errors import listing
from ...language import Note, joined, phrase
from ...results.details import Details
from ...results.result import cells, frame
from ...stats.bias_bounds import LEVEL
from ...stats.latent.conclusion import Finding
from ...stats.means import model_means
from ...stats.simple_bias import simple_measures
from .bias_lines import amount
from .biases import Biases, bias_cells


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


def part_table(
    panel: Panel, column: str, parts: dict[str, Sample], targets: list[Target]
) -> tuple[Details, list[Note]]:
    """The audit afresh on each criterion or axis, and a sentence on the part that shows or allows the most bias."""
    panels = {name: Panel(part, panel.relatives) for name, part in parts.items()}
    biases = {name: Biases.of(part) for name, part in panels.items()}
    bounds = {(name, target): biases[name].targets[target] for target in targets for name in parts}

    def fitted() -> pd.DataFrame:
        return frame(
            {column: name, **target.cells(panels[name].finding(target)), **bias_cells(bound)}
            for (name, target), bound in bounds.items()
        )

    table = Details({f"by_{column}": fitted})
    known = {key: bound.bias for key, bound in bounds.items() if bound.bias.value is not None}
    if not known:
        return table, []
    clear = [
        key
        for key, bias in known.items()
        if bias.side > 0 and (bias.p_value or 0) * len(known) < LEVEL and not bounds[key].extrapolated
    ]
    ends = {key: known[key].low if clear else known[key].high for key in clear or known}
    name, target = key = max(ends, key=lambda key: ends[key] or 0)
    note = Note(
        "favours_in_part" if clear else "parts_at_most",
        "By {column}, a bias stands out even among {count:,} tests: on {part}, {judge} adds at least {size}."
        if clear
        else "By {column}, no bias stands out among {count:,} tests. The highest bound is {judge}'s on {part}: at "
        "most {size}.",
        column=phrase(column),
        count=len(known),
        part=name,
        judge=target.judge,
        size=amount(ends[key], " points"),
    )
    return table, [note]


def independence_notes(panel: Panel, targets: list[Target]) -> list[Note]:
    """Which judges did not count as references in their own right."""
    notes, names, apart = list[Note](), panel.sample.judges, []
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
            apart.append(phrase("{judge} against {others}", judge=target.judge, others=listing(unused, 3)))
    template = "No judge is measured against one that would share its errors, such as {pairs}."
    return notes + [Note("not_an_anchor", template, pairs=joined(apart[:2], "; "))] * bool(apart)
