"""What tuning did to each model."""

from collections.abc import Iterator

from ...analysis.selection import ALL
from ...figures.figure import Figure
from ...figures.plotting import dots, unproved
from ...language import phrase
from ...results.result_set import ResultSet, distinct
from ...spec.dataset import OVERALL


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    exact = distinct(results.rows("leaderboard", "against_exact_match"), "axis")
    rows = [row | {"pair": f"{row['model_b']} → {row['model_a']}"} for row in results.rows("compare", group=group)]
    judged = [row for row in rows if row["axis"] not in exact]
    criteria = [row for row in judged if row["criterion"] != OVERALL]
    criteria = [row for row in criteria if row["axis"] == ALL] or criteria  # axes on different scales have no "all"
    names = ["axis"] * (len(distinct(criteria, "axis")) > 1) + ["criterion"]
    totals, choices = (
        [row for row in judged if row["criterion"] == OVERALL],
        [row for row in rows if row["axis"] in exact],
    )
    points, share = phrase("difference, in points"), phrase("difference in the share of right answers")
    caption = phrase("Lines are 95% intervals. Filled dots have p below 0.05 after Holm's correction.")
    for name, title, shown, label, unit in (
        ("tuning", phrase("Tuned less base, by axis"), totals, ["axis"], points),
        ("tuning-by-criterion", phrase("Tuned less base, by criterion"), criteria, names, points),
        ("tuning-multiple-choice", phrase("Tuned less base, on multiple choice"), choices, ["axis"], share),
    ):
        chart = dots(shown, label, "difference", unit, heading="pair", hollow=unproved, guides=[0], signed=True)
        yield Figure(name, title, caption, chart)
