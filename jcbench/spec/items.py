"""The questions of a benchmark."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .hashing import digest


@dataclass(frozen=True)
class Item:
    """`fields` holds everything but the id: `prompt`, `reference`, `axis`, `theme`, `max_chars` and any others."""

    id: str
    fields: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = field(default=None, compare=False)  # where its own rubric is looked for

    @property
    def prompt(self) -> str | None:
        return self.fields.get("prompt")

    @cached_property
    def version(self) -> str:
        return digest(self.id, self.fields)

    @cached_property
    def question(self) -> str:
        """A hash of what an answerer sees, so that a new reference does not outdate the answers."""
        return digest(*(self.fields.get(name) for name in ("prompt", "system", "max_chars", "exact_match")))

    @property
    def exact_match(self) -> str | None:
        """How a multiple-choice item is answered: by "letter" or by the choice's "text". None if it is judged."""
        return self.fields.get("exact_match")
