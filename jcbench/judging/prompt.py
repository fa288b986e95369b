"""The messages that an answerer or a judge is sent. A judge never learns who really wrote an answer."""

import json
import os
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import SandboxedEnvironment

from ..errors import InputError, suggestion
from ..spec.calls import DigitQuestions, Message
from ..spec.items import Item
from ..spec.models import Model
from ..spec.rubric import Rubric
from . import pairs
from .interventions import language_of

_OPTIONAL = ("reference", "axis", "theme", "max_chars")
_REMINDER = {
    "en": "Reply in exactly the format asked for above, with a score for every criterion.",
    "ja": "上で指定した形式のとおりに、すべての観点の点数を出力してください。",
}
_PAIR_REMINDER = {
    "en": "Reply in exactly the format asked for above, with one winner.",
    "ja": "上で指定した形式のとおりに、勝者を一つ出力してください。",
}
_ONE_NUMBER = {
    "en": "Reply with one number from {low:g} to {high:g}.",
    "ja": "{low:g}から{high:g}までの数字一つだけで答えてください。",
}
_YES_OR_NO = {"en": "Answer yes or no.", "ja": "Yes か No で答えてください。"}
_ENVIRONMENT = SandboxedEnvironment(
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)


def _messages(system: list[str | None], user: str) -> tuple[Message, ...]:
    text = "\n\n".join(part for part in system if part)
    return (*([{"role": "system", "content": text}] if text else []), {"role": "user", "content": user})


def answer_messages(item: Item, model: Model) -> tuple[Message, ...]:
    """The item's own `system` text, if it has one, takes the place of the sentence that states its limit."""
    prompt, limit = str(item.prompt), item.fields.get("max_chars")
    if item.exact_match == "text":
        return _messages([], prompt)
    instruction = item.fields.get("system")
    if instruction is None and limit:
        japanese = language_of(prompt) == "ja"
        instruction = f"{limit}文字以内で答えてください。" if japanese else f"Answer in at most {limit} characters."
    return _messages([model.system, instruction], prompt)


@lru_cache(maxsize=64)
def _compiled(source: str) -> tuple[jinja2.Template, set[str]]:
    return _ENVIRONMENT.from_string(source), meta.find_undeclared_variables(_ENVIRONMENT.parse(source))


def judge_messages(item: Item, answer: str, rubric: Rubric, judge: Model) -> tuple[Message, ...]:
    slots = (f'{json.dumps(name, ensure_ascii=False)}: {{"reason": "...", "score": N}}' for name in rubric.criteria)
    return _asking(item, {"answer": answer}, "{" + ", ".join(slots) + "}", rubric, judge)


def pair_messages(item: Item, answers: tuple[str, str], rubric: Rubric, judge: Model) -> tuple[Message, ...]:
    return _asking(item, {"answer_a": answers[0], "answer_b": answers[1]}, pairs.REPLY_FORMAT, rubric, judge)


def _asking(item: Item, answers: dict[str, str], form: str, rubric: Rubric, judge: Model) -> tuple[Message, ...]:
    low, high = (int(end) if end.is_integer() else end for end in rubric.scale)
    values = {
        **dict.fromkeys(_OPTIONAL),
        **item.fields,
        "id": item.id,
        "item": {"id": item.id, **item.fields},
        **answers,
        **{f"{name}_chars": len(text) for name, text in answers.items()},
        "criteria": rubric.criteria,
        "scale_low": low,
        "scale_high": high,
        "reply_format": form if judge.scoring == "text" else None,
    }
    whose = "The rubric's template" if len(answers) == 1 else "The pairwise template"
    try:
        template, used = _compiled(rubric.prompt(judge.scoring))
        text = template.render(values)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{whose}, line {error.lineno}: {error.message}") from None
    except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
        unknown = sorted(_compiled(rubric.prompt(judge.scoring))[1] - values.keys())
        hint = f" {suggestion(unknown[0], values)}" if unknown else ""
        raise InputError(f"{whose} fails on item '{item.id}': {error}.{hint}") from None
    for name in (name for name in answers if name not in used):
        raise InputError(f"{whose} never shows the answer to the judge. Add {{{{ {name} }}}} to it.")
    return _messages([judge.system], text.strip())


def followed(messages: tuple[Message, ...], text: str) -> tuple[Message, ...]:
    *earlier, last = messages
    return (*earlier, {**last, "content": f"{last['content']}\n\n{text}"}) if text else messages


def reminded(messages: tuple[Message, ...], rubric: Rubric, pair: bool = False) -> tuple[Message, ...]:
    """For asking once more after an unreadable reply. Unchanged, it would get the same one at temperature 0."""
    return followed(messages, (_PAIR_REMINDER if pair else _REMINDER)[rubric.language])


def has_our_format(rubric: Rubric) -> bool:
    """If not, the prompt asks for a format of its own, which no schema of ours may contradict."""
    return "reply_format" in _compiled(rubric.prompt("text"))[1]


def fixed_start(item: Item, rubric: Rubric, judge: Model) -> str:
    """The whole lines that a prompt begins with whatever the item and the answer, which a provider can cache."""
    other = Item("\0", {key: "\0" if isinstance(value, str) else value for key, value in item.fields.items()})
    try:
        texts = [
            judge_messages(one, answer, rubric, judge)[-1]["content"] for one, answer in ((item, "A"), (other, "B"))
        ]
    except InputError:  # the template needs the real fields
        return ""
    shared = os.path.commonprefix(texts)  # noqa: RUF071
    return shared[: shared.rfind("\n") + 1]


def reply_schema(rubric: Rubric) -> dict[str, Any] | None:
    """No range is imposed: an off-scale score must show as one."""
    if not has_our_format(rubric):
        return None

    def strict(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    low, high = rubric.scale
    scores = {}
    for name, criterion in rubric.criteria.items():
        kind = "integer" if len(criterion.levels) == high - low + 1 > 2 else "number"
        scores[name] = strict({"reason": {"type": "string"}, "score": {"type": kind}})
    return strict(scores)


def digit_questions(rubric: Rubric) -> DigitQuestions:
    """One closing question per criterion, each to be answered by a bare number, or by yes or no."""
    low, high = rubric.scale
    if not (low.is_integer() and high.is_integer() and low >= 0 and high <= 100):
        raise InputError(f'scoring = "digits" needs a scale of whole numbers within 0-100, not {low:g}-{high:g}.')
    if rubric.yes_no:
        asked = dict.fromkeys(rubric.criteria, _YES_OR_NO[rubric.language])
        return DigitQuestions(asked, (int(low), int(high)), yes_no=True)
    questions = {}
    for name, criterion in rubric.criteria.items():
        levels = "".join(f"\n{level}: {meaning}" for level, meaning in sorted(criterion.levels.items()))
        questions[name] = f"{criterion.question}{levels}\n{_ONE_NUMBER[rubric.language].format(low=low, high=high)}"
    return DigitQuestions(questions, tuple(range(int(low), int(high) + 1)))
