"""What each judge gives for length."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = [row | {"kind": phrase("beyond the panel's view of quality")} for row in results.rows("length", group=group)]
    raw = [
        row | {"kind": phrase("with no allowance for quality")} for row in results.rows("length", "raw_slopes", group)
    ]
    yield Figure(
        "length",
        phrase("What each judge gives for length"),
        phrase(
            "Lines are 95% intervals. Longer answers may be better, so only an "
            "estimate that allows for quality speaks of bias."
        ),
        dots(
            rows + raw,
            "judge",
            "estimate",
            phrase("points for twice the length"),
            series="kind",
            guides=[0],
            signed=True,
        ),
    )
