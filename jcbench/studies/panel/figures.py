"""How well each way to judge keeps the ranking."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.plotting import dots
from ...language import phrase
from ...results.result_set import ResultSet
from .ways_to_judge import KEEPS


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    yield Figure(
        "panel",
        phrase("Each way to judge against the full panel"),
        phrase(
            "The cheapest come first, each with its share of the cost. 1 is the full panel's ranking. Lines are 95% "
            "intervals. Filled dots keep the ranking: a rotation's dot reaches the dashes, or all of a subset's line."
        ),
        dots(
            results.rows("panel", group=group),
            "way",
            "tau",
            phrase("Kendall's tau"),
            remark=lambda row: f"{row['cost_share']:.0%}",
            hollow=lambda row: not row["keeps_ranking"],
            guides=[KEEPS],
            include=[1],
        ),
    )
