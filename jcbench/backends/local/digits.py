"""Scoring from the probabilities of the levels' digits, or of yes and no, which always gives a valid score."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from ...spec.calls import Reply, Request
from .loaded_model import LocalModel, Tokens
from .prefix_cache import read

_ROWS = 8  # of logits in one pass, for each request of the batch

Labels = dict[tuple[int, ...], int]  # the level that each row of tokens spells


def score(loaded: LocalModel, batch: Sequence[Request]) -> list[Reply]:
    """The expected level of each criterion, under the model's probabilities for the levels' spellings."""
    asked = [_questions(loaded, request) for request in batch]
    jobs = [
        (at, name, start)
        for at, (prompts, labels) in enumerate(asked)
        if max(map(len, prompts.values())) + 3 < loaded.context
        for name in prompts
        for start in sorted({label[:cut] for label in labels for cut in range(len(label))})
    ]
    chances: dict[tuple[int, str, tuple[int, ...]], dict[int, float]] = {}
    rows = [(asked[at][0][name], list(start)) for at, name, start in jobs]
    for group, logits in (_shared if loaded.shares else _padded)(loaded, rows, len(batch)):
        for job, row in zip((jobs[at] for at in group), logits.cpu(), strict=True):
            tokens = sorted({token for label in asked[job[0]][1] for token in label})
            chances[job] = dict(zip(tokens, row.double().softmax(-1)[tokens].tolist(), strict=True))

    replies = []
    for at, (prompts, labels) in enumerate(asked):
        if (at, next(iter(prompts)), ()) not in chances:
            replies.append(loaded.too_long(max(map(len, prompts.values()))))
            continue
        scores = {
            name: _expected(labels, {key[2]: found for key, found in chances.items() if key[:2] == (at, name)})
            for name in prompts
        }
        text = json.dumps(scores, ensure_ascii=False)
        replies.append(Reply("ok", text, input_tokens=sum(map(len, prompts.values())), output_tokens=0))
    return replies


def _questions(loaded: LocalModel, request: Request) -> tuple[dict[str, Tokens], Labels]:
    """The prompt for each criterion, and the tokens that spell each level."""
    assert request.digits is not None
    *earlier, last = request.messages
    prompts = {}
    for name, question in request.digits.questions.items():
        asking = {"role": "user", "content": f"{last['content']}\n\n{question}"}
        text = loaded.render([*earlier, asking], thinking=False)
        if text.rstrip().endswith("<think>"):
            text += "</think>\n\n"
        elif text.endswith("<|start|>assistant"):
            text += "<|channel|>final<|message|>"
        elif not loaded.seq2seq and not loaded.tokenizer.chat_template:
            text += "\n" if request.digits.yes_no else "\nScore:\n"
        prompts[name] = loaded.encode(text)
    spell = partial(loaded.tokenizer, add_special_tokens=False)
    return prompts, {tuple(spell(text)["input_ids"]): level for text, level in request.digits.spellings.items()}


def _shared(loaded: LocalModel, rows: list[tuple[Tokens, Tokens]], size: int) -> Iterator[tuple[list[int], Any]]:
    """Some of the rows at a time, with logits for the token after each one's prompt and start of a reply."""
    whole = [prompt + start for prompt, start in rows]
    # No more tokens than a padded batch would hold, so that half the batch needs half the memory.
    return read(loaded.network, whole, size * max(map(len, whole), default=0), size * _ROWS)


def _padded(loaded: LocalModel, rows: list[tuple[Tokens, Tokens]], size: int) -> Iterator[tuple[list[int], Any]]:
    """The same for a model that cannot share, which reads every prompt whole."""
    if rows and size > 1 and not loaded.can_batch(max(len(prompt) + len(start) for prompt, start in rows)):
        size = 1
    waiting = sorted(range(len(rows)), key=lambda at: (len(rows[at][1]), len(rows[at][0])))
    while waiting:
        group = [at for at in waiting[:size] if len(rows[at][1]) == len(rows[waiting[0]][1])]
        del waiting[: len(group)]
        if loaded.seq2seq:
            first = loaded.network.generation_config.decoder_start_token_id
            replies = torch.tensor([[first, *rows[at][1]] for at in group], device=loaded.network.device)
            inputs = loaded.padded([rows[at][0] for at in group])
            yield group, loaded.network(**inputs, decoder_input_ids=replies, use_cache=False).logits[:, -1]
        else:
            yield group, loaded.next_logits([rows[at][0] + rows[at][1] for at in group])


def _expected(labels: Labels, after: dict[tuple[int, ...], dict[int, float]]) -> dict[str, Any]:
    """`after` gives the next token's probabilities after each start. A "1" that goes on to "10" is not a 1."""
    mass = dict.fromkeys(labels.values(), 0.0)
    for label, level in labels.items():
        longer = {other[len(label)] for other in labels if len(other) > len(label) and other[: len(label)] == label}
        stays = max(0.0, 1 - sum(after[label][token] for token in longer))
        mass[level] += math.prod(after[label[:at]][token] for at, token in enumerate(label)) * stays
    total = sum(mass.values())
    if not total > 0:
        return {"score": None}
    return {
        "score": round(sum(level * chance for level, chance in mass.items()) / total, 4),
        "probabilities": {level: round(chance / total, 4) for level, chance in mass.items()},
        "mass_on_digits": round(total, 6),
    }
