"""What a call costs, and the most that it can."""

import json
import re
from dataclasses import dataclass

from ...spec.calls import Request
from .endpoint import Endpoint

# Tokens that a provider adds: a chat template's preamble, and its instructions for a schema.
_PREAMBLE, _SCHEMA_PREAMBLE = 256, 1024
_CACHE_WRITE, _CACHE_READ = 1.25, 0.1  # Anthropic's multiples of the input price, where the table has none


@dataclass(frozen=True)
class Prices:
    """Dollars per token."""

    input: float
    output: float
    cache_write: float
    cache_read: float
    tiers: dict[int, tuple[float, float]]  # the input and output prices of prompts beyond a length
    most_output: int | None

    @classmethod
    def of(cls, endpoint: Endpoint) -> "Prices | None":
        """None if the price is unknown."""
        model, row = endpoint.model, endpoint.listing or {}
        most = model.max_tokens or row.get("max_output_tokens")
        if model.input_price is not None and model.output_price is not None:
            read, written, row = model.input_price / 1e6, model.output_price / 1e6, {}
        elif "input_cost_per_token" in row and "output_cost_per_token" in row:
            tier = model.params.get("service_tier")
            row = row | {key.removesuffix(f"_{tier}"): row[key] for key in row if key.endswith(f"_{tier}")}
            read, written = row["input_cost_per_token"], row["output_cost_per_token"]
        else:
            return None
        anthropic = endpoint.provider == "anthropic"
        tiers = {
            1000 * int(found[1]): (row[key], row.get(key.replace("input", "output"), written))
            for key in row
            if (found := re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key))
        }
        return cls(
            read,
            written,
            row.get("cache_creation_input_token_cost") or read * (_CACHE_WRITE if anthropic else 1),
            row.get("cache_read_input_token_cost") or read * (_CACHE_READ if anthropic else 1),
            tiers,
            most,
        )

    def _rates(self, input_tokens: int) -> tuple[float, float]:
        passed = [length for length in self.tiers if input_tokens > length]
        return self.tiers[max(passed)] if passed else (self.input, self.output)

    def cost(self, input_tokens: int, output_tokens: int, cache_written: int = 0, cache_read: int = 0) -> float:
        """`input_tokens` includes the cached ones."""
        read, written = self._rates(input_tokens)
        cached = (cache_written * self.cache_write + cache_read * self.cache_read) * (read / self.input if read else 1)
        return (input_tokens - cache_written - cache_read) * read + cached + output_tokens * written

    @property
    def bounded(self) -> bool:
        return self.most_output is not None or not self.output

    def most(self, request: Request) -> float:
        """No token is shorter than a byte, and no reply longer than its limit."""
        tokens = _PREAMBLE + sum(len(message["content"].encode()) for message in request.messages)
        tokens += _SCHEMA_PREAMBLE + len(json.dumps(request.schema)) if request.schema else 0
        output = request.model.max_tokens or self.most_output or 0
        return self.cost(tokens, output, cache_written=tokens if self.cache_write > self.input else 0)
