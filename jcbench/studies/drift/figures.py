"""Each judge's checks, in order of time."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.labels import word
from ...results.result_set import ResultSet

LATEST = 20
_UNPROVED = ("level", "inconclusive")


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = results.rows("drift", "history", group)
    shown = sorted({row["check_id"] for row in rows})[-LATEST:]
    rows = [row | {"check": f"#{row['check_id']} {row['time']}"} for row in rows if row["check_id"] in shown]
    caption = phrase(
        "Fresh less stored, in up to {count} of the latest checks. A filled dot is a change. Lines are 95% intervals.",
        count=LATEST,
    )
    for name, title, unit, measures in (
        ("drift", phrase("The judges' level, check by check"), phrase("change in points"), ["level"]),
        ("drift-shape", phrase("Their spread and order"), phrase("change in points"), ["spread", "order", "lead"]),
        ("drift-failures", phrase("Their failures"), phrase("change in the share without a score"), ["failures"]),
    ):
        own = [row for row in rows if row["measure"] in measures and row["verdict"] != "untested"]
        chart = dots(
            own,
            "check",
            "difference",
            unit,
            heading="judge",
            panel="measure" if len(measures) > 1 else "",
            remark=lambda row: word("inconclusive") if (row["measure"], row["verdict"]) == _UNPROVED else "",
            hollow=lambda row: row["verdict"] != "changed",
            guides=[0],
            include=[-0.1, 0.1],
            signed=True,
        )
        yield Figure(name, title, caption, chart)
