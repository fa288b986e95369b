"""The lexical probe against transformers' fill-mask pipeline, with its defaults and with batch_size=32.

All three have the same weights, float32 and one thread, and take turns. Times are the process's CPU time, from
sentences to words, and leave out loading the model. The exit status is 1 if any sentence's top five differ.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from jcbench.lexical_probe import templates
from jcbench.lexical_probe.entries import DEFAULT_MODELS, shuffled
from jcbench.lexical_probe.entry_files import read_entries
from jcbench.lexical_probe.masked_model import MaskedModel
from jcbench.lexical_probe.prediction import Task, predictions

Tops = dict[str, list[str]]


def contenders(name: str) -> dict[str, Callable[[list[Task]], Tops]]:
    model = MaskedModel(name)
    filler = model.filler("cpu")
    pipeline = transformers.pipeline("fill-mask", model=name, device="cpu", dtype=torch.float32)

    def sentences(tasks: list[Task]) -> list[str]:
        return [templates.sentence(template, entry.keyword) for entry, template in tasks]

    def ours(tasks: list[Task]) -> Tops:
        batches = predictions(model, filler, tasks, model.encode(sentences(tasks)))
        return {row["sentence"]: row["predictions"][:5] for batch in batches for row in batch}

    def theirs(tasks: list[Task], **settings: int) -> Tops:
        texts = sentences(tasks)
        found = pipeline([text.replace(templates.MASK, pipeline.tokenizer.mask_token) for text in texts], **settings)
        return {text: [one["token_str"].strip() for one in top] for text, top in zip(texts, found, strict=True)}

    return {"jcbench": ours, "pipeline": theirs, "pipeline, batch_size=32": lambda tasks: theirs(tasks, batch_size=32)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=Path, help="a WNLaMPro file, or English entries from jcbench probe build")
    parser.add_argument("--model", default=DEFAULT_MODELS["en"])
    parser.add_argument("--size", type=int, default=40, help="entries in each round (%(default)s)")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    torch.set_num_threads(1)
    entries, wording = shuffled(read_entries(given.entries).entries), templates.shipped("wnlampro", "en")
    runners = contenders(given.model)
    for run in runners.values():  # so that no first call is timed
        run([(entries[-1], template) for template in wording[entries[-1].relation]])
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    tops: dict[str, Tops] = {name: {} for name in runners}
    for turn in range(given.rounds):
        some = entries[turn * given.size : (turn + 1) * given.size]
        tasks = [(entry, template) for entry in some for template in wording[entry.relation]]
        for name in [*runners][turn % 3 :] + [*runners][: turn % 3]:
            start = time.process_time()
            tops[name] |= runners[name](tasks)
            seconds[name].append(time.process_time() - start)
    total = len(tops["jcbench"])
    for name, times in seconds.items():
        same = sum(top == tops["jcbench"][text] for text, top in tops[name].items())
        each = ", ".join(f"{theirs / ours:.2f}" for theirs, ours in zip(times, seconds["jcbench"], strict=True))
        print(
            f"{name}: {total / sum(times):.1f} sentences a second, {sum(times) / sum(seconds['jcbench']):.2f} times "
            f"jcbench's time (by round: {each}), the same top five for {same} of {total}"
        )
    return int(any(found != tops["jcbench"] for found in tops.values()))


if __name__ == "__main__":
    sys.exit(main())
