"""The answers that people can rate, and the keys that stand for them on a sheet."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..spec.dataset import EXACT_MATCH, HUMAN
from ..spec.rubric import Rubric
from . import schema
from .reader import reading
from .rubrics import stored_rubrics
from .writer import changing

ANSWER_KEY = 12  # hexadecimal digits
# Made from the text, so a sheet cannot score an answer that has changed, and it holds in a merged copy too.
# The model's name is the one that the row `w` was written with, so it holds after a rename.
_KEY = f"left(sha256(concat_ws(chr(31), w.item, w.model, w.text_hash)), {ANSWER_KEY})"
_RATABLE = f"""
SELECT {_KEY} AS key, a.item, a.model, i.axis, json_extract_string(i.fields, '$.rubric') AS rubric_name, r.version
FROM current_answers a JOIN items i USING (item) JOIN stored_answers w ON w.seq = a.seq
LEFT JOIN (
    SELECT item, rubric AS version FROM current_judgments WHERE setup IS NOT NULL AND judge <> '{EXACT_MATCH}'
    GROUP BY item, rubric QUALIFY row_number() OVER (PARTITION BY item ORDER BY count(*) DESC, rubric) = 1
) r ON r.item = a.item
WHERE a.status = 'ok' AND json_extract_string(i.fields, '$.exact_match') IS NULL
"""


@dataclass(frozen=True)
class RatableAnswers:
    """`answers` has key, item, model, axis, rubric_name, and the `version` of the rubric that most judges used."""

    answers: pd.DataFrame
    textless: int
    rubrics: dict[str, Rubric]  # by version
    selected: dict[str, str]  # the versions that the latest judge was set on, by the name that items give
    criteria: list[tuple[str, float, float]]  # that judges scored, with their scales


@dataclass(frozen=True)
class SheetAnswers:
    """What the database has under the keys on a sheet."""

    answers: pd.DataFrame  # indexed by key: item, model, text, chars, prompt, reference, max_chars, family
    outdated: set[str]
    scores: dict[tuple[str, str, str], tuple[float, float, float]]  # key, person, criterion: a score and its scale
    rubrics: dict[str, Rubric]


def load_ratable_answers(path: Path) -> RatableAnswers:
    with reading(path) as connection:
        latest = "SELECT rubrics FROM current_selections WHERE role = 'judge' ORDER BY seq DESC LIMIT 1"
        criteria = f"""SELECT DISTINCT criterion, scale_low, scale_high FROM scores
                       WHERE judge <> '{EXACT_MATCH}' AND NOT starts_with(judge, '{HUMAN}') ORDER BY ALL"""
        [(textless,)] = connection.execute(f"SELECT count(*) FROM ({_RATABLE} AND a.text IS NULL)").fetchall()
        return RatableAnswers(
            connection.execute(f"{_RATABLE} AND a.text IS NOT NULL ORDER BY a.item, a.model").df(),
            textless,
            stored_rubrics(connection),
            json.loads((connection.execute(latest).fetchone() or ["{}"])[0]) or {},
            connection.execute(criteria).fetchall(),
        )


def load_sheet_answers(path: Path, keys: Sequence[str]) -> SheetAnswers:
    keyed = f"""WITH keyed AS (
                    SELECT DISTINCT {_KEY} AS key, w.item, coalesce(shown, w.model) AS model, w.text_hash
                    FROM stored_answers w LEFT JOIN renamed ON name = w.model
                    WHERE w.text IS NOT NULL AND key IN (SELECT unnest(?::VARCHAR[])))"""
    current = f"""{keyed} SELECT key, item, model, a.text, a.chars, i.prompt, i.reference,
                         json_extract_string(i.fields, '$.max_chars') AS max_chars, m.family
                  FROM keyed JOIN current_answers a USING (item, model, text_hash) JOIN items i USING (item)
                  LEFT JOIN models m ON m.name = model"""
    scores = f"""{keyed} SELECT key, s.judge, s.criterion, s.score, s.scale_low, s.scale_high
                 FROM keyed JOIN current_answers a USING (item, model, text_hash) JOIN scores s USING (item, model)
                 WHERE starts_with(s.judge, '{HUMAN}') AND s.repeat = 0"""
    with reading(path) as connection:
        answers = connection.execute(current, [list(keys)]).df().set_index("key")
        ever = connection.execute(f"{keyed} SELECT key FROM keyed", [list(keys)]).fetchall()
        given = {row[:3]: row[3:] for row in connection.execute(scores, [list(keys)]).fetchall()}
        return SheetAnswers(answers, {key for (key,) in ever} - set(answers.index), given, stored_rubrics(connection))


def keep_rubrics(path: Path, rubrics: dict[str, Rubric]) -> None:
    """A filled sheet is read by the rubric that it was drawn with."""
    rows = pd.DataFrame({"version": list(rubrics), "rubric": [one.model_dump_json() for one in rubrics.values()]})
    with changing(path) as (connection, writer):
        schema.append(connection, "stored_rubrics", rows.assign(seq=writer.reserve(len(rows)) + rows.index))
