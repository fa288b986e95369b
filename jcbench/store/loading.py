"""A database's current scores as frames."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..spec.dataset import COMPARISON, EXACT_MATCH, JUDGMENT, SCORE_COLUMNS, STALE, Dataset
from .changes import Effective, load_changes
from .guesses import repeated
from .reader import reading
from .records import Role
from .rubrics import lower_is_better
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

# Answers that a judge has scored only under another rubric, setting or version of the item than today's.
_HIDDEN = """
SELECT DISTINCT item, model, judge FROM kept_judgments j
SEMI JOIN current_answers USING (item, model, text_hash)
SEMI JOIN (SELECT name AS judge FROM current_selections WHERE role = 'judge') USING (judge)
ANTI JOIN current_judgments USING (item, model, judge)
WHERE j.setup IS NOT NULL AND j.experiment IS NULL AND j.status = 'ok'
"""

# Each judgment of a trial beside its ordinary twin.
_TRIAL_CALLS = """
WITH made AS (
    SELECT experiment, item, model, judge, repeat, (status <> 'ok')::DOUBLE AS failed, tokens, cost_usd
    FROM standing_judgments JOIN (
        SELECT seq AS call, (input_tokens + output_tokens)::DOUBLE AS tokens, cost_usd FROM stored_calls) USING (call)
)
SELECT substr(t.experiment, length('trial:') + 1) AS trial, t.* EXCLUDE (experiment),
       c.failed AS failed_current, c.tokens AS tokens_current, c.cost_usd AS cost_usd_current
FROM made t JOIN made c USING (item, model, judge, repeat)
WHERE starts_with(t.experiment, 'trial:') AND c.experiment IS NULL
"""
# A trial's arm is its rubric's version. What only that declares lower-is-better is mirrored here, the rest later.
_TRIAL_SCORES = """
WITH own AS (
    SELECT DISTINCT version AS arm, criterion, true AS mirrored FROM (
        SELECT version, unnest(json_keys(rubric, '$.criteria')) AS criterion,
               unnest(json_extract(rubric, '$.criteria.*')) AS asked FROM stored_rubrics)
    WHERE (asked ->> 'higher_is_better') = 'false' AND criterion NOT IN (FROM lower_is_better)
)
SELECT s.* REPLACE (if(mirrored, scale_low + scale_high - score, score) AS score)
FROM experiment_scores s LEFT JOIN own USING (arm, criterion)
"""
# Planning a view takes far longer than seeing that it would be empty.
_HOLDS = """
SELECT EXISTS (FROM stored_selections), EXISTS (FROM stored_calls), EXISTS (FROM stored_comparisons),
       EXISTS (FROM stored_judgments WHERE experiment IS NOT NULL),
       EXISTS (FROM stored_judgments WHERE starts_with(experiment, 'trial:'))
"""
_COSTS = """
SELECT role, model AS name, count(*) AS calls, sum(cost_usd) AS cost_usd FROM kept_calls
WHERE cost_usd IS NOT NULL AND finish <> 'error'
AND seq IN (SELECT call FROM current_answers UNION ALL SELECT call FROM current_judgments) GROUP BY ALL
"""


def load_dataset(path: Path) -> Dataset:
    with reading(path) as connection:
        return replace(
            _dataset(connection, path.name),
            read_replies=partial(_replies, path, "judgments", JUDGMENT),
            read_verdict_replies=partial(_replies, path, "comparisons", COMPARISON),
        )


def _replies(path: Path, view: str, key: list[str], items: Sequence[str]) -> pd.DataFrame:
    query = f"SELECT {', '.join(key)}, reply FROM {view} WHERE item IN (SELECT unnest(?::VARCHAR[]))"
    with reading(path) as connection:
        return _frame(connection, query, list(items))


def load_scales(path: Path) -> list[tuple[str, str, float, float]]:
    """Each judge, model and the ends of a scale that it scored that on."""
    with reading(path) as connection:
        query = "SELECT DISTINCT judge, model, scale_low, scale_high FROM current_scores WHERE judge <> ?"
        return connection.execute(query, [EXACT_MATCH]).fetchall()


Slots = dict[str, NDArray[np.uint64]]


class Shown(NamedTuple):
    """Judgments of a run that the views show. `label` tells a judge's experiments and pairs from its scores."""

    label: str
    role: Role
    judge: str
    experiment: str | None
    item: str
    model: str | None
    item_version: str
    setup: str
    rubric: str
    judgments: int


_SHOWN = """(
    SELECT judge || coalesce(' (' || experiment || if(experiment = 'controls', ')', ' experiment)'), '') AS label,
           'judge' AS role, judge, experiment, item, model, item_version, setup, rubric, hash(item, model, arm) AS slot
    FROM standing_judgments
    UNION ALL
    SELECT judge || ' (pairs)', 'comparer', judge, NULL, item, model_first, item_version, setup, rubric,
           hash(item, model_first, model_second)
    FROM current_comparisons)"""


def judged_slots(connection: Connection) -> Slots:
    """By label, a hash of what each judgment that the views show is of."""
    found = connection.execute(f"SELECT label, list(DISTINCT slot) AS slots FROM {_SHOWN} GROUP BY label").fetchnumpy()
    return {label: np.asarray(slots) for label, slots in zip(found["label"], found["slots"], strict=True)}


def shown_judgments(connection: Connection) -> list[Shown]:
    query = f"SELECT {', '.join(Shown._fields[:-1])}, count(DISTINCT slot) FROM {_SHOWN} WHERE setup <> ? GROUP BY ALL"
    return list(map(Shown._make, connection.execute(query, [EXACT_MATCH]).fetchall()))


def _dataset(connection: Connection, name: str) -> Dataset:
    frame = partial(_frame, connection)
    items = connection.execute("SELECT item, fields FROM current_items ORDER BY seq").fetchall()
    runs, calls, verdicts, arms, tried = connection.execute(_HOLDS).fetchall()[0]
    return Dataset(
        scores=frame(f"SELECT {', '.join(SCORE_COLUMNS)} FROM scores"),
        judgments=frame(  # an imported judgment's rubric says how its reply is read, not what was asked
            f"SELECT item, model, judge, repeat, if(stale, '{STALE}', status) AS status, "
            "if(setup IS NULL, NULL, rubric) AS rubric FROM current_judgments"
        ),
        answers=frame("SELECT item, model, text, chars::DOUBLE AS chars, status FROM answers"),
        items=pd.DataFrame(
            [{**json.loads(fields), "item": item} for item, fields in items] or {"item": []}, dtype=object
        ),
        models=frame("SELECT name, family, identity, base, model_id FROM current_models"),
        name=name,
        notes=repeated(Effective.of(load_changes(connection)).files),
        lower_is_better=lower_is_better(connection),
        experiment_scores=frame(_TRIAL_SCORES if tried else "FROM experiment_scores") if arms else None,
        experiment_judgments=frame("SELECT * EXCLUDE (reply, error, call) FROM experiment_judgments") if arms else None,
        hidden=frame(_HIDDEN) if runs else None,
        trial_calls=frame(_TRIAL_CALLS) if tried else None,
        rewordings=frame(_REWORDINGS) if runs else None,
        comparisons=frame("SELECT * EXCLUDE (reply) FROM comparisons") if verdicts else None,
        costs=frame(_COSTS) if calls else None,
    )


def _frame(connection: Connection, query: str, *parameters: object) -> pd.DataFrame:
    """By way of Arrow, which makes no Python object of each text."""
    rows: pd.DataFrame = connection.sql(query, params=parameters or None).to_arrow_table().to_pandas()
    return rows
