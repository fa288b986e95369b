"""One loaded model, and how messages become its input."""

import inspect
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import jinja2
import torch

from ...spec.calls import Message, Reply, Request
from ...spec.models import Model
from .prefix_cache import can_share
from .weights import LoadError, load

Tokens = list[int]


class LocalModel:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.network, self.tokenizer = load(model)
        self.seq2seq = bool(self.network.config.is_encoder_decoder)
        self.context = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or math.inf
        ends = self.network.generation_config.eos_token_id
        self.ends = sorted({*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id} - {None})
        self.pad = self.tokenizer.pad_token_id if self.tokenizer.pad_token_id is not None else self.ends[0]
        self.shares = can_share(self.network)

    def order(self, request: Request) -> tuple[bool, int, list[str]]:
        """Requests of one kind and of like length belong in one batch, and so do those that begin alike."""
        texts = [message["content"] for message in request.messages]
        if self.shares and request.digits:  # nothing is padded
            return request.plain, 0, texts
        length = len(self.encode(self.render(request.messages), request.plain))
        return request.plain, 1 << length.bit_length() if self.shares else length, texts

    def can_batch(self, tokens: int) -> bool:
        """Whether rows of up to this length get in a batch what they would get alone."""
        rotation = getattr(self.network.config.get_text_config(), "rope_parameters", None) or {}
        if rotation.get("rope_type") == "longrope" and tokens > rotation.get("original_max_position_embeddings", 0):
            return False  # one long row would change how all are rotated
        return self.shares or self.seq2seq or self._ignores_padding

    @cached_property
    def _ignores_padding(self) -> bool:
        """Tried and not assumed: some recurrent models and some remote code take a mask and do not use it."""
        row = self.encode("One, two, three, four,")
        alone = self.next_logits([row])[0].float()
        padded = self.next_logits([row, row * 4])[0].float()
        rounding = 1e-4 if self.network.dtype == torch.float32 else 0.05
        return bool((padded - alone).norm() <= rounding * (alone - alone.mean()).norm())

    def next_logits(self, rows: Sequence[Tokens]) -> Any:
        """A decoder's logits for the token after each row, from a padded batch."""
        inputs = self.padded(rows)
        wished = {"position_ids": (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0), "logits_to_keep": 1}
        known = inspect.signature(self.network.forward).parameters
        inputs |= {name: value for name, value in wished.items() if name in known}
        return self.network(**inputs, use_cache=False).logits[:, -1]

    def render(self, messages: Sequence[Message], thinking: bool = True) -> str:
        merged = "\n\n".join(message["content"] for message in messages)
        if not self.tokenizer.chat_template:
            return merged
        options = ({} if thinking else {"enable_thinking": False}) | self.model.params.get("chat_template_kwargs", {})

        def render(turns: Sequence[Message]) -> str:
            return self.tokenizer.apply_chat_template(
                list(turns), tokenize=False, add_generation_prompt=True, **options
            )

        try:
            if messages[0]["content"].strip() in (text := render(messages)):
                return text
        except jinja2.TemplateError:
            pass
        try:  # the template refuses or drops system text, so that goes before the question
            return render([{"role": "user", "content": merged}])
        except jinja2.TemplateError as error:
            raise LoadError(f"the model's chat template failed: {error}") from None

    def encode(self, text: str, plain: bool = False) -> Tokens:
        return list(self.tokenizer(text, add_special_tokens=plain or not self.tokenizer.chat_template)["input_ids"])

    def padded(self, rows: Sequence[Tokens]) -> dict[str, Any]:
        width = max(map(len, rows))
        ids = torch.full((len(rows), width), self.pad)
        mask = torch.zeros((len(rows), width), dtype=torch.long)
        for at, row in enumerate(rows):
            span = slice(0, len(row)) if self.seq2seq else slice(width - len(row), width)
            if not self.seq2seq:  # a repetition penalty counts padding, so it must bring no new token
                ids[at] = row[0]
            ids[at, span], mask[at, span] = torch.tensor(row), 1
        return {"input_ids": ids.to(self.network.device), "attention_mask": mask.to(self.network.device)}

    def too_long(self, tokens: int) -> Reply:
        return Reply("error", error=f"the prompt has {tokens:,} tokens, and the model reads {self.context:,}")
