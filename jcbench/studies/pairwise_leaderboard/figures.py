"""The Bradley-Terry order, and the plain win rates."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.heat_maps import MOST_COLUMNS, Heat
from ...figures.plotting import crossed, dots
from ...language import phrase
from ...results.answer_links import VERDICTS, answers_link, filters_of
from ...results.result_set import PAIRWISE, ResultSet, distinct


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    ranked = results.rows(study := PAIRWISE + "leaderboard", group=group)
    order = distinct(ranked, "model")
    rows = [row | {"set": phrase("Group {number}", number=row["group"]) if "group" in row else ""} for row in ranked]
    yield Figure(
        study,
        phrase("The Bradley-Terry leaderboard"),
        phrase("Lines are 95% intervals from resampling items. The dashed line is an even chance."),
        dots(rows, "model", "mean", phrase("chance of beating an average opponent"), heading="set", guides=[0.5]),
    )
    wins = results.rows(study, "head_to_head", group)
    grid = crossed(wins, "model_a", "model_b", "win_rate").reindex(index=order, columns=order)

    def link(*models: str) -> str:
        return answers_link(**filters_of(ranked[0], results.by) | {"model": list(models), "scale": VERDICTS})

    if 2 < len(order) <= MOST_COLUMNS:
        yield Figure(
            "head-to-head",
            phrase("Win rates, pair by pair"),
            phrase("How often the row's model beat the column's; a tie is half a win. The table has the intervals."),
            Heat(grid.combine_first(1 - grid.T).loc[order, order], ends=(0, 1), link=link),
        )
