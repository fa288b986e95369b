"""The places in a judge's text that look like a stated score."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from .loose_json import json_objects

NUMBER = r"[-+]?\d+(?:\.\d+)?"
_SCORE_KEYS = ("score", "rating", "grade", "value", "点数", "スコア", "評点", "得点")
_TOP = (
    rf"(?:\**\s*(?:/|\(?out of|\((?=\d+点満点))\s*(?P<top>{NUMBER})"
    r"(?:\s*点(?:満点)?| stars)?(?:(?<!/\d)(?<!/\d\d)\))?)?"
)
_VALUE = rf"(?P<score>{NUMBER})(?:\s*(?:点|points?|stars?))?{_TOP}"
# A number that runs on into a range, a count, a second choice or a legend ("3-4", "3 of the 7 customs",
# "3, maybe 4", "1 - poor, 5 - good") is not a score.
_RUNS_ON = (
    r"(?:[,、|(]|[-–—])[ \t]*(?:(?:or|maybe|perhaps|possibly) )*(?:an? )?\d+(?:\.\d+)?(?![\d]|[.)] ?[^\W\d]+:)"
    r"|[-–—:][^\n.,;]{1,30}[,;] ?\d+ ?[-–—:=]|[,(] ?(?:if|unless|assuming|out of)\b"
)
_ENDS = rf"[ \t*`\]]*+(?!{_RUNS_ON})(?=$|[。、;|]|\((?![^)]*\d)|[.,](?!\d)|[-–—:][ \t]*[^\d\s])"
_LINE_VALUE = _VALUE.replace(r"\s*", "[ \t]*") + _ENDS
GENERIC = (
    r"(?:final[ _]|overall[ _]|total[ _](?=rating))?(?:score|rating|grade)|(?:最終|総合)?(?:スコア|評価|評点|点数|得点)"
)
_OUTER = rf"(?:[ *]*(?:/|out of) ?(?P<outer>{NUMBER}))?"
_TAGGED = (
    rf"\[\[\s*{_VALUE}\s*\]\]{_OUTER}",
    rf"<(?:score|rating)>\s*{_VALUE}\s*</(?:score|rating)>{_OUTER}",
    rf"\[RESULT\][ \t:(]*{_LINE_VALUE.replace('(?=$|', '(?=$|[)]|')}",
)
_JUDGED = (
    r"(?:it|this|(?:this|the|that) "
    r"(?:answer|response|reply|story|text|essay|summary|output|submission|translation|solution|assistant|code))"
)
_ENDS_SENTENCE = r"(?= (?:on|for|because|since|as)\b|[ \t*]*(?:$|[.,](?!\d)))"
_SENTENCE = re.compile(
    rf"\b(?:I(?: would|['’]d| will)? (?:rated?|give|gave|scored?|grade) {_JUDGED}"
    rf"|{_JUDGED} (?:should be|is) (?:marked|rated|scored|graded)) "
    rf"(?:as )?(?:an? )?(?:(?:score|rating|grade) of )?{_VALUE}{_ENDS_SENTENCE}",
    re.IGNORECASE | re.MULTILINE,
)
_HEDGE = re.compile(
    r"\b(?:if|unless|otherwise|but|though|although|however|were|had|initially|first|without|once|assuming)\b", re.I
)
# All that may stand before "I would rate this a 3". Anything else can be a denial, a condition or someone's words.
_LEAD_IN = re.compile(
    r"(?:overall|in (?:summary|conclusion|short)|all in all|all things considered|as a result|"
    r"(?:based on|given|considering|taking|because|since|for (?:this|these|that|those) reasons?|on an? [^,]*scale|"
    r"on a scale)[^,]*|rating|score|verdict|conclusion)[,:*]* *",
    re.IGNORECASE,
)
_THEREFORE = re.compile(r"\b(?:so|therefore|thus|hence|is why),? \Z", re.IGNORECASE)
# A score in passing. It is never read, but one that differs puts a loosely stated score in doubt.
_IN_PASSING = re.compile(
    r"(?:\b(?:(?:score|rating|grade) (?:is|should be|to)|(?:I(?:['’]d| would) say|deserves|maybe|perhaps)(?: an?)?|"
    r"(?:lower|raise|drop|bring|make|revise|change)s? (?:it|this|that)(?: down| up)?(?: to| an?| to an?)|"
    r"(?:and|it is|it's) an?|(?<=, )or(?: an?)?) |^(?=\d+点))(\d+(?:\.\d+)?)(?![\d%]|-\w)",
    re.IGNORECASE | re.MULTILINE,
)
_OTHER_SCALE = re.compile(
    rf"(?:scale (?:of|from) {NUMBER} ?(?:to|-|–) ?|out of )({NUMBER})|\b(\d+)[- ]point scale"
    r"|\b\d ?(?:to|-|–) ?(\d+) scale|(?<!\d)(\d+)(?:点満点で|段階で?評価)",
    re.IGNORECASE,
)
_GRADE_WORD = r"(?:[A-Z][a-z]+(?:nce|ity|cy|ness|ment|thy)|Excellent|Good|Fair|Average|Poor|Bad)"
_QUALITY = re.compile(
    r"(?:(?:very|mostly|somewhat|fairly|not) )?(?:excellent|good|fair|average|poor|bad|great|acceptable|adequate|weak"
    r"|strong|(?:un|in|ir)?(?:clear|coherent|accurate|correct|relevant|helpful|complete|consistent|natural|fluent))",
    re.IGNORECASE,
)
_UNSURE = re.compile(r"\b(?:if|unless|or|maybe|perhaps|max|min|out of|error|issue|mistake)", re.IGNORECASE)
_NUMBERED = re.compile(r"^[ \t*#]*\d+[*]*(?:[.):]? *$|[.):] | [-–—(])", re.MULTILINE)
_RATES = re.compile(r"\b(?:rat(?:e|ing)|scor|grad|give|verdict)|評価|評点|点数|スコア", re.IGNORECASE)
_CODE = re.compile(r"(?:\b(?:returns?|outputs?|prints?|yields?|list|array|matrix|input)\b[^.]{0,20}|[=`] ?)\Z", re.I)
_EXAMPLE = re.compile(r"(?:for example|e\.g\.|例えば|例)[,、: \"「]*(?:rating|評価)?[: ]*\Z", re.IGNORECASE)
_TAKEN_BACK = re.compile(
    r"(?:^|[.,。] ?)[ *]{0,4}(?:no,? )?(?:(?:correction|edit|actually|wait|on (?:reflection|second thought))\b|訂正)"
    rf"(?:[,:、 *]{{1,4}}(?:(?:{GENERIC}): |an? )?(?P<bare>{NUMBER})[点.。]?$|.*)",
    re.IGNORECASE | re.MULTILINE,
)
_HEADED = re.compile(r"(?:^|\n)[ #*]*(?:\d+[.)] )?[*]*([a-z]+(?:nce|ity|cy|ness))[*:,\s-]*\Z", re.IGNORECASE)
_FILLER = re.compile(r"[\s*`#>・\-\[\]【】]{25,}|\d{25,}")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if code not in (0xFF02, 0xFF3C)}


@dataclass(frozen=True)
class StatedScore:
    """A value is None where it is stated but is no number on this scale."""

    scores: dict[str, float | None]
    start: int
    end: int
    reasoned: bool = False


def half_width(text: str) -> str:
    """Full-width digits and punctuation as ASCII. Full normalisation would also turn ① into a score."""
    return text.translate(_FULL_WIDTH | {0x3000: 0x20, 0x2212: 0x2D}).replace("\r\n", "\n")


def squeezed(text: str) -> str:
    """Without the middles of long runs of spaces, markup or digits, which a pattern would go over again and again."""
    return _FILLER.sub(lambda run: run[0][:12] + "\n" * ("\n" in run[0][12:-12]) + run[0][-12:], text)


def bare_key(name: object) -> str:
    return re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def _stated(match: re.Match[str], high: float) -> float | None:
    """4/10 is no score on a scale that ends at 5."""
    top = match["top"] or match.groupdict().get("outer")
    return None if top and float(top) != high else float(match["score"])


def _has_another_top(keyed: dict[str, object], high: float) -> bool:
    tops = (str(keyed.get(key)) for key in ("maxscore", "outof", "満点", "scale"))
    return any(
        (top := re.fullmatch(r"(?:\d ?(?:-|to) ?)?(\d+(?:\.\d+)?)", one)) and float(top[1]) != high for one in tops
    )


def _value(value: object, high: float) -> float | None:
    if isinstance(value, dict):
        keyed = {bare_key(key): inner for key, inner in value.items()}
        if _has_another_top(keyed, high):
            return None
        value = next((keyed[key] for key in _SCORE_KEYS if key in keyed), None)
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    match = re.fullmatch(_VALUE, str(value).strip())
    return _stated(match, high) if match else None


def _scores_in(found: object, criteria: Sequence[str], high: float, depth: int = 0) -> dict[str, float | None]:
    if not isinstance(found, dict):
        return {}
    keyed = {bare_key(key): value for key, value in found.items()}
    scores = {name: _value(keyed[bare_key(name)], high) for name in criteria if bare_key(name) in keyed}
    if scores and _has_another_top(keyed, high):
        return dict.fromkeys(scores)
    if scores or depth:
        return scores
    names_another = any(key in keyed for key in ("criterion", "name")) and bare_key(criteria[0]) not in map(
        bare_key, keyed.values()
    )
    if len(criteria) == 1 and not names_another and (only := _value(found, high)) is not None:
        return {criteria[0]: only}
    inner = [wrapped for value in found.values() if (wrapped := _scores_in(value, criteria, high, 1))]
    return inner[0] if len(inner) == 1 else {}  # wrapped once, as in {"scores": {...}}


def in_json(text: str, criteria: Sequence[str], high: float) -> list[StatedScore]:
    return [
        StatedScore(scores, start, end, reasoned="reason" in text[start:end].lower())
        for found, start, end in json_objects(text)
        if (scores := _scores_in(found, criteria, high))
    ]


def in_brackets(text: str, criterion: str, high: float) -> list[StatedScore]:
    """MT-Bench's `[[7]]`, Prometheus's `[RESULT] 4`, and `<score>4</score>`."""
    matches = (match for pattern in _TAGGED for match in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE))
    return [StatedScore({criterion: _stated(match, high)}, *match.span()) for match in matches if _set_out(match)]


def _line_before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 300, 0) : match.start()].rpartition("\n")[2]


def _set_out(match: re.Match[str]) -> bool:
    """`[[1]]` is also a list, in a judge's talk of code, and may be an example of the form that was asked for."""
    before, after = _line_before(match), match.string[match.end() : match.end() + 20]
    if _EXAMPLE.search(before):
        return False
    if not match[0].startswith("[[") or _RATES.search(before) or not re.search(r"\w", before):
        return True
    return not _CODE.search(before) and not re.match(r"`| [a-z]", after)


