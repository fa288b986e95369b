"""Sending a model's calls as batches: each on record before it leaves, and never submitted twice."""

import asyncio
import json
import secrets
import time
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TypeVar

from ..backends import Backend, retrying
from ..backends.batch.batch_api import DISCOUNT, BatchApi, Ended, Line, QueueFull, Rejected
from ..backends.budget import Budget
from ..backends.protocol import Deliver, Stopped
from ..spec.calls import Reply, Request, Sent, tokens_in
from ..spec.models import Model
from ..store.batches import Batch
from ..store.ledger import Ledger
from ..store.records import Role

ROUNDS = 3  # in one run, for requests that expire or meet a passing failure
FIRST_POLL, LONGEST_POLL = 0.5, 60.0  # seconds
LISTING_DELAY = 10.0  # seconds for a batch whose `create` failed to show in the provider's list, if it ever will
KEPT_DAYS = 29  # then the providers delete a batch's results
FIRST_LIMIT = 4096  # tokens of output, under a budget, for a model that has no max_tokens
_LEAST_LIMIT, _LIMIT_GROWTH = 1024, 4
_QUEUE_MARGIN = 0.8  # of an account's limit on queued tokens, which are only estimated here
_PATIENCE = 600.0  # seconds that one question to the provider is retried for
_MARGIN = 0.98  # of a provider's limit on bytes

T = TypeVar("T")
Keep = Callable[[Sent, Ended], Awaitable[None]]


class NoBatchApi(Exception):
    """The server speaks the provider's protocol, but takes no batches."""


class _NotFound(Stopped):
    def __init__(self) -> None:
        super().__init__(
            "the provider does not know an open batch. Run with the key that submitted it; after "
            f"{KEPT_DAYS} days, when no provider still holds it, its calls are sent again."
        )


def budget_share(backends: Mapping[str, Backend], in_batches: Container[str]) -> float:
    """An equal part for each priced model that sends batches, and one for all the others, whose calls end soon."""
    priced = [name for name, backend in backends.items() if backend.cost(1, 1)]
    return 1 / max(1, len({name if name in in_batches else None for name in priced}))


def _input_tokens(request: Request) -> int:
    return sum(tokens_in(message["content"]) for message in request.messages) + 1


