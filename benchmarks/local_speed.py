"""Local answering and judging, against a plain transformers loop that takes one prompt at a time.

The loop has the same weights, float32, one thread and inference mode. It answers with `generate` and its cache,
and judges with one forward pass per criterion. Times are the process's CPU time, and leave out loading the
model on both sides. The exit status is 1 if the results differ.
"""

import argparse
import asyncio
import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from jcbench.backends.local.loaded_model import LocalModel
from jcbench.backends.local.local_backend import LocalBackend
from jcbench.judging.prompt import answer_messages, digit_questions, judge_messages
from jcbench.readers.item_files import load_items
from jcbench.readers.rubric_files import load_rubric
from jcbench.spec.calls import Message, Reply, Request
from jcbench.spec.items import Item
from jcbench.spec.models import Model

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOLERANCE = 1e-4


class Loop:
    def __init__(self) -> None:
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(NAME)
        self.network: Any = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
        self.answer([{"role": "user", "content": "Hello"}], 2)  # so that no first call is timed
        self.output_seconds = 0.0
        self.network.lm_head.register_forward_pre_hook(lambda *_: self._clock(-1))
        self.network.lm_head.register_forward_hook(lambda *_: self._clock(1))

    def _clock(self, sign: int) -> None:
        self.output_seconds += sign * time.process_time()

    def _encoded(self, messages: Sequence[Message]) -> Any:
        return self.tokenizer.apply_chat_template(list(messages), add_generation_prompt=True, return_tensors="pt")

    @torch.inference_mode()
    def answer(self, messages: Sequence[Message], max_tokens: int) -> str:
        inputs = self._encoded(messages)
        output = self.network.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)
        return self.tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    @torch.inference_mode()
    def judge(self, request: Request) -> list[float]:
        assert request.digits is not None
        levels, scores = request.digits.levels, []
        digits = self.tokenizer.convert_tokens_to_ids([str(level) for level in levels])
        for question in request.digits.questions.values():
            inputs = self._encoded([{"role": "user", "content": f"{request.messages[0]['content']}\n\n{question}"}])
            chances = self.network(**inputs, use_cache=False).logits[0, -1, digits].double().softmax(-1)
            scores.append(float(chances @ torch.tensor(levels).double()))
        return scores


def through_jcbench(requests: list[Request]) -> tuple[list[Reply], float]:
    replies: dict[str, Reply] = {}

    async def deliver(request: Request, reply: Reply) -> None:
        replies[request.key] = reply

    def seconds(work: Callable[[], object]) -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    model = requests[0].model
    loading = min(seconds(lambda: LocalModel(model)) for _ in range(2))
    whole = seconds(lambda: asyncio.run(LocalBackend("local", model).complete(requests, deliver)))
    return [replies[request.key] for request in requests], whole - loading


def both(requests: list[Request], plain: Callable[[Request], Any]) -> tuple[list[Reply], float, list[Any], float]:
    """jcbench's replies and time, then the loop's. It runs between the loop's halves, as a machine's speed drifts."""
    expected, slow = [], 0.0
    for at, request in enumerate(requests):
        if at == len(requests) // 2:
            replies, fast = through_jcbench(requests)
        started = time.process_time()
        expected.append(plain(request))
        slow += time.process_time() - started
    return replies, fast, expected, slow


def answering(loop: Loop, items: list[Item], max_tokens: int) -> bool:
    model = Model(model=f"local/{NAME}", device="cpu", params={"max_tokens": max_tokens})
    requests = [Request(NAME, model, answer_messages(item, model)) for item in items]
    replies, fast, texts, slow = both(requests, lambda request: loop.answer(request.messages, max_tokens))
    same = sum(reply.text == text for reply, text in zip(replies, texts, strict=True))
    lengths = [reply.output_tokens or 0 for reply in replies]
    print(
        f"generation, {len(items)} answers of {min(lengths)} to {max(lengths)} tokens: jcbench {fast:.1f} s; "
        f"loop {slow:.1f} s; {slow / fast:.2f} times as fast; {same} of {len(texts)} texts identical"
    )
    return same == len(texts)


def judging(loop: Loop, items: list[Item], others: list[Item], answers: int) -> bool:
    """Other items' references stand in for answers: they keep to the same limit, and no two are the same."""
    model, requests = Model(model=f"local/{NAME}", device="cpu", scoring="digits"), []
    for item in items:
        rubric = load_rubric(item.fields["rubric"], Path(), item.id)
        alike = [other for other in others if other.fields["max_chars"] == item.fields["max_chars"]]
        for other in alike[:answers]:
            messages = judge_messages(item, other.fields["reference"], rubric, model)
            requests.append(Request(NAME, model, messages, digits=digit_questions(rubric)))
    loop.output_seconds = 0.0
    replies, fast, scores, slow = both(requests, loop.judge)
    expected = [score for criteria in scores for score in criteria]
    found = [criterion["score"] for reply in replies for criterion in json.loads(reply.text).values()]
    gap = max(abs(ours - theirs) for ours, theirs in zip(found, expected, strict=True))
    print(
        f"judging, {len(items)} items x {answers} answers, {len(found)} scores: jcbench {fast:.1f} s; "
        f"loop {slow:.1f} s; {slow / fast:.2f} times as fast; scores differ by at most {gap:.0e}\n"
        f"  without the loop's output layer, most of which logits_to_keep=1 would spare it: "
        f"{(slow - loop.output_seconds) / fast:.2f} times"
    )
    return gap <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=16, help="items to answer; 0 for none")
    parser.add_argument("--max-tokens", type=int, default=48, help="the longest answer")
    parser.add_argument("--items", type=int, default=2, help="items to judge; 0 for none")
    parser.add_argument("--answers", type=int, default=8, help="answers to each of those; the audit has 8")
    parser.add_argument("--seed", type=int, default=0, help="of the draw from culture-en")
    options = parser.parse_args()
    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    items = load_items(["culture-en"], Path(), "culture-en")
    random.Random(options.seed).shuffle(items)
    loop, equal = Loop(), True
    if options.questions:
        equal &= answering(loop, items[: options.questions], options.max_tokens)
    if options.items:
        equal &= judging(loop, items[: options.items], items[options.items :], options.answers)
    sys.exit(0 if equal else "The results differ.")


if __name__ == "__main__":
    main()