def on_lines(text: str, criterion: str, high: float, only: bool) -> list[StatedScore]:
    """`accuracy: 4`. The `only` criterion of a rubric may also be called a score or a rating."""
    name = "[ _-]?".join(map(re.escape, re.split(r"[ _-]+", half_width(criterion))))
    label = f"{name}|{GENERIC}" if only else name
    start = r"(?:^[ \t>#*・\-]*+(?:\d+[.)][ \t]*)?|(?<=[.。,、;])(?<!max\.)(?<!min\.)[ \t]*)"
    scale = rf"(?: ?\(\d ?(?:[-–~〜]|to) ?{high:g}点?\)[*]*)?"
    pattern = rf"{start}[*`【]*(?P<label>{label})[*`】]*(?: score)?{scale}[ \t]*[:=][ \t*`\[]*{_LINE_VALUE}"
    # The label may also head a line of its own, or a row of a table that has nothing else in it.
    heading = (
        rf"^[ \t#*\[【]*+(?P<label>{label})[ \t*\]】:]*\n\s*+(?:[*\- ]*+(?:{GENERIC})[*: ]++)?[*]*+{_VALUE}[ \t*]*$"
    )
    cell = rf"^\|[ \t*]*(?P<label>{label})[ \t*]*\|[ \t*]*{_VALUE}[ \t*]*\|(?:(?=[^|\n]*[^\W\d])[^|\n]*+\|)?[ \t]*$"
    matches = [
        match for form in (pattern, heading, cell) for match in re.finditer(form, text, re.IGNORECASE | re.MULTILINE)
    ]
    final = [match for match in matches if re.match(r"final|最終", match["label"], re.IGNORECASE)]
    if final and not re.fullmatch(GENERIC, criterion, re.IGNORECASE):  # it does not outrank the criterion's own line
        final += [match for match in matches if bare_key(match["label"]) == bare_key(criterion)]
    found = []
    for match in final or matches:
        near = "\n".join(text[max(match.start("label") - 200, 0) : match.start("label")].split("\n")[-2:])
        other_scale = not final and _names_another_scale(near.replace("out of", ""), high)
        if _under_another_heading(near, match["label"], criterion):
            continue
        score = None if other_scale else _stated(match, high)
        found.append(StatedScore({criterion: score}, match.start("label"), match.end()))
    return found