class Batching:
    def __init__(self, name: str, api: BatchApi, ledger: Ledger, budget: Budget, share: float) -> None:
        """`share` is the part of the budget that its open batches may tie up, so that other models can go on."""
        self.share = share
        self.name, self.api, self.ledger, self.budget = name, api, ledger, budget
        self._queue: float | None = None  # the input tokens to have queued at once, if the provider has refused more
        self._least_queue = 0.0  # what is tried again after a success, in case others had filled the queue
        self._first_limit = FIRST_LIMIT
        self._limits: dict[str, int] = {}  # raised, for the calls that were cut off at a lower one
        self._stop: str | None = None

    async def resume(self, batches: list[Batch], keep: Keep) -> None:
        """Waits for an earlier run's batches, and keeps their replies whether or not they are still wanted."""
        for batch in batches:
            try:
                await self._collect(batch, keep)
            except QueueFull as full:
                self._queue = full.limit and _QUEUE_MARGIN * full.limit
            except _NotFound:
                if time.time() - batch.opened < KEPT_DAYS * 86400:
                    raise
                self.ledger.mark_batch(batch, "abandoned")
        self._stop_if_told()

    def _stop_if_told(self) -> None:
        if self._stop:
            raise Stopped(self._stop)

    async def complete(
        self, role: Role, requests: Iterable[Request], deliver: Deliver, say: Callable[[str], None]
    ) -> None:
        waiting = {request.key: request for request in requests}
        rounds = dict.fromkeys(waiting, 0)
        while waiting and not self._stop:
            again = await self._round(role, waiting, rounds, deliver, say)
            waiting |= again
        self._stop_if_told()

    async def _round(
        self,
        role: Role,
        waiting: dict[str, Request],
        rounds: dict[str, int],
        deliver: Deliver,
        say: Callable[[str], None],
    ) -> dict[str, Request]:
        """Takes the requests that it sends out of `waiting`, and returns those to send again."""
        sending = {request.key: request for request in self._limited(list(waiting.values()))}
        batches, reserved = await self._affordable(role, list(sending.values()))
        if (size := sum(len(lines) for _, lines in batches)) < len(waiting):
            limit = "the account's queue" if self._queue else "the budget"
            say(f"{limit} covers {size:,} of {len(waiting):,} calls at a time")
        structured, costs, again, lengths = self.api.backend.structured, [], {}, []

        async def keep(sent: Sent, ended: Ended) -> None:
            request, limited = waiting.pop(sent.key), sending[sent.key]
            reply = replace(ended.reply, structured=structured and bool(request.schema))
            costs.append(self._most(limited) * (reply.finish != "error") if reply.cost_usd is None else reply.cost_usd)
            lengths.append(reply.output_tokens or 0)
            if refused_schema := reply.structured and retrying.mentions_schema(reply.error):
                self.api.backend.forgo_schemas()
            if reply.finish == "truncated" and sent.max_tokens and limited is not request:
                self._limits[sent.key], again[sent.key] = _LIMIT_GROWTH * sent.max_tokens, request
                reply = replace(
                    reply, finish="error", error=f"cut off at {sent.max_tokens:,} tokens, to fit the budget"
                )
            else:
                rounds[sent.key] += 1
                if (ended.again or refused_schema) and rounds[sent.key] < ROUNDS:
                    again[sent.key] = request
            await deliver(limited, reply)

        try:
            refusals = await self._exchange(batches, keep)
        finally:  # a batch that is left open may yet cost all that it could
            still_open = any(batch in self.ledger.batches for batch, _ in batches)
            self.budget.release(reserved, reserved if still_open else sum(costs))
        if any(lengths):
            self._first_limit = max(_LEAST_LIMIT, 2 * max(lengths))
        if refusals:
            batch, full = refusals[0]
            self._shorten_queue([sending[sent.key] for sent in batch.requests], full)
        elif self._queue:
            self._queue = max(self._queue, self._least_queue)
        return again

    async def _exchange(self, batches: list[tuple[Batch, list[Line]]], keep: Keep) -> list[tuple[Batch, QueueFull]]:
        """Returns the batches for which the account's queue had no room. None of their requests was run."""
        refusals = []
        for batch, lines in batches:
            try:
                await self._submit(batch, lines)
            except QueueFull as full:
                refusals.append((batch, full))
        for batch in [batch for batch, _ in batches if batch.remote]:
            try:
                await self._collect(batch, keep)
            except QueueFull as full:
                refusals.append((batch, full))
        return refusals

    def _shorten_queue(self, refused: list[Request], full: QueueFull) -> None:
        if len(refused) == 1:
            raise Stopped(f"the account's batch queue has no room for one more call ({full})")
        tokens, allowed = sum(map(_input_tokens, refused)), _QUEUE_MARGIN * (full.limit or 0)
        self._queue, self._least_queue = allowed if 0 < allowed < 0.9 * tokens else tokens / 2, allowed / 8

    def _limited(self, requests: list[Request]) -> list[Request]:
        """Without max_tokens a call could cost dollars, and few would fit in a budget. So each starts at a limit."""
        backend = self.api.backend
        params, most = backend.model.params, backend.prices and backend.prices.most_output
        # Claude's budget for thinking must lie within the limit.
        thinks = backend.endpoint.provider == "anthropic" and params.keys() & {"thinking", "reasoning_effort"}
        if (
            not most
            or thinks
            or "max_tokens" in params
            or sum(map(self._most, requests)) <= self.budget.room(self.share)
        ):
            return requests

        @cache
        def model(limit: int) -> Model:
            return backend.model.model_copy(update={"params": params | {"max_tokens": limit}})

        limits = (self._limits.get(request.key, self._first_limit) for request in requests)
        return [
            replace(request, model=model(limit)) if limit < most else request
            for request, limit in zip(requests, limits, strict=True)
        ]

    def _most(self, request: Request) -> float:
        return DISCOUNT * self.api.backend.most(request) if self.budget.limit is not None else 0.0

    async def _affordable(self, role: Role, requests: list[Request]) -> tuple[list[tuple[Batch, list[Line]]], float]:
        """As many of the requests as the budget allows at their worst, in batches within the provider's limits."""
        first = self._most(requests[0])
        if not await self.budget.reserve(first):
            raise Stopped(self.budget.refusal(first))
        self.budget.release(first, 0)
        batches: list[tuple[Batch, list[Line]]] = []
        reserved, size, queued, room = 0.0, 0, 0, self.budget.room(self.share)
        for request in requests:
            queued += _input_tokens(request) if self._queue else 0
            if batches and (reserved + self._most(request) > room or queued > (self._queue or 0)):
                break
            reserved += self._most(request)
            line = self.api.line("", request)
            length = len(json.dumps(line)) + 64
            if (
                not batches
                or len(batches[-1][1]) == self.api.most_requests
                or size + length > _MARGIN * self.api.most_bytes
            ):
                batches.append((Batch(secrets.token_hex(8), self.name, request.identity, role, []), []))
                size = 0
            (batch, lines), size = batches[-1], size + length
            lines.append(line | {"custom_id": batch.custom_id(len(lines))})
            batch.requests.append(request.sent(bool(request.schema) and self.api.backend.structured))
        await self.budget.reserve(reserved)  # at once: nothing has run since it was seen to be free
        return batches, reserved

    async def _submit(self, batch: Batch, lines: list[Line]) -> None:
        self.ledger.open_batch(batch)
        attempts = retrying.Attempts(_PATIENCE)
        while batch.remote is None:
            try:
                batch.remote = await self.api.submit(batch.label, lines)
            except QueueFull:
                self.ledger.mark_batch(batch, "abandoned")
                raise
            except Exception as error:  # the two SDKs' errors share no base class
                status = getattr(error, "status_code", None) or 500
                if status >= 500 or status == 408:  # it may have arrived all the same
                    batch.remote = await self._find(batch)
                if batch.remote is None and (wait := attempts.wait_after(error)) is not None:
                    await asyncio.sleep(wait)
                elif batch.remote is None:
                    self.ledger.mark_batch(batch, "abandoned")
                    if status in (404, 405) and self.api.backend.model.api_base:
                        raise NoBatchApi from None
                    raise self._stopped("a batch was not accepted", error) from None
        self.ledger.mark_batch(batch, "submitted")

    async def _find(self, batch: Batch) -> str | None:
        """The provider's id of a batch that was sent with no word back. None if it never arrived."""
        deadline, others = time.monotonic() + LISTING_DELAY, set[str]()
        while True:
            last = time.monotonic() >= deadline
            try:
                listed = await self._ask(lambda: self.api.candidates(batch.label, len(batch.requests)))
            except _NotFound:
                return None  # a server with no list of batches has none
            others |= {other.remote for other in self.ledger.batches if other.remote}
            for remote in listed:
                if remote not in others and await self._is_ours(batch, remote):
                    return remote
                others.add(remote)
            if last:
                return None
            await asyncio.sleep(LISTING_DELAY / 5)

    async def _is_ours(self, batch: Batch, remote: str) -> bool:
        if self.api.labels_batches:
            return True
        try:
            await self._wait_for(remote)
            results = await self._results(remote)
        except _NotFound:
            return False  # so old that its results are gone
        return bool(results) and results[0].custom_id.startswith(f"{batch.label}-")

    async def _wait_for(self, remote: str) -> None:
        pause = FIRST_POLL
        while not await self._ask(lambda: self.api.has_ended(remote)):
            await asyncio.sleep(pause)
            pause = min(LONGEST_POLL, pause * 1.3)

    async def _results(self, remote: str) -> list[Ended]:
        async def read() -> list[Ended]:
            return [ended async for ended in self.api.results(remote)]

        return await self._ask(read)

    async def _collect(self, batch: Batch, keep: Keep) -> None:
        if batch.remote is None:
            batch.remote = await self._find(batch)
            self.ledger.mark_batch(batch, "submitted" if batch.remote else "abandoned")
            if batch.remote is None:
                return
        try:
            await self._wait_for(batch.remote)
            results = {ended.custom_id: ended for ended in await self._results(batch.remote)}
        except Rejected as cause:
            self.ledger.mark_batch(batch, "abandoned")
            if isinstance(cause, QueueFull):
                raise
            raise Stopped(f"the provider rejected a batch: {cause}") from None
        absent = results.get("", Ended("", Reply("error", error="its batch ended without a result for it"), again=True))
        for place, sent in enumerate(batch.requests):
            if sent.key not in batch.stored:
                ended = results.get(batch.custom_id(place), absent)
                self._stop = ended.reply.error if ended.stops else self._stop
                await keep(sent, ended._replace(reply=replace(ended.reply, batch=batch.label)))
        self.ledger.mark_batch(batch, "collected")
        self._stop = absent.reply.error if absent.stops else self._stop

    async def _ask(self, question: Callable[[], Awaitable[T]]) -> T:
        """Retries a question that changes nothing."""
        attempts = retrying.Attempts(_PATIENCE, patient=True)
        while True:
            try:
                return await question()
            except Rejected:
                raise
            except Exception as error:
                if getattr(error, "status_code", None) == 404:
                    raise _NotFound from None
                if (wait := attempts.wait_after(error)) is None:
                    raise self._stopped("a batch is still open, and the next run asks for it again", error) from None
                await asyncio.sleep(wait)

    def _stopped(self, what: str, error: Exception) -> Stopped:
        return Stopped(f"{what} ({self.api.backend.endpoint.without_keys(str(error))[:1000]})")
