"""Imported scores that were, or are to be, read out of a judge's reply."""

from collections.abc import Hashable

import pandas as pd

from ..errors import InputError, option
from ..judging.reply import parse_reply
from ..readers.cells import Table
from ..readers.reading import Reading
from ..spec.dataset import JUDGMENT
from ..spec.rubric import Criterion, Rubric


def scored_by_replies(table: Table, rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The score and status of each row of a table that holds replies in place of scores."""
    ends = rows.reindex(columns=["scale_low", "scale_high"])
    if reading.scale:
        ends = ends.fillna(dict(zip(ends, map(float, reading.scale), strict=True)))
    asked = rows.assign(**ends)[rows["reply"].notna() & (rows["status"] == "ok")]
    if not (asked["scale_low"] < asked["scale_high"]).all():
        raise InputError(
            f"{table.name}: it holds replies and no scores. To read them, pass {option('scale', ('LOW', 'HIGH'))}."
        )
    parsed = [
        parse_reply(row["reply"], [row["criterion"]], (row["scale_low"], row["scale_high"]), answer=_answer(row))
        for row in asked.to_dict("records")
    ]
    rows = rows.assign(**ends)
    rows.loc[asked.index, "score"] = [next(iter(found.scores.values()), float("nan")) for found in parsed]
    rows.loc[asked.index, "status"] = [found.status for found in parsed]
    return rows


def _answer(row: dict[Hashable, object]) -> str | None:
    return answer if isinstance(answer := row.get("answer"), str) else None


def reading_rubrics(rated: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Rubric]]:
    """For each judgment with one reply for one criterion, the rubric by which the reply can be read again."""
    key = ["criterion", "scale_low", "scale_high"]
    whole = ~rated["status"].isin(["error", "truncated", "refused"])
    lone = rated[whole & ~rated.duplicated(JUDGMENT, keep=False)].dropna(subset=["reply", *key])
    kinds = lone[key].drop_duplicates()
    rubrics = [
        Rubric(scale=(low, high), criteria={criterion: Criterion(question="As the imported judge was asked.")})
        for criterion, low, high in kinds.itertuples(index=False)
    ]
    versions = [rubric.version("text") for rubric in rubrics]
    return lone.merge(kinds.assign(read_by=versions))[[*JUDGMENT, "read_by"]], dict(zip(versions, rubrics, strict=True))
