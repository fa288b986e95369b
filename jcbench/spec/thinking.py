"""A model's thinking, parted from its final text."""

import re
from dataclasses import dataclass
from typing import Literal

Fault = Literal["empty", "reasoning_only", "leaked"]

_NAME = r"(?:\w{1,20}[:_])?(?:think(?:ing)?|thoughts?|reasoning|scratchpad)(?:_process)?"
_OPENS = (
    rf"(?:<{_NAME}>|◁think▷|(?-i:\[THINK\])|<\|channel>\s?thought|<\|(?:begin|start)_(?:of_)?{_NAME}\|>"
    r"|Here (?:is my thought process|are my reasoning steps):)"
)
_CLOSES = rf"(?:</{_NAME}>|◁/think▷|\[/THINK\]|<channel\|>|<\|end_(?:of_)?{_NAME}\|>|(?-i:\[BEGIN FINAL RESPONSE\]))"
_OPENING = re.compile(rf"\s*+(?P<tag>{_OPENS})", re.IGNORECASE)
_CLOSING = re.compile(rf"{_CLOSES}|Here is my response:", re.IGNORECASE)
# A tag in quotes or code is being talked about, not used.
_MENTION = rf"""```.*?```|[`"'「“](?:{_OPENS}[^\n]{{0,200}}?)?(?:{_CLOSES}|<[|｜][^\s<>]{{1,40}}>)[`"'」”]"""
_TAGS = re.compile(rf"{_MENTION}|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})", re.DOTALL | re.IGNORECASE)
# What some models put round the final text, once they have thought.
_WRAPPER = re.compile(
    r"\A<(?:answer|response)>(?P<inner>.*)</(?:answer|response)>\Z"
    r"|<\|(?:begin|start|end)_(?:of_)?(?:solution|response)\|>|\[END FINAL RESPONSE\]",
    re.DOTALL | re.IGNORECASE,
)

_END_OF_TURN = re.compile(r"<\|(?:im_end|eot_id|endoftext|end_of_text|end|return)\|>\Z")
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*+final\b.{0,100}?<\|message\|>", re.DOTALL)
_HARMONY_START = re.compile(r"(?:<\|start\|>\s*+assistant\s*+)?<\|channel\|>")
_HARMONY_END = re.compile(r"<\|(?:return|end|call)\|>")
# With special tokens skipped, a channel's name runs into its first word. Not so where it is a word of the answer:
# before a small letter, before a Japanese particle, or in a line of code.
_FIRST_WORD = (
    r"(?=\s{0,3}(?!とは|は(?!い)|[のをがと]\s|の意味|を[\u4e00-\u9fff]|[A-Z][\w.]{0,40}(?:[<\[]| \w{1,40} ?[=;(]| =))"
    r"""[A-Z\d「『【（“"*#{\[\u3041-\u9fff])"""
)
_BARE_ANALYSIS = re.compile(rf"analysis{_FIRST_WORD}")
_BARE_FINAL = re.compile(rf"(?:assistant ?)?final{_FIRST_WORD}")
_GLUED_TURN = re.compile("assistantfinal")
_SPACED_TURN = re.compile(r"assistant\s{0,3}final(?!ly|i[sz])")

