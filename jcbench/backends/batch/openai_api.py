"""OpenAI's Batch API."""

import json
from collections.abc import AsyncIterator
from typing import Any

import openai

from ...spec.calls import Reply, Request
from ..api.api_backend import ApiBackend
from ..api.replies import as_response
from .batch_api import MOST_LISTED, Ended, Line, QueueFull, Rejected, cancelled, discounted, failed, translated
from .responses_api import chat_reply, response_request

_QUEUE_FULL = "token_limit_exceeded"
_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAiBatches:
    most_requests, most_bytes, labels_batches = 50_000, 200_000_000, True

    def __init__(self, backend: ApiBackend) -> None:
        self.backend, endpoint = backend, backend.endpoint
        self._responses = endpoint.needs_responses_api
        self._url: Any = "/v1/responses" if self._responses else "/v1/chat/completions"
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key or "unset",  # a run that needs a key has been refused without one
            base_url=endpoint.address,
            default_headers=endpoint.model.params.get("extra_headers"),
            max_retries=0,
            timeout=endpoint.model.timeout,
        )

    def line(self, custom_id: str, request: Request) -> Line:
        messages, settings = translated(self.backend, request)
        settings.pop("stream", None)
        extra = settings.pop("extra_body", None) or {}
        body = {"model": self.backend.endpoint.model_id, "messages": messages, **settings, **extra}
        body = response_request(body) if self._responses else body
        return {"custom_id": custom_id, "method": "POST", "url": self._url, "body": body}

    async def submit(self, label: str, lines: list[Line]) -> str:
        content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
        file = await self._client.files.create(file=(f"{label}.jsonl", content), purpose="batch")
        try:
            batch = await self._client.batches.create(
                input_file_id=file.id, endpoint=self._url, completion_window="24h", metadata={"jcbench": label}
            )
        except openai.APIStatusError as error:
            if error.code == _QUEUE_FULL:
                raise QueueFull(self.backend.endpoint.without_keys(error.message)) from None
            raise
        return batch.id

    async def candidates(self, label: str, size: int) -> list[str]:
        seen = 0
        async for batch in self._client.batches.list(limit=100):
            if (batch.metadata or {}).get("jcbench") == label:
                return [batch.id]
            if (seen := seen + 1) >= MOST_LISTED:
                break
        return []

    async def has_ended(self, remote: str) -> bool:
        return (await self._client.batches.retrieve(remote)).status in _ENDED

    async def results(self, remote: str) -> AsyncIterator[Ended]:
        batch = await self._client.batches.retrieve(remote)
        files = [name for name in (batch.output_file_id, batch.error_file_id) if name]
        if batch.status == "failed" and not files:
            errors = (batch.errors and batch.errors.data) or []
            cause = self.backend.endpoint.without_keys("; ".join(dict.fromkeys(str(error.message) for error in errors)))
            kind = QueueFull if any(error.code == _QUEUE_FULL for error in errors) else Rejected
            raise kind(cause[:2000] or "no reason was given")
        if was_cancelled := batch.status == "cancelled":
            yield cancelled()
        for name in files:
            # Not by lines of text: a reply may hold characters that Python takes for line ends.
            for line in (await self._client.files.content(name)).content.split(b"\n"):
                if line.strip() and not ((ended := self._ended(json.loads(line))).again and was_cancelled):
                    yield ended

    def _ended(self, row: dict[str, Any]) -> Ended:
        response, custom_id = row.get("response") or {}, str(row.get("custom_id"))
        status, body = response.get("status_code"), response.get("body") or {}
        error = row.get("error") or body.get("error")
        if status == 200 and not error:
            body = chat_reply(body) if body.get("object") == "response" else body
            empty = Reply("error", error="the reply has no choices")
            reply = self.backend.reply_of(as_response(body), body) if body.get("choices") else empty
            return Ended(custom_id, discounted(reply), again=reply.finish == "error")
        error = error if isinstance(error, dict) else {"message": error or status}
        return failed(self.backend, custom_id, error, again=status in (None, 200, 408, 429) or status >= 500)

    async def close(self) -> None:
        await self._client.close()
