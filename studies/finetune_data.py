"""The conversations that finetune.py trains on, from the Hugging Face hub or from local files of the same shapes."""

import gzip
import json
import math
import random
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from jcbench import InputError

CHATS, CHATS_FILE = "tokyotech-llm/lmsys-chat-1m-synth", "dataset/gpt-oss-lmsys-chat-1m-synth-ja+en.jsonl.gz"
TASKS = "tokyotech-llm/Swallow-Nemotron-Post-Training-Dataset-v1"
TASKS_CONFIG, SPLITS = "GPT-OSS-Nemotron-Post-Training-Dataset-v1-Ja-202601", ("code", "math", "stem")

_RESPONSES, _SCORES = "synthesized_assistant_responses", "synthesized_response_scoring_annotations"
_ROLES = ("system", "developer", "user", "assistant", "tool")
# 'The user asks in Japanese: "…"' quotes the prompt. 'The user asks about "wabi"' quotes only a word of it.
_ASKS = re.compile(r"""The user asks(?:[^"“「\n.]{0,60}[:：]|(?: in \w+)?,?)\s*(["“「])""")
_CLOSING = {'"': '"', "“": "”", "「": "」"}
_REPORT_EVERY = 100_000

Conversation = list[dict[str, str]]
Outcome = Conversation | str  # what a row gives, or why it is dropped


@dataclass(frozen=True)
class Prepared:
    """Of the rows `read`, those chosen are either in `conversations` or counted by reason in `dropped`."""

    conversations: list[Conversation]
    read: int
    dropped: dict[str, int]


def reasons(dropped: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(dropped).most_common()) or "none"


def in_rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")


def sample_chats(path: Path | None, rows: int, seed: int) -> Prepared:
    """Step 1: a uniform sample in one pass (Vitter's algorithm R). Only rows that enter the sample are parsed."""
    name = str(path or f"{CHATS}/{CHATS_FILE}")
    draws, read = random.Random(seed), 0
    sample: list[Outcome] = []
    for read, (place, line) in enumerate(_file_lines(path) if path else _hub_lines(name), 1):
        if read <= rows:
            sample.append(_chat(_parsed(line, place), place))
        elif (slot := int(draws.random() * read)) < rows:  # only random() is the same in every Python release
            sample[slot] = _chat(_parsed(line, place), place)
        if read % _REPORT_EVERY == 0:
            print(f"{name}: {read:,} rows read", file=sys.stderr)
    return _gathered(name, sample, read)


def first_tasks(paths: Sequence[Path], rows: int) -> Prepared:
    """Step 2: the first rows of each file, or of each split on the hub."""
    sources = {str(path): _file_rows(path) for path in paths}
    sources = sources or {f"{TASKS}, split {split}": _hub_rows(split) for split in SPLITS}
    parts = []
    for name, source in sources.items():
        outcomes = [_task(row, place) for place, row in islice(source, rows)]
        parts.append(_gathered(name, outcomes, len(outcomes)))
    return Prepared(
        [conversation for part in parts for conversation in part.conversations],
        sum(part.read for part in parts),
        dict(sum((Counter(part.dropped) for part in parts), Counter())),
    )


def quoted_prompt(reasoning: str) -> str | None:
    """The quotation after 'The user asks', with any quotations inside it."""
    if not (found := _ASKS.search(reasoning)):
        return None
    opening, closing, depth = found[1], _CLOSING[found[1]], 1
    rest = reasoning[found.end() :]
    for mark in re.finditer(rf"(?<!\\)[{opening}{closing}]", rest):
        # A straight mark is the same at both ends. One that runs into a word opens an inner quotation.
        opens = depth == 1 and rest[mark.end() : mark.end() + 1].isalnum() if opening == closing else mark[0] == opening
        depth += 1 if opens else -1
        if depth == 0:
            return rest[: mark.start()].replace('\\"', '"').strip() or None
    return None


