"""A database's current scores as frames."""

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

# A wording arm's variant is its rewriter's setup.
_REWORDINGS = """
SELECT s.name AS judge, arm, rewriter, item, model, r.status <> 'ok' AS failed,
       r.status = 'ok' AND r.text = trim(a.text) AS unchanged,
       if(r.status = 'ok', length(r.text) / nullif(a.chars, 0), NULL) AS length_ratio
FROM kept_rewordings r JOIN current_answers a USING (item, model, text_hash)
CROSS JOIN (VALUES ('own'), ('outside')) arms(arm)
JOIN current_selections s ON s.role = 'judge' AND r.setup = json_extract_string(s.variants, '$."wording/' || arm || '"')
QUALIFY r.seq = max(r.seq) OVER (PARTITION BY s.name, arm, item, model)
"""


def load_dataset(path: Path) -> Dataset:
    with reading(path) as connection:
        return replace(_dataset(connection, path.name), read_replies=partial(_replies, path))


def _replies(path: Path, items: Sequence[str]) -> pd.DataFrame:
    query = "SELECT item, model, judge, repeat, reply FROM judgments WHERE item IN (SELECT unnest(?::VARCHAR[]))"
    with reading(path) as connection:
        return connection.execute(query, [list(items)]).df()


def load_scales(path: Path) -> list[tuple[str, str, float, float]]:
    """Each judge, model and the ends of a scale that it scored that on."""
    with reading(path) as connection:
        query = "SELECT DISTINCT judge, model, scale_low, scale_high FROM current_scores WHERE judge <> ?"
        return connection.execute(query, [EXACT_MATCH]).fetchall()


def judged_slots(connection: Connection) -> dict[str, NDArray[np.uint64]]:
    """For each judge, a hash of the item and model of every judgment that the views show, and so for its pairs."""
    found = {}
    for kind, models, suffix in (("judgments", "model", ""), ("comparisons", "model_first, model_second", " (pairs)")):
        query = f"SELECT DISTINCT hash(item, {models}) AS slot FROM current_{kind} WHERE judge = ?"
        for (name,) in connection.execute(f"SELECT DISTINCT judge FROM kept_{kind}").fetchall():
            found[name + suffix] = np.asarray(connection.execute(query, [name]).fetchnumpy()["slot"])
    return found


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
        rewordings=frame(_REWORDINGS),
        comparisons=frame("SELECT * EXCLUDE (reply) FROM comparisons"),
        costs=frame(
            "SELECT role, model AS name, count(*) AS calls, sum(cost_usd) AS cost_usd FROM kept_calls "
            "WHERE cost_usd IS NOT NULL AND finish <> 'error' "
            "AND seq IN (SELECT call FROM current_answers UNION ALL SELECT call FROM current_judgments) GROUP BY ALL"
        ),
    )