# What no form above accounts for: a special token, a section of musing, or a model talking to itself.
_TOKEN = re.compile(rf"{_MENTION}|(?P<token><[|｜][\w▁]{{2,40}}[|｜]?>|◁/?\w{{2,40}}▷)", re.DOTALL | re.IGNORECASE)
_UNKNOWN_TAG = re.compile(
    r"<[\w:|-]{0,30}(?:think|thought|reflect|monologue|internal|deliberat|reasoning|cot\b)[^<>]{0,30}>", re.IGNORECASE
)
_MUSING = re.compile(
    r"[*#\s]{0,6}(?:Thinking|Thought) Process[*:]"
    r"|(?:Okay|Alright|Hmm),[^\n]{0,60}\bthe user (?:is asking|asks|asked|wants)\b|We need to (?:answer|respond)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Split:
    """`finished` is false when the thinking never ended, so that there is no final text."""

    text: str
    thinking: str = ""
    finished: bool = True


def split_thinking(raw: str) -> Split:
    """Handles tagged blocks, closing tags alone, and Harmony channels with or without their special tokens."""
    text, thoughts, start = _END_OF_TURN.sub("", raw.strip()).strip(), list[str](), 0
    if channels := list(_FINAL_CHANNEL.finditer(text)):
        return Split(_HARMONY_END.split(text[channels[-1].end() :])[0].strip(), text[: channels[-1].start()].strip())
    while opening := _OPENING.match(text, start):
        if not (closing := _closing(text, opening)):
            return Split("", "\n".join([*thoughts, text[opening.end() :]]).strip(), finished=False)
        thoughts.append(text[opening.end() : closing.start()])
        start = closing.end()
    rest = _without_channels(text[start:].strip())
    if not rest.finished:
        return Split("", "\n".join([*thoughts, rest.thinking]).strip(), finished=False)
    text, later = _without_blocks(rest.text)
    if thoughts or later:
        text = _WRAPPER.sub(lambda found: found["inner"] or "", text)
    return Split(text.strip(), "\n".join([*thoughts, rest.thinking, *later]).strip())


def _closing(text: str, opening: re.Match[str]) -> re.Match[str] | None:
    """A plain tag is closed by its own name, since thinking may speak of others."""
    if re.fullmatch(r"<[\w:]+>", tag := opening["tag"]):
        return re.compile(f"</{tag[1:]}", re.IGNORECASE).search(text, opening.end())
    return _CLOSING.search(text, opening.end())


def _without_channels(text: str) -> Split:
    if turns := list((_SPACED_TURN if text.startswith("analysis") else _GLUED_TURN).finditer(text)):
        return Split(text[turns[-1].end() :].strip(), text[: turns[-1].start()].removeprefix("analysis").strip())
    if _HARMONY_START.match(text) or _BARE_ANALYSIS.match(text):
        return Split("", text, finished=False)
    final = _BARE_FINAL.match(text)
    # A Japanese text that goes on to use the word is about it.
    if final and not re.search(r"[\u3041-\u9fff] ?final", text):
        return Split(text[final.end() :].strip())
    return Split(text)


def _without_blocks(text: str) -> tuple[str, list[str]]:
    """A closing tag ends the block that was opened before it or, if none was, all the text so far."""
    kept: list[str] = []
    thoughts, start, opened = [], 0, None
    for tag in _TAGS.finditer(text):
        if tag["opens"]:
            opened = tag
        elif tag["closes"]:
            if opened:
                kept.append(text[start : opened.start()])
                thoughts.append(text[opened.end() : tag.start()])
            else:
                thoughts += [*kept, text[start : tag.start()]]
                kept.clear()
            start, opened = tag.end(), None
    return "".join([*kept, text[start:]]).strip(), thoughts


def opens_with_thinking(text: str) -> bool:
    """Whether a final text begins with a tag that seems to mark thinking, though it is none of the known ones."""
    return bool(_UNKNOWN_TAG.match(text))


def _looks_leaked(text: str) -> bool:
    return (
        opens_with_thinking(text) or bool(_MUSING.match(text)) or any(found["token"] for found in _TOKEN.finditer(text))
    )


def fault_of(raw: str) -> Fault | None:
    """Why a complete reply gives no answer that could be judged."""
    split = split_thinking(raw)
    if not split.text:
        return "reasoning_only" if split.thinking else "empty"
    return "leaked" if _looks_leaked(split.text) else None


def has_thinking(text: str) -> bool:
    """Whether text that should be final still holds a model's thinking, or the marks that go round it."""
    split = split_thinking(text)
    return split.text != text.strip() or _looks_leaked(split.text)
