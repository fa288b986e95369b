"""OpenAI's Batch API."""

import json
from collections.abc import AsyncIterator
from typing import Any

import openai

from ...spec.calls import Reply, Request
from ..api.api_backend import ApiBackend
from ..api.lazy_litellm import litellm
from .batch_api import MOST_LISTED, Ended, Line, Rejected, discounted, failed, translated

_URL = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAiBatches:
    most_requests, most_bytes, labels_batches = 50_000, 200_000_000, True

    def __init__(self, backend: ApiBackend) -> None:
        self.backend, endpoint = backend, backend.endpoint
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
        return {"custom_id": custom_id, "method": "POST", "url": _URL, "body": body}

    async def submit(self, label: str, lines: list[Line]) -> str:
        content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
        file = await self._client.files.create(file=(f"{label}.jsonl", content), purpose="batch")
        batch = await self._client.batches.create(
            input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h", metadata={"jcbench": label}
        )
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
            causes = dict.fromkeys(str(error.message) for error in (batch.errors and batch.errors.data) or [])
            raise Rejected(self.backend.endpoint.without_keys("; ".join(causes))[:2000] or "no reason was given")
        for name in files:
            # Not by lines of text: a reply may hold characters that Python takes for line ends.
            for line in (await self._client.files.content(name)).content.split(b"\n"):
                if line.strip():
                    yield self._ended(json.loads(line))

    def _ended(self, row: dict[str, Any]) -> Ended:
        response = row.get("response") or {}
        status, body = response.get("status_code"), response.get("body") or {}
        if status == 200:
            empty = Reply("error", error="the reply has no choices")
            reply = self.backend.reply_of(_response(body)) if body.get("choices") else empty
            return Ended(row["custom_id"], discounted(reply), again=reply.finish == "error")
        error = row.get("error") or body.get("error") or {}
        cause = self.backend.endpoint.without_keys(str(error.get("message") or error.get("code") or status))[:2000]
        return failed(row["custom_id"], cause, again=status is None or status in (408, 429) or status >= 500)

    async def close(self) -> None:
        await self._client.close()


def _response(body: dict[str, Any]) -> Any:
    from litellm.utils import convert_to_model_response_object

    return convert_to_model_response_object(response_object=body, model_response_object=litellm().ModelResponse())
