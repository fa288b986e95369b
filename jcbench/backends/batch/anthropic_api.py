"""Anthropic's Message Batches."""

from collections.abc import AsyncIterator
from typing import Any, cast

import anthropic

from ...spec.calls import Reply, Request
from ..api.api_backend import ApiBackend
from ..api.lazy_litellm import litellm
from ..api.replies import ending, with_thinking
from .batch_api import MOST_LISTED, Ended, Expired, Line, cancelled, discounted, failed, translated

_PASSING = ("api_error", "overloaded_error", "rate_limit_error", "timeout_error")


class AnthropicBatches:
    most_requests, most_bytes, labels_batches = 100_000, 256_000_000, False

    def __init__(self, backend: ApiBackend) -> None:
        self.backend, endpoint = backend, backend.endpoint
        address = endpoint.address
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key,
            base_url=address and address.removesuffix("/v1/messages"),
            max_retries=0,
            timeout=endpoint.model.timeout,
        )
        self._client.auth_token = None if endpoint.key else self._client.auth_token  # never beside another key
        self._headers: dict[str, str] = dict(endpoint.model.params.get("extra_headers", {}))

    def line(self, custom_id: str, request: Request) -> Line:
        model_id, (messages, settings) = self.backend.endpoint.model_id, translated(self.backend, request)
        body = litellm().AnthropicConfig().transform_request(model_id, messages, settings, {}, self._headers)
        return {"custom_id": custom_id, "params": {name: value for name, value in body.items() if name != "json_mode"}}

    async def submit(self, label: str, lines: list[Line]) -> str:
        return (await self._client.messages.batches.create(requests=cast(Any, lines), extra_headers=self._headers)).id

    async def candidates(self, label: str, size: int) -> list[str]:
        """A batch has no label, so only its results can tell whose it is."""
        found, seen = [], 0
        async for batch in self._client.messages.batches.list(limit=100):
            counts = batch.request_counts
            held = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
            if held == size and (batch.processing_status != "ended" or batch.results_url):
                found.append(batch.id)
            if (seen := seen + 1) >= MOST_LISTED:
                break
        return found

    async def has_ended(self, remote: str) -> bool:
        return (await self._client.messages.batches.retrieve(remote)).processing_status == "ended"

    async def results(self, remote: str) -> AsyncIterator[Ended]:
        if not (await self._client.messages.batches.retrieve(remote)).results_url:
            raise Expired
        async for row in await self._client.messages.batches.results(remote):
            result = row.result.to_dict(warnings=False)
            if result["type"] == "succeeded":
                reply = discounted(self._reply(result["message"]))
                yield Ended(row.custom_id, reply, again=reply.finish == "error")
            elif result["type"] == "canceled":
                yield cancelled(row.custom_id)
            else:
                outer: Any = result.get("error") or {"message": f"{result['type']} in its batch"}
                error = outer.get("error") or outer
                yield failed(self.backend, row.custom_id, error, again=error.get("type") in (None, *_PASSING))

    def _reply(self, message: Any) -> Reply:
        blocks, usage, prices = message.get("content") or [], message.get("usage") or {}, self.backend.prices
        text, thinking = ("".join(block.get(key) or "" for block in blocks) for key in ("text", "thinking"))
        text = self.backend.endpoint.without_keys(with_thinking(text, thinking), in_reply=True)
        finish, error = ending(message.get("stop_reason"))
        if finish == "ok" and not blocks:
            finish, error = "error", "the reply has no content"
        if "input_tokens" not in usage:
            return Reply(finish, text, error)
        written, cached = (usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("creation", "read"))
        read, output = usage["input_tokens"] + written + cached, usage["output_tokens"]
        return Reply(finish, text, error, read, output, prices.cost(read, output, written, cached) if prices else None)

    async def close(self) -> None:
        await self._client.close()
