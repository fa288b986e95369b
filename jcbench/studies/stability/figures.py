"""Each judge's agreement with itself."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = results.rows("stability", group=group)
    yield Figure(
        "stability",
        phrase("Each judge against itself"),
        phrase("1 is the same score in every repeat, and 0 is chance. Lines are 95% intervals."),
        dots(
            [row for row in rows if row["criterion"] == rows[0]["criterion"]],
            "judge",
            "estimate",
            phrase("Krippendorff's ordinal alpha"),
            include=[0, 1],
        ),
    )
