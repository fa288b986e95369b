"""The two-step fine-tuning: its data on small files, and its training on a real small model."""

import gzip
import json
import sys
import tracemalloc
from collections import Counter
from dataclasses import astuple
from pathlib import Path

import filelock
import pytest

import jcbench
from jcbench import InputError

sys.path.insert(0, str(Path(__file__).parents[2] / "studies"))
import finetune
import finetune_data as data

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RESPONSES, SCORES = "synthesized_assistant_responses", "synthesized_response_scoring_annotations"


def trains(test):
    return pytest.mark.local(pytest.mark.xdist_group("local")(test))


def chat(prompt="Why?", answers=("Because.",), scores=(5,), reasoning='The user asks: "{}" So answer.'):
    return {
        RESPONSES: answers and [{"content": text, "reasoning_content": reasoning.format(prompt)} for text in answers],
        SCORES: scores and [{"preference_score": score} for score in scores],
    }


def turns(prompt, answer):
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]


def task(prompt, answer="Two."):
    return {"conversation": turns(prompt, answer)}


def written(path, rows):
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def prompts(prepared):
    return [conversation[0]["content"] for conversation in prepared.conversations]


@pytest.mark.parametrize(
    ("reasoning", "prompt"),
    [
        ('The user asks: "What is wabi?" We explain "wabi".', "What is wabi?"),
        ('The user asks in Japanese: "侘びとは？" meaning "What is wabi?"', "侘びとは？"),
        ('We must think. The user asks "Why?".', "Why?"),
        ("The user asks, “Is “wabi” a noun?” Yes.", "Is “wabi” a noun?"),
        ("The user asks:\n「「侘び」とは？」と聞いている。", "「侘び」とは？"),
        ('The user asks: "What does "wabi" mean?" Explain.', 'What does "wabi" mean?'),
        ('The user asks: "この"侘び"とは？"', 'この"侘び"とは？'),
        ('The user asks: "Print \\"hi\\"\nin C."', 'Print "hi"\nin C.'),
        ('The user asks about "wabi".', None),
        ('The user asks for a poem. Title: "Rain"', None),
        ('The user asks: "never closed', None),
        ('The user asks: " "', None),
        ('The user says: "Hello"', None),
    ],
)
def test_the_prompt_is_the_quotation_after_the_user_asks(reasoning, prompt):
    assert data.quoted_prompt(reasoning) == prompt


def test_the_best_scored_response_is_used_and_dropped_rows_are_counted(tmp_path):
    rows = [
        chat("best", ["a", "b", "c"], [9, 10, 2]),
        chat("tie", ["a", "b", "c"], [None, 0, 0]),
        chat("nan", ["a", "b"], [float("nan"), 1.5]),
        chat("alone", ["a"], None),
        chat(answers=None, scores=None),
        chat(answers=[]),
        chat(answers=["a", "b"], scores=None),
        chat(answers=["a", "b"], scores=[1]),
        chat(answers=["a", None], scores=[1, 2]),
        chat(reasoning="Let us answer."),
    ]
    prepared = data.sample_chats(written(tmp_path / "chats.jsonl.gz", rows), 100, 42)
    assert prepared.conversations == [turns("best", "b"), turns("tie", "b"), turns("nan", "b"), turns("alone", "a")]
    assert prepared.dropped == {
        "without a response": 2,
        "without a score": 1,
        "with unequal numbers of scores and responses": 1,
        "with an empty answer": 1,
        "without a quoted prompt": 1,
    }


def test_the_sample_is_seeded_and_every_row_has_the_same_chance(tmp_path):
    path = written(tmp_path / "chats.jsonl", [chat(n) for n in range(10)])
    samples = [prompts(data.sample_chats(path, 3, seed)) for seed in range(1000)]
    assert prompts(data.sample_chats(path, 3, 42)) == samples[42]
    assert {len(set(sample)) for sample in samples} == {3}
    drawn = Counter(prompt for sample in samples for prompt in sample)
    assert [drawn[str(n)] for n in range(10)] == pytest.approx([300] * 10, abs=45)  # three standard deviations


def test_memory_follows_the_sample_not_the_file(tmp_path):
    path = written(tmp_path / "chats.jsonl.gz", [chat(n, ["x" * 10_000]) for n in range(2000)])
    tracemalloc.start()
    try:
        assert data.sample_chats(path, 5, 42).read == 2000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000  # a tenth of the text
    finally:
        tracemalloc.stop()


