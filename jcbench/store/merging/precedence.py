"""Making the right row the latest, where the files' clocks alone would show another.

Rows are only ever added, so the right one is written once more, at the end.
"""

import json
from typing import Any

from ...spec.experiments import ASSIGNED
from ..records import AnswerSlot, ComparisonSlot, JudgmentSlot, Name, RewordingSlot
from .attached_files import Files
from .rows import latest

Change = tuple[str, int, dict[str, Any]]
"""A table, the `seq` of the row to write again, and the values to give it."""

_SLOTS = {
    "stored_answers": ", ".join(AnswerSlot._fields),
    "stored_judgments": ", ".join(JudgmentSlot._fields),
    "stored_rewordings": ", ".join(RewordingSlot._fields),
    "stored_comparisons": ", ".join(ComparisonSlot._fields),
    "stored_relevance": "qid, rater",
}


def joint_descriptions(files: Files) -> list[Change]:
    """Where a name's latest description or selection lacks what another file knows. Asked before rows are added."""
    changes: list[Change] = []
    for table, key, joint in (("stored_models", "name", _model), ("stored_selections", "role, name", _selection)):
        query = f"""SELECT list(r ORDER BY place DESC) FROM {latest(files, table)} r
                    WHERE NOT behind GROUP BY {key} ORDER BY max(place)"""
        for (rows,) in files.connection.execute(query).fetchall():
            if (values := joint(rows)) != joint(rows[:1]):
                changes.append((table, rows[0]["place"], values))
    return changes


def _model(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: next((row[name] for row in rows if row[name] is not None), None) for name in Name._fields}


def _selection(rows: list[dict[str, Any]]) -> dict[str, Any]:
    rubrics: dict[str, str] = {}
    variants: dict[str, str] = {}
    judged: set[str] = set()
    experiments: dict[str, list[str]] = {}
    for row in rows:
        rubrics |= json.loads(row["rubrics"])
        variants = json.loads(row["variants"] or "{}") | variants
        judged |= set(json.loads(row["judged"]))
        for name, items in json.loads(row["experiments"]).items():
            experiments[name] = sorted({*experiments.get(name, []), *items})
    if not all(ASSIGNED in json.loads(row["experiments"]) for row in rows):
        experiments.pop(ASSIGNED, None)  # one of the files set the judge on every item
    joint = {"rubrics": rubrics, "judged": sorted(judged), "experiments": experiments, "variants": variants}
    repeats = max(row["repeats"] for row in rows)
    return {"repeats": repeats} | {name: json.dumps(value, sort_keys=True) for name, value in joint.items()}


def apply_precedence(files: Files, changes: list[Change]) -> None:
    for table, seq, values in changes:
        replaced = ", ".join(f"${name} AS {name}" for name in values)
        files.connection.execute(
            f"""INSERT INTO {table} SELECT * REPLACE ((SELECT max(seq) + 1 FROM {table}) AS seq, {replaced})
                FROM {table} WHERE seq = {seq}""",
            values,
        )
    for table, slot in _SLOTS.items():
        _write_again(files, table, _hidden_replies(table, slot))


def _hidden_replies(table: str, slot: str) -> str:
    """Of several replies to one call, the oldest complete one is shown: the one that a run would reuse."""
    return f"""
        WITH replies AS (
            SELECT r.seq, r.call, r.status, {", ".join(f"r.{name}" for name in slot.split(", "))}, c.key,
                   c.finish, c.finish IN ('ok', 'refused') AS complete
            FROM {table} r JOIN stored_calls c ON c.seq = r.call
        ), rivals AS (
            SELECT *, arg_max(call, seq) OVER slot AS shown FROM replies
            WINDOW slot AS (PARTITION BY {slot}) QUALIFY key = arg_max(key, seq) OVER slot
        )
        SELECT seq FROM rivals
        QUALIFY call <> shown AND 1 = row_number() OVER (
            PARTITION BY {slot}
            ORDER BY if(complete, call, NULL) NULLS LAST, status <> 'ok', finish = 'error', call DESC, seq DESC)"""


def _write_again(files: Files, table: str, chosen: str) -> None:
    execute = files.connection.execute
    execute(f"""
        CREATE OR REPLACE TEMP TABLE again AS
        SELECT seq, (SELECT max(seq) FROM {table}) + row_number() OVER (ORDER BY seq) AS place FROM ({chosen})""")
    execute(f"INSERT INTO {table} SELECT r.* REPLACE (place AS seq) FROM {table} r JOIN again USING (seq)")
    if table == "stored_judgments":
        execute("""
            INSERT INTO stored_scores
            SELECT s.* REPLACE ((SELECT max(seq) FROM stored_scores) + row_number() OVER (ORDER BY s.seq) AS seq,
                                place AS judgment)
            FROM stored_scores s JOIN again ON again.seq = s.judgment""")
