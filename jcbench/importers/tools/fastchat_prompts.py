"""The question, reference and answers inside the prompt that FastChat, or a tool built on it, sent to its judge."""

import re
from dataclasses import dataclass, field

_QUESTION = re.compile(r"^(?:\[(?:User Question|Question|質問|ユーザーの質問)\]|<\|User Prompt\|>)\n", re.M)
_START = r"(?:The Start of ([^\n]+?)|([^\n]+?)(?:の|(?<=回答))(?:開始|始まり))"
_OPENING = re.compile(rf"^(?:\[{_START}\]|<\|{_START}\|>)$", re.M)
_CLOSING = re.compile(
    r"^(?:\[|<\|)(?:The End of ([^\n]+?)|([^\n]+?)(?:の|(?<=回答))(?:終了|終わり|修了))(?:\]|\|>)[ \t]*$", re.M
)
_SPEAKER = re.compile(
    r"^### (User|ユーザー?|Assistant [AB]|アシスタント ?[AB]?|Reference answer|参[考照]回答)[:：]\n", re.M
)
_REFERENCE = re.compile(r"Reference|参[考照]")


@dataclass(frozen=True)
class Shown:
    prompt: str | None = None
    reference: str | None = None
    answers: list[str] = field(default_factory=list)


def conversation(turns: list[str]) -> str:
    """One side of a conversation as one text."""
    if len(turns) == 1:
        return turns[0].strip()
    return "\n\n".join(f"[Turn {number}]\n{text.strip()}" for number, text in enumerate(turns, 1))


def shown_in(text: str | None) -> Shown:
    """Nothing, where the prompt is of another template or an answer imitates its markers."""
    text = (text or "").replace("\r\n", "\n").strip()
    openings, closings = list(_OPENING.finditer(text)), list(_CLOSING.finditer(text))
    edges = [edge for pair in zip(openings, closings, strict=False) for edge in (pair[0].end(), pair[1].start())]
    if not openings or len(openings) != len(closings) or edges != sorted(edges):
        return Shown()
    sections = [
        (bool(_REFERENCE.search(opening[0])), text[opening.end() : closing.start()])
        for opening, closing in zip(openings, closings, strict=True)
    ]
    if question := _QUESTION.search(text, 0, openings[0].start()):
        prompt = text[question.end() : openings[0].start()].strip()
        texts = [(is_reference, inner.strip()) for is_reference, inner in sections]
    else:
        parts = [(is_reference, _SPEAKER.split(inner)[1:]) for is_reference, inner in sections]
        speakers = [[name.startswith(("User", "ユーザ")) for name in part[::2]] for _, part in parts]
        if any(asking != [True, False, True, False] for asking in speakers):
            return Shown()
        prompt = conversation(parts[-1][1][1::4])
        texts = [(is_reference, conversation(part[3::4])) for is_reference, part in parts]
    reference = next((inner for is_reference, inner in texts if is_reference), None)
    return Shown(prompt, reference, [inner for is_reference, inner in texts if not is_reference])
