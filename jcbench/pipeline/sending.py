"""One model's calls in one role: sent, and each reply kept before it is read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ..backends import Backend
from ..backends.batch.batch_api import Ended
from ..backends.budget import Budget
from ..backends.protocol import Stopped
from ..errors import counted
from ..language import Note
from ..spec.calls import Reply, Request, Sent
from ..spec.thinking import split_thinking
from ..store.ledger import Ledger
from ..store.records import Call, Role
from . import reuse
from .batching import Batching, NoBatchApi
from .outcome import Outcome
from .tasks import Task

Progress = Callable[[str, int, int], None]
"""Told a label, how many of its tasks have ended, and how many there are. The total may change."""

_VERBS = {"rater": "rates", "answerer": "answers", "rewriter": "rewords", "judge": "judges", "comparer": "compares"}
_VERBS["checker"] = "judges afresh"


@dataclass(frozen=True)
class RunState:
    """What all of a run's senders have in common."""

    ledger: Ledger
    budget: Budget
    outcome: Outcome
    progress: Progress


class Sender:
    def __init__(self, role: Role, name: str, backend: Backend, batching: Batching | None, shared: RunState) -> None:
        self.role, self.name, self.backend, self.batching, self.shared = role, name, backend, batching, shared
        self.ledger, self.label = shared.ledger, f"{name} {_VERBS[role]}"
        self.in_batches, self.used, self.stopped = False, False, False
        self.error: str | None = None
        self._waiting: dict[str, list[Task]] = {}  # by call; identical answers share a judge's
        self._counted: set[str] = set()
        self._ended, self._total, self._unreadable = 0, 0, False

    async def resume(self, identity: str) -> None:
        """Collects what an earlier run left open, with or without --batch, so that it is not bought twice."""

        async def keep(sent: Sent, ended: Ended) -> None:
            self._keep(sent, ended.reply)

        batches = [batch for batch in self.ledger.batches if (batch.identity, batch.role) == (identity, self.role)]
        if batches and self.batching and not self.stopped:
            self.shared.progress(label := f"{self.label}, in {counted(len(batches), 'earlier batch', 'es')}", 0, 1)
            try:
                await self.batching.resume(batches, keep)
                self.shared.progress(label, 1, 1)
            except Stopped as cause:
                self.stopped, self.error = True, str(cause)

    async def send(self, tasks: Callable[[], Iterable[Task]], wanted: set[str], to_come: int = 0) -> None:
        """`tasks` is gone through more than once. `to_come` is how many more a later call is likely to bring."""
        ledger, before = self.ledger, self.ledger.last_seq

        def failed_earlier(task: Task) -> bool:
            stored = task.stored(ledger)
            return stored is not None and stored[1] == "error" and (stored[0] or 0) <= before

        def unreadable(task: Task) -> bool:
            stored = task.stored(ledger)
            return stored is not None and stored[1] == "unparsed"

        due, retries, pending = 0, 0, False
        for task in (task for task in tasks() if not reuse.is_final(ledger, task)):
            due, retries, pending = due + (task.item.id in wanted), retries + failed_earlier(task), True
        self._total, target = self._ended + due + to_come, self._ended + due
        if not pending:
            return

        def first_tries() -> Iterator[Task]:
            # Calls that failed before go last, the longest untried first, so that a few bad ones starve no others.
            yield from (task for task in tasks() if not (retries and failed_earlier(task)))
            yield from sorted(
                filter(failed_earlier, tasks() if retries else ()), key=lambda task: task.stored(ledger) or ()
            )

        await self._complete(self._requests(first_tries(), wanted))
        if self._unreadable:
            self._unreadable = False
            await self._complete(self._requests(filter(unreadable, tasks()), wanted))
        if self._ended and not self.stopped and self._ended < target:  # stored replies served the rest
            self._ended = target
            self.shared.progress(self.label, self._ended, self._total)

    def _requests(self, tasks: Iterable[Task], wanted: set[str]) -> Iterator[Request]:
        for task, request in reuse.outstanding(self.ledger, tasks, wanted):
            if self.stopped:
                continue
            if not self.used:
                self.used = True
                self.shared.progress(self.label, 0, self._total)
            same_call = self._waiting.setdefault(request.key, [])
            same_call.append(task)
            if len(same_call) == 1:
                yield request

    async def _complete(self, requests: Iterator[Request]) -> None:
        try:
            live: Iterable[Request] = requests
            if self.in_batches and self.batching:
                live = await self._batched(self.batching, list(requests))
            await self.backend.complete(live, self._deliver, self.shared.budget)
        except Stopped as cause:
            self.stopped, self.error = True, self.error if self.stopped else str(cause)
            for _ in requests:  # stored replies may still serve some of the rest
                pass
        self._waiting.clear()
        self._counted.clear()

    async def _batched(self, batching: Batching, requests: list[Request]) -> list[Request]:
        """Returns those that must go one by one."""
        apart = [request for request in requests if request.plain and self.backend.continues_text()]
        try:
            together = (request for request in requests if not (request.plain and self.backend.continues_text()))
            await batching.complete(
                self.role, together, self._deliver, lambda text: self.shared.progress(f"{self.label} ({text})", 1, 1)
            )
        except NoBatchApi:
            self.in_batches = False
            template = "'{name}': its server takes no batches, so its calls went one by one."
            self.shared.outcome.note(Note("batches_refused", template, name=self.name))
            return requests
        return apart

    def _keep(self, sent: Sent, reply: Reply) -> Call:
        if reply.finish == "ok" and not split_thinking(reply.text).finished:
            reply = replace(reply, finish="truncated")
        call, outcome = self.ledger.add_call(self.name, self.role, sent, reply), self.shared.outcome
        outcome.sent += 1
        outcome.cost_usd += reply.cost_usd or 0
        outcome.unpriced += reply.cost_usd is None and reply.finish != "error"
        self.error = reply.error if reply.finish == "error" and not self.stopped else self.error
        return call

    async def _deliver(self, request: Request, reply: Reply) -> None:
        call, key = self._keep(request.sent(reply.structured), reply), request.key
        tasks = self._waiting[key] if call.finish == "error" else self._waiting.pop(key)  # a failure may be retried
        for task in tasks:
            self._unreadable |= task.record(self.ledger, call) == "unparsed" and not request.attempt
        if key not in self._counted:
            self._ended = min(self._ended + len(tasks) * (not request.attempt), self._total)
            self.shared.progress(self.label, self._ended, self._total)
        (self._counted.add if call.finish == "error" else self._counted.discard)(key)
