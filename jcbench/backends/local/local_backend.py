"""Local models take turns, so that only one is in memory at a time."""

import asyncio
import hashlib
import importlib.util
import time
import weakref
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, suggestion
from ...spec.calls import Reply, Request
from ...spec.hashing import digest
from ...spec.models import LOCAL, Model
from ..budget import Budget
from ..protocol import Deliver, Stopped
from .lineage import recorded_family

PARAMS = ("max_tokens", "temperature", "top_p", "top_k", "repetition_penalty", "stop", "seed", "chat_template_kwargs")
_SAMPLE_BYTES = 1 << 16
_WEIGHTS = (".safetensors", ".bin")

_turns: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = weakref.WeakKeyDictionary()


class LocalBackend:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self.model = name, model

    def identity(self) -> str:
        weights, adapter = self.model.model.removeprefix(LOCAL), self.model.adapter
        return digest(LOCAL + _fingerprint(weights), self.model.revision, adapter and _fingerprint(adapter))

    def family(self) -> str | None:
        return recorded_family(self.model)

    def obstacles(self) -> list[str]:
        needed = ["torch", "transformers", *(["peft"] if self.model.adapter else [])]
        found = [
            f"'{name}' is no setting of a local model. {suggestion(name, PARAMS).rstrip('.')}"
            for name in self.model.params
            if name not in PARAMS
        ]
        if absent := [name for name in needed if importlib.util.find_spec(name) is None]:
            found.append(f"a local model needs {' and '.join(absent)}: install jcbench with its 'local' extra")
        return found

    def budget_obstacles(self) -> list[str]:
        return []

    def close(self) -> None:
        """A model is in memory only during its turn."""

    def cautions(self) -> list[str]:
        return []

    def verify(self) -> None:
        from .weights import LoadError, check_available

        try:
            check_available(self.model)
        except LoadError as error:
            raise InputError(f"[models.{self.name}]: {error}") from None

    def continues_text(self) -> bool:
        return True

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return (input_tokens * (self.model.input_price or 0) + output_tokens * (self.model.output_price or 0)) / 1e6

    async def complete(self, requests: Iterable[Request], deliver: Deliver, budget: Budget | None = None) -> None:
        """No provider bills these calls, so they are outside the budget."""
        if not (requests := list(requests)):
            return
        from .batch_replies import OutOfMemory, reply_to
        from .loaded_model import LocalModel
        from .weights import LoadError, free_memory

        async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            loaded = None
            try:
                loaded = await asyncio.to_thread(LocalModel, self.model)
                # Longest first: like lengths need little padding, and memory runs out at once if it ever will.
                waiting, size = sorted(requests, key=loaded.order, reverse=True), self.model.batch_size
                while waiting:
                    batch = [request for request in waiting[:size] if request.plain == waiting[0].plain]
                    started = time.monotonic()
                    try:
                        replies = await asyncio.to_thread(reply_to, loaded, batch)
                    except OutOfMemory:
                        if len(batch) > 1:
                            size = len(batch) // 2
                            continue
                        replies = [Reply("error", error="out of memory, even with a batch of one")]
                    seconds = (time.monotonic() - started) / len(batch)
                    for request, reply in zip(batch, replies, strict=True):
                        cost = self.cost(reply.input_tokens or 0, reply.output_tokens or 0)
                        await deliver(request, replace(reply, seconds=seconds, cost_usd=cost))
                    del waiting[: len(batch)]
            except LoadError as error:
                raise Stopped(str(error)) from None
            finally:
                loaded = None
                free_memory()


def _fingerprint(name: str) -> str:
    """A hub id stands for itself. A folder is known by its content, so it can move but not be retrained unseen."""
    if not Path(name).is_absolute():
        return name
    found = hashlib.sha256()
    for path in sorted(Path(name).iterdir()):
        if path.name in ("config.json", "adapter_config.json"):
            found.update(path.read_bytes())
        elif path.suffix in _WEIGHTS and path.name != "training_args.bin":
            size = path.stat().st_size
            with path.open("rb") as file:  # samples from all through the file; reading gigabytes would be slow
                for start in range(0, size, max(_SAMPLE_BYTES, size // 256)):
                    file.seek(start)
                    found.update(file.read(_SAMPLE_BYTES))
    return found.hexdigest()
