"""Answers that are longer than their item allows, beside their conciseness scores."""

import re

import numpy as np
import pandas as pd

from ...analysis.selection import ALL, Selection
from ...errors import counted
from ...language import Note, phrase
from ...results.result import cells, frame
from ...results.wording import spoken
from ...stats.estimate import Estimate, FloatArray
from ...stats.resampling import Bootstrap, interval

_CONCISENESS = re.compile(r"concis|succinct|brevity|簡潔", re.IGNORECASE)
_ANSWER = ["item", "model"]
_FEWEST = 5  # items on either side of the limit, for an interval
COLUMNS = ["model", "judge", "n_answers", "n_over", "share_over", "conciseness_within", "conciseness_over"]
COLUMNS += ["difference", "ci_low", "ci_high", "reason"]


def over_limit(selection: Selection) -> tuple[dict[str, pd.DataFrame], list[Note]]:
    """A row per judge for all models, then per model and judge; the answers themselves; and the findings."""
    items = selection.dataset.items
    if "max_chars" not in items:
        return {}, []
    limits = items[["item"]].assign(max_chars=pd.to_numeric(items["max_chars"], errors="coerce").astype(float))
    answers = selection.answers[[*_ANSWER, "chars"]].merge(limits.astype({"item": "str"})).dropna()
    scores = selection.scores.assign(cluster=selection.sample.rows["cluster"])
    concise = [name for name in scores["criterion"].unique() if _CONCISENESS.search(name)]
    scores = scores.assign(conciseness=scores["score"].where(scores["criterion"].isin(concise)))
    judged = scores.groupby([*_ANSWER, "judge", "cluster"], as_index=False)["conciseness"].mean().merge(answers)
    if judged.empty:
        return {}, []
    judged["over"] = judged["chars"] > judged["max_chars"]

    groups = [((ALL, judge), rows) for judge, rows in judged.groupby("judge")]
    overall = len(groups)
    groups += list(judged.groupby(["model", "judge"]))
    differences = _differences([rows for _, rows in groups], selection.sample.bootstrap)
    table = frame(
        (
            {"model": model, "judge": judge, "n_answers": len(rows), "n_over": int(rows["over"].sum())}
            | {"share_over": rows["over"].mean(), **cells(found, "difference"), "reason": found.reason}
            | {"conciseness_within": rows["conciseness"][~rows["over"]].mean()}
            | {"conciseness_over": rows["conciseness"][rows["over"]].mean()}
            for ((model, judge), rows), found in zip(groups, differences, strict=True)
        ),
        COLUMNS,
    )
    listed = judged.loc[judged["over"], [*_ANSWER, "chars", "max_chars", "judge", "conciseness"]]
    details = {
        "over_limit": table,
        "answers_over_limit": listed.astype({"chars": int, "max_chars": int}).reset_index(drop=True),
    }
    by_judge = dict(zip(table["judge"][:overall], differences, strict=False))
    return details, _findings(judged.drop_duplicates(_ANSWER), by_judge, bool(concise))


def _differences(groups: list[pd.DataFrame], bootstrap: Bootstrap) -> list[Estimate]:
    """In each group, the mean conciseness over the limit less that within it."""
    values, fewest, influence = [], [], np.zeros((bootstrap.clusters, len(groups)))
    for at, rows in enumerate(groups):
        score, over, cluster = (rows[name].to_numpy() for name in ("conciseness", "over", "cluster"))
        sides = [np.isfinite(score) & side for side in (over, ~over)]
        fewest.append(min(len(np.unique(cluster[side])) for side in sides))
        values.append(score[sides[0]].mean() - score[sides[1]].mean() if fewest[-1] else np.nan)
        for sign, side in zip((1, -1), sides if fewest[-1] else [], strict=False):
            pull = (score[side] - score[side].mean()) / side.sum()
            influence[:, at] += sign * np.bincount(cluster[side], pull, bootstrap.clusters)
    return list(map(_difference, values, bootstrap.deviations(influence), fewest))


def _difference(value: float, deviations: FloatArray, clusters: int) -> Estimate:
    if not clusters:
        return Estimate(reason=phrase("it needs conciseness scores on both sides of the limit"))
    if clusters < _FEWEST:
        return Estimate(float(value), reason=phrase("too few items on one side of the limit"))
    return interval(value, value + deviations, clusters)


def _findings(answers: pd.DataFrame, by_judge: dict[str, Estimate], scored: bool) -> list[Note]:
    over, total = answers.groupby("model")["over"].agg(["sum", "size", "mean"]), counted(len(answers), "answer")
    if not over["sum"].any():
        return [Note("over_limit", "Of {answers} with a limit, none is over it.", answers=total)]
    worst = over.iloc[over["mean"].argmax()]
    findings = [
        Note(
            "over_limit",
            "Of {answers} with a limit, {over:,} went over it; {model}'s did most often ({own:,} of {all:,}).",
            answers=total,
            over=int(over["sum"].sum()),
            model=worst.name,
            own=int(worst["sum"]),
            all=int(worst["size"]),
        )
    ]
    if not scored:
        return [
            *findings,
            Note("needs_data", "No criterion here scores conciseness, so there are no scores to set beside them."),
        ]
    return findings + [
        Note(
            "conciseness",
            "On conciseness, {judge} gives answers over their limit {difference} compared with those within it.",
            judge=judge,
            difference=spoken(found, "+", " points"),
        )
        for judge, found in by_judge.items()
        if found.value is not None
    ]
