"""Generating a batch of replies."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import transformers

from ...spec.calls import Reply, Request
from ...spec.hashing import digest
from .loaded_model import LocalModel, Tokens
from .prefix_cache import Continuations


def generate(loaded: LocalModel, batch: Sequence[Request]) -> list[Reply]:
    plain = batch[0].plain
    prompts = [request.messages[0]["content"] if plain else loaded.render(request.messages) for request in batch]
    rows = [loaded.encode(prompt, plain) for prompt in prompts]
    longest, limit = max(map(len, rows)), loaded.model.max_tokens or 0
    room = loaded.context - (0 if loaded.seq2seq else longest)
    if len(batch) > 1 and (room < limit or longest >= loaded.context or not loaded.can_batch(longest + limit)):
        return [generate(loaded, [request])[0] for request in batch]  # a long prompt must not cut the others short
    if longest >= loaded.context:
        return [loaded.too_long(longest)]
    params = loaded.model.params
    stops = [params["stop"]] if isinstance(params.get("stop"), str) else params.get("stop", [])
    stops = ["\n"] if plain else stops
    ending = [transformers.StopStringCriteria(loaded.tokenizer, stops)] if stops else []
    output = loaded.network.generate(
        **loaded.padded(rows),
        max_new_tokens=int(min(limit, room)),
        do_sample=False,
        num_beams=1,
        repetition_penalty=float(params.get("repetition_penalty", 1.0)),
        logits_processor=_sampler(loaded, batch),
        stop_strings=None,
        stopping_criteria=transformers.StoppingCriteriaList(ending),
        eos_token_id=loaded.ends,
        pad_token_id=loaded.pad,
        custom_generate=partial(_continue, rows, loaded.pad) if loaded.shares else None,
    )
    new = output[:, 1 if loaded.seq2seq else longest :].tolist()
    return [_decode(loaded, *parts, stops) for parts in zip(prompts, rows, new, strict=True)]


def _continue(
    rows: list[Tokens], pad: int, network: Any, input_ids: Any, logits_processor: Any, stopping_criteria: Any, **_: Any
) -> Any:
    """transformers' greedy loop, but shared beginnings are read once and a finished row costs nothing more."""
    running = Continuations(network, rows)
    logits = running.read().to(input_ids.device, torch.float32)
    live = torch.arange(len(rows), device=input_ids.device)
    while True:
        # Processors may keep state by row, so they always see the whole batch.
        chosen = logits_processor(input_ids, logits).argmax(-1)[live]
        column = torch.full_like(input_ids[:, 0], pad).index_put((live,), chosen)
        input_ids = torch.cat([input_ids, column[:, None]], 1)
        going = ~stopping_criteria(input_ids, logits)[live]
        if not going.any():
            return input_ids
        if not going.all():
            running.keep(going)
            live, chosen = live[going], chosen[going]
        logits[live] = running.step(chosen).to(logits)


def _sampler(loaded: LocalModel, batch: Sequence[Request]) -> Any:
    """Each request draws from its own seeded stream, so its batch does not change its reply."""
    params, steps = loaded.model.params, transformers.LogitsProcessorList()
    if not params.get("temperature"):
        return steps
    steps.append(transformers.TemperatureLogitsWarper(float(params["temperature"])))
    if params.get("top_k"):
        steps.append(transformers.TopKLogitsWarper(params["top_k"]))
    if params.get("top_p", 1) < 1:
        steps.append(transformers.TopPLogitsWarper(params["top_p"]))
    device = loaded.network.device
    streams = [torch.Generator(device).manual_seed(int(digest(request.key)[:15], 16)) for request in batch]

    def gumbel(_: Any, logits: Any) -> Any:  # the largest logit plus Gumbel noise is a draw from the softmax
        noise = [torch.empty(logits.shape[1], device=device).exponential_(generator=s) for s in streams]
        return logits - torch.stack(noise).clamp_min(1e-30).log()

    steps.append(gumbel)
    return steps


def _decode(loaded: LocalModel, prompt: str, row: Tokens, new: Tokens, stops: list[str]) -> Reply:
    end = next((at for at, token in enumerate(new) if token in loaded.ends), len(new))
    kept = [token for token in new[:end] if token != loaded.pad]
    # Thinking tags and Harmony channels are special tokens in some vocabularies, and must survive.
    text = loaded.tokenizer.decode(kept, skip_special_tokens=loaded.seq2seq)
    cut = min((text.index(stop) for stop in stops if stop in text), default=None)
    opened = "<think>" if prompt.rstrip().endswith("<think>") else ""
    finish: Any = "ok" if end < len(new) or cut is not None else "truncated"
    return Reply(finish, opened + text[:cut], input_tokens=len(row), output_tokens=len(kept) + (end < len(new)))
