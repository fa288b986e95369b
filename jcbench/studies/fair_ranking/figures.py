"""The ranks, and the winner's lead over each other model."""

from collections.abc import Iterator

from ...errors import counted
from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import joined, phrase
from ...results.result_set import PAIRWISE, ResultSet


def figures(results: ResultSet, group: str, study: str = "fair-ranking") -> Iterator[Figure]:
    ranked = results.rows(study, group=group)
    first = ranked[0]["model"]
    items = {row["model"]: row["n_items"] for row in ranked}

    def named(model: str) -> str:
        """One with few items may be ahead on those, and yet not be put first."""
        return joined([model, *[counted(items[model], "item")] * (items[model] < items[first] / 2)], " · ")

    disputed = results.rows(study, "by_people", group)
    heading = phrase(
        "With the judges, the lead of {model} over:" if disputed else "The lead of {model} over:", model=first
    )
    leads = [
        row | {"rival": named(row["model_b"]), "heading": heading}
        for row in results.rows(study, "pairs", group)
        if row["model_a"] == first
    ]
    unit = "wins less losses, in percentage points" if study.startswith(PAIRWISE) else "difference, in points"
    yield Figure(
        f"{study}-leads",
        phrase("How far {model} is ahead of each other model", model=first),
        phrase("Each pair is compared by the judges related to neither model. Lines are 95% intervals."),
        dots(leads, "rival", "difference", phrase(unit), heading="heading", guides=[0], signed=True),
    )
    rows = [row | {"kind": phrase("as judged")} for row in ranked]
    rows += [row | {"kind": phrase("at equal length")} for row in results.rows(study, "with_length", group)]
    yield Figure(
        study,
        phrase("Ranks when no judge scores its own family"),
        phrase("Rank 1 is the best. Lines are 95% intervals, and take in pairs that no judge compares."),
        dots(rows, "model", "rank", phrase("rank"), ends="rank", series="kind", digits=0),
    )