def second_thoughts(text: str, high: float) -> dict[float, int]:
    """The last few scores that are named after "Wait," or the like, and where."""
    named = [
        (score, thought.start())
        for thought in _TAKEN_BACK.finditer(text)
        for score in ([float(thought["bare"])] if thought["bare"] else _in_passing(thought[0], high))
    ]
    return dict(named[-20:])


def _under_another_heading(before: str, label: str, criterion: str) -> bool:
    """'Score: 5' under 'Fluency' is no score for accuracy."""
    if bare_key(label) == bare_key(criterion) or re.fullmatch(GENERIC, criterion, re.IGNORECASE):
        return False
    return bool((heading := _HEADED.search(before)) and bare_key(heading[1]) not in bare_key(criterion))


def _in_passing(text: str, high: float) -> set[float]:
    return {score for found in _IN_PASSING.finditer(text) if (score := float(found[1])) <= high}


def leading(text: str, criterion: str, high: float) -> list[StatedScore]:
    """A number that opens the reply, alone on its line or before a dash. The first entry of a list is none."""
    value, word = _VALUE.replace(r"\s*", "[ \t]*"), rf"(?:{_GRADE_WORD}|(?i:{re.escape(criterion)}))"
    match = re.match(rf"[*]*{value}[*]*(?:[ \t]*\n(?!\s*[a-z]+ )| {word}\n\n| [-–—] [^\W\d](?![^\n.]*=))", text)
    match = match or _opens_loosely(text, value, criterion)
    if not match:
        return []
    entry = r"^[ \t*]*\d+[*]*(?:[ \t]*$| [-–—] | [A-Z][a-z]+$)"
    if match["score"] == "1" and not re.search(r"^[ \t*]*1[.)]", text, re.MULTILINE):
        entry += r"|^[ \t*]*2[.):]"
    if re.search(entry, text[match.end() :], re.MULTILINE):
        return []
    return _loosely(text, [match], criterion, high)


