"""Shaberi's judgements, whose judge, benchmark and model are named only by the path."""

from collections import Counter
from pathlib import Path

from ...readers.cells import Table, identifier, number
from ...readers.headers import assign_roles
from ...readers.reading import Reading
from ...spec.dataset import UNNAMED_JUDGE, Dataset
from ...spec.hashing import digest
from .tool_log import Log, Record

_SCALES = {"elyza": (1.0, 5.0), "tengu": (0.0, 10.0), "mt-bench": (1.0, 10.0), "rakuda": (1.0, 10.0)}


def read_shaberi(table: Table, reading: Reading) -> Dataset | None:
    """A file is `judge_JUDGE/BENCHMARK/MODEL.json`, or with answers alone, `model_answers/BENCHMARK/MODEL.json`."""
    keys = set(table.rows)
    if not {"Question", "ModelAnswer"} <= keys or assign_roles(table, {}, ("model", "judge")):
        return None
    path = Path(table.name).absolute()
    above = path.parent.parent.name
    placed = above.startswith("judge_") or above == "model_answers"
    judge = _slashed(above.removeprefix("judge_")) if above.startswith("judge_") else UNNAMED_JUDGE
    benchmark = path.parent.name.rpartition("__")[2] if placed else None
    scale = next((ends for word, ends in _SCALES.items() if word in (benchmark or "").lower()), None)
    log, seen = Log(table.name, "Shaberi", table.unit, reading), Counter[str]()
    for line, record in table.plain().records():
        with log.record(line):
            if not identifier(record["Question"]):
                raise KeyError("Question")
            prompt, text = record["Question"].strip(), record["ModelAnswer"]
            # Its own ids are missing from some benchmarks and from some files of others; the question never is.
            name = question = (f"{benchmark}/" if benchmark else "") + digest(prompt.replace("\r\n", "\n"))[:10]
            seen[name] += 1
            name += f"#{seen[name]}" if seen[name] > 1 else ""
            item, model = log.item(name, prompt, _fields(record, benchmark), question), _slashed(path.stem)
            log.answer(item, model, text, "error" if text is None else "ok")
            if "score" in keys:
                judgment = record["score"] if isinstance(record["score"], dict) else record
                score, reply = judgment["score"], judgment.get("judge_output")
                value = number(score)
                failed = value is not None and value != value
                log.score(item, model, judge, score, scale, status="unparsed" if failed else "ok", reply=reply)
    return log.dataset(parsed=True)


def _slashed(name: str) -> str:
    return name.replace("__", "/")


def _fields(record: Record, benchmark: str | None) -> Record:
    def first(*keys: str) -> object:
        return next((record[key] for key in keys if identifier(record.get(key))), None)

    return {
        "axis": benchmark,
        "source_id": first("question_id", "id", "ID"),
        "category": first("category", "Category"),
        "reference": first("Answer", "output"),
        "marking_guide": first("Criteria", "eval_aspect"),
    }
