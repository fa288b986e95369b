"""The items that each design needs."""

from collections.abc import Iterator

from ...errors import counted
from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = [
        row
        | {
            "design": joined(
                [counted(row["judges"], "judge"), *[counted(row["repeats"], "repeat")] * (row["repeats"] > 1)], ", "
            )
        }
        | {
            "aim": phrase("A gap of {size:g} points between two models", size=row["size"])
            if row["goal"] == "gap"
            else phrase("A self-preference of {size:g} points in {judge}", size=row["size"], judge=row["judge"])
        }
        for row in sorted(results.rows("power", group=group), key=lambda row: (row["judges"], row["repeats"]))
    ]
    yield Figure(
        "power",
        phrase("Items needed for 80% power"),
        phrase("Lines are 95% intervals, from the uncertainty of these data. The full table has calls and costs."),
        dots(rows, "design", "items", phrase("number of items"), ends="items", heading="aim", include=[0], digits=0),
    )
