"""Stored pairwise and multiple-choice replies, and the new rows that reading them again gives."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from ..spec.calls import Finish, Status
from ..spec.dataset import CORRECT, EXACT_MATCH
from ..spec.items import Item
from .ledger import text_hash
from .records import Answer
from .schema import Connection, append
from .writer import Writer

# An imported verdict stays as its source gave it, unless that gave none. Digits' probabilities are no text to read.
# Names are the stored ones, so that a rename can still be undone.
_PAIRS = """
WITH latest AS (
    SELECT * FROM stored_comparisons ANTI JOIN withdrawn USING (origin)
    QUALIFY seq = max(seq) OVER (
        PARTITION BY item, item_version, model_first, model_second, first_hash, second_hash, judge, setup, rubric,
                     criterion, repeat, origin)
), texts AS (SELECT text_hash, any_value(text) AS text FROM stored_answers GROUP BY text_hash)
SELECT p.seq, p.item, p.model_first, p.model_second, p.judge, p.repeat, p.status, p.winner,
       coalesce(p.reply, c.reply), [coalesce(a.text, ''), coalesce(b.text, '')]
FROM latest p LEFT JOIN stored_calls c ON c.seq = p.call
LEFT JOIN texts a ON a.text_hash = p.first_hash LEFT JOIN texts b ON b.text_hash = p.second_hash
WHERE (c.finish = 'ok' AND json_extract(c.request, '$.questions') IS NULL)
   OR (p.setup IS NULL AND p.status = 'unparsed' AND p.reply IS NOT NULL)
ORDER BY p.seq
"""

_CHOICES = f"""
SELECT a.seq, a.item, i.fields, stored.model, c.finish, c.reply, a.status, a.text, s.score
FROM current_answers a JOIN current_items i USING (item) JOIN stored_calls c ON c.seq = a.call
JOIN stored_answers stored ON stored.seq = a.seq
LEFT JOIN scores s ON s.item = a.item AND s.model = a.model AND s.judge = '{EXACT_MATCH}'
WHERE c.finish <> 'error' AND json_extract_string(i.fields, '$.exact_match') IS NOT NULL
ORDER BY a.seq
"""


class StoredPair(NamedTuple):
    seq: int
    item: str
    first: str
    second: str
    judge: str
    repeat: int
    status: Status
    winner: str | None
    reply: str
    answers: list[str]


class StoredChoice(NamedTuple):
    seq: int
    item: Item
    model: str
    finish: Finish
    reply: str
    answer: Answer
    score: float | None


def reread_pairs(
    connection: Connection, writer: Writer, read: Callable[[StoredPair], tuple[Status, str | None] | None]
) -> int:
    """Adds a comparison for each reply of which `read` gives a new status and winner."""
    stored = map(StoredPair._make, connection.execute(_PAIRS).fetchall())
    rows = [(writer.reserve(), pair.seq, *result) for pair in stored if (result := read(pair))]
    _copy(connection, "stored_comparisons", rows, "status", "winner")
    return len(rows)


def reread_choices(
    connection: Connection, writer: Writer, read: Callable[[StoredChoice], tuple[Answer, float | None] | None]
) -> int:
    """Adds an answer, and its score if it has one, for each reply of which `read` gives new ones."""
    answers, judgments, scores = [], [], []
    for seq, name, fields, model, finish, reply, status, text, score in connection.execute(_CHOICES).fetchall():
        item = Item(name, json.loads(fields))
        if not (result := read(StoredChoice(seq, item, model, finish, reply, Answer(status, text), score))):
            continue
        (status, text), score = result
        answers.append((writer.reserve(), seq, status, text, text_hash(text), len(text or "")))
        if score is not None:
            slot = {"item": name, "item_version": item.version, "model": model, "text_hash": text_hash(text)}
            slot |= dict.fromkeys(("judge", "setup", "rubric"), EXACT_MATCH)
            judgments.append({"seq": (judgment := writer.reserve()), "repeat": 0, "status": "ok", **slot})
            value = {"criterion": CORRECT, "score": score, "scale_low": 0.0, "scale_high": 1.0}
            scores.append({"seq": writer.reserve(), "judgment": judgment, **value})
    _copy(connection, "stored_answers", answers, "status", "text", "text_hash", "chars")
    append(connection, "stored_judgments", pd.DataFrame(judgments))
    append(connection, "stored_scores", pd.DataFrame(scores))
    return len(answers)


def _copy(connection: Connection, table: str, rows: Sequence[tuple[object, ...]], *columns: str) -> None:
    """Each row has its own number, that of the row to copy, and the values that differ."""
    if rows:
        connection.register("changed", pd.DataFrame(rows, columns=["seq", "earlier", *columns]))
        replaced = ", ".join(f"n.{column} AS {column}" for column in ("seq", *columns))
        connection.execute(
            f"INSERT INTO {table} BY NAME SELECT t.* REPLACE ({replaced}) "
            f"FROM changed n JOIN {table} t ON t.seq = n.earlier"
        )