def test_step_2_takes_the_first_rows_of_each_split(tmp_path):
    code = written(tmp_path / "code.jsonl", [task("c0"), task("c1", None), task("c2"), "never read"])
    math = written(tmp_path / "math.jsonl.gz", [{"conversation": None}, task("m1")])
    prepared = data.first_tasks([code, math], 3)
    assert prompts(prepared) == ["c0", "c2", "m1"]
    assert (prepared.read, prepared.dropped) == (5, {"without a final answer": 1, "without a prompt": 1})


def test_the_hubs_layouts_are_read_from_stand_ins(tmp_path, monkeypatch):
    datasets, hub = pytest.importorskip("datasets"), pytest.importorskip("huggingface_hub")
    from fsspec.implementations.dirfs import DirFileSystem

    monkeypatch.chdir(tmp_path)  # `datasets` prefers a folder to a repository of the same name
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(hub, "HfFileSystem", lambda: DirFileSystem(str(tmp_path), target_protocol="file"))
    with pytest.raises(InputError, match=r"ja\+en.jsonl.gz: cannot be read from the Hugging Face hub.*--step1-data"):
        data.sample_chats(None, 2, 42)
    chats = tmp_path / "datasets/tokyotech-llm/lmsys-chat-1m-synth/dataset/gpt-oss-lmsys-chat-1m-synth-ja+en.jsonl.gz"
    written(chats, [chat(n) for n in range(9)])
    assert data.sample_chats(None, 2, 42) == data.sample_chats(chats, 2, 42)

    tasks, splits = tmp_path / "tokyotech-llm/Swallow-Nemotron-Post-Training-Dataset-v1", ["code", "math", "stem"]
    for split in splits:
        written(tasks / f"{split}.jsonl.gz", [task(f"{split}{n}") for n in range(3)])
    files = [{"split": split, "path": f"{split}.jsonl.gz"} for split in splits]
    config = {"config_name": "GPT-OSS-Nemotron-Post-Training-Dataset-v1-Ja-202601", "data_files": files}
    (tasks / "README.md").write_text(f"---\nconfigs: {json.dumps([config])}\n---\n")
    assert prompts(data.first_tasks([], 2)) == ["code0", "code1", "math0", "math1", "stem0", "stem1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ": there are no rows"),
        (b"\n{oops\n", ", line 2: not JSON"),
        (b"[1]", ", line 1: not a JSON object"),
        ('{"a": "侘び"}'.encode("cp932"), ", line 1: not UTF-8"),
        (gzip.compress(json.dumps(chat()).encode(), mtime=0)[:-12], ": the gzip data are damaged"),
        (task("Why?"), f", line 1: the row has no '{RESPONSES}'; its keys are conversation"),
        ({RESPONSES: ["text"]}, f", line 1: '{RESPONSES}' must be a list of objects"),
        (chat(scores=["high"]), ", line 1: preference_score is 'high'"),
        (chat(answers=[7]), ", line 1: 'content' must be text"),
        (chat(answers=None), ": nothing is left of 1 row: 1 without a response"),
    ],
)
def test_a_bad_file_is_named_with_the_line_and_the_cause(tmp_path, content, message):
    path = tmp_path / "chats.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(InputError) as raised:
        data.sample_chats(path, 10, 42)
    assert str(raised.value).startswith(f"{path}{message}")


@pytest.fixture
def run(tmp_path, monkeypatch, cli):
    """Runs the script on the CPU with a few short rows, and gives its exit code, output and messages."""
    pytest.importorskip("trl", reason="needs the 'sft' extra")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    written(tmp_path / "chats.jsonl", [chat("Why?"), chat(answers=None), chat("How?", ["Slowly. " * 30])])
    written(tmp_path / "tasks.jsonl", [task("1 + 1?"), task("3 - 1?")])
    small = f"--base {SMOL} --step1-data chats.jsonl --step2-data tasks.jsonl --length 48 --batch-size 1"
    return lambda *arguments: astuple(cli("script", "finetune", *small.split(), "--accumulation", "1", *arguments))


