"""A database's current scores, and its progress, as frames."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..spec.dataset import EXACT_MATCH, SCORE_COLUMNS, Dataset
from .reader import reading
from .schema import Connection


def load_dataset(path: Path) -> Dataset:
    with reading(path) as connection:
        return replace(_dataset(connection, path.name), read_replies=partial(_replies, path))


def _replies(path: Path, items: Sequence[str]) -> pd.DataFrame:
    query = "SELECT item, model, judge, repeat, reply FROM judgments WHERE item IN (SELECT unnest(?::VARCHAR[]))"
    with reading(path) as connection:
        return connection.execute(query, [list(items)]).df()


def load_scales(path: Path) -> set[tuple[float, float]]:
    with reading(path) as connection:
        query = "SELECT DISTINCT scale_low, scale_high FROM scores WHERE judge <> ?"
        return set(connection.execute(query, [EXACT_MATCH]).fetchall())


def judged_slots(connection: Connection) -> dict[str, NDArray[np.uint64]]:
    """For each judge, a hash of the item and model of every judgment that the views show."""
    judges = [name for (name,) in connection.execute("SELECT DISTINCT judge FROM stored_judgments").fetchall()]
    query = "SELECT DISTINCT hash(item, model) AS slot FROM current_judgments WHERE judge = ?"
    return {name: np.asarray(connection.execute(query, [name]).fetchnumpy()["slot"]) for name in judges}


def _dataset(connection: Connection, name: str) -> Dataset:
    def frame(query: str) -> pd.DataFrame:
        result = connection.execute(query)
        texts = [column[0] for column in result.description if str(column[1]) == "VARCHAR"]
        return result.df().astype(dict.fromkeys(texts, "str"))

    items = connection.execute("SELECT item, fields FROM current_items ORDER BY seq").fetchall()
    return Dataset(
        scores=frame(f"SELECT {', '.join(SCORE_COLUMNS)} FROM scores"),
        judgments=frame(  # an imported judgment's rubric says how its reply is read, not what was asked
            "SELECT item, model, judge, repeat, status, if(setup IS NULL, NULL, rubric) AS rubric "
            "FROM current_judgments"
        ),
        answers=frame("SELECT item, model, text, chars::DOUBLE AS chars, status FROM answers"),
        items=pd.DataFrame(
            [{**json.loads(fields), "item": item} for item, fields in items] or {"item": []}, dtype=object
        ),
        models=frame("SELECT name, family, identity, base FROM current_models"),
        name=name,
        experiment_scores=frame("SELECT * FROM experiment_scores"),
        experiment_judgments=frame("SELECT * EXCLUDE (reply, error, call) FROM experiment_judgments"),
        comparisons=frame("SELECT * EXCLUDE (reply) FROM comparisons"),
        costs=frame(
            "SELECT role, model AS name, count(*) AS calls, sum(cost_usd) AS cost_usd FROM stored_calls "
            "WHERE cost_usd IS NOT NULL AND finish <> 'error' "
            "AND seq IN (SELECT call FROM current_answers UNION ALL SELECT call FROM current_judgments) GROUP BY ALL"
        ),
    )


# An answerer is expected on every item that has a prompt, and a judge on the answers of those it was set on:
# once, and once more for each experiment that the item is in.
_PROGRESS = """
WITH expected AS (
    SELECT role, name, (SELECT count(*) FROM items WHERE prompt IS NOT NULL) AS expected
    FROM current_selections WHERE role = 'answerer'
    UNION ALL
    SELECT s.role, s.name,
           s.repeats * sum(1 + len(list_filter(json_extract_string(s.experiments, '$.*[*]'), lambda x: x = a.item)))
    FROM current_selections s
    JOIN answers a ON a.status = 'ok' AND a.text IS NOT NULL
        AND list_contains(json_extract_string(s.judged, '$[*]'), a.model)
    JOIN items i ON i.item = a.item AND json_extract_string(i.fields, '$.exact_match') IS NULL
    WHERE s.role = 'judge' GROUP BY s.role, s.name, s.repeats
    UNION ALL SELECT role, name, 0 FROM current_selections WHERE role = 'judge'
), due AS (
    SELECT role, name, max(expected)::BIGINT AS expected FROM expected GROUP BY role, name
), results AS (
    SELECT 'answerer' AS role, model AS name, status FROM answers
    UNION ALL SELECT 'rater', rater, status FROM relevance
    UNION ALL SELECT 'judge', j.judge, j.status FROM standing_judgments j
    LEFT JOIN current_selections s ON s.role = 'judge' AND s.name = j.judge
    WHERE j.experiment IS NULL
       OR list_contains(json_extract_string(json_extract(s.experiments, '$.' || j.experiment), '$[*]'), j.item)
), counts AS (
    SELECT role, name, count(*) AS total, count(*) FILTER (status = 'ok') AS ok,
           count(*) FILTER (status = 'refused') AS refused, count(*) FILTER (status = 'truncated') AS truncated,
           count(*) FILTER (status = 'unparsed') AS unparsed,
           count(*) FILTER (status = 'out_of_scale') AS out_of_scale, count(*) FILTER (status = 'error') AS error
    FROM results GROUP BY role, name
), spent AS (
    SELECT role, model AS name, count(*) AS calls, sum(input_tokens)::BIGINT AS input_tokens,
           sum(output_tokens)::BIGINT AS output_tokens, sum(cost_usd) AS cost_usd,
           count(*) FILTER (cost_usd IS NULL AND finish <> 'error') AS unpriced_calls
    FROM stored_calls GROUP BY role, model
)
SELECT role, name, coalesce(ok, 0) AS ok, greatest(coalesce(expected, 0) - coalesce(total, 0), 0) AS missing,
       coalesce(COLUMNS('^(refused|truncated|unparsed|out_of_scale|error|calls)$'), 0) AS '\\1',
       input_tokens, output_tokens, cost_usd, coalesce(unpriced_calls, 0) AS unpriced_calls
FROM due FULL JOIN counts USING (role, name) FULL JOIN spent USING (role, name)
ORDER BY role, name
"""


def load_progress(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts and costs per answerer and judge, and the errors that still stand."""
    errors = """
        SELECT c.model AS name, c.error, count(*) AS calls FROM stored_calls c
        WHERE c.seq IN (SELECT call FROM current_answers UNION ALL SELECT call FROM standing_judgments
                        UNION ALL SELECT call FROM relevance)
          AND c.finish = 'error'
        GROUP BY ALL ORDER BY calls DESC, name, error LIMIT 10
    """
    with reading(path) as connection:
        return connection.execute(_PROGRESS).df(), connection.execute(errors).df()
