"""What the pipeline needs of a provider's batch API."""

import re
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from ...spec.calls import Reply, Request
from ..api.api_backend import ApiBackend
from ..api.arguments import arguments
from ..api.lazy_litellm import litellm
from ..retrying import mentions_no_credit, mentions_policy

DISCOUNT = 0.5
MOST_LISTED = 1000  # how many of an account's latest batches are searched for one whose id was lost

Line = dict[str, Any]


class Ended(NamedTuple):
    """One request's result. `again` says that a failure was not the request's own fault; `stops`, that no more
    should be sent. One without an id stands for the requests that have none of their own.
    """

    custom_id: str
    reply: Reply
    again: bool = False
    stops: bool = False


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


class QueueFull(Rejected):
    """The account may not have so many input tokens queued at once. `limit` is how many it may, if that was said."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        stated = re.search(r"Limit: (\d[\d,]*)", message)
        self.limit = int(stated[1].replace(",", "")) if stated else None


class Expired(Exception):
    """The provider has deleted a batch's results."""

    status_code = 404


def translated(backend: ApiBackend, request: Request) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The messages and the provider's own settings. litellm translates, so that they say what a live call would."""
    endpoint = backend.endpoint
    given = arguments(endpoint, request, backend.structured)
    params = {name: value for name, value in given.items() if name not in ("model", "messages", "extra_headers")}
    settings = litellm().get_optional_params(model=endpoint.model_id, custom_llm_provider=endpoint.provider, **params)
    return given["messages"], settings


def failed(backend: ApiBackend, custom_id: str, error: dict[str, Any], again: bool) -> Ended:
    """`error` is the provider's, with a message, a code or a type."""
    parts = [str(error[key]) for key in ("message", "code", "type") if error.get(key)] or ["no reason was given"]
    cause, said = backend.endpoint.without_keys(parts[0])[:2000], " ".join(parts)
    refused, stops = not again and mentions_policy(said), mentions_no_credit(said)
    return Ended(custom_id, Reply("refused" if refused else "error", error=cause), again and not stops, stops)


def cancelled(custom_id: str = "") -> Ended:
    """Someone chose this, so only another run sends the request again."""
    return Ended(custom_id, Reply("error", error="its batch was cancelled at the provider"), stops=True)


def discounted(reply: Reply) -> Reply:
    return reply if reply.cost_usd is None else replace(reply, cost_usd=reply.cost_usd * DISCOUNT)
