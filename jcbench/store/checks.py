"""The stored judgments that a check compares with, and the checks that a database records."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import counted
from .changes import Change
from .journal import Row
from .reader import reading
from .schema import Connection
from .study_names import StudyNames
from .writer import Writer

# A failed call says nothing of its judge, and a run would send it again.
_JUDGED = """
SELECT j.item, j.model, j.judge, j.repeat, j.item_version, j.setup, j.rubric, j.text_hash,
       coalesce(avg(if(s.criterion IN (FROM lower_is_better), s.scale_high - s.score, s.score - s.scale_low)
                    / (s.scale_high - s.scale_low)), 'nan'::DOUBLE)
FROM current_judgments j LEFT JOIN stored_scores s ON s.judgment = j.seq
WHERE j.status <> 'error' AND NOT j.stale GROUP BY ALL
"""


class Judged(NamedTuple):
    item_version: str | None
    setup: str | None
    rubric: str | None
    text_hash: str | None
    share: float  # the overall score, from 0 at the bottom of its scale to 1 at the top; NaN if it is unscored


Baseline = dict[tuple[str, str], dict[tuple[str, int], Judged]]
"""By item and model, then by judge and repeat."""


def load_baseline(connection: Connection, names: StudyNames) -> Baseline:
    found: Baseline = defaultdict(dict)
    for item, model, judge, repeat, *judged in connection.execute(_JUDGED).fetchall():
        found[item, names.in_study("model", model)][names.in_study("judge", judge), repeat] = Judged(*judged)
    return found


def count_checks(connection: Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM kept_checks").fetchall()[0][0])


def load_checks(path: Path, change: str | None = None) -> pd.DataFrame:
    """The `checks` view, or one check of it."""
    query = "FROM checks WHERE $1 IS NULL OR check_id IN (SELECT check_id FROM kept_checks WHERE change = $1)"
    with reading(path) as connection:
        return connection.execute(query, [change]).df()


@dataclass(frozen=True)
class CheckRecord:
    """One check's rows, as they come."""

    writer: Writer
    names: StudyNames
    change: Change

    @classmethod
    def begin(cls, writer: Writer, names: StudyNames, study: str) -> "CheckRecord":
        change = Change.new(writer.reserve(), "check", f"Checked {study}, not to its end.")
        writer.add([("stored_changes", change.row())])
        return cls(writer, names, change)

    def add_judgment(self, row: Row) -> None:
        self.writer.add([("stored_check_judgments", self._stored(row))])

    def end(self, rows: list[Row], study: str, sent: int) -> None:
        ended = replace(self.change, seq=self.writer.reserve(), summary=f"Checked {study} ({counted(sent, 'call')}).")
        self.writer.add([("stored_changes", ended.row()), *(("stored_checks", self._stored(row)) for row in rows)])

    def _stored(self, row: Row) -> Row:
        defined = {key: None if pd.isna(value) else value for key, value in row.items()}
        return self.names.as_stored(defined | {"change": self.change.key})
