"""Figures of the judges: how well they agree, with each other and with people, and whom they favour."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..language import joined, phrase
from ..results.labels import word
from ..results.result_set import PAIRWISE, Studied, distinct
from ..studies.agreement.coefficients import RELIABLE, TENTATIVE
from .figure import Figure
from .heat_maps import MOST_COLUMNS, Heat
from .plotting import crossed, dots


def agreement(studied: Studied, group: str) -> Iterator[Figure]:
    rows = [row for row in studied.rows("agreement", group=group) if row["statistic"] == "alpha_ordinal"]
    unit = phrase("Krippendorff's ordinal alpha")
    yield Figure(
        "agreement",
        phrase("Agreement between the judges"),
        phrase(
            "0 is chance and 1 is perfect agreement. Lines are 95% intervals. The dashed lines are the usual bars for "
            "tentative (0.667) and firm (0.8) conclusions about single answers."
        ),
        dots(rows, "criterion", "estimate", unit, guides=[TENTATIVE, RELIABLE], include=[0, 1]),
    )
    pairs = [row for row in studied.rows("agreement", "pairs", group) if row["statistic"] == "spearman"]
    if 1 < len(pairs) <= math.comb(MOST_COLUMNS, 2):
        mirrored = pairs + [row | {"judge_a": row["judge_b"], "judge_b": row["judge_a"]} for row in pairs]
        judges = sorted(distinct(mirrored, "judge_a"))
        grid = crossed(mirrored, "judge_a", "judge_b", "estimate").reindex(index=judges, columns=judges)
        yield Figure(
            "agreement-pairs",
            phrase("Which judges score alike"),
            phrase(
                "The rank correlation (Spearman) between two judges' scores of the same answers. The intervals are in "
                "the table of pairs."
            ),
            Heat(grid, ends=(0, 1)),
        )


def self_preference(studied: Studied, group: str, study: str = "self-preference") -> Iterator[Figure]:
    rows, placebos = studied.rows(study, group=group), studied.rows(study, "placebos", group)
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


def humans(studied: Studied, group: str) -> Iterator[Figure]:
    rows = studied.rows("humans", group=group)
    people = [row for row in studied.rows("humans", "between_people", group) if row["judge"] == "people"]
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
    corrected = [row for row in studied.rows("humans", "corrected_means", group) if math.isfinite(row["ci_low"])]
    yield Figure(
        "humans-corrected",
        phrase("Means corrected by people's ratings"),
        phrase(
            "What people would have given on average, with 95% intervals, in the panel's order. Models with too few "
            "rated answers for an interval are left out."
        ),
        dots(corrected, "model", "mean", phrase("corrected mean score")),
    )


def items(studied: Studied, group: str) -> Iterator[Figure]:
    rows = [row for row in studied.rows("items", group=group) if row["disagreement"] > 0]
    yield Figure(
        "items",
        phrase("The items on which the judges differ most"),
        phrase(
            "Lines are 95% intervals. Filled dots differ by more than chance would give. The largest of many values "
            "is partly luck."
        ),
        dots(
            sorted(rows, key=lambda row: -row["disagreement"])[:10],
            "item",
            "disagreement",
            phrase("standard deviation between judges, in points"),
            hollow=lambda row: not row["disputed"],
            include=[0],
        ),
    )
