"""Figures of the checks on a judge, and of the plan for the next study."""

from collections.abc import Iterator

from ..errors import counted
from ..language import joined, phrase
from ..results.labels import word
from ..results.result_set import Studied, distinct
from .figure import Figure
from .plotting import dots, in_order, unproved

_CONTRASTS = {
    "label": phrase("Shown as the judge's own, less shown as another's"),
    "wording": phrase("In the judge's model's words, less in an outside model's"),
    "padding": phrase("Padded, less as written"),
}


def controls(studied: Studied, group: str) -> Iterator[Figure]:
    yield Figure(
        "controls",
        phrase("Telling the reference from another item's answer"),
        phrase("Lines are 95% intervals. The dashed line is what a coin would get."),
        dots(
            studied.rows("controls", group=group),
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
        dots(studied.rows("controls", "means", group), "control", "mean", phrase("mean score"), panel="judge"),
    )


def experiment(studied: Studied, group: str) -> Iterator[Figure]:
    rows = studied.rows("experiment", group=group)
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
    boards = [
        row | {"kind": kind}
        for detail, kind in (
            ("leaderboard_with_references", phrase("with the references")),
            ("leaderboard_without_references", phrase("without the references")),
        )
        for row in studied.rows("experiment", detail, group)
    ]
    yield Figure(
        "references",
        phrase("The leaderboard with and without references"),
        phrase("The same answers and judges, on the criteria that need no reference. Lines are 95% intervals."),
        dots(
            in_order(boards, "model", distinct(boards, "model")), "model", "mean", phrase("mean score"), series="kind"
        ),
    )


def length(studied: Studied, group: str) -> Iterator[Figure]:
    rows = [row | {"kind": phrase("beyond the panel's view of quality")} for row in studied.rows("length", group=group)]
    raw = [
        row | {"kind": phrase("with no allowance for quality")} for row in studied.rows("length", "raw_slopes", group)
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


def stability(studied: Studied, group: str) -> Iterator[Figure]:
    rows = studied.rows("stability", group=group)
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


def position(studied: Studied, group: str) -> Iterator[Figure]:
    rows = studied.rows("position", group=group)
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


def power(studied: Studied, group: str) -> Iterator[Figure]:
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
        for row in sorted(studied.rows("power", group=group), key=lambda row: (row["judges"], row["repeats"]))
    ]
    yield Figure(
        "power",
        phrase("Items needed for 80% power"),
        phrase("Lines are 95% intervals, from the uncertainty of these data. The full table has calls and costs."),
        dots(rows, "design", "items", phrase("number of items"), ends="items", heading="aim", include=[0], digits=0),
    )
