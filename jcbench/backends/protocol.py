"""What the pipeline needs of any way to reach a model."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

from ..spec.calls import Reply, Request
from .budget import Budget

Deliver = Callable[[Request, Reply], Awaitable[None]]


class Stopped(Exception):
    """No further request to this model can succeed. Those not yet delivered stay missing."""


class Backend(Protocol):
    def identity(self) -> str:
        """A hash of the resolved model id, revision and adapter. Contacts nothing."""

    def family(self) -> str | None:
        """What its maker's records say, as far as they are at hand. Contacts nothing."""

    def obstacles(self) -> list[str]:
        """What would stop a run and can be told without contacting anything, such as a missing key."""

    def budget_obstacles(self) -> list[str]:
        """What keeps a call's cost from having a bound."""

    def cautions(self) -> list[str]:
        """What may go wrong but need not, such as a model past its retirement date."""

    def verify(self) -> None:
        """Raises InputError if the model cannot be had. May contact a model hub, but costs nothing."""

    def continues_text(self) -> bool:
        """Whether a `plain` request is a true completion. If not, it is sent as a chat message."""

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """In US dollars; None if the price is unknown."""

    async def complete(self, requests: Iterable[Request], deliver: Deliver, budget: Budget) -> None:
        """Delivers a reply to each request as it arrives. A failed try is a reply too, which a later one replaces."""

    def close(self) -> None: ...
