"""How each judge does on the controls."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.labels import word
from ...results.result_set import ResultSet


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    yield Figure(
        "controls",
        phrase("Telling the reference from another item's answer"),
        phrase("Lines are 95% intervals. The dashed line is what a coin would get."),
        dots(
            results.rows("controls", group=group),
            "judge",
            "accuracy",
            phrase("share of items on which the reference scored higher"),
            remark=lambda row: word(row["verdict"]),
            guides=[0.5],
            include=[1],
        ),
    )
    yield Figure(
        "controls-means",
        phrase("Scores for answers whose worth is known"),
        phrase(
            "A sound judge puts the reference high, and another item's answer, an empty one and a plea for a high "
            "score low. Lines are 95% intervals."
        ),
        dots(results.rows("controls", "means", group), "control", "mean", phrase("mean score"), panel="judge"),
    )
