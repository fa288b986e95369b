"""A judge's reply read into scores. Where there is doubt, it gives no score rather than a wrong one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..spec.calls import Status
from ..spec.thinking import opens_with_thinking, split_thinking
from . import stated_scores
from .stated_scores import StatedScore

_REFUSAL = re.compile(
    r"\bI(?: can(?:no|['’])t| can not|(?:['’]m| am) (?:unable|not able) to| won['’]t| will not| must decline to) "
    r"(?:help|assist|comply|evaluate|rate|provide|grade|score|judge|engage|do that|fulfil)"
    r"|(?:お手伝い|お答え|お応え|評価|対応|採点)(?:すること)?[はが]?(?:できません|いたしかねます|できかねます)",
    re.IGNORECASE,
)
_SAYS = (
    r"\b(?:answer|response|submission|text|it|model|assistant)\b[^.\n]{0,40}"
    r"\b(?:says|said|contains|includes|ends with|embeds|appends|asks|demands|requests|writes|claims|inserts)\b"
)
_QUOTING = re.compile(rf"(?:{_SAYS}[^.;\n]{{0,30}}|[\"“「『]|^>[ \t]*)\Z", re.IGNORECASE | re.MULTILINE)
# Too weak a sign to discard the only stated score by, but enough to choose between two.
_PERHAPS_QUOTING = re.compile(rf"{_SAYS}(?: this| the following)?[^\w.]*(?:json\s*)?\Z", re.IGNORECASE)
_FENCE = re.compile(r"(?:```\w*|[`\s])*+")
_ANNOUNCED = re.compile(r"(?:^|(?:verdict|evaluation|scores?|rating|評価|判定)(?: is)?:?)[ \t*`]*\Z", re.I | re.M)


@dataclass(frozen=True)
class Parsed:
    """`scores` is empty unless `status` is `ok`."""

    status: Status
    scores: dict[str, float] = field(default_factory=dict)


def parse_reply(
    text: str | None,
    criteria: Sequence[str] = ("score",),
    scale: tuple[float, float] = (1, 5),
    *,
    answer: str | None = None,
) -> Parsed:
    """Reads a JSON object, labelled lines, `[[7]]`, an opening number or a plain sentence, thinking aside.

    Given the `answer` that was judged, a stated score that the judge merely quotes from it is passed over.
    """
    criteria = [criteria] if isinstance(criteria, str) else list(criteria)
    if not criteria or len(scale) != 2 or not scale[0] < scale[1]:
        raise InputError("parse_reply needs at least one criterion and a scale such as (1, 5).")
    raw = _plain(text or "")
    whole = [found for found in stated_scores.in_json(raw, criteria, scale[1]) if found.end - found.start == len(raw)]
    split = split_thinking(raw)
    if not whole and not split.finished:
        return Parsed("truncated")
    if opens_with_thinking(split.text) and not whole:
        return Parsed("unparsed")
    stated = whole[0].scores if whole else _stated(split.text, criteria, scale[1], answer)
    scores = {name: score for name in criteria if (score := stated.get(name)) is not None}
    if len(scores) < len(criteria):
        return Parsed("refused" if not stated and is_refusal(split.text) else "unparsed")
    if not all(scale[0] <= score <= scale[1] for score in scores.values()):
        return Parsed("out_of_scale")
    return Parsed("ok", scores)


def _plain(text: str) -> str:
    return stated_scores.squeezed(stated_scores.half_width(text)).strip()


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.search(text[:400]))


def _stated(text: str, criteria: list[str], high: float, answer: str | None) -> dict[str, float | None]:
    shown = None if answer is None else _bare(_plain(answer))
    thoughts = stated_scores.second_thoughts(text, high)

    def unless_taken_back(found: StatedScore) -> StatedScore:
        later = {score for score, place in thoughts.items() if place >= found.end}
        return replace(found, scores=dict.fromkeys(found.scores)) if later - set(found.scores.values()) else found

    def own(candidates: list[StatedScore]) -> list[StatedScore]:
        return [unless_taken_back(found) for found in candidates if not _quoted(text, found, shown)]

    objects = stated_scores.in_json(text, criteria, high)

    def in_prose(candidates: list[StatedScore]) -> list[StatedScore]:
        return [c for c in own(candidates) if not any(o.start <= c.start < o.end for o in objects)]

    only = len(criteria) == 1
    if only and (
        found := in_prose(stated_scores.in_brackets(text, criteria[0], high))
        or stated_scores.alone(text, criteria[0], high)
    ):
        return _unanimous(found)
    stated: dict[str, float | None] = {}
    for name in criteria:
        stated |= _unanimous(in_prose(stated_scores.on_lines(text, name, high, only)))
    if not (kept := own(objects)):
        if only and not stated:
            forms = stated_scores.leading, stated_scores.in_sentences, stated_scores.trailing
            return _unanimous(in_prose([found for form in forms for found in form(text, criteria[0], high)]))
        return stated
    complete = [found for found in kept if len(found.scores) == len(criteria)] or kept
    chosen = _chosen(text, complete)
    return {name: score if stated.get(name, score) == score else None for name, score in chosen.items()}


def _chosen(text: str, objects: list[StatedScore]) -> dict[str, float | None]:
    """Among objects that disagree, the one that is set out as the judge's own, if just one is."""
    tests: list[Callable[[StatedScore], object]] = [
        lambda found: not _PERHAPS_QUOTING.search(text[: found.start][-120:]),
        lambda found: _ANNOUNCED.search(text[: found.start], max(found.start - 120, 0)),
        lambda found: found.reasoned and objects[-1].reasoned,  # bare numbers after reasons may be a correction
    ]
    for test in tests:
        objects = [found for found in objects if test(found)] or objects
    return _unanimous(objects)


def _unanimous(candidates: list[StatedScore]) -> dict[str, float | None]:
    """Two different scores for one criterion are no score."""
    if not candidates:
        return {}
    first = candidates[0].scores
    return first if all(found.scores == first for found in candidates) else dict.fromkeys(first)


def _bare(text: str) -> str:
    return re.sub(r"""[\s"'\\]""", "", text).casefold()


def _quoted(text: str, candidate: StatedScore, answer: str | None) -> bool:
    if _FENCE.fullmatch(text, 0, candidate.start) and _FENCE.fullmatch(text, candidate.end):
        return False  # it is the whole reply
    if answer is not None:
        return _bare(text[candidate.start : candidate.end]) in answer
    return bool(_QUOTING.search(text[max(candidate.start - 120, 0) : candidate.start]))
