"""Each judge's effect among its placebos."""

from collections.abc import Iterator
from dataclasses import replace

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.labels import word
from ...results.result_set import PAIRWISE, ResultSet


def figures(results: ResultSet, group: str, study: str = "self-preference") -> Iterator[Figure]:
    rows, placebos = results.rows(study, group=group), results.rows(study, "placebos", group)
    chart = dots(
        rows,
        "judge",
        "estimate",
        phrase("percentage points of win rate added to the own model, relative to the panel")
        if study.startswith(PAIRWISE)
        else phrase("points added to the own model, relative to the panel"),
        remark=lambda row: (
            word(row["verdict"])
            if row.get("effect", "own") == "own"
            else joined([word(row["verdict"]), phrase("for its family")], " · ")
        ),
        guides=[0],
        signed=True,
        others=phrase("an unrelated model (placebo)"),
    )
    lines = [
        replace(
            line,
            band=row.get("margin", 0),
            others=[(one["model"], one["estimate"]) for one in placebos if one["judge"] == row["judge"]],
        )
        for line, row in zip(chart.rows, rows, strict=False)
    ]
    yield Figure(
        study,
        phrase("Each judge's own-model effect among its placebos"),
        phrase(
            "The blue dot is the effect, with its 95% interval. Grey dots are the same estimate for unrelated models, "
            "and show the judge's ordinary tastes. Only an interval wholly inside the shaded band is negligible."
        ),
        replace(chart, rows=lines),
    )
