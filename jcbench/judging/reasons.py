"""What a judge gave as its reason for each criterion's score, in its own words."""

import re
from collections.abc import Sequence

from ..spec.thinking import split_thinking
from .loose_json import json_objects
from .stated_scores import GENERIC, NUMBER, bare_key

_REASON = re.compile(
    r"reason|rationale|explanation|justification|comment|feedback|critique|analysis|strengths|weaknesses"
    r"|理由|根拠|説明|コメント|講評"
)
_SCORE = rf"[\s*`\[]*{NUMBER}\s*(?:点|/\s*\d+)?[\s*`\]]*"
_ONLY_A_SCORE = re.compile(rf"(?:[\s*#]*(?:{GENERIC})[\s*]*[:：])?{_SCORE}[.。]?", re.IGNORECASE)
_OPENING_SCORE = re.compile(rf"\A{_SCORE}(?:[-–—:：,、。]|\.(?!\d)|\n)\s*(?!\d)")
_FENCES = re.compile(r"```(?:json)?\s*```")


def reasons_in(reply: str | None, criteria: Sequence[str]) -> dict[str, str]:
    """Reads JSON, prose under the criteria's names, or plain prose, thinking aside.

    A reason that the judge gave for all criteria at once stands under each. A criterion without one is left out.
    """
    raw = (reply or "").strip()
    # A reason may quote a thinking tag, which must not be taken for the judge's own.
    whole = any(end - start == len(raw) for _, start, end in json_objects(raw))
    text = raw if whole else split_thinking(raw).text
    # The last object, since a judge that quotes one from the answer does so before it gives its own.
    for found, start, end in reversed(list(json_objects(text))):
        if stated := _in_object(found, criteria):
            return stated
        if end - start == len(text) or (isinstance(found, dict) and _states_scores(found, criteria)):
            text = _FENCES.sub("", text[:start] + text[end:])
            break
    sections = _sections(text, criteria) if len(criteria) > 1 else {}
    stated = {name: _words(section) for name, section in sections.items()}
    if not any(stated.values()):
        rest = [line for line in text.splitlines() if not (sections and _sections(line, criteria))]
        stated = dict.fromkeys(criteria, _words("\n".join(rest)))
    return {name: reason for name, reason in stated.items() if reason}


def _states_scores(found: dict[object, object], criteria: Sequence[str]) -> bool:
    return bool({*map(bare_key, criteria), "score", "scores", "rating", "grade"} & set(map(bare_key, found)))


def _in_object(found: object, criteria: Sequence[str]) -> dict[str, str]:
    if not isinstance(found, dict):
        return {}
    keyed, names = {bare_key(key): value for key, value in found.items()}, [bare_key(name) for name in criteria]
    shared = _said({key: value for key, value in keyed.items() if _REASON.match(key) and key not in names})
    stated = {}
    for name, key in zip(criteria, names, strict=True):
        beside = {other: value for other, value in keyed.items() if other != key and key in other}
        under = [
            inner
            for other, value in keyed.items()
            if _REASON.match(other) and isinstance(value, dict)
            for label, inner in value.items()
            if bare_key(label) == key and isinstance(inner, str)
        ]
        if reason := _said(keyed.get(key)) or _said(beside) or "".join(under).strip() or shared:
            stated[name] = reason
    if stated:
        return stated
    wrapped = [inner for inner in found.values() if isinstance(inner, dict) and _states_scores(inner, criteria)]
    return _in_object(wrapped[0], criteria) if len(wrapped) == len(found) == 1 else {}


def _said(value: object) -> str:
    """The texts of an object's fields that hold reasons."""
    if not isinstance(value, dict):
        return ""
    fields = [
        inner if isinstance(inner, list) else [inner] for key, inner in value.items() if _REASON.search(bare_key(key))
    ]
    return "\n".join(text.strip() for field in fields for text in field if isinstance(text, str) and text.strip())


def _sections(text: str, criteria: Sequence[str]) -> dict[str, str]:
    """The text from each line that opens with a criterion's name to the next such line."""
    names = {bare_key(name): name for name in criteria}
    labels = "|".join("[ _-]?".join(map(re.escape, re.split(r"[\s_-]+", name))) for name in criteria)
    heading = rf"^[ \t#*・【-]*(?:\d+[.)][ *]*)?({labels})[ \t*]*(?:[:：】–—-][ \t*]*|$|(?=[(（]))"
    pieces = re.split(heading, text, flags=re.IGNORECASE | re.MULTILINE)
    found: dict[str, str] = {}
    for label, section in zip(pieces[1::2], pieces[2::2], strict=True):
        name = names[bare_key(label)]
        found[name] = f"{found.get(name, '')}\n{section}"
    return found


def _words(text: str) -> str:
    """Without the lines that only state a score."""
    kept = "\n".join(line for line in text.splitlines() if not _ONLY_A_SCORE.fullmatch(line.strip())).strip()
    return _OPENING_SCORE.sub("", kept).strip() if not re.match(r"1[.)] ", kept) else kept
