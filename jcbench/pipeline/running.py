"""Running a study: every model at its own pace, and each judge as soon as there are answers for it."""

import asyncio
import gc
from collections import Counter, defaultdict
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..backends.batch import batch_api, has_batch_api
from ..backends.budget import Budget
from ..errors import counted, listing
from ..language import Note
from ..spec.study import Study
from ..store import reader
from ..store.ledger import Ledger
from ..store.loading import judged_slots
from ..store.records import Role
from ..store.writer import Writer, writing
from . import reuse, worklist
from .batching import Batching, budget_share
from .broken_replies import broken_replies, unsettled_choices
from .current_setup import select
from .hidden_work import now_hidden
from .outcome import Outcome, caution, shortfall
from .planning import load_ledger
from .preflight import check_run
from .relevance_filter import most_relevant
from .resolved_study import ResolvedStudy, resolve_study
from .scope import Scope
from .sending import Progress, RunState, Sender

FOLD_SECONDS = 30.0
SYNC_SECONDS = 0.1  # a written reply survives a kill at once, and a power cut after the next sync

_Awaited = dict[str | None, list[asyncio.Task[None]]]  # what each part of a judge's work waits for


def run_study(study: Study, database: Path, scope: Scope, progress: Progress) -> Outcome:
    check_run(study, load_ledger(database, study), scope)
    with writing(database) as writer:
        writer.fold()
        with reader.reading(database) as connection:
            ledger, shown = Ledger.load(connection, writer, study), judged_slots(connection)
        run = _Run(resolve_study(study, ledger, scope), ledger, writer, scope, progress)
        change = ledger.begin_run(study)
        with _frozen_heap():
            _block_on(run.everything())
        ledger.end_run(change, study, run.outcome.sent)
        if not writer.fold():
            template = (
                "{db} could not be written to; another program may hold it, or the disk is full. Every reply "
                "is safe in {name}.journal, which the next jcbench command folds in."
            )
            run.outcome.note(Note("journal_not_folded", template, db=database, name=database.name))
        for note in now_hidden(shown, database):
            run.outcome.note(note)
        return run.outcome


@contextmanager
def _frozen_heap() -> Iterator[None]:
    """litellm is a million objects that never die, which the garbage collector would walk again and again."""
    frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not frozen:
            gc.unfreeze()


def _block_on(work: Coroutine[Any, Any, None]) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        running = False
    else:
        running = True
    try:
        if not running:
            return asyncio.run(work)
        # A notebook's own event loop is running in this thread.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner, ThreadPoolExecutor(1) as pool:
            loop = runner.get_loop()
            task = loop.create_task(work)
            try:
                return pool.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
                pool.submit(runner.close).result()
    except ExceptionGroup as group:
        error: Exception = group
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from None


