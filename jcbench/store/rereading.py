"""Stored replies, and the new judgments that reading them again gives."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import counted
from ..spec.calls import Status
from ..spec.experiments import REFERENCE
from ..spec.rubric import Rubric
from . import schema
from .changes import Change, add_change
from .rubrics import stored_rubrics
from .schema import Connection
from .writer import Writer, changing

READ_AGAIN = "read again: "  # before the source of an imported judgment

# Also the judgments that the views do not show now, since going back to an earlier study file shows them again.
# With each comes the answer that the judge may be quoting; a control holds no score to quote.
_REPLIES = """
WITH latest AS (
    SELECT * FROM kept_judgments WHERE rubric IS NOT NULL
    QUALIFY seq = max(seq) OVER (
        PARTITION BY item, item_version, model, text_hash, judge, setup, rubric, repeat, experiment, arm, variant,
                     origin)
), texts AS (SELECT text_hash, any_value(text) AS text FROM stored_answers GROUP BY text_hash
), reworded AS (SELECT text_hash, setup, arg_max(text, seq) AS text FROM stored_rewordings GROUP BY ALL)
SELECT j.seq, j.item, j.model, j.judge, j.repeat, j.setup IS NULL, j.status,
       coalesce(j.reply, c.reply), if(j.model IS NULL, '', coalesce(w.text, t.text)), j.rubric, j.experiment
FROM latest j LEFT JOIN stored_calls c ON c.seq = j.call LEFT JOIN texts t ON t.text_hash = j.text_hash
LEFT JOIN reworded w ON w.text_hash = j.text_hash AND w.setup = j.variant
WHERE j.rubric IN (SELECT version FROM stored_rubrics)
  AND (c.finish = 'ok' OR (j.setup IS NULL AND j.reply IS NOT NULL))
ORDER BY j.seq
"""


class StoredReply(NamedTuple):
    seq: int
    item: str
    model: str | None
    judge: str
    repeat: int
    imported: bool
    status: Status
    reply: str
    answer: str | None
    rubric: Rubric
    scores: dict[str, float]


Reparsed = tuple[Status, dict[str, float]]


def reread(
    path: Path, read: Callable[[StoredReply], Reparsed | None], *others: Callable[[Connection, Writer], int]
) -> None:
    """Adds a judgment for each complete reply that `read` gives a new result, and the `others`' rows: all or none."""
    with changing(path, create=False) as (connection, writer):
        if changed := [(stored, result) for stored in _replies(connection) if (result := read(stored))]:
            _append(connection, writer, changed)
        if count := len(changed) + sum(other(connection, writer) for other in others):
            summary = f"Read the stored replies again: {counted(count, 'result')} changed."
            add_change(connection, Change.new(writer.reserve(), "reparse", summary))


def _replies(connection: Connection) -> list[StoredReply]:
    rubrics = stored_rubrics(connection)
    scores = defaultdict[int, dict[str, float]](dict)
    for judgment, criterion, score in connection.execute(
        "SELECT judgment, criterion, score FROM stored_scores "
        "WHERE judgment IN (SELECT seq FROM stored_judgments WHERE rubric IS NOT NULL)"
    ).fetchall():
        scores[judgment][criterion] = score
    rows = connection.execute(_REPLIES).fetchall()
    blind = {version: rubric.without_reference() for version, rubric in rubrics.items()}
    return [
        StoredReply._make([*row, (blind if experiment == REFERENCE else rubrics)[version], scores[row[0]]])
        for *row, version, experiment in rows
    ]


def _append(connection: Connection, writer: Writer, changed: list[tuple[StoredReply, Reparsed]]) -> None:
    judgments, scores = [], []
    for stored, (status, values) in changed:
        judgments.append((seq := writer.reserve(), stored.seq, status))
        scores += [(writer.reserve(), seq, name, score, *stored.rubric.scale) for name, score in values.items()]
    connection.register("changed", pd.DataFrame(judgments, columns=["seq", "earlier", "status"]))
    connection.execute(
        """INSERT INTO stored_judgments BY NAME
           SELECT j.* REPLACE (n.seq AS seq, n.status AS status, $1 || replace(j.source, $1, '') AS source)
           FROM changed n JOIN stored_judgments j ON j.seq = n.earlier""",
        [READ_AGAIN],
    )
    columns = ["seq", "judgment", "criterion", "score", "scale_low", "scale_high"]
    schema.append(connection, "stored_scores", pd.DataFrame(scores, columns=columns))
