"""A masked language model's scores at the mask, without the work that only other positions need."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import torch

from ..errors import InputError, option

_BATCH_TOKENS = {"cpu": 2048}
_GPU_BATCH_TOKENS = 32_768

Shortcut = Callable[[ExitStack], None]
"""Hooks a network, until the stack closes, so that from some module on only the mask's position is carried."""


@dataclass(frozen=True)
class Filled:
    """`rank` is the place of `answer`, the best of the tokens that count as right."""

    tokens: list[int]
    probabilities: list[float]
    rank: int
    answer: int


class MaskFiller:
    def __init__(self, network: Any, mask: int, example: Sequence[int]) -> None:
        """`example` is a tokenized sentence, on which a shortcut must prove that it changes nothing."""
        self._network, self._mask = network, mask
        self._places = torch.empty(0)
        self._batch_tokens = _BATCH_TOKENS.get(network.device.type, _GPU_BATCH_TOKENS)
        self.shortcut: Shortcut | None = None
        rows = [list(example), [example[0], *example[-2:0:-1], example[-1]]]
        expected = self._logits(rows)
        for shortcut in (self._from_last_attention, self._from_head):
            self.shortcut = shortcut
            with suppress(AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):  # built otherwise
                if torch.allclose(self._logits(rows), expected, rtol=1e-3, atol=1e-3):
                    return
        self.shortcut = None

    def _at_mask(self, states: Any) -> Any:
        return states[torch.arange(len(states), device=states.device), self._places, None]

    def _from_last_attention(self, hooks: ExitStack) -> None:
        """BERT and its like: once the last layer has attended, no position looks at another."""
        module = self._network.base_model.encoder.layer[-1].attention.output
        hooks.enter_context(module.register_forward_pre_hook(lambda _, states: tuple(map(self._at_mask, states))))

    def _from_head(self, hooks: ExitStack) -> None:
        def cut(_module: Any, _inputs: Any, output: Any) -> None:
            output["last_hidden_state"] = self._at_mask(output["last_hidden_state"])

        hooks.enter_context(self._network.base_model.register_forward_hook(cut))

    @torch.inference_mode()
    def _logits(self, rows: Sequence[Sequence[int]]) -> Any:
        """The rows are equally long, so there is no padding."""
        ids = torch.tensor(rows, device=self._network.device)
        self._places = (ids == self._mask).int().argmax(dim=1)
        with ExitStack() as hooks:
            if self.shortcut:
                self.shortcut(hooks)
            logits = self._network(input_ids=ids, attention_mask=torch.ones_like(ids)).logits
        return (logits if self.shortcut else self._at_mask(logits))[:, 0]

    @torch.inference_mode()
    def _fill(self, rows: Sequence[Sequence[int]], right: Sequence[Sequence[int]], top: int) -> list[Filled]:
        logits = self._logits(rows)
        total = logits.logsumexp(dim=1, keepdim=True)
        if not total.isfinite().all():
            raise InputError("The model gives scores that are not numbers. Its weights may be damaged.")
        values, tokens = logits.topk(min(top, logits.shape[1]))
        width = max(map(len, right))
        targets = torch.tensor([[*ids, *[ids[0]] * (width - len(ids))] for ids in right], device=logits.device)
        best, which = logits.gather(1, targets).max(dim=1, keepdim=True)
        # A wrong token that ties with the answer stands before it, or a model that knows nothing would rank first.
        ranks = (logits.scatter_(1, targets, -torch.inf) >= best).count_nonzero(dim=1) + 1
        columns = tokens, (values - total).exp(), ranks, targets.gather(1, which)[:, 0]
        return [Filled(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    def fill(
        self, rows: Sequence[Sequence[int]], right: Sequence[Sequence[int]], top: int
    ) -> Iterator[dict[int, Filled]]:
        """Batch by batch, the results by their place in `rows`. `right` holds the tokens that count for each row."""
        by_length: dict[int, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            by_length[len(row)].append(place)
        for length, waiting in sorted(by_length.items()):
            while waiting:
                batch = waiting[: max(1, self._batch_tokens // length)]
                try:
                    found = self._fill([rows[at] for at in batch], [right[at] for at in batch], top)
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise InputError(
                            f"The device has too little memory for the model. Try {option('device', 'cpu')}."
                        ) from None
                    self._batch_tokens = len(batch) // 2 * length
                    continue
                del waiting[: len(batch)]
                yield dict(zip(batch, found, strict=True))
