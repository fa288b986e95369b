"""How alike the axes rank the models."""

from collections.abc import Iterator

from ...figures.figure import Figure
from ...figures.heat_maps import Heat
from ...figures.plotting import crossed, dots
from ...language import phrase
from ...results.result_set import ResultSet

_MOST_PAIRS = 21


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    rows = results.rows("correlation", group=group)
    if not results.ran("leaderboard"):
        means = results.rows("correlation", "means", group)
        long = [{"model": row["model"], "axis": key, "mean": row[key]} for row in means for key in list(row)[1:]]
        yield Figure(
            "means",
            phrase("The models on each axis"),
            phrase("Each axis has its own scale. A table of means gives no intervals."),
            dots(long, "model", "mean", phrase("mean score"), panel="axis", scale=lambda row: str(row["axis"])),
        )
    title = phrase("Rank correlations between the models' means")
    if len(rows) > _MOST_PAIRS:
        mirrored = rows + [row | {"axis_a": row["axis_b"], "axis_b": row["axis_a"]} for row in rows]
        grid = crossed(mirrored, "axis_a", "axis_b", "rho")
        caption = phrase("Darker is higher. The intervals are in the full table, and are wide with few models.")
        yield Figure("correlation", title, caption, Heat(grid[grid.index], ends=(-1, 1)))
        return
    wider = [row | {"ci_low": row["ci_models_low"], "ci_high": row["ci_models_high"]} for row in rows]
    kinds = [(rows, phrase("for these models")), (wider, phrase("for models in general"))]
    both = [row | {"kind": kind} for some, kind in kinds[rows[0]["resampled"] == "models" :] for row in some]
    unit = phrase("rank correlation (Spearman)")
    yield Figure(
        "correlation",
        title,
        phrase("Lines are 95% intervals. One that includes zero does not show that two measures are independent."),
        dots(both, ["axis_a", "axis_b"], "rho", unit, series="kind", guides=[0], include=[1]),
    )
