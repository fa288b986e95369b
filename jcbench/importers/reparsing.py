"""Reading stored replies again with this release's `parse_reply`, without any call."""

from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd

from ..errors import counted
from ..judging.reply import parse_reply
from ..language import Note
from ..results.result import Result
from ..store.rereading import Reparsed, StoredReply, reread

_COUNTS = ["replies", "gained", "changed", "lost", "kept"]
_CHANGE = ["item", "model", "judge", "repeat", "status_before", "status", "scores_before", "scores"]


def reparse_replies(database: Path) -> Result:
    counts = defaultdict[str, Counter[str]](Counter)
    changes = []

    def read(stored: StoredReply) -> Reparsed | None:
        found = parse_reply(stored.reply, list(stored.rubric.criteria), stored.rubric.scale, answer=stored.answer)
        count = counts[stored.judge]
        count["replies"] += 1
        if (found.status, found.scores) == (stored.status, stored.scores):
            return None
        # The other tool may have had more than the stored text: Shaberi asks a second time.
        if stored.imported and stored.scores and (not found.scores or found.scores.keys() != stored.scores.keys()):
            count["kept"] += 1
            return None
        count["changed" if bool(found.scores) == bool(stored.scores) else "gained" if found.scores else "lost"] += 1
        changes.append((*stored[1:5], stored.status, found.status, stored.scores, found.scores))
        return found.status, found.scores

    reread(database, read)
    table = pd.DataFrame(
        [[judge, *(counts[judge][name] for name in _COUNTS)] for judge in sorted(counts)], columns=["judge", *_COUNTS]
    )
    replies, changed = table["replies"].sum(), counted(len(changes), "judgment")
    template = "Stored replies read again: {count:,}. {changed} changed."
    summary = Note("reparsed", template, count=replies, changed=changed)
    kept = int(table["kept"].sum())
    template = "{scores} could not be read from the reply, and stay as the source gave them."
    notes = [Note("imported_scores_kept", template, scores=counted(kept, "imported score"))]
    details = {"changes": pd.DataFrame(changes, columns=_CHANGE)}
    return Result("reparse", table, details, notes if kept else [], [summary])
