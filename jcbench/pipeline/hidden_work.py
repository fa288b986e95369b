"""Saying which judgments a study file takes out of the views: in a plan beforehand, and after a run."""

from collections import Counter
from pathlib import Path

import numpy as np

from ..errors import listing
from ..language import Note
from ..spec.rubric import rubric_key
from ..store import reader
from ..store.ledger import Ledger
from ..store.loading import Slots, judged_slots, shown_judgments
from .resolved_study import ResolvedStudy


def would_hide(resolved: ResolvedStudy, ledger: Ledger, database: Path) -> list[Note]:
    """`ledger` has the study selected. What the run would judge again is replaced, and not missed."""
    wanted, names, hidden = resolved.scope.wanted(resolved.items), ledger.study_names, Counter[str]()
    with reader.reading(database) as connection:
        shown = shown_judgments(connection)
    for one in shown:
        judge, model = names.in_study("judge", one.judge), one.model and names.in_study("model", one.model)
        selection, item = ledger.selections[one.role, judge], ledger.items.get(one.item)
        chosen = selection.rubrics
        now = item and (item.version, selection.setup, chosen.get(rubric_key(chosen, item.fields)))
        asked = judge in resolved.named(one.role) and one.item in wanted and model in (None, *resolved.judged)
        again = asked and (one.experiment is None or one.item in resolved.experiments.get(one.experiment, ()))
        if now != (one.item_version, one.setup, one.rubric) and not again:
            hidden[one.label] += one.judgments
    template = (
        "This would hide earlier judgments that are of another version of an item, rubric or judge: {counts}. They "
        "are kept, and come back with the study file that made them."
    )
    return [Note("would_hide_judgments", template, counts=_counts(hidden))] if hidden else []


def now_hidden(before: Slots, database: Path) -> list[Note]:
    if not before:
        return []
    with reader.reading(database) as connection:
        now = judged_slots(connection)
    hidden = +Counter({label: len(np.setdiff1d(slots, now.get(label, slots[:0]))) for label, slots in before.items()})
    template = (
        "Some earlier judgments were of another version of an item, answer, rubric or judge, and the views no longer "
        "show them: {counts}. They are kept, and come back with the study file that made them."
    )
    return [Note("judgments_hidden", template, counts=_counts(hidden))] if hidden else []


def _counts(hidden: Counter[str]) -> str:
    return listing(f"{label} {count:,}" for label, count in sorted(hidden.items()))
