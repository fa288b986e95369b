"""What came of a run."""

from collections import Counter
from dataclasses import dataclass, field

from ..errors import counted
from ..language import Note
from ..spec.models import Model
from ..store.records import Role

_NOUNS = {
    "rater": "rating",
    "answerer": "answer",
    "rewriter": "rewording",
    "judge": "judgment",
    "comparer": "comparison",
}


@dataclass
class Outcome:
    """`left` counts the answers and judgments that running again would send: those failed or never sent."""

    sent: int = 0  # requests, retries included
    left: int = 0
    cost_usd: float = 0.0  # of the calls whose price is known
    unpriced: int = 0
    scored: int = 0  # the study's judgments and comparisons that have a score or a verdict, earlier ones included
    budget_reached: bool = False
    notes: list[Note] = field(default_factory=list)

    def note(self, note: Note) -> None:
        if note not in self.notes:
            self.notes.append(note)


def shortfall(role: Role, name: str, model: Model, counts: Counter[str], error: str | None, stopped: bool) -> Note:
    """Why a model has not done all that it was asked, and what would help."""
    failed = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()) if status != "ok")
    asked = counted(counts.total(), _NOUNS[role])
    note = Note("shortfall", "'{name}', of {asked}: {failed}.", name=name, asked=asked, failed=failed)
    if counts["truncated"]:
        limit = model.max_tokens or "the provider's default"
        note = note.then(f"Raise max_tokens in its params (now {limit}) to send the truncated ones again.")
    if counts["unparsed"] and role != "answerer" and model.is_local and model.scoring == "text":
        note = note.then('With scoring = "digits", a local judge always gives a valid score.')
    if error and (counts["error"] or counts["not sent"] or stopped):
        note = note.then(f"{'It was stopped' if stopped else 'The last error'}: {error[:400]}")
        if model.api_base and not model.api_key_env and "uthentication" in error:
            note = note.then("A key goes to an api_base only if api_key_env names it.")
    return note


def caution(name: str, text: str) -> Note:
    """What a model's backend has to say of it."""
    return Note("model_caution", "'{name}': {text}.", name=name, text=text)
