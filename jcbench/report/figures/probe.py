"""Figures of the lexical probe."""

from collections.abc import Iterator

from ...language import joined, phrase
from ..labels import cell_label
from ..studied import Record, Studied
from .figure import Figure
from .grids import Heat
from .plotting import crossed, dots


def probe(studied: Studied, group: str) -> Iterator[Figure]:
    def rows(detail: str, *columns: str) -> list[Record]:
        """Each with the name of its run, which leaves out a model that all of them share."""
        found = studied.rows("probe", detail, group)
        named = ["model"] * (len({row["model"] for row in found}) > 1) + ["language", "relation", *columns]
        return [row | {"run": joined([cell_label(row[name], name) for name in named], " · ")} for row in found]

    yield Figure(
        "probe",
        phrase("Mean reciprocal rank by the keyword's frequency"),
        phrase("Higher is better. Each entry counts with its best template. Lines are 95% intervals."),
        dots(rows(""), "band", "mrr", phrase("mean reciprocal rank (MRR)"), heading="run", include=[0]),
    )
    yield Figure(
        "probe-trend",
        phrase("The trend with frequency"),
        phrase("Above zero, the model does better on more frequent keywords. Lines are 95% intervals."),
        dots(rows("trend"), "run", "rho", phrase("rank correlation (Spearman)"), guides=[0], signed=True),
    )
    ranks = [row for row in rows("answer_ranks", "answer") if row["answer"] != "all"]
    yield Figure(
        "probe-ranks",
        phrase("At which rank the answer comes"),
        phrase("The share of entries at each rank, with and without an answer inside the keyword itself."),
        Heat(crossed(ranks, "run", "place", "share"), ends=(0, 1)),
    )
    for detail, value, title, caption in (
        (
            "subword_accuracy",
            "accuracy",
            phrase("Accuracy by the keyword's number of subwords"),
            phrase("The share of entries answered. A cell may rest on very few: the table has counts and intervals."),
        ),
        (
            "subword_counts",
            "share",
            phrase("How many subwords the keywords have"),
            phrase("The share of each band's keywords that the model splits into that many subwords."),
        ),
    ):
        grid = crossed(rows(detail, "band"), "run", "subwords", value).sort_index(axis=1)
        yield Figure(f"probe-{detail.replace('_', '-')}", title, caption, Heat(grid, ends=(0, 1)))