@trains
def test_the_defaults_are_the_recipes(run):
    options = finetune.parse([])
    assert (options.base, options.trust_remote_code) == ("llm-jp/llm-jp-4-8b-instruct", False)
    assert (options.step1_rows, options.step2_rows, options.seed) == (10_000, 3_333, 42)
    for step, rate, warmup in ((finetune.STEP1, 2e-4, 100), (finetune.STEP2, 5e-5, 50)):
        given = finetune.training_arguments(finetune.Job(step, [], {"quantised": False}, {"updates": 625}), options)
        assert (given.learning_rate, given.warmup_steps, given.lr_scheduler_type) == (rate, warmup, "cosine")
        assert (given.per_device_train_batch_size, given.gradient_accumulation_steps) == (4, 4)
        assert (given.max_length, given.num_train_epochs, given.max_steps, given.weight_decay) == (4096, 1, -1, 0.01)
        assert given.gradient_checkpointing


@trains
@pytest.mark.full
def test_step_2_continues_step_1_even_after_a_failure_and_the_adapter_answers(run, study, db, monkeypatch):
    import torch
    import trl
    from safetensors.torch import load_file

    started, train, output = [], trl.SFTTrainer.train, Path("llm-jp-4-sft1")

    def second_fails(trainer):
        trainable = [(name, weights) for name, weights in trainer.model.named_parameters() if weights.requires_grad]
        started.append({name.replace(".default", ""): weights.detach().cpu().clone() for name, weights in trainable})
        if len(started) == 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return train(trainer)

    monkeypatch.setattr(trl.SFTTrainer, "train", second_fails)
    code, _, said = run()
    assert code == 1
    assert "NOT quantised" in said and "Halve --batch-size" in said
    assert "step1: 3 rows read, 3 chosen, 2 kept, 1 of those cut at 48 tokens. Dropped: 1 without a response." in said
    assert not (output / "step2").exists()

    monkeypatch.setattr(finetune, "sample_chats", None)  # its rows are not read again either
    code, table, _ = run()
    assert (code, len(started)) == (0, 3)
    first, second = (load_file(output / step / "adapter_model.safetensors") for step in ("step1", "step2"))
    assert len(first) == 30 * 7 * 2  # layers, projections, matrices
    for name in first:
        assert torch.equal(started[2][name], first[name])
        if "lora_B" in name:
            assert not started[0][name].any() and first[name].any()
            assert not torch.equal(first[name], second[name])
    config = json.loads((output / "step2/adapter_config.json").read_text())
    assert (config["r"], config["lora_alpha"], config["lora_dropout"]) == (16, 16, 0)

    assert run()[0] == 0
    assert "step1: it was trained with length 48, not 40" in run("--length", "40")[2]
    written(Path("tasks.jsonl"), [task("5 - 3?"), task("4 / 2?")])
    assert "step2: it was trained with other step2 data" in run()[2]
    assert len(started) == 3

    path = study(["sft1"], [], 2)
    path.write_text(path.read_text().partition("[models")[0] + table + "params = { max_tokens = 4 }\n")
    assert jcbench.run(path, db).left == 0
    assert [bool(text) for text in jcbench.sql(db, "FROM answers")["text"]] == [True, True]


@trains
@pytest.mark.full
def test_bad_input_gives_one_message_and_trains_nothing(run, monkeypatch):
    import transformers

    monkeypatch.setattr(finetune, "train", None)
    written(Path("roles.jsonl"), [task("Why?"), {"conversation": [{"role": "bot", "content": "Hi"}]}])
    written(Path("custom/config.json"), [{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}])
    Path("custom/own.py").write_text("open('ran', 'w')")
    transformers.GPT2Config(n_layer=1).save_pretrained("gpt2")
    Path("taken/step2").mkdir(parents=True)
    cases = {
        "--batch-size 0": "argument --batch-size: '0' is not a whole number",
        "--step1-data absent.jsonl": "absent.jsonl: cannot be read",
        "--step2-data roles.jsonl": "roles.jsonl, line 2: a turn has the role 'bot'",
        "--base custom": "--base custom: it runs code of its own. If you trust it, pass --trust-remote-code",
        "--base gpt2": "--base gpt2: it has no q_proj",
        "--base ./no/such/folder": "--base ./no/such/folder: cannot be loaded",
        "--length 9000": f"--length 9000: {SMOL} reads 8,192 tokens",
        "--batch-size 4": "step1: 2 rows would make one update",
        "--output chats.jsonl": "chats.jsonl: not a folder",
        "--output taken": f"{Path('taken/step2')}: it exists, but is not a finished step",
        "--output busy": "busy: another run is using it",
    }
    with filelock.FileLock("busy/.lock"):
        for arguments, message in cases.items():
            code, _, said = run(*arguments.split())
            assert (code, said.count("Error:")) == (2, 1), arguments
            assert f"Error: {message}" in said
    assert not Path("ran").exists()
