"""What each candidate changes in agreement and in separation."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet
from ...stats.rubric_change import ALPHA, PEOPLE, SEPARATION, TOLD_APART


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = [
        row for row in results.rows("trial", group=group) if row["measure"] in (ALPHA, PEOPLE, SEPARATION, TOLD_APART)
    ]
    yield Figure(
        "trials",
        phrase("Each candidate against the current rubric"),
        phrase("To the right of zero, the candidate is better. Lines are 95% intervals."),
        dots(
            rows,
            "criterion",
            "difference",
            phrase("candidate less current"),
            panel="measure",
            heading="trial",
            guides=[0],
            signed=True,
        ),
    )
