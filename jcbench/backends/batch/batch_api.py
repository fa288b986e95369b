"""What the pipeline needs of a provider's batch API."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from ...spec.calls import Reply, Request
from ..api.api_backend import ApiBackend
from ..api.arguments import arguments
from ..api.lazy_litellm import litellm
from ..retrying import mentions_policy

DISCOUNT = 0.5
MOST_LISTED = 1000  # how many of an account's latest batches are searched for one whose id was lost

Line = dict[str, Any]


class Ended(NamedTuple):
    """One request's result. `again` says that a failure was not the request's own fault."""

    custom_id: str
    reply: Reply
    again: bool = False


class BatchApi(Protocol):
    """No method retries: the SDKs would send a failed `create` three times, and may so buy three batches."""

    backend: ApiBackend
    most_requests: int
    most_bytes: int
    labels_batches: bool  # if not, `candidates` may give other people's

    def line(self, custom_id: str, request: Request) -> Line: ...

    async def submit(self, label: str, lines: list[Line]) -> str:
        """Returns the provider's id of the batch."""

    async def candidates(self, label: str, size: int) -> list[str]:
        """Batches that may be the one submitted under this label."""

    async def has_ended(self, remote: str) -> bool: ...

    def results(self, remote: str) -> AsyncIterator[Ended]:
        """In any order. A request that is not among them was not run."""

    async def close(self) -> None: ...


class Rejected(Exception):
    """The provider refused a whole batch, and ran none of it."""


def translated(backend: ApiBackend, request: Request) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The messages and the provider's own settings. litellm translates, so that they say what a live call would."""
    endpoint = backend.endpoint
    given = arguments(endpoint, request, backend.structured)
    params = {name: value for name, value in given.items() if name not in ("model", "messages", "extra_headers")}
    settings = litellm().get_optional_params(model=endpoint.model_id, custom_llm_provider=endpoint.provider, **params)
    return given["messages"], settings


def failed(custom_id: str, cause: str, again: bool) -> Ended:
    refused = not again and mentions_policy(cause)
    return Ended(custom_id, Reply("refused" if refused else "error", error=cause[:2000]), again)


def discounted(reply: Reply) -> Reply:
    return reply if reply.cost_usd is None else replace(reply, cost_usd=reply.cost_usd * DISCOUNT)
