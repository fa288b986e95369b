"""The probe's accuracy by frequency, rank and subwords."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ...figures.figure import Figure
from ...figures.heat_maps import Heat
from ...figures.plotting import crossed, dots
from ...language import joined, phrase
from ...results.labels import cell_label
from ...results.result_set import Record, ResultSet


def runs(results: ResultSet, detail: str, group: str | None = None) -> list[Record]:
    """A table's rows, each with the name of its run. That leaves out a model that all of them share."""
    found = results.rows("probe", detail, group)
    named = ["model"] * (len({row["model"] for row in found}) > 1) + ["language", "relation"]
    return [row | {"run": joined([cell_label(row[name], name) for name in named], " · ")} for row in found]


def _shares(rows: list[Record], down: str, across: str, value: str, order: bool = False) -> Heat:
    keys = {(row["run"], row[down]): None for row in rows}
    grid = crossed([row | {"line": list(keys).index((row["run"], row[down]))} for row in rows], "line", across, value)
    grid.index = pd.Index([cell_label(name, down) for _, name in keys], dtype=object)
    return Heat(grid.sort_index(axis=1) if order else grid, ends=(0, 1), headings=[run for run, _ in keys])


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = partial(runs, results, group=group)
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
    ranks = [row for row in rows("answer_ranks") if row["answer"] != "all"]
    yield Figure(
        "probe-ranks",
        phrase("At which rank the answer comes"),
        phrase("The share of entries at each rank, with and without an answer inside the keyword itself."),
        _shares(ranks, "answer", "place", "share"),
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
        grid = _shares(rows(detail), "band", "subwords", value, order=True)
        yield Figure(f"probe-{detail.replace('_', '-')}", title, caption, grid)
