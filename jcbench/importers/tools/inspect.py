"""Inspect's logs, as .eval archives or JSON."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...language import Note
from ...readers.archives import Archive, open_archive
from ...readers.cells import Table, number
from ...readers.json_files import json_values
from ...readers.reading import Reading
from ...readers.text_files import read_bytes
from ...spec.calls import Status
from ...spec.dataset import EXACT_MATCH, Dataset
from .tool_log import Log, Record, name_in

_HEADERS = ("header.json", "_journal/start.json")  # a run that was stopped has only the second
_RULES = ("match", "includes", "pattern", "answer", "exact", "f1", "choice", "math")
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
_CUT_OFF: dict[object, Status] = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refused"}


def read_eval_archive(path: Path, reading: Reading) -> Dataset | None:
    if path.suffix.lower() != ".eval" and not (path.is_file() and read_bytes(path, 2) == b"PK"):
        return None
    with open_archive(path) as archive:
        header = next((name for name in _HEADERS if name in archive.names), None)
        if header is None and path.suffix.lower() == ".eval":
            raise InputError(f"{path}: an archive without header.json, so no Inspect log.")
        if header is None:
            return None
        names = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
        samples = ((name.removeprefix("samples/"), _part(path, archive, name)) for name in sorted(names))
        return _read(str(path), _part(path, archive, header), samples, reading)


def read_inspect(table: Table, reading: Reading) -> Dataset | None:
    if len(table.rows) != 1 or not {"eval", "plan"} <= set(table.rows):
        return None
    [(_, header)] = table.records()
    samples = header.get("samples")
    return _read(table.name, header, enumerate(samples if isinstance(samples, list) else [], 1), reading)


def _part(path: Path, archive: Archive, name: str) -> Any:
    values = json_values(f"{path}, {name}", archive.read(name).decode("utf-8", "replace"))
    return next(iter(values.values()), None)


def _read(name: str, header: Record, samples: Iterable[tuple[object, Record]], reading: Reading) -> Dataset:
    log = Log(name, "Inspect", "sample", reading)
    with log.record("header"):
        task, model = name_in(header["eval"], "task"), name_in(header["eval"], "model")
        if header.get("status") != "success":
            template = "The run did not finish ({status}), so samples may be missing."
            log.notes.append(Note("unfinished_log", template, status=header.get("status") or "started"))
    for line, sample in samples:
        with log.record(line):
            _sample(log, header, task, model, sample)
    log.notes = list(dict.fromkeys(log.notes))
    return log.dataset(usual=(0.0, 1.0))


def _text(content: Any, sample: Record) -> str:
    """A message's text, without its reasoning, and with attachments filled in."""
    if isinstance(content, list):
        return "\n".join(_text(part["text"], sample) for part in content if part.get("type") == "text")
    if found := re.fullmatch(r"(?:attachment|tc)://(\w+)", content):
        return str((sample.get("attachments") or {})[found[1]])
    return str(content)


def _prompt(sample: Record) -> str:
    if isinstance(sample["input"], str):
        return _text(sample["input"], sample)
    turns = [(message["role"], _text(message["content"], sample)) for message in sample["input"]]
    return turns[0][1] if len(turns) == 1 else "\n\n".join(f"[{role}]\n{text}" for role, text in turns)


def _sample(log: Log, header: Record, task: str, model: str, sample: Record) -> None:
    question, epoch, target = f"{task}/{name_in(sample, 'id')}", int(sample.get("epoch", 1)), sample.get("target") or ""
    fields = {
        key: value for key, value in (sample.get("metadata") or {}).items() if isinstance(value, str | int | float)
    }
    reference = "\n".join(_text(text, sample) for text in ([target] if isinstance(target, str) else target))
    prompt = _prompt(sample) + "".join(
        f"\n{chr(65 + at)}) {text}" for at, text in enumerate(sample.get("choices") or [])
    )
    fields |= {"axis": task, "reference": reference.strip()}
    item = log.item(question if epoch == 1 else f"{question}-epoch{epoch}", prompt, fields, question)
    asked = 1 if isinstance(sample["input"], str) else sum(message["role"] == "user" for message in sample["input"])
    if sum(message["role"] == "user" for message in sample.get("messages") or []) > asked:
        template = "Some conversations go on after the sample's input, which alone is the item's prompt."
        log.notes.append(Note("longer_conversations", template))
    choice = next(iter((sample.get("output") or {}).get("choices") or []), None)
    text = _text(choice["message"]["content"], sample) if choice else None
    finish = _CUT_OFF.get(choice.get("stop_reason"), "ok") if choice and not sample.get("error") else "error"
    log.answer(item, model, text, finish)
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    graders = _graders(sample)
    judges = {scorer: _judge(header, scorer, graders.get(scorer, set())) for scorer in scores}
    for scorer, score in scores.items():
        # Inspect numbers a scorer that is listed again; with another model, it is the same criterion.
        kind, judge = scorer.rstrip("0123456789"), judges[scorer]
        criterion = kind if judges.get(kind, judge) != judge else scorer
        reply = _text(score["explanation"], sample) if score.get("explanation") else None
        for name, value in _values(criterion, score.get("value")):
            points, is_grade = _points(value)
            lost = judge != EXACT_MATCH and (value == "N" or (reply or "").startswith("Grade not found"))
            status: Status = "unparsed" if points is None or lost else "ok"
            scale = (0.0, 1.0) if is_grade or judge == EXACT_MATCH else None
            log.score(item, model, judge, points, scale, status=status, reply=reply, criterion=name)


def _values(criterion: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        # A remark beside the scores must not fail them all.
        yield from ((key, v) for key, v in value.items() if not isinstance(v, str) or _points(v)[0] is not None)
    elif isinstance(value, list):
        yield from ((f"{criterion} {at}", inner) for at, inner in enumerate(value, 1))
    else:
        yield criterion, value


def _points(value: object) -> tuple[float | None, bool]:
    """The value as a number, and whether it was a grade such as C or I."""
    if (grade := _GRADES.get(str(value).lower())) is not None:
        return grade, True
    points = number(value)
    return None if points is None or not abs(points) < float("inf") else points, False


def _graders(sample: Record) -> dict[str, set[str]]:
    """The models that each scorer called, from the transcript."""
    called: dict[str, set[str]] = {}
    scorer = None
    for event in sample.get("events") or (sample.get("transcript") or {}).get("events") or []:
        if event.get("type") == "scorer" and (event["event"] == "span_begin" or event.get("action") == "begin"):
            scorer = event["name"]
        elif event["event"] == "model" and scorer:
            called.setdefault(scorer, set()).add(event["model"])
    return called


def _judge(header: Record, scorer: str, called: set[str]) -> str:
    """The model that graded; the scorer's name where that is several or unknown."""
    if called:
        return min(called) if len(called) == 1 else scorer
    kind = scorer.rpartition("/")[2]
    if kind in _RULES or kind.rstrip("0123456789") in _RULES:
        return EXACT_MATCH
    if not kind.startswith("model_graded"):
        return scorer
    described = (header.get("results") or {}).get("scores") or header["eval"].get("scorers") or []
    own = next((found for found in described if found.get("scorer", found.get("name")) == scorer), None)
    if own is None:
        return scorer
    options = own.get("params") or own.get("options") or {}
    role = (header["eval"].get("model_roles") or {}).get(options.get("model_role") or "grader")
    grader = options.get("model") or role or header["eval"]["model"]
    grader = grader.get("model") if isinstance(grader, dict) else grader
    return grader if isinstance(grader, str) else scorer