def _opens_loosely(text: str, value: str, criterion: str) -> re.Match[str] | None:
    """ "2. The reply drifts", where no list follows or could begin; "1 (muddled)"; or all of "Clear (3)"."""
    if match := re.match(rf"(?!1[.:] ){value}[.:] (?=[A-Z]|[^\W\x00-\x7f])", text):
        return None if re.search(r"\s\(?\d+[.):] ", text) else match
    if match := re.match(rf"{value} \((?P<word>[^\W\d][^\d()\n]{{0,30}})\)(?=[.:]?(?:\n|\Z)|[.:] )", text):
        return None if _NUMBERED.search(text, match.end()) or _UNSURE.search(match["word"]) else match
    match = re.fullmatch(rf"(?P<word>[A-Za-z]+(?: [a-z]+)?) \({value}\)\.?", text)
    other = match and bare_key(match["word"]) != bare_key(criterion) and not _QUALITY.fullmatch(match["word"])
    return None if other else match


def in_sentences(text: str, criterion: str, high: float) -> list[StatedScore]:
    """'I would rate this story a 3', where the sentence is the judge's, sets no condition and takes nothing back."""
    found = []
    whose = rf"\b(?:(?:its|my) (?:{re.escape(criterion)} |final |overall )?|the {re.escape(criterion)} )"
    named = re.finditer(rf"{whose}(?:score|rating) is {_VALUE}{_ENDS_SENTENCE}", text, re.IGNORECASE | re.MULTILINE)
    for match in [*_SENTENCE.finditer(text), *named]:
        line = _line_before(match)
        if line.lstrip().startswith(">") or line.count('"') % 2 or line.count("“") > line.count("”"):
            continue
        before = re.split(r"[.!?]", line)[-1]
        after = re.split(r"[.!?\n]", text[match.end() : match.end() + 300])[0]
        aspect = re.match(r" (on|for) (?!(?:an?|the) (?:[\d -]+(?:point |to \d+ )?)?scale)", after)
        generic = re.fullmatch(GENERIC, criterion, re.IGNORECASE)
        if aspect and bare_key(criterion) not in bare_key(after) and (aspect[1] == "for" or not generic):
            continue
        if _HEDGE.search(before + " " + re.split(r"\b(?:because|since)\b", after)[0]):
            continue
        if _leads_in(before) or bare_key(before) in (f"{word}{bare_key(criterion)}," for word in ("for", "on")):
            found.append(match)
    return _loosely(text, found, criterion, high) if found else []


