"""Agreement by criterion, and between each two judges."""

import math
from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.heat_maps import MOST_COLUMNS, Heat
from ...figures.plotting import crossed, dots
from ...language import phrase
from ...results.result_set import ResultSet, distinct
from .coefficients import RELIABLE, TENTATIVE


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = [row for row in results.rows("agreement", group=group) if row["statistic"] == "alpha_ordinal"]
    unit = phrase("Krippendorff's ordinal alpha")
    yield Figure(
        "agreement",
        phrase("Agreement between the judges"),
        phrase(
            "0 is chance and 1 is perfect agreement. Lines are 95% intervals. The dashed lines are the usual bars for "
            "tentative (0.667) and firm (0.8) conclusions about single answers."
        ),
        dots(rows, "criterion", "estimate", unit, guides=[TENTATIVE, RELIABLE], include=[0, 1]),
    )
    pairs = [row for row in results.rows("agreement", "pairs", group) if row["statistic"] == "spearman"]
    if 1 < len(pairs) <= math.comb(MOST_COLUMNS, 2):
        mirrored = pairs + [row | {"judge_a": row["judge_b"], "judge_b": row["judge_a"]} for row in pairs]
        judges = sorted(distinct(mirrored, "judge_a"))
        grid = crossed(mirrored, "judge_a", "judge_b", "estimate").reindex(index=judges, columns=judges)
        yield Figure(
            "agreement-pairs",
            phrase("Which judges score alike"),
            phrase(
                "The rank correlation (Spearman) between two judges' scores of the same answers. The intervals are in "
                "the table of pairs."
            ),
            Heat(grid, ends=(0, 1)),
        )
