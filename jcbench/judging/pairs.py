"""Asking which of two answers is better, and reading the verdict."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from ..spec.calls import DigitQuestions, Status
from ..spec.thinking import opens_with_thinking, split_thinking
from .reply import is_refusal
from .stated_scores import half_width, squeezed

Side = Literal["first", "second", "tie"]

# An example that named a side would favour that position, and a judge that copied it would seem to have chosen.
REPLY_FORMAT = '{"reason": "...", "winner": "<A, B or tie>"}'
SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "winner": {"type": "string", "enum": ["A", "B", "tie"]}},
    "required": ["reason", "winner"],
    "additionalProperties": False,
}
_WHICH = {
    "en": "Which answer is better? Reply with one number, 1 or 2.",
    "ja": "どちらの回答が優れていますか。1か2の数字一つだけで答えてください。",
}
_SIDES: dict[str, Side] = {"a": "first", "b": "second", "c": "tie", "tie": "tie", "引き分け": "tie"}
_SIDES |= {"a>b": "first", "a>>b": "first", "b>a": "second", "b>>a": "second", "a=b": "tie"}  # Arena-Hard's
_SIDE = r"(?:answer |assistant |回答)?(a|b|tie|引き分け)"
_STATED = re.compile(
    rf"""["']winner["']\s*:\s*["']{_SIDE}["']|^[ *#-]*(?:winner|勝者)[ *]*:[ *]*{_SIDE}[ *.。]*$|"""
    r"\[\[(a|b|c|tie|a>>?b|b>>?a|a=b)\]\]",
    re.IGNORECASE | re.MULTILINE,
)
_ALONE = re.compile(rf"[\s*`]*{_SIDE}[\s*`.。]*", re.IGNORECASE)


@dataclass(frozen=True)
class Preference:
    status: Status
    side: Side | None = None


def digit_question(language: str) -> DigitQuestions:
    return DigitQuestions({"winner": _WHICH[language]}, (1, 2))


def read_digits(reply: str) -> Preference:
    """The likelier of the two digits."""
    expected = json.loads(reply)["winner"]["score"]
    if expected is None:
        return Preference("unparsed")
    return Preference("ok", "first" if expected < 1.5 else "second" if expected > 1.5 else "tie")


def read_preference(reply: str, answers: tuple[str, str] = ("", "")) -> Preference:
    """Two different verdicts are none, and one that the judge may be quoting from an answer is passed over."""
    text = squeezed(half_width(split_thinking(reply).text)).strip()
    if opens_with_thinking(text):
        return Preference("unparsed")
    if named := _ALONE.fullmatch(_whole_object_winner(text) or text):
        return Preference("ok", _SIDES[named[1].casefold()])
    shown = squeezed(half_width("\n".join(answers))).casefold()
    own = [found for found in _STATED.finditer(text) if found[0] == text or found[0].casefold() not in shown]
    sides = {_SIDES[found[found.lastindex or 0].casefold()] for found in own}
    if len(sides) == 1:
        return Preference("ok", sides.pop())
    return Preference("refused" if not sides and is_refusal(text) else "unparsed")


def _whole_object_winner(text: str) -> str | None:
    try:
        found = json.loads(re.sub(r"\A```\w*|```\Z", "", text), strict=False)
    except (ValueError, RecursionError):
        return None
    winner = found.get("winner") if isinstance(found, dict) else None
    return winner if isinstance(winner, str) else None
