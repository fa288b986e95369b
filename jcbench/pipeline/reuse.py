"""Which tasks a stored reply can serve, so that none is bought twice."""

from collections.abc import Callable, Iterable, Iterator

from ..spec.calls import Request
from ..store.ledger import Ledger
from ..store.records import Call
from .tasks import AnswerTask, RatingTask, Task


def reusable(ledger: Ledger, request: Request, broken: Callable[[Call], bool] = lambda _: False) -> Call | None:
    """A stored reply that this request need not be sent again for.

    A complete one serves under any limit that it would have fitted in. A cut-off or `broken` one serves until the
    limit is raised; leaving the limit to the provider after setting one, or the reverse, counts as raising it.
    """
    limit, cut_off = request.model.max_tokens, None
    for call in ledger.calls.get(request.key) or []:
        if call.finish != "truncated" and not broken(call):
            needed = call.output_tokens or len(call.reply.encode())  # no token is shorter than a byte
            if limit is None or min(needed, call.max_tokens or needed) <= limit:
                return call
        elif limit == call.max_tokens or (limit and call.max_tokens and limit < call.max_tokens and not cut_off):
            cut_off = call
    return cut_off


def is_final(ledger: Ledger, task: Task) -> bool:
    """Known without building the prompt: a slot fixes all that goes into its call. A rating has no such slot."""
    stored = None if isinstance(task, RatingTask) else task.stored(ledger)
    return stored is not None and stored[1] in ("ok", "refused", "out_of_scale")


def needed(ledger: Ledger, task: Task) -> Request | None:
    """Fills the task in from stored replies as far as they go, and returns what must still be sent."""
    if is_final(ledger, task):
        return None
    found, missing = None, None
    for request in task.requests():
        call = reusable(ledger, request, task.is_broken) if isinstance(task, AnswerTask) else reusable(ledger, request)
        if call is None:
            missing = request
            break
        found = call, task.status_of(call)
        if found[1] != "unparsed":
            break
    stored = task.stored(ledger)
    failed_since = missing and stored and stored[1] == "error"
    if found and stored != (found[0].seq, found[1]) and not failed_since:
        task.record(ledger, found[0])
    return missing


def outstanding(ledger: Ledger, tasks: Iterable[Task], wanted: set[str]) -> Iterator[tuple[Task, Request]]:
    """Fills in whatever stored replies can, and gives the rest for the `wanted` items."""
    for task in tasks:
        if (request := needed(ledger, task)) and task.item.id in wanted:
            yield task, request
