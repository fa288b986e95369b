"""Sending a model's calls as batches: each on record before it leaves, and never submitted twice."""

import asyncio
import json
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from ..backends import retrying
from ..backends.batch.batch_api import DISCOUNT, BatchApi, Ended, Line, Rejected
from ..backends.budget import Budget
from ..backends.protocol import Deliver, Stopped
from ..spec.calls import Reply, Request, Sent
from ..store.batches import Batch
from ..store.ledger import Ledger
from ..store.records import Role

ROUNDS = 3  # in one run, for requests that expire or meet a passing failure
FIRST_POLL, LONGEST_POLL = 0.5, 60.0  # seconds
LISTING_DELAY = 10.0  # seconds for a batch whose `create` failed to show in the provider's list, if it ever will
KEPT_DAYS = 29  # then the providers delete a batch's results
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


class Batching:
    def __init__(self, name: str, api: BatchApi, ledger: Ledger, budget: Budget, share: float) -> None:
        """`share` is the part of the budget that its open batches may tie up, so that other models can go on."""
        self.share = share
        self.name, self.api, self.ledger, self.budget = name, api, ledger, budget

    async def resume(self, batches: list[Batch], keep: Keep) -> None:
        """Waits for an earlier run's batches, and keeps their replies whether or not they are still wanted."""
        for batch in batches:
            try:
                await self._collect(batch, keep)
            except _NotFound:
                if time.time() - batch.opened < KEPT_DAYS * 86400:
                    raise
                self.ledger.mark_batch(batch, "abandoned")

    async def complete(
        self, role: Role, requests: Iterable[Request], deliver: Deliver, say: Callable[[str], None]
    ) -> None:
        waiting = {request.key: request for request in requests}
        rounds = dict.fromkeys(waiting, 0)
        while waiting:
            again = await self._round(role, waiting, rounds, deliver, say)
            waiting |= again

    async def _round(
        self,
        role: Role,
        waiting: dict[str, Request],
        rounds: dict[str, int],
        deliver: Deliver,
        say: Callable[[str], None],
    ) -> dict[str, Request]:
        """Takes the requests that it sends out of `waiting`, and returns those to send again."""
        batches, reserved = await self._affordable(role, list(waiting.values()))
        if (size := sum(len(lines) for _, lines in batches)) < len(waiting):
            say(f"the budget covers {size:,} of {len(waiting):,} calls at a time; a lower max_tokens would cover more")
        structured, costs, again = self.api.backend.structured, [], {}

        async def keep(sent: Sent, ended: Ended) -> None:
            request = waiting.pop(sent.key)
            reply = replace(ended.reply, structured=structured and bool(request.schema))
            costs.append(self._most(request) * (reply.finish != "error") if reply.cost_usd is None else reply.cost_usd)
            if refused_schema := reply.structured and retrying.mentions_schema(reply.error):
                self.api.backend.forgo_schemas()
            rounds[sent.key] += 1
            if (ended.again or refused_schema) and rounds[sent.key] < ROUNDS:
                again[sent.key] = request
            await deliver(request, reply)

        try:
            for batch, lines in batches:
                await self._submit(batch, lines)
            for batch, _ in batches:
                await self._collect(batch, keep)
        finally:  # a batch that is left open may yet cost all that it could
            still_open = any(batch in self.ledger.batches for batch, _ in batches)
            self.budget.release(reserved, reserved if still_open else sum(costs))
        return again

    def _most(self, request: Request) -> float:
        return DISCOUNT * self.api.backend.most(request) if self.budget.limit is not None else 0.0

    async def _affordable(self, role: Role, requests: list[Request]) -> tuple[list[tuple[Batch, list[Line]]], float]:
        """As many of the requests as the budget allows at their worst, in batches within the provider's limits."""
        first = self._most(requests[0])
        if not await self.budget.reserve(first):
            raise Stopped(self.budget.refusal(first))
        self.budget.release(first, 0)
        batches: list[tuple[Batch, list[Line]]] = []
        reserved, size, room = 0.0, 0, self.budget.room(self.share)
        for request in requests:
            if batches and reserved + self._most(request) > room:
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
            raise Stopped(f"the provider rejected a batch: {cause}") from None
        absent = Ended("", Reply("error", error="its batch ended without a result for it"), again=True)
        for place, sent in enumerate(batch.requests):
            if sent.key not in batch.stored:
                ended = results.get(batch.custom_id(place), absent)
                await keep(sent, ended._replace(reply=replace(ended.reply, batch=batch.label)))
        self.ledger.mark_batch(batch, "collected")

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
