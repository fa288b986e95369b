"""Makes llm-jp v4 SFT1: one LoRA adapter, trained on chats (step 1) and then on code, math and STEM (step 2).

    jcbench script finetune --trust-remote-code

The defaults are the recipe's; see docs/fine-tuning.md. The final adapter is OUTPUT/step2. Run again, it does only
what is missing.
"""

import argparse
import gc
import hashlib
import importlib.util
import json
import math
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NoReturn

import filelock
import jinja2
import numpy as np
from finetune_data import Prepared, first_line, first_tasks, in_rows, reasons, sample_chats

from jcbench import InputError, cli

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
LORA = {"r": 16, "lora_alpha": 16, "lora_dropout": 0.0, "target_modules": PROJECTIONS, "task_type": "CAUSAL_LM"}
RECORD = "finetune.json"

Options = argparse.Namespace


@dataclass(frozen=True)
class Step:
    name: str
    rate: float
    warmup: int


STEP1, STEP2 = Step("step1", 2e-4, 100), Step("step2", 5e-5, 50)


@dataclass(frozen=True)
class Job:
    """A step that is ready to train. `settings` are all that its adapter depends on."""

    step: Step
    tokens: list[Any]
    settings: dict[str, Any]
    counts: dict[str, Any]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See --help.")


def parse(arguments: Sequence[str]) -> Options:
    parser = _Parser(
        "jcbench script finetune", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def number(flag: str, default: int | None, meaning: str, least: int = 1) -> None:
        def whole(text: str) -> int:
            if not text.isdecimal() or not least <= int(text) < 2**32:
                raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from {least} to {2**32 - 1:,}")
            return int(text)

        shown = meaning if default is None else f"{meaning} ({default:,})"
        parser.add_argument(flag, type=whole, default=default, metavar="N", help=shown)

    add = parser.add_argument
    add("--output", type=Path, default=Path("llm-jp-4-sft1"), help="the folder for data and adapters (%(default)s)")
    add("--base", default="llm-jp/llm-jp-4-8b-instruct", help="a hub id or a folder (%(default)s)")
    add("--revision", help="the base model's commit, branch or tag")
    add("--trust-remote-code", action="store_true", help="let the base model's repository run its own code")
    add("--step1-data", type=Path, metavar="FILE", help="JSON Lines, plain or gzipped, in place of the hub's file")
    add("--step2-data", type=Path, metavar="FILE", nargs="+", default=[], help="the same, one file for each split")
    number("--step1-rows", 10_000, "rows to draw")
    number("--step2-rows", 3_333, "rows to take from the start of each split")
    number("--seed", 42, "for the sample, the adapter's start and the order of rows", least=0)
    number("--length", 4_096, "tokens kept of a conversation", least=2)
    number("--batch-size", 4, "conversations in a batch")
    number("--accumulation", 4, "batches in an update")
    number("--max-updates", None, "end each step after this many updates, for a trial", least=2)
    add("--prepare-only", action="store_true", help="prepare and check the data, and train nothing")
    return parser.parse_args(arguments)


def check_machine(options: Options) -> bool:
    """Whether the base model will be quantised."""
    _require("torch", "transformers", "peft", "datasets", "trl")
    import torch

    if not torch.cuda.is_available():
        say("No CUDA device: the base model is NOT quantised. This is plain LoRA in float32, not the recipe's QLoRA.")
        return False
    _require("bitsandbytes")
    if torch.cuda.device_count() > 1 and not options.prepare_only:
        raise InputError("several GPUs are visible, and this trains on one. Choose it with CUDA_VISIBLE_DEVICES=0.")
    return True


def _require(*packages: str) -> None:
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise InputError(f"fine-tuning needs {', '.join(missing)}. Install the extra: pip install '.[sft]'")


@contextmanager
def _base(options: Options) -> Iterator[dict[str, Any]]:
    """The arguments of `from_pretrained`, and its failures as messages."""
    try:
        yield {
            "pretrained_model_name_or_path": options.base,
            "revision": options.revision,
            "trust_remote_code": options.trust_remote_code,  # never None, which would ask at the terminal
        }
    except Exception as error:  # the hub client and transformers each raise their own kinds
        if "trust_remote_code" in str(error):
            cause = "it runs code of its own. If you trust it, pass --trust-remote-code"
        else:
            cause = f"cannot be loaded, from a folder or from the Hugging Face hub ({first_line(error)})"
        raise InputError(f"--base {options.base}: {cause}.") from None


def checked_tokenizer(options: Options) -> Any:
    """The base model's tokenizer, once all that can be known without its weights has been checked."""
    import torch
    import transformers

    with _base(options) as source, torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(**source)
        outline = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=options.trust_remote_code)
    layers = {name.rpartition(".")[2] for name, _ in outline.named_modules()}
    if missing := [name for name in PROJECTIONS if name not in layers]:
        raise InputError(f"--base {options.base}: it has no {', '.join(missing)} to adapt. Choose a Llama-like model.")
    context = getattr(config.get_text_config(), "max_position_embeddings", None)
    if context and options.length > context:
        raise InputError(f"--length {options.length}: {options.base} reads {context:,} tokens. Pass at most that.")
    with _base(options) as source:
        tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    if not tokenizer.chat_template:
        raise InputError(f"--base {options.base}: it has no chat template. Choose an instruction-tuned model.")
    return tokenizer


