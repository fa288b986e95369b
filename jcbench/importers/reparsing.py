"""Reading stored replies again as this release reads them, without any call."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import counted
from ..judging.answers import read_answer
from ..judging.choices import choice_score
from ..judging.pairs import read_preference
from ..judging.reply import parse_reply
from ..language import Note
from ..results.result import Result
from ..spec.calls import Status
from ..spec.dataset import CORRECT, EXACT_MATCH, TIE
from ..store.records import Answer
from ..store.rereading import Reparsed, StoredReply, reread
from ..store.rereading_verdicts import StoredChoice, StoredPair, reread_choices, reread_pairs

_COUNTS = ["replies", "gained", "changed", "lost", "kept"]
_CHANGE = ["item", "model", "judge", "repeat", "status_before", "status", "scores_before", "scores"]


def reparse_replies(database: Path) -> Result:
    counts = defaultdict[str, Counter[str]](Counter)
    changes: list[tuple[object, ...]] = []

    def record(
        place: tuple[str, str | None, str, int], statuses: tuple[Status, Status], old: object, new: object
    ) -> None:
        counts[place[2]]["gained" if new and not old else "lost" if old and not new else "changed"] += 1
        changes.append((*place, *statuses, old or {}, new or {}))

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
        record(stored[1:5], (stored.status, found.status), stored.scores, found.scores)
        return found.status, found.scores

    def read_pair(stored: StoredPair) -> tuple[Status, str | None] | None:
        found = read_preference(stored.reply, (stored.answers[0], stored.answers[1]))
        winner = {"first": stored.first, "second": stored.second, "tie": TIE, None: None}[found.side]
        counts[stored.judge]["replies"] += 1
        if (found.status, winner) == (stored.status, stored.winner):
            return None
        place = stored.item, f"{stored.first} v {stored.second}", stored.judge, stored.repeat
        record(place, (stored.status, found.status), *(one and {"winner": one} for one in (stored.winner, winner)))
        return found.status, winner

    def read_choice(stored: StoredChoice) -> tuple[Answer, float | None] | None:
        answer = Answer(*read_answer(stored.item, stored.finish, stored.reply))
        score = choice_score(stored.item, answer.text or "") if answer.status == "ok" else None
        counts[EXACT_MATCH]["replies"] += 1
        if (answer, score) == (stored.answer, stored.score):
            return None
        scores = (one is not None and {CORRECT: one} for one in (stored.score, score))
        record((stored.item.id, stored.model, EXACT_MATCH, 0), (stored.answer.status, answer.status), *scores)
        return answer, score

    reread(database, read, partial(reread_pairs, read=read_pair), partial(reread_choices, read=read_choice))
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