class _Run:
    def __init__(
        self, resolved: ResolvedStudy, ledger: Ledger, writer: Writer, scope: Scope, progress: Progress
    ) -> None:
        self.resolved, self.ledger, self.writer, self.scope = resolved, ledger, writer, scope
        self.wanted, self.outcome = scope.wanted(resolved.items), Outcome()
        self.shared = RunState(ledger, Budget(scope.budget), self.outcome, progress)
        self.batchings: dict[str, Batching] = {}
        # Two names for one model share calls, so the second waits for the first one's replies.
        self.turns: dict[tuple[Role, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def everything(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                saving = [group.create_task(self._keep_syncing()), group.create_task(self._keep_folding())]
                await self._stages()
                for task in saving:
                    task.cancel()
        finally:
            for backend in self.resolved.backends.values():
                backend.close()
            for batching in self.batchings.values():
                await batching.api.close()

    async def _stages(self) -> None:
        self._open_batch_apis()
        for name in self.resolved.raters:
            await self._work("rater", name)
        if self.scope.only != "rate":
            self.resolved = most_relevant(self.resolved, self.ledger)
            self.wanted = self.scope.wanted(self.resolved.items)
            self.outcome.notes[:0] = self.resolved.notes
            select(self.resolved, self.ledger)
            async with asyncio.TaskGroup() as group:
                answering = {name: group.create_task(self._work("answerer", name)) for name in self.resolved.answerers}
                answers = list(answering.values())
                rewording = [
                    group.create_task(self._work("rewriter", n, answers)) for n in self.resolved.named("rewriter")
                ]
                awaited: _Awaited = {name: [task] for name, task in answering.items()}
                awaited[worklist.LAST] = answers + rewording
                for name in self.resolved.judges:
                    group.create_task(self._judge(name, awaited))
                for name in self.resolved.comparers:
                    group.create_task(self._work("comparer", name, answers))
            self._score_choices()
        self._closing_notes()

    async def _keep_syncing(self) -> None:
        while True:
            await asyncio.sleep(SYNC_SECONDS)
            if self.writer.journal.unsynced:
                await asyncio.to_thread(self.writer.journal.sync)

    async def _keep_folding(self) -> None:
        while True:
            await asyncio.sleep(FOLD_SECONDS)
            self.writer.fold()

    def _open_batch_apis(self) -> None:
        hosted = [name for name in self.resolved.backends if not self.resolved.models[name].is_local]
        share = budget_share(self.resolved.backends, [n for n in hosted if has_batch_api(self.resolved.backends[n])])
        left_open = {batch.identity for batch in self.ledger.batches}
        for name, backend in self.resolved.backends.items():
            if (self.scope.batch or self.resolved.identities[name] in left_open) and (api := batch_api(backend)):
                self.batchings[name] = Batching(name, api, self.ledger, self.shared.budget, share)
        if self.scope.batch and (live := [name for name in hosted if name not in self.batchings]):
            template = "No batch API is known for {names}: such calls go one by one, at full price."
            self.outcome.note(Note("no_batch_api", template, names=listing(live)))

    def _sender(self, role: Role, name: str) -> Sender:
        sender = Sender(role, name, self.resolved.backends[name], self.batchings.get(name), self.shared)
        sender.in_batches = self.scope.batch and name in self.batchings
        return sender

    async def _work(self, role: Role, name: str, after: Sequence[asyncio.Task[None]] = ()) -> None:
        sender, identity = self._sender(role, name), self.resolved.identities[name]
        if after:
            await asyncio.wait(after)
        async with self.turns[role, identity]:
            await sender.resume(identity)
            await sender.send(partial(worklist.tasks, self.resolved, self.ledger, role, name), self.wanted)
        self._count_results(sender)

    async def _judge(self, name: str, awaited: _Awaited) -> None:
        """Takes the answerers as they finish, so that a slow one holds up nobody."""
        sender, identity, models = self._sender("judge", name), self.resolved.identities[name], self.resolved.models
        waiting = worklist.expected_judgments(self.resolved, self.ledger, name, self.wanted)
        # A batch takes up to a day whatever its size, and a local model is slow to load again.
        first = [
            task
            for part in waiting
            for task in awaited.get(part, ())
            if sender.in_batches or (models[name].is_local and (part is None or models[part].is_local))
        ]
        if first:
            await asyncio.wait(first)
        while waiting:
            busy = {part: [task for task in awaited.get(part, ()) if not task.done()] for part in waiting}
            if not (ready := [part for part in waiting if not busy[part]]):
                await asyncio.wait({task for part in busy for task in busy[part]}, return_when=asyncio.FIRST_COMPLETED)
                continue
            waiting = {part: count for part, count in waiting.items() if busy[part]}
            async with self.turns["judge", identity]:
                await sender.resume(identity)
                tasks = partial(worklist.tasks, self.resolved, self.ledger, "judge", name, ready)
                await sender.send(tasks, self.wanted, sum(waiting.values()))
        self._count_results(sender)

    def _score_choices(self) -> None:
        named = worklist.score_choices(self.resolved, self.ledger)
        self.outcome.scored += sum(map(len, named.values()))
        self.outcome.notes += unsettled_choices(named)

    def _count_results(self, sender: Sender) -> None:
        role, name, counts = sender.role, sender.name, Counter[str]()
        for task in worklist.tasks(self.resolved, self.ledger, role, name):
            if task.item.id in self.wanted:
                stored = task.stored(self.ledger)
                unasked = stored and stored[1] != "error" and sender.stopped and reuse.needed(self.ledger, task)
                counts["not sent" if stored is None or unasked else stored[1]] += 1
        self.outcome.left += counts["error"] + counts["not sent"]
        self.outcome.scored += counts["ok"] if role in ("judge", "comparer") else 0
        for text in sender.backend.cautions() if sender.used else []:
            self.outcome.note(caution(name, text))
        if counts["ok"] < counts.total():
            self.outcome.note(shortfall(role, name, self.resolved.models[name], counts, sender.error, sender.stopped))
        if counts["unparsed"]:
            self.outcome.notes += broken_replies(
                name, worklist.tasks(self.resolved, self.ledger, role, name), self.ledger
            )

    def _closing_notes(self) -> None:
        budget = self.shared.budget
        if budget.reached:
            self.outcome.budget_reached = True
            unsure = budget.spent - self.outcome.cost_usd
            template = (
                "The budget of ${budget:g} is reached. A call is sent only if its dearest outcome fits, so a "
                "lower max_tokens lets more of a budget be used."
            )
            note = Note("budget_reached", template, budget=budget.limit)
            aside = f"${unsure:.4f} is set aside for calls whose bill is unknown."
            self.outcome.note(note.then(aside) if unsure > 1e-6 else note)
        if batches := self.ledger.batches:
            names = listing(sorted({batch.model for batch in batches}))
            template = "Still open: {batches}, which a run with {names} collects."
            self.outcome.note(Note("open_batches", template, batches=counted(len(batches), "batch", "es"), names=names))
