"""How far order sways each judge."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = results.rows("position", group=group)
    yield Figure(
        "position",
        phrase("How often the answer shown first wins"),
        phrase("Lines are 95% intervals. A judge that order does not sway is on the dashed line."),
        dots(rows, "judge", "first_rate", phrase("share of verdicts, ties aside"), guides=[0.5], include=[0, 1]),
    )
    yield Figure(
        "position-consistency",
        phrase("How often a verdict survives swapping the answers"),
        phrase("Lines are 95% intervals. The dashed line is what a coin would get."),
        dots(rows, "judge", "consistency", phrase("share of pairs"), ends="consistency", guides=[0.5], include=[0, 1]),
    )
    yield Figure(
        "position-accuracy",
        phrase("How often a verdict matches people's choice"),
        phrase("Lines are 95% intervals. The dashed line is what a coin would get."),
        dots(rows, "judge", "accuracy", phrase("share of verdicts"), ends="accuracy", guides=[0.5], include=[0, 1]),
    )
