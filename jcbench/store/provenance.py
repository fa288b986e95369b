"""What a database records of how its results were made."""

import datetime
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..spec.rubric import Rubric
from .reader import reading
from .rubrics import stored_rubrics

_SPENT = """
SELECT role, model AS name, count(*) AS calls, sum(input_tokens)::BIGINT AS input_tokens,
       sum(output_tokens)::BIGINT AS output_tokens, sum(cost_usd) AS cost_usd,
       count(*) FILTER (cost_usd IS NULL AND status <> 'error') AS unpriced_calls
FROM calls GROUP BY role, model ORDER BY role, model
"""
_SETUPS = "SELECT role, name, repeats, settings, rubrics, jcbench_version FROM current_selections ORDER BY role, name"
# The calls behind what the views show: a run that was later replaced does not date the results.
_DATES = """
SELECT min(time)::DATE, max(time)::DATE FROM calls
WHERE call IN (SELECT call FROM current_answers UNION ALL SELECT call FROM standing_judgments)
"""


@dataclass(frozen=True)
class Setup:
    """How the latest run used one name in one role."""

    role: str
    name: str
    repeats: int
    settings: dict[str, Any]  # those of the study file that differ from the defaults
    rubrics: dict[str, tuple[str, Rubric]]  # by the name that items give: the version, and the rubric
    version: str  # of jcbench


@dataclass(frozen=True)
class History:
    models: pd.DataFrame  # name, family, model_id, revision, base
    setups: list[Setup]
    spent: pd.DataFrame  # role, name, calls, input_tokens, output_tokens, cost_usd, unpriced_calls
    dates: tuple[datetime.date, datetime.date] | None  # of the first and the last call, in UTC


def load_history(path: Path) -> History:
    with reading(path) as connection:
        known = stored_rubrics(connection)
        setups = []
        for role, name, repeats, settings, versions, release in connection.execute(_SETUPS).fetchall():
            rubrics = {key: (version, known[version]) for key, version in json.loads(versions or "{}").items()}
            setups.append(Setup(role, name, repeats, json.loads(settings or "{}"), rubrics, release))
        spent = connection.execute(_SPENT).df()
        first, last = connection.execute(_DATES).fetchall()[0] if len(spent) else (None, None)
        models = connection.execute("SELECT name, family, model_id, revision, base FROM models").df()
        return History(models, setups, spent, first and (first, last))
