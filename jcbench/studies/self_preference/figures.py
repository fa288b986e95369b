"""Each judge's bias, and its effect among its placebos."""

from collections.abc import Iterator
from dataclasses import replace

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.result_set import PAIRWISE, ResultSet


def figures(results: ResultSet, group: str, study: str = "self-preference") -> Iterator[Figure]:
    rows, placebos = results.rows(study, group=group), results.rows(study, "placebos", group)
    biases = [
        row
        | {"kind": phrase("bias, with taste counted"), "estimate": row["bias"]}
        | {"ci_low": row["bias_low"], "ci_high": row["bias_high"]}
        for row in rows
    ]
    chart = dots(
        biases + [row | {"kind": phrase("difference from the panel")} for row in rows],
        "judge",
        "estimate",
        phrase("percentage points of win rate added to the own model, relative to the panel")
        if study.startswith(PAIRWISE)
        else phrase("points added to the own model, relative to the panel"),
        series="kind",
        remark=lambda row: joined([row["finding"], *[phrase("for its family")] * (row["effect"] != "own")], " · "),
        guides=[0],
        signed=True,
        others=phrase("an unrelated model (placebo)"),
    )
    lines = [
        replace(
            line,
            band=row["margin"],
            others=[(one["model"], one["estimate"]) for one in placebos if one["judge"] == row["judge"]],
        )
        for line, row in zip(chart.rows, rows, strict=False)
    ]
    yield Figure(
        study,
        phrase("Each judge's bias, beside its tastes"),
        phrase(
            "The upper line is the 95% interval for the bias, with the judge's tastes counted as error. The lower one "
            "is for its difference from the panel, which taste alone can make. Grey dots are that difference for "
            "unrelated models. The shaded band is the margin."
        ),
        replace(chart, rows=lines),
    )
