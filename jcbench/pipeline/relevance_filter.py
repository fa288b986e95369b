"""Choosing the JamC-QA questions that are most relevant to the benchmark's themes."""

from dataclasses import replace

from ..errors import counted
from ..language import Note
from ..spec.jamcqa import AXES
from ..store.ledger import Ledger
from . import reuse, worklist
from .resolved_study import ResolvedStudy


def most_relevant(resolved: ResolvedStudy, ledger: Ledger, stand_in: bool = False) -> ResolvedStudy:
    """The study with only the questions that are kept; earlier choices are withdrawn, so that two never mix.

    A choice among some of the questions would change once the rest are rated, so none is made until all are.
    Until then a plan, with `stand_in`, counts the first ones in their place.
    """
    jamcqa = resolved.study.jamcqa
    if jamcqa is None or jamcqa.obstacle or not resolved.answerers:
        return resolved
    qids, notes = [question.qid for question in jamcqa.questions], list[Note]()
    if jamcqa.rater is not None:
        unrated = sum(
            bool(reuse.needed(ledger, task)) for task in worklist.tasks(resolved, ledger, "rater", jamcqa.rater)
        )
        if unrated:
            template = "JamC-QA's questions are chosen, and asked, once all are rated; {count:,} are not yet."
            waiting = Note("questions_unrated", template, count=unrated)
            return _with_questions(resolved, qids[: jamcqa.keep] if stand_in else [], [] if stand_in else [waiting])
        qids, notes = _best({qid: ledger.relevance[qid, jamcqa.rater].score for qid in qids}, jamcqa.keep)
    resolved = _with_questions(resolved, qids, notes)
    if not qids:
        return resolved  # a rater that gave no rating at all does not undo an earlier choice
    imported = ledger.imported_items()
    axes, kept = {item.fields["axis"] for item in jamcqa.items}, {item.id for item in resolved.items} | imported
    ours = [item for item in ledger.items.values() if "qid" in item.fields and item.fields.get("axis") in AXES.values()]
    ledger.withdraw_items([item.id for item in ours if item.fields["axis"] in axes and item.id not in kept])
    return resolved


def _best(ratings: dict[str, float | None], keep: int) -> tuple[list[str], list[Note]]:
    """The highest rated, by a stable sort."""
    scores = {qid: score for qid, score in ratings.items() if score is not None}
    ordered = sorted(scores, key=lambda qid: -scores[qid])
    kept = ordered[:keep]
    rated = counted(len(ratings), "question")
    template = "JamC-QA: the {kept:,} most relevant of {rated} are asked."
    note = Note("most_relevant", template, kept=len(kept), rated=rated)
    if tied := [qid for qid in ordered[keep:] if scores[qid] == scores[kept[-1]]]:
        note = note.then(f"Another {len(tied):,} were rated {scores[kept[-1]]:g} too, and came later in the data set.")
    if len(scores) < len(ratings):
        note = note.then(f"{len(ratings) - len(scores):,} got no valid rating, and could not be chosen.")
    return kept, [note]


def _with_questions(resolved: ResolvedStudy, qids: list[str], notes: list[Note]) -> ResolvedStudy:
    assert resolved.study.jamcqa is not None
    kept = set(qids)
    dropped = {item.id for item in resolved.study.jamcqa.items if item.fields["qid"] not in kept}
    return replace(
        resolved, items=[item for item in resolved.items if item.id not in dropped], notes=resolved.notes + notes
    )
