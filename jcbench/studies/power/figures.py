"""The items that each design needs."""

from collections.abc import Iterator

from ...errors import counted
from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import Phrase, joined, phrase
from ...results.result_set import Record, ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    planned = results.rows("power", group=group)
    gaps = [
        row
        | {
            "design": joined(
                [counted(row["judges"], "judge"), *[counted(row["repeats"], "repeat")] * (row["repeats"] > 1)], ", "
            ),
            "aim": phrase("A gap of {size:g} points between two models", size=row["size"]),
        }
        for row in sorted(planned, key=lambda row: (row["judges"], row["repeats"]))
        if row["goal"] == "gap"
    ]
    yield Figure(
        "power",
        phrase("Items needed for 80% power"),
        phrase("Lines are 95% intervals, from the uncertainty of these data. The full table has calls and costs."),
        dots(gaps, "design", "items", phrase("number of items"), ends="items", heading="aim", include=[0], digits=0),
    )
    biases = [
        row | {"design": phrase("{count:.0f} unrelated families", count=row["families"]), "aim": _aim(row)}
        for row in sorted(planned, key=lambda row: row["added_families"])
        if row["goal"] == "bias"
    ]
    yield Figure(
        "power-limit",
        phrase("The most power that more items can give"),
        phrase("The first row has the models of these data. Lines are 95% intervals."),
        dots(biases, "design", "power_limit", phrase("power"), ends="power_limit", heading="aim", include=[0, 1]),
    )


def _aim(row: Record) -> Phrase:
    if row["judge"] is None:
        return phrase("A self-preference of {size:g} points across the panel", size=row["size"])
    return phrase("A self-preference of {size:g} points in {judge}", size=row["size"], judge=row["judge"])
