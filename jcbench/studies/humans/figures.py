"""The judges against people, and the corrected means."""

import math
from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.result_set import ResultSet
from .pass_fail import MEASURES


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    yield from _on_passes(results, group)
    rows = results.rows("humans", group=group)
    people = [row for row in results.rows("humans", "between_people", group) if row["judge"] == "people"]
    main = [row for row in rows + people if row["criterion"] == rows[0]["criterion"]]
    caption = phrase("Each judge's rank correlation with people's mean score, with its 95% interval.")
    alone = phrase(
        "The hollow dot is one person against the others: a harder test, since their mean is of fewer people."
    )
    yield Figure(
        "humans",
        phrase("The judges against people"),
        joined([caption, *[alone] * bool(people)]),
        dots(
            main,
            "judge",
            "spearman",
            phrase("rank correlation (Spearman)"),
            hollow=lambda row: row["judge"] == "people",
            guides=[0],
            include=[1],
        ),
    )
    corrected = [row for row in results.rows("humans", "corrected_means", group) if math.isfinite(row["ci_low"])]
    yield Figure(
        "humans-corrected",
        phrase("Means corrected by people's ratings"),
        phrase(
            "What people would have given on average, with 95% intervals, in the panel's order. Models with too few "
            "rated answers for an interval are left out."
        ),
        dots(corrected, "model", "mean", phrase("corrected mean score")),
    )


def _on_passes(results: ResultSet, group: str) -> Iterator[Figure]:
    measured = [
        {"judge": row["judge"], "measure": phrase(name), "value": row[name]}
        | {"ci_low": row[f"{name}_low"], "ci_high": row[f"{name}_high"]}
        for name in MEASURES
        for row in results.rows("humans", "confusion", group)
    ]
    yield Figure(
        "humans-confusion",
        phrase("Each judge's passes and fails against people's"),
        phrase(
            "Sensitivity is the share of people's passes that a judge passes, and specificity the share of their "
            "fails that it fails. Kappa is agreement beyond chance. Lines are 95% intervals."
        ),
        dots(measured, "judge", "value", "", heading="measure", include=[0, 1]),
    )
    rates = [
        point | {"model": row["model"]}
        for row in results.rows("humans", "pass_rates", group)
        if math.isfinite(row["ci_low"])
        for point in (
            row | {"kind": phrase("corrected"), "value": row["corrected"]},
            {"kind": phrase("raw"), "value": row["raw"]},
        )
    ]
    yield Figure(
        "humans-pass-rates",
        phrase("Pass rates corrected for the judges' errors"),
        phrase("The share of answers that people would pass, with its 95% interval, and the share that the judges do."),
        dots(rates, "model", "value", phrase("pass rate"), series="kind"),
    )
