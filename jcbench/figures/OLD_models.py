"""Figures of the models: their order, overall and by judge and axis, and what tuning did."""

from collections.abc import Iterator

from ..analysis.selection import ALL
from ..language import phrase
from ..results.result_set import PAIRWISE, Record, Studied, distinct
from ..spec.dataset import EXACT_MATCH, OVERALL
from .figure import Figure
from .heat_maps import MOST_COLUMNS, Heat, Ranks
from .plotting import crossed, dots, in_order, unproved

_MOST_PAIRS = 21


def leaderboard(studied: Studied, group: str) -> Iterator[Figure]:
    board = studied.rows("leaderboard", group=group)
    order = distinct(board, "model")
    yield Figure(
        "leaderboard",
        phrase("The leaderboard"),
        phrase(
            "Lines are 95% intervals from resampling items. Models whose intervals overlap may still differ, since "
            "they answered the same items: see the rank intervals in the full table."
        ),
        dots(board, "model", "mean", phrase("mean score")),
    )
    by_judge = in_order(studied.rows("leaderboard", "by_judge", group), "model", order)
    if 0 < len(distinct(by_judge, "judge")) <= MOST_COLUMNS:
        yield from _by_judge(by_judge, studied)
    exact = distinct(studied.rows("leaderboard", "against_exact_match", group), "axis")
    for column, title in (
        ("axis", phrase("The models on each axis")),
        ("criterion", phrase("The models by criterion")),
    ):
        rows = studied.rows("leaderboard", f"by_{column}", group)
        rows = in_order(in_order(rows, column, sorted(distinct(rows, column))), "model", order)
        if column == "criterion" and len(distinct(rows, column)) > 4:
            caption = phrase("Darker is higher. The intervals are in the table by criterion.")
            yield Figure("leaderboard-by-criterion", title, caption, Heat(crossed(rows, "model", column, "mean")))
            continue
        chart = dots(
            rows,
            "model",
            "mean",
            phrase("mean score; on a multiple-choice axis, the share of right answers")
            if exact and column == "axis"
            else phrase("mean score"),
            panel=column,
            scale=lambda row: EXACT_MATCH if row.get("axis") in exact else "",
        )
        caption = phrase("The models are in the order of the leaderboard. Lines are 95% intervals.")
        yield Figure(f"leaderboard-by-{column}", title, caption, chart)


def pairwise_leaderboard(studied: Studied, group: str) -> Iterator[Figure]:
    board = studied.rows(study := PAIRWISE + "leaderboard", group=group)
    order = distinct(board, "model")
    rows = [row | {"set": phrase("Group {number}", number=row["group"]) if "group" in row else ""} for row in board]
    yield Figure(
        study,
        phrase("The Bradley-Terry leaderboard"),
        phrase("Lines are 95% intervals from resampling items. The dashed line is an even chance."),
        dots(rows, "model", "mean", phrase("chance of beating an average opponent"), heading="set", guides=[0.5]),
    )
    wins = studied.rows(study, "head_to_head", group)
    grid = crossed(wins, "model_a", "model_b", "win_rate").reindex(index=order, columns=order)
    if 2 < len(order) <= MOST_COLUMNS:
        yield Figure(
            "head-to-head",
            phrase("Win rates, pair by pair"),
            phrase("How often the row's model beat the column's; a tie is half a win. The table has the intervals."),
            Heat(grid.combine_first(1 - grid.T).loc[order, order], ends=(0, 1)),
        )


def _by_judge(rows: list[Record], studied: Studied) -> Iterator[Figure]:
    means = crossed(rows, "model", "judge", "mean").sort_index(axis=1)
    own = {
        (model, row["judge"])
        for row in studied.rows("self-preference", "relatives")
        for model in means.index
        if f", {model}, " in f", {row['own_model']}, "
    }
    yield Figure(
        "ranks-by-judge",
        phrase("How ranks move from judge to judge"),
        phrase(
            "Each model keeps its number from the whole panel, at the left; a column is one judge's order, best at "
            "the top. The first five are coloured. Close means swap places by chance, and ties keep the panel's order."
        ),
        Ranks(means.round(9).rank(ascending=False, method="first"), list(means.index)),
    )
    caption = phrase("Darker is higher. A column that is darker throughout is a more lenient judge.")
    if own:
        caption += phrase(" ") + phrase("A framed cell is a judge scoring its own model.")
    yield Figure("judge-by-model", phrase("Each judge's mean for each model"), caption, Heat(means, own))


def correlation(studied: Studied, group: str) -> Iterator[Figure]:
    rows = studied.rows("correlation", group=group)
    if not studied.ran("leaderboard"):
        means = studied.rows("correlation", "means", group)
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


def compare(studied: Studied, group: str) -> Iterator[Figure]:
    exact = distinct(studied.rows("leaderboard", "against_exact_match"), "axis")
    rows = [row | {"pair": f"{row['model_b']} → {row['model_a']}"} for row in studied.rows("compare", group=group)]
    judged = [row for row in rows if row["axis"] not in exact]
    criteria = [row for row in judged if row["criterion"] != OVERALL]
    criteria = [row for row in criteria if row["axis"] == ALL] or criteria  # axes on different scales have no "all"
    names = ["axis"] * (len(distinct(criteria, "axis")) > 1) + ["criterion"]
    totals, choices = (
        [row for row in judged if row["criterion"] == OVERALL],
        [row for row in rows if row["axis"] in exact],
    )
    points, share = phrase("difference, in points"), phrase("difference in the share of right answers")
    caption = phrase("Lines are 95% intervals. Filled dots have p below 0.05 after Holm's correction.")
    for name, title, shown, label, unit in (
        ("tuning", phrase("Tuned less base, by axis"), totals, ["axis"], points),
        ("tuning-by-criterion", phrase("Tuned less base, by criterion"), criteria, names, points),
        ("tuning-multiple-choice", phrase("Tuned less base, on multiple choice"), choices, ["axis"], share),
    ):
        chart = dots(shown, label, "difference", unit, heading="pair", hollow=unproved, guides=[0], signed=True)
        yield Figure(name, title, caption, chart)