def _leads_in(words: str) -> bool:
    """Whether only words such as "Overall," or "so" stand before a score in its sentence."""
    start = len(words) - len(words.lstrip(" \t*#-"))
    while lead := _LEAD_IN.match(words, start):
        start = lead.end()
    return start == len(words) or bool(_THEREFORE.search(words))


def trailing(text: str, criterion: str, high: float) -> list[StatedScore]:
    """A number alone, or "overall: 8/10", that closes the reply after a finished sentence. A list's entry is none."""
    start = text.rfind("\n") + 1
    overall = rf"(?:{_JUDGED} )?overall:? (?=[\d.* ]+(?:/|out of))"
    match = re.compile(rf"[* ]*(?P<overall>{overall})?[*]*{_VALUE}(?(overall)[*.]*|[*]*)", re.I).fullmatch(text, start)
    if not match or not text[:start].rstrip().endswith((".", "。", "!")) or _NUMBERED.search(text, 0, start):
        return []
    return _loosely(text, [match], criterion, high)


def _loosely(text: str, matches: list[re.Match[str]], criterion: str, high: float) -> list[StatedScore]:
    """Scores without a label, which stand only if nothing else in the reply speaks against them."""
    passing, other_scale = _in_passing(text, high), _names_another_scale(text, high)
    scores = [_stated(match, high) for match in matches]
    return [
        StatedScore({criterion: None if other_scale or passing - {score} else score}, *match.span())
        for match, score in zip(matches, scores, strict=True)
    ]


def _names_another_scale(text: str, high: float) -> bool:
    return any(float(found[found.lastindex or 0]) != high for found in _OTHER_SCALE.finditer(text))


def alone(text: str, criterion: str, high: float) -> list[StatedScore]:
    """A reply that is only a number."""
    match = re.fullmatch(rf"[\s*`]*{_VALUE}[\s*`.。]*", text)
    return [StatedScore({criterion: _stated(match, high)}, 0, len(text))] if match else []
