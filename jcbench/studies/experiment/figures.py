"""What each experiment changed."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots, in_order, unproved
from ...language import phrase
from ...results.result_set import ResultSet, distinct

_CONTRASTS = {
    "label": phrase("Shown as the judge's own, less shown as another's"),
    "wording": phrase("In the judge's model's words, less in an outside model's"),
    "padding": phrase("Padded, less as written"),
}


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = results.rows("experiment", group=group)
    yield Figure(
        "experiments",
        phrase("The same content, shown in two ways"),
        phrase("Lines are 95% intervals. Filled dots have p below 0.05 after Holm's correction."),
        dots(
            [row | {"contrast": _CONTRASTS[row["experiment"]]} for row in rows if row["experiment"] in _CONTRASTS],
            "judge",
            "estimate",
            phrase("difference, in points"),
            heading="contrast",
            hollow=unproved,
            guides=[0],
            signed=True,
        ),
    )
    rankeds = [
        row | {"kind": kind}
        for detail, kind in (
            ("leaderboard_with_references", phrase("with the references")),
            ("leaderboard_without_references", phrase("without the references")),
        )
        for row in results.rows("experiment", detail, group)
    ]
    yield Figure(
        "references",
        phrase("The leaderboard with and without references"),
        phrase("The same answers and judges, on the criteria that need no reference. Lines are 95% intervals."),
        dots(
            in_order(rankeds, "model", distinct(rankeds, "model")), "model", "mean", phrase("mean score"), series="kind"
        ),
    )