def _chat(row: dict[str, Any], place: str) -> Outcome:
    responses = _objects(row, _RESPONSES, place)
    if not responses:
        return "without a response"
    scores = [entry.get("preference_score") for entry in _objects({_SCORES: None} | row, _SCORES, place)]
    for score in scores:
        if score is not None and type(score) not in (int, float):
            raise InputError(f"{place}: preference_score is {score!r}. It must be a number or null.")
    scored = {at: score for at, score in enumerate(scores) if score is not None and math.isfinite(score)}
    if len(responses) == 1:
        best = responses[0]
    elif not scored:
        return "without a score"
    elif len(scores) != len(responses):
        return "with unequal numbers of scores and responses"
    else:
        best = responses[max(scored, key=scored.__getitem__)]
    if not (answer := _text(best, "content", place)).strip():
        return "with an empty answer"
    if not (prompt := quoted_prompt(_text(best, "reasoning_content", place))):
        return "without a quoted prompt"
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]


def _task(row: dict[str, Any], place: str) -> Outcome:
    turns = []
    for turn in _objects(row, "conversation", place):
        if (role := turn.get("role")) not in _ROLES:
            raise InputError(f"{place}: a turn has the role {role!r}. The roles are {', '.join(_ROLES)}.")
        turns.append({"role": role, "content": _text(turn, "content", place)})
    if not any(turn["role"] == "user" and turn["content"].strip() for turn in turns):
        return "without a prompt"
    if turns[-1]["role"] != "assistant" or not turns[-1]["content"].strip():
        return "without a final answer"
    return turns


def _objects(row: dict[str, Any], key: str, place: str) -> list[dict[str, Any]]:
    if key not in row:
        keys = ", ".join(islice(row, 8)) or "none"
        raise InputError(f"{place}: the row has no '{key}'; its keys are {keys}. Is this the step's file?")
    entries = [] if row[key] is None else row[key]
    if not isinstance(entries, list) or not all(entry is None or isinstance(entry, dict) for entry in entries):
        raise InputError(f"{place}: '{key}' must be a list of objects, or null.")
    return [entry or {} for entry in entries]


def _text(entry: dict[str, Any], key: str, place: str) -> str:
    if not isinstance(text := entry.get(key), str | None):
        raise InputError(f"{place}: '{key}' must be text or null.")
    return (text or "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON allows lone surrogates


def _gathered(name: str, outcomes: Sequence[Outcome], read: int) -> Prepared:
    if not outcomes:
        raise InputError(f"{name}: there are no rows.")
    dropped = dict(Counter(outcome for outcome in outcomes if isinstance(outcome, str)))
    conversations = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    if not conversations:
        raise InputError(f"{name}: nothing is left of {in_rows(len(outcomes))}: {reasons(dropped)}.")
    return Prepared(conversations, read, dropped)


def _parsed(line: bytes, place: str) -> dict[str, Any]:
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{place}: not UTF-8 text. Give JSON Lines in UTF-8, plain or gzipped.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not JSON ({getattr(error, 'msg', error)}). Write one object a line.") from None
    if not isinstance(row, dict):
        raise InputError(f"{place}: not a JSON object. Write one object a line.")
    return row


def _numbered(lines: Iterable[bytes], name: str) -> Iterator[tuple[str, bytes]]:
    return ((f"{name}, line {number}", line) for number, line in enumerate(lines, 1) if not line.isspace())


def _file_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield from _numbered(gzip.GzipFile(fileobj=file) if zipped else file, str(path))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data are damaged ({first_line(error)}). Download it again.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def _file_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((place, _parsed(line, place)) for place, line in _file_lines(path))


@contextmanager
def _from_hub(name: str, flag: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub client, its transport, gzip and Arrow each raise their own kinds
        raise InputError(
            f"{name}: cannot be read from the Hugging Face hub ({first_line(error)}). "
            f"Check the connection and your access, or download the data and pass {flag}."
        ) from None


def _hub_lines(name: str) -> Iterator[tuple[str, bytes]]:
    import huggingface_hub

    # Not through `datasets`, which would parse every row and guess the columns' types from the first few.
    with (
        _from_hub(name, "--step1-data"),
        huggingface_hub.HfFileSystem().open(f"datasets/{name}", "rb", block_size=32 << 20) as file,
        gzip.open(file) as lines,
    ):
        yield from _numbered(lines, name)


def _hub_rows(split: str) -> Iterator[tuple[str, dict[str, Any]]]:
    import datasets

    name = f"{TASKS}, split {split}"
    with _from_hub(name, "--step2-data"):
        for number, row in enumerate(datasets.load_dataset(TASKS, TASKS_CONFIG, split=split, streaming=True), 1):
            yield f"{name}, row {number}", row
