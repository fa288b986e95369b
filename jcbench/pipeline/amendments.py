"""A database's history, and what an undo, a rename or a removal did to it, in words."""

from pathlib import Path

import pandas as pd

from ..language import Note
from ..results.result import Result
from ..store.amending import Amended, read_changes, withdrawer
from ..store.changes import Effective
from ..store.view_differences import Difference, in_words


def history_table(database: Path) -> pd.DataFrame:
    changes = read_changes(database)
    effective, ids = Effective.of(changes), {change.key: number for number, change in enumerate(changes, 1)}
    rows = []
    for change in changes:
        later = withdrawer(change, effective)
        fate = f" {'Undone' if later.command == 'undo' else 'Replaced'} by {ids[later.key]}." if later else ""
        rows.append((ids[change.key], change.seq // 10**6, change.command, change.summary + fate))
    table = pd.DataFrame(rows, columns=["id", "time", "command", "summary"])
    return table.assign(time=pd.to_datetime(table["time"], unit="s"))


def amendment(amended: Amended, dry_run: bool) -> Result:
    change = amended.change
    effect = in_words(amended.differences, would=dry_run)
    if dry_run:
        template = 'Nothing was changed. The history would gain "{summary}" {effect}'
        summary = [Note("dry_run", template, summary=change.summary, effect=effect)]
    else:
        summary = [
            Note("amended", "{summary} {effect}", summary=change.summary, effect=effect),
            Note("can_be_undone", "Nothing was deleted: undo {id} takes this back.", id=amended.id),
        ]
    return Result(change.command, pd.DataFrame(amended.differences, columns=Difference._fields), summary=summary)
