"""The items on which the judges differ most."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = [row for row in results.rows("items", group=group) if row["disagreement"] > 0]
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
