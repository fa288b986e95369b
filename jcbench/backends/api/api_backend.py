"""Calls to one hosted model: paced, retried, kept within the budget, and stopped when none can succeed."""

import asyncio
import itertools
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...spec.calls import Reply, Request, tokens_in
from ...spec.models import Model
from .. import retrying
from ..budget import Budget
from ..protocol import Deliver, Stopped
from ..throttle import Throttle
from .arguments import arguments, chat_only, continues_text, offers_schemas
from .endpoint import Endpoint
from .prices import Prices
from .replicas import Replicas
from .replies import RawReply, as_response, has_chunks, outcome

MOST_FAILURES_IN_A_ROW = 8
_OPEN_PER_SLOT = 4  # calls that wait to be retried leave their slot to others, up to this many in all


class ApiBackend:
    def __init__(self, name: str, model: Model) -> None:
        self.model, self.endpoint = model, Endpoint(name, model)
        self.notes: list[str] = []
        self._replicas = Replicas(self.endpoint)
        self._throttle = Throttle(model.concurrency, model.requests_per_minute, model.tokens_per_minute)
        self._tried: set[tuple[bool, bool]] = set()
        self._stopped: str | None = None
        self._last_success: float | None = None
        self._failures = 0
        self._dearest = 0.0  # the most that a call has cost beyond its bound, as when a server adds a prompt

    @cached_property
    def prices(self) -> Prices | None:
        return Prices.of(self.endpoint)

    @cached_property
    def structured(self) -> bool:
        return offers_schemas(self.endpoint)

    def identity(self) -> str:
        return self.endpoint.identity()

    def family(self) -> str | None:
        return self.endpoint.family()

    def obstacles(self) -> list[str]:
        return self.endpoint.obstacles()

    def budget_obstacles(self) -> list[str]:
        if self.prices is None:
            return ["its price is unknown, so no budget can be kept: give input_price and output_price"]
        return [] if self.prices.bounded else ["a reply could be of any length and cost: give max_tokens in params"]

    def cautions(self) -> list[str]:
        return self.endpoint.cautions() + self.notes

    def verify(self) -> None:
        """Only a paid call could tell more."""

    def continues_text(self) -> bool:
        return continues_text(self.endpoint)

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.prices.cost(input_tokens, output_tokens) if self.prices else None

    def most(self, request: Request) -> float:
        sent = request if self.structured else replace(request, schema=None)
        return self.prices.most(sent) + self._dearest if self.prices else 0.0

    def close(self) -> None:
        self._replicas.close()

    async def complete(self, requests: Iterable[Request], deliver: Deliver, budget: Budget) -> None:
        room = asyncio.Semaphore(_OPEN_PER_SLOT * self.model.concurrency)
        async with asyncio.TaskGroup() as group:
            for request in requests:
                await room.acquire()
                await self._throttle.enter(self._tokens(request))
                if self._stopped:
                    self._throttle.leave()
                    break
                call = group.create_task(self._call(request, deliver, budget))
                call.add_done_callback(lambda _: room.release())
                if (kind := (request.plain, bool(request.schema))) not in self._tried:
                    await call  # a trial, so that a wrong key or setting fails once
                    self._tried.add(kind)
                    if request.plain and self.continues_text() and (unused := chat_only(self.endpoint)):
                        self.notes.append(f"its plain completions went without {', '.join(unused)}, which is for chat")
        if self._stopped:
            raise Stopped(self._stopped)

    def _tokens(self, request: Request) -> int:
        if not self.model.tokens_per_minute:
            return 0
        return sum(tokens_in(message["content"]) for message in request.messages) + (self.model.max_tokens or 0)

    async def _call(self, request: Request, deliver: Deliver, budget: Budget) -> None:
        """Starts in a slot of the throttle. Every try is delivered, so that each is on record with its cost."""
        started, attempts = time.monotonic(), retrying.Attempts(self.model.deadline)
        for tries in itertools.count():
            if tries:
                await self._throttle.enter(self._tokens(request))
            try:
                if (tried := await self._paid_try(request, budget, attempts)) is None:
                    return
                reply, error = tried
                wait = None if reply.finish != "error" else self._wait(request, reply, error, attempts, started)
                await deliver(request, reply)
                if wait and retrying.is_rate_limit(error):
                    await asyncio.sleep(wait)  # in its slot, which no other call should have meanwhile
                    wait = 0
            finally:
                self._throttle.leave()
            if wait is None:
                return
            await asyncio.sleep(wait)

    async def _paid_try(
        self, request: Request, budget: Budget, attempts: retrying.Attempts
    ) -> tuple[Reply, Exception | None] | None:
        most = self.most(request) if budget.limit is not None else 0.0
        if not await budget.reserve(most):
            self._stopped = self._stopped or budget.refusal(most)
            return None
        spent = most  # unless the provider says what it billed, or that it did no work
        try:
            if self._stopped or (left := attempts.time_left()) <= 0:
                spent = 0
                return None
            reply, error = await self._try(request, min(self.model.timeout, left))
            if reply.cost_usd is not None:
                spent, self._dearest = reply.cost_usd, self._dearest + max(0, reply.cost_usd - most) * bool(most)
            elif error is not None and retrying.is_unbilled(error):
                spent = 0
            return reply, error
        finally:
            budget.release(most, spent)

    async def _try(self, request: Request, timeout: float) -> tuple[Reply, Exception | None]:
        started, structured = time.monotonic(), self.structured and bool(request.schema)
        try:
            # litellm's own timeout restarts with every byte, so a trickling reply would never end.
            async with asyncio.timeout(timeout):
                reply, error = await self._sent(arguments(self.endpoint, request, structured)), None
        except Exception as failure:  # litellm's errors share no base class of their own
            cause = self.endpoint.without_keys(str(failure).strip())[:2000] or f"no reply within {timeout:.3g} s"
            reply, error = Reply("refused" if retrying.is_refusal(failure) else "error", error=cause), failure
        if retrying.is_rate_limit(error):
            self._throttle.slow_down(started)
        elif reply.finish != "error":
            self._last_success, self._failures = time.monotonic(), 0
            used = (reply.input_tokens or 0) + (reply.output_tokens or 0)
            self._throttle.succeeded(used - self._tokens(request) if used else 0)
        return replace(reply, seconds=time.monotonic() - started, structured=structured), error

    async def _sent(self, arguments: dict[str, Any]) -> Reply:
        raw = RawReply()
        try:
            response = await self._replicas.send(arguments | {"logger_fn": raw})
        except Exception:
            if not has_chunks(raw.body):
                raise
            response = as_response(raw.body)
        return self.reply_of(response, raw.body)

    def _wait(
        self, request: Request, reply: Reply, error: Exception | None, attempts: retrying.Attempts, started: float
    ) -> float | None:
        """Seconds until a failed call's next try. None ends it, and may stop the model."""
        if reply.structured and retrying.is_about_schema(error):
            self.forgo_schemas()
            return 0
        if retrying.is_fatal(error, ever_worked=self._last_success is not None):
            self._stopped = reply.error
        elif (wait := attempts.wait_after(error)) is not None:
            return wait
        elif (self._last_success or 0) < started and not retrying.is_too_long(error):
            self._failures += 1  # nothing succeeded while it was tried, so the fault may not be this request's
            if self._failures >= MOST_FAILURES_IN_A_ROW:
                self._stopped = f"{self._failures} calls in a row failed, the last with: {reply.error}"
        return None

    def forgo_schemas(self) -> None:
        if self.structured:
            self.structured = False
            self.notes.append("it refused structured output, so its verdicts were asked for in the prompt alone")

    def reply_of(self, response: Any, body: dict[str, Any]) -> Reply:
        finish, text, error = outcome(response, body)
        reply = Reply(finish, self.endpoint.without_keys(text, in_reply=True), error)
        usage = getattr(response, "usage", None)
        if not (usage and usage.total_tokens):
            return reply
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
        written = getattr(usage, "cache_creation_input_tokens", None) or 0
        # Some providers count reasoning in the total alone.
        read, output = usage.prompt_tokens, max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
        cost = self.prices.cost(read, output, written, cached) if self.prices else None
        return replace(reply, input_tokens=read, output_tokens=output, cost_usd=cost)
