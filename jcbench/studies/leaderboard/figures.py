"""The models' order: overall, and by judge, axis and criterion."""

from collections.abc import Iterator

import pandas as pd

from ...figures.figure import Figure
from ...figures.heat_maps import MOST_COLUMNS, Heat
from ...figures.plotting import crossed, dots, in_order
from ...language import joined, phrase
from ...results.answer_links import answers_link, filters_of
from ...results.labels import word
from ...results.result_set import Record, ResultSet, distinct
from ...spec.dataset import EXACT_MATCH


def figures(results: ResultSet, group: str) -> Iterator[Figure]:
    ranked = results.rows("leaderboard", group=group)
    order = distinct(ranked, "model")
    yield Figure(
        "leaderboard",
        phrase("The leaderboard"),
        phrase(
            "Lines are 95% intervals from resampling items. Models whose intervals overlap may still differ, since "
            "they answered the same items: see the rank intervals in the full table."
        ),
        dots(ranked, "model", "mean", phrase("mean score")),
    )
    by_judge = in_order(results.rows("leaderboard", "by_judge", group), "model", order)
    if 0 < len(distinct(by_judge, "judge")) <= MOST_COLUMNS:
        yield from _by_judge(by_judge, ranked, results)
    exact = distinct(results.rows("leaderboard", "against_exact_match", group), "axis")
    for column, title in (
        ("axis", phrase("The models on each axis")),
        ("criterion", phrase("The models by criterion")),
    ):
        rows = results.rows("leaderboard", f"by_{column}", group)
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


def _by_judge(rows: list[Record], ranked: list[Record], results: ResultSet) -> Iterator[Figure]:
    means = crossed(rows, "model", "judge", "mean").sort_index(axis=1)
    own = {
        (model, row["judge"])
        for row in results.rows("self-preference", "relatives")
        for model in means.index
        if f", {model}, " in f", {row['own_model']}, "
    }
    framed = [phrase("A framed cell is a judge scoring its own model.")] * bool(own)
    if min(means.shape) > 1:
        panel = pd.Series({row["model"]: row["rank"] for row in ranked}, dtype=float)
        ranks = pd.concat([crossed(rows, "model", "judge", "rank")[means.columns], panel], axis=1)
        ranks.columns = pd.Index([*means.columns, word("panel")], dtype=object)  # keeps the phrase
        caption = phrase(
            "1 is first, and darker. Each judge ranks the models that it scored. Close means swap places by chance: "
            "the rank intervals are in the table by judge."
        )
        grid = Heat(ranks, own, ends=(len(ranks), 1), decimals=0)
        yield Figure("ranks-by-judge", phrase("Each model's rank under each judge"), joined([caption, *framed]), grid)

    def link(model: str, judge: str) -> str:
        return answers_link(**filters_of(ranked[0], results.by) | {"model": model, "judge": judge, "sort": "panel"})

    caption = phrase("Darker is higher. A column that is darker throughout is a more lenient judge.")
    title = phrase("Each judge's mean for each model")
    yield Figure("judge-by-model", title, joined([caption, *framed]), Heat(means, own, link=link))