def _stamp(path: Path) -> list[Any]:
    try:
        found = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    return [str(path.resolve()), found.st_size, found.st_mtime_ns]


def _kept(path: Path, source: list[Any], prepare: Callable[[], Prepared]) -> Prepared:
    """Prepared rows stay in the output folder, so that a second run does not read 15.8 GB again."""
    try:
        saved = json.loads(path.read_bytes())
        if saved["source"] == source:
            return Prepared(**saved["prepared"])
    except (OSError, ValueError, KeyError, TypeError):
        pass  # absent, or cut short: it is made again
    prepared = prepare()
    text = json.dumps({"source": source, "prepared": asdict(prepared)}, ensure_ascii=False, indent=1)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
    return prepared


def plan(options: Options, tokenizer: Any, quantised: bool) -> list[Job]:
    chats_source = [options.step1_data and _stamp(options.step1_data), options.step1_rows, options.seed]
    tasks_source = [[_stamp(path) for path in options.step2_data], options.step2_rows]
    # Step 2's rows are the quick ones to read, so a fault in them shows first.
    tasks = _kept(
        options.output / "step2-data.json", tasks_source, lambda: first_tasks(options.step2_data, options.step2_rows)
    )
    chats = _kept(
        options.output / "step1-data.json",
        chats_source,
        lambda: sample_chats(options.step1_data, options.step1_rows, options.seed),
    )
    settings = {
        "base": str(Path(options.base).resolve()) if Path(options.base).is_dir() else options.base,
        "revision": options.revision,
        "quantised": quantised,
        "seed": options.seed,
        "length": options.length,
        # Only the product counts, so a step that ran out of memory can go on with smaller batches.
        "rows per update": options.batch_size * options.accumulation,
        "max updates": options.max_updates,
    }
    jobs = []
    for step, prepared in ((STEP1, chats), (STEP2, tasks)):
        text = json.dumps([prepared.conversations], sort_keys=True, separators=(",", ":"))  # as finished steps have it
        settings = settings | {f"{step.name} data": hashlib.sha256(text.encode()).hexdigest()[:32]}
        jobs.append(_job(step, prepared, tokenizer, settings))
    return jobs


def _job(step: Step, prepared: Prepared, tokenizer: Any, settings: dict[str, Any]) -> Job:
    tokens, dropped, cut, length = [], Counter(prepared.dropped), 0, settings["length"]
    for conversation in prepared.conversations:
        try:
            text = tokenizer.apply_chat_template(conversation, tokenize=False)
        except jinja2.TemplateError as error:
            dropped[f"refused by the chat template ({first_line(error)})"] += 1
            continue
        ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        tokens.append(np.array(ids[:length], dtype=np.int32))
        cut += len(ids) > length
    if not tokens:
        raise InputError(f"{step.name}: no row is left: {reasons(dropped)}.")
    say(
        f"{step.name}: {in_rows(prepared.read)} read, {len(tokens) + dropped.total():,} chosen, "
        f"{len(tokens):,} kept, {cut:,} of those cut at {length:,} tokens. Dropped: {reasons(dropped)}."
    )
    updates = min(math.ceil(len(tokens) / settings["rows per update"]), settings["max updates"] or sys.maxsize)
    if updates < 2:
        raise InputError(
            f"{step.name}: {in_rows(len(tokens))} would make one update, at the warm-up's rate of zero. "
            "Give more rows, or lower --batch-size and --accumulation."
        )
    if updates <= step.warmup:
        say(f"{step.name}: its {updates} updates end within the warm-up, so the rate stays below {step.rate:g}.")
    counts = {"read": prepared.read, "kept": len(tokens), "cut": cut, "dropped": dict(dropped), "updates": updates}
    return Job(step, tokens, settings, counts)


def is_finished(job: Job, output: Path) -> bool:
    """A folder that holds anything but this very step is refused, never replaced."""
    folder = output / job.step.name
    if not folder.exists():
        return False
    way_out = "Move it away, or choose another --output."
    try:
        before = dict(json.loads((folder / RECORD).read_bytes())["settings"])
        for name in ("adapter_config.json", "adapter_model.safetensors"):
            (folder / name).stat()
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder}: it exists, but is not a finished step. {way_out}") from None
    for name, value in job.settings.items():
        if before.get(name) != value:
            change = f"other {name}" if name.endswith("data") else f"{name} {before.get(name)}, not {value}"
            raise InputError(f"{folder}: it was trained with {change}. {way_out}")
    return True


