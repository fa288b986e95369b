"""What a run says of replies without a final text, and of multiple-choice replies that settle on nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ..errors import listing
from ..language import Note
from ..spec.thinking import Fault, fault_of
from ..store.ledger import Ledger
from . import reuse
from .tasks import AnswerTask, Task

_CAUSES: dict[Fault, tuple[str, str]] = {
    "empty": ("empty", "Check its chat template, and any stop in its params."),
    "reasoning_only": (
        "with reasoning only and no final text",
        "Its server's reasoning parser may have taken the whole reply for thinking.",
    ),
    "leaked": ("with leaked thinking", "Serve it with the reasoning parser that its makers name."),
}


def broken_replies(name: str, tasks: Iterable[Task], ledger: Ledger) -> Iterator[Note]:
    faults, advice = Counter[Fault | None](), []
    for task in (task for task in tasks if (stored := task.stored(ledger)) and stored[1] == "unparsed"):
        call = reuse.reusable(ledger, next(task.requests()))
        faults[call and fault_of(call.reply)] += 1
        advice = ["They are not judged, and raising its max_tokens sends them again."] * isinstance(task, AnswerTask)
    if found := [fault for fault in _CAUSES if faults[fault]]:
        counts = ", ".join(f"{faults[fault]:,} {_CAUSES[fault][0]}" for fault in found)
        note = Note("broken_replies", "'{name}' gave broken replies: {counts}.", name=name, counts=counts)
        yield note.then(*(_CAUSES[fault][1] for fault in found), *advice)


def unsettled_choices(named: Mapping[str, list[set[int]]]) -> Iterator[Note]:
    """`named` has the choices that each model's replies put forward."""
    kinds = (
        ("no_choice_named", "Replies that name no choice count as wrong: {counts}.", 0),
        ("several_choices_named", "Replies that name several choices and settle on none count as wrong: {counts}.", 2),
    )
    for kind, template, size in kinds:
        sizes = {name: [min(len(found), 2) for found in own] for name, own in named.items()}
        if counts := [f"{name} {own.count(size):,} of {len(own):,}" for name, own in sizes.items() if size in own]:
            yield Note(kind, template, counts=listing(counts))
