"""Which part of a study one run is to do, and on what terms."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from ..errors import InputError, option, suggestion
from ..spec.hashing import digest
from ..spec.items import Item


@dataclass(frozen=True)
class Scope:
    only: str | None = None
    limit: int | None = None
    shard: tuple[int, int] | None = None
    budget: float | None = None
    batch: bool = False
    axes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.only not in (None, "rate", "answer", "judge"):
            raise InputError(f"{option('only')} takes 'answer', 'judge' or 'rate', not '{self.only}'.")
        if self.budget is not None and not 0 <= self.budget < math.inf:
            raise InputError(f"{option('budget')} is a number of US dollars, zero or more, not {self.budget}.")
        if self.limit is not None and self.limit < 1:
            raise InputError(f"{option('limit')} is a number of items, one or more, not {self.limit}.")

    @property
    def partial(self) -> bool:
        """Whether it leaves items out for good. Shards add up to the whole."""
        return self.limit is not None or bool(self.axes)

    def on_axes(self, items: Collection[Item]) -> list[Item]:
        return [item for item in items if not self.axes or str(item.fields.get("axis")) in self.axes]

    def check_axes(self, items: Collection[Item]) -> None:
        known = {str(item.fields["axis"]) for item in items if "axis" in item.fields}
        for axis in (axis for axis in self.axes if axis not in known):
            hint = suggestion(axis, known) if known else "No item has an 'axis' field."
            raise InputError(f"{option('axis')}: the study has no axis '{axis}'. {hint}")

    def wanted(self, items: list[Item]) -> set[str]:
        """An item's shard goes by its id, so adding items moves none."""
        place, shards = self.shard or (1, 1)
        first = self.on_axes(items)[: self.limit]
        return {item.id for item in first if int(digest(item.id), 16) % shards == place % shards}


def shard_of(given: str | tuple[int, int] | None) -> tuple[int, int] | None:
    """Shard 0 is shard N, so that array jobs may count from 0 or from 1."""
    if given is None:
        return None
    text = given if isinstance(given, str) else "/".join(map(str, given))
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not found or int(found[1]) > int(found[2]) or not int(found[2]):
        raise InputError(
            f"{option('shard')} takes I/N, such as 2/8, with I from 1 to N or from 0 to N-1, not '{text}'."
        )
    return int(found[1]), int(found[2])