def training_arguments(job: Job, options: Options) -> Any:
    import torch
    import trl

    quantised = job.settings["quantised"]
    bf16 = quantised and torch.cuda.is_bf16_supported(including_emulation=False)
    return trl.SFTConfig(
        output_dir=str(options.output / f"{job.step.name}.partial"),
        learning_rate=job.step.rate,
        warmup_steps=job.step.warmup,
        lr_scheduler_type="cosine",
        weight_decay=0.01,
        num_train_epochs=1,
        max_steps=job.counts["updates"] if options.max_updates else -1,
        per_device_train_batch_size=options.batch_size,
        gradient_accumulation_steps=options.accumulation,
        max_length=options.length,
        seed=options.seed,
        optim="adamw_torch",
        bf16=bf16,
        fp16=quantised and not bf16,
        dataloader_pin_memory=quantised,
        logging_steps=max(1, job.counts["updates"] // 100),
        save_strategy="no",
        report_to="none",
    )


def _adapted(job: Job, options: Options, arguments: Any) -> Any:
    """The base model with a new adapter for step 1, or with step 1's for step 2."""
    import peft
    import torch
    import transformers

    loading: dict[str, Any] = {"dtype": torch.float32}
    if job.settings["quantised"]:
        half = torch.bfloat16 if arguments.bf16 else torch.float16
        four_bits = transformers.BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True, bnb_4bit_compute_dtype=half
        )
        loading = {"dtype": half, "quantization_config": four_bits, "device_map": {"": arguments.device}}
    with _base(options) as source:
        network = transformers.AutoModelForCausalLM.from_pretrained(**source, **loading)
    transformers.set_seed(options.seed)
    if job.step == STEP1:
        return peft.get_peft_model(network, peft.LoraConfig(**LORA), revision=options.revision)
    folder = options.output / STEP1.name
    try:
        return peft.PeftModel.from_pretrained(network, str(folder), is_trainable=True)
    except Exception as error:
        raise InputError(f"{folder}: cannot be loaded ({first_line(error)}). Move it away to train it anew.") from None


def train(job: Job, options: Options, tokenizer: Any) -> None:
    """The step's folder appears whole or not at all."""
    import datasets
    import trl

    arguments = training_arguments(job, options)
    partial = Path(arguments.output_dir)
    shutil.rmtree(partial, ignore_errors=True)
    network = _adapted(job, options, arguments)
    rows = datasets.Dataset.from_dict({"input_ids": job.tokens})
    trainer = trl.SFTTrainer(network, arguments, train_dataset=rows, processing_class=tokenizer)
    with redirect_stdout(sys.stderr):  # its log is progress, not output
        trainer.train()
    if not all(weights.isfinite().all() for weights in network.parameters() if weights.requires_grad):
        raise FloatingPointError("the adapter's weights are no longer finite")
    network.save_pretrained(partial, save_embedding_layers=False)
    record = {"settings": job.settings, "counts": job.counts, "log": trainer.state.log_history}
    (partial / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
    partial.rename(options.output / job.step.name)


@contextmanager
def _claimed(output: Path) -> Iterator[None]:
    lock = filelock.FileLock(output / ".lock")
    try:
        output.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{output}: another run is using it. Wait, or choose another --output.") from None
    except OSError as error:
        raise InputError(f"{output}: not a folder that can be written ({error.strerror}).") from None
    try:
        yield
    finally:
        lock.release()


def finetune(options: Options) -> None:
    quantised = check_machine(options)
    import torch

    tokenizer = checked_tokenizer(options)
    with _claimed(options.output):
        jobs = plan(options, tokenizer, quantised)
        if options.prepare_only:
            return
        finished = [is_finished(job, options.output) for job in jobs]
        for at, job in enumerate(jobs):
            done = any(finished[at:])  # a finished step 2 holds step 1
            say(f"{job.step.name}: {'already finished' if done else 'training'}.")
            if not done:
                train(job, options, tokenizer)
                gc.collect()
                (torch.mps if torch.backends.mps.is_available() else torch.cuda).empty_cache()
    model = {"model": f"local/{jobs[0].settings['base']}", "adapter": str((options.output / STEP2.name).resolve())}
    model |= {key: getattr(options, key) for key in ("revision", "trust_remote_code") if getattr(options, key)}
    say("Finished. For a study file:")
    print("[models.sft1]", *(f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in model.items()), sep="\n")


def main(arguments: Sequence[str]) -> int:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL otherwise reports every trainer to the hub
    again = "A finished step is kept, and the same command goes on from there."
    try:
        finetune(parse(arguments))
    except KeyboardInterrupt:
        say(f"Interrupted. {again}")
        return 130
    except (OSError, FloatingPointError, MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or "out of memory" in str(error) or "can't allocate memory" in str(error):
            say("Error: out of memory. A finished step is kept. Halve --batch-size and double --accumulation.")
        elif isinstance(error, RuntimeError):
            raise
        else:
            say(f"Error: {first_line(error)}. {again}")
        return 1
    return 0


if __name__ == "__main__":
    cli.main(["script", __file__, *sys.argv[1:]])
