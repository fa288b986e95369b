"""A model's thinking, parted from its final text."""

import re
from dataclasses import dataclass
from typing import Literal

Fault = Literal["empty", "reasoning_only", "leaked"]

_NAME = r"(?:\w{1,20}[:_])?(?:think(?:ing)?|thoughts?|reasoning|scratchpad|思考)(?:_process)?"
_OPENS = (
    rf"(?:<{_NAME}>|◁think▷|(?-i:\[THINK\])|<\|channel>\s?thought|<\|(?:begin|start)_(?:of_)?{_NAME}\|>"
    r"|<unused94>|Here (?:is my thought process|are my reasoning steps):)"
)
_CLOSES = (
    rf"(?:</{_NAME}>|◁/think▷|\[/{_NAME}\]|<channel\|>|<\|end_(?:of_)?{_NAME}\|>|(?-i:\[BEGIN FINAL RESPONSE\])"
    r"|<unused95>|\n\.\.\.done thinking\.)"
)
_OPENING = re.compile(rf"\s*+(?P<tag>{_OPENS})", re.IGNORECASE)
_CLOSING = re.compile(rf"{_CLOSES}|Here is my response:", re.IGNORECASE)
# A tag in quotes, in code or in the middle of a sentence is being talked about, not used.
_SPOKEN_OF = rf"(?:{_OPENS}[^\n]{{0,200}}?)?(?:{_CLOSES}|<[|｜][^\s<>]{{1,40}}>)"
_MENTION = rf"""```.*?```|[`"'「“]{_SPOKEN_OF}[`"'」”]|(?<=[a-z] ){_SPOKEN_OF}(?-i:(?= [a-z]{{2}}))"""


def _unless_mentioned(pattern: str) -> re.Pattern[str]:
    """Looking at the first character before the many forms makes a search several times quicker."""
    return re.compile(rf"""(?=[<◁\[H\n`"'「“])(?:{_MENTION}|{pattern})""", re.DOTALL | re.IGNORECASE)


_TAGS = _unless_mentioned(rf"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})")
# What some models put round the final text, once they have thought.
_WRAPPER = re.compile(
    r"\A<(?P<name>answer|response|output)>(?P<inner>.*)</(?P=name)>\Z"
    r"|<\|(?:begin|start|end)_(?:of_)?(?:solution|response)\|>|\[END FINAL RESPONSE\]",
    re.DOTALL | re.IGNORECASE,
)

_EDGES = re.compile(r"\A[\ufeff\u200b]+|(?:<\|(?:im_end|eot_id|endoftext|end_of_text|end|return)\|>|<end_of_turn>)\Z")
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*+final\b.{0,100}?<\|message\|>", re.DOTALL)
_HARMONY_START = re.compile(r"(?:<\|start\|>\s*+assistant\s*+)?<\|channel\|>")
_HARMONY_END = re.compile(r"<\|(?:return|end|call)\|>")
# With special tokens skipped, a channel's name runs into its first word. Not so where it is a word of the answer:
# before a small letter, before a Japanese particle, or in a line of code.
_FIRST_WORD = (
    r"(?=\s{0,3}(?!(?:（.{1,12}）)?とは|は(?![いじなるっ])|[のをがと]\s|の意味|を[\u4e00-\u9fff]|修飾子|キーワード"
    r"|[A-Z][\w.]{0,40}(?:[<\[]| \w{1,40} ?[=;(]| =))"
    r"""[A-Z\d（“"*#{\[\u0370-\u1fff\u2460-\u2fff\u3008-\ud7ff\U0001f000-\U0001ffff]"""
    r"|[-|>] |```|\$|\\[(\[]|['‘(][A-Z])"
)
_BARE_ANALYSIS = re.compile(rf"(?:assistant ?)?analysis(?:{_FIRST_WORD}|[a-z]+ )|assistantcommentary")
_BARE_FINAL = re.compile(rf"(?:assistant ?)?final{_FIRST_WORD}")
_GLUED_TURN = re.compile("assistantfinal(?!ly)")
_SPACED_TURN = re.compile(r"assistant\s{0,3}final(?!ly|i[sz])")

# What no form above accounts for: a special token, a section of musing, or a model talking to itself.
_TOKEN = _unless_mentioned(r"(?P<token><[|｜][\w▁]{2,40}[|｜]?>|◁/?\w{2,40}▷)")
_LEFT_OPEN = _unless_mentioned(rf"(?P<token>(?:\n|\A<s>)(?=[<◁\[]){_OPENS}(?! [a-z]))")
_THINKS = r"(?:think|thought|reflect|monologue|internal|deliberat|reasoning|cot\b|思考|推論)"
_UNKNOWN_TAG = re.compile(
    rf"(?:[<＜]|&lt;)[\w:|-]{{0,30}}{_THINKS}[^<>]{{0,30}}(?:[>＞]|&gt;)|<details\b[^\n]{{0,40}}\n?.{{0,20}}{_THINKS}"
    r"|\[think(?:ing)?\]|```think|[*_]{0,2}Thinking(?:\.\.\.|…)[*_]{0,2}\n",
    re.IGNORECASE,
)
# A judge may be asked for such sections, and its score is read all the same. An answer's are not for the judge's eyes.
_MUSING = re.compile(
    r"[*#\s\[【]{0,6}(?:(?:Thinking|Thought) Process[*:\n]"
    r"|(?:Thinking|Thought|思考(?:過程|プロセス)?)[*:：]{0,3}[\n\]】])"
    r"|<(?P<name>analysis|reason|plan)>(?s:.*?)</(?P=name)>\s*+[^<]"
    r"|(?:Okay|Alright|Hmm),[^\n]{0,60}\b(?:the user (?:is asking|asks|asked|wants)|I need to figure out)\b"
    r"|The user (?:is asking|asks|asked|wants)\b(?s:.{0,400}?)\b(?:(?:I|We) (?:need to|should|must)|Let me)\b"
    r"|We need to (?:answer|respond(?! to (?!the user)))\b|(?:好的?|嗯)[，,].{0,20}用户",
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
    text, thoughts, start = _EDGES.sub("", raw.strip()).strip(), list[str](), 0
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
    if re.fullmatch(rf"<{_NAME}>", tag := opening["tag"], re.IGNORECASE):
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
    """Whether a final text begins with an unknown mark of thinking, or a line of it with one that is never closed."""
    return bool(_UNKNOWN_TAG.match(text)) or any(found["token"] for found in _LEFT_OPEN.finditer(text))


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
