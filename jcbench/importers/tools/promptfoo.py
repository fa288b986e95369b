"""promptfoo's results. Only the assertions that a model graded are a judge's scores."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...errors import listing
from ...language import Note
from ...readers.cells import Table
from ...readers.reading import Reading
from ...spec.calls import Status
from ...spec.dataset import UNNAMED_JUDGE, Dataset
from ...spec.hashing import digest
from .tool_log import Log, Record, name_in

_GRADED = re.compile(
    r"(?:not-)?(?:\w+-rubric|model-graded-.*|factuality|g-eval|answer-relevance|context-.*|conversation-relevance)"
    r"|promptfoo:redteam:.*"
)
_UNPARSED = re.compile(r"Could not extract JSON|\S+ produced (?:a )?malformed response|Error parsing output", re.I)
_ERROR = re.compile(r"No output$|API (?:call )?error|Error(?::| calling)|\w+ API key is not set|Rate limit", re.I)
_CUT_OFF: dict[object, Status] = {"length": "truncated", "content_filter": "refused"}


def read_promptfoo(table: Table, reading: Reading) -> Dataset | None:
    config: Record = {}
    if {"provider", "prompt", "success"} <= set(table.rows) and {"vars", "testCase"} & set(table.rows):
        results, unit = table.plain().records(), table.unit
    elif len(table.rows) == 1 and "results" in table.rows:
        [(_, top)] = table.records()
        summary = top["results"] if isinstance(top["results"], dict) else top
        if not isinstance(summary.get("results"), list) or not summary.keys() & {"stats", "prompts", "table"}:
            return None
        results, unit, config = list(enumerate(summary["results"], 1)), "result", top.get("config") or {}
    else:
        return None
    reader = _Reader(Log(table.name, "promptfoo", unit, reading), config)
    for step in (reader.survey, reader.read):
        for line, result in results:
            with reader.log.record(line):
                step(result)
    if reader.checks:
        template = "Checks that are no judge's score were left out: {checks}."
        reader.log.notes.append(Note("checks_left_out", template, checks=listing(sorted(reader.checks))))
    return reader.log.dataset(usual=(0.0, 1.0))


def _text(value: object) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _provider(value: object) -> str | None:
    if isinstance(value, dict):
        return value.get("id") or value.get("modelName") or _provider(value.get("text"))
    return value if isinstance(value, str) else None


def _model_id(provider: str) -> str:
    return re.sub(r":(?:chat|messages|responses|completion):", ":", provider)


def _column(result: Record) -> tuple[str, str]:
    return name_in(result["provider"], "label", "id"), result["prompt"].get("label") or result.get("promptId") or ""


def _components(grading: Record) -> Iterator[Record]:
    """Each assertion once: those of an assert-set are listed both inside it and beside it."""
    listed = grading.get("componentResults") or []
    if not listed and grading.get("assertion"):
        yield grading
    for component in listed:
        inner = list(_components(component))
        yield from (found for found in inner if found is component or found not in listed)


class _Reader:
    def __init__(self, log: Log, config: Record) -> None:
        self.log, self.config = log, config
        self.answerers: dict[str, str] = {}  # names, by the model's id
        self.checks: set[str] = set()
        self.columns = defaultdict[tuple[str, str], set[int]](set)  # of promptfoo's table, by provider and template
        self.seen = Counter[tuple[str, str]]()

    def survey(self, result: Record) -> None:
        self.answerers.setdefault(_model_id(result["provider"]["id"]), name_in(result["provider"], "label", "id"))
        self.columns[_column(result)].add(result.get("promptIdx") or 0)

    def read(self, result: Record) -> None:
        test, response = result.get("testCase") or {}, result.get("response") or {}
        variables, prompt = result.get("vars") or test.get("vars") or {}, _text(result["prompt"]["raw"])
        model, template = _column(result)
        # One provider, listed twice with other settings and no label, is two models.
        model += (
            f"#{at + 1}" if (at := sorted(self.columns[model, template]).index(result.get("promptIdx") or 0)) else ""
        )
        # Numbers of tests differ from file to file, and --repeat asks one test several times.
        name = digest(prompt, variables)[:10]
        self.seen[name, model] += 1
        name += f"#{self.seen[name, model]}" if self.seen[name, model] > 1 else ""
        fields: Record = {key: value for key, value in variables.items() if isinstance(value, str | int | float)}
        fields |= {"description": test.get("description"), "template": template}
        item = self.log.item(name, prompt, fields, digest(variables or prompt)[:10])
        text = _text(response.get("output"))
        finish = "error" if text is None else _CUT_OFF.get(response.get("finishReason"), "ok")
        self.log.answer(item, model, text, finish)
        rubrics: dict[str, list[object]] = {}
        for component in _components(result.get("gradingResult") or {}):
            assertion = component["assertion"]
            if not _GRADED.fullmatch(assertion["type"]):
                self.checks.add(assertion["type"])
                continue
            criterion = assertion.get("metric") or assertion["type"]
            asked = rubrics.setdefault(criterion, [])
            asked += [] if assertion.get("value") in asked else [assertion.get("value")]
            criterion += f" {at + 1}" if (at := asked.index(assertion.get("value"))) else ""
            judge, reply = self._judge(assertion, test), _text(component.get("reason"))
            score, status = component.get("score"), _status(component)
            self.log.score(item, model, judge, score, None, status=status, reply=reply, criterion=criterion)

    def _judge(self, assertion: Record, test: Record) -> str:
        default = self.config.get("defaultTest")
        places = [assertion, test.get("options"), default.get("options") if isinstance(default, dict) else None]
        named = next((name for place in places if place and (name := _provider(place.get("provider")))), None)
        return self.answerers.get(_model_id(named), named) if named else UNNAMED_JUDGE


def _status(component: Record) -> Status:
    """promptfoo records a grader that failed as a score of 0."""
    reason = str(component.get("reason") or "")
    if component.get("score") is None or (component["score"] == 0 and _UNPARSED.match(reason)):
        return "unparsed"
    failed = (component.get("metadata") or {}).get("graderError") or (component["score"] == 0 and _ERROR.match(reason))
    return "error" if failed else "ok"
