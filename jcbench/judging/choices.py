"""A reply to a multiple-choice item, scored without a judge."""

import re
import unicodedata
from string import ascii_uppercase

from ..spec.items import Item
from ..spec.jamcqa import AXES

SCALE = (0.0, 1.0)
_OPENS_WITH_CHOICE = re.compile(r"\W*+(?:(?:正解|答え|回答|Answer)[\Wは]*[A-Z]|[A-Z](?:[.):*\n]|\s*です))")
_LETTER = re.compile(r"(?<![A-Za-z])[A-Z](?![A-Za-z])")
_NEAR = 80  # characters on each side of a letter that can say what is meant by it
_NEXT_QUESTION = re.compile(r"\n(?:問題|質問|Question|Q):")
_MARKS = re.compile(
    r"""[*_`$()\[\]{}「」『』【】"“”]|\\text(?:bf)?|\b(?:[Oo]ption|[Cc]hoice|[Ll]etter) (?=\W?[A-Z]\b)|選択肢"""
)
_SMALL = re.compile(r"(?:\A|(?<=nswer: )|(?<=nswer is ))[a-z](?=\.?\Z)")

# What stands before a letter, and after it.
_NO_CHOICE = re.compile(  # "A quick check", "I think", "B.C."
    r"A (?!(?:is|and|or|nor|but|because|as|since|would|seems|was|fits|does|has|can|cannot|could|might|isn)\b)[a-z]"
    r"|I(?: (?!is\b)[a-z]|['’])|.\.[A-Z]\."
)
_DENIED = re.compile(r"(?:\b(?:not(?: be)?|neither|nor|than|except|rul\w+ out|eliminat\w+)|n['’]t(?: be)?) \Z", re.I)
_WRONG = re.compile(
    r" ?(?:(?:,|、|・|と|や|and|or) ?[A-Z] ?){0,4}"
    r"(?:(?:is|are) (?:wrong|incorrect|false|not)\b|(?:isn|aren|can|doesn)['’]t|cannot|does not"
    r"|で[はも](?![、,])|じゃな|[はもが](?:誤|間違|違|不正解|不適切|正しくな|正解では))"
)
_ANSWER_IS = re.compile(
    r"(?:(?<!wrong )(?<!incorrect )\b(?:answer|choice|option)(?: to (?:this|the) question)?"
    r"(?: is| must be| should be| would be)?(?: therefore| clearly| actually| probably)?"
    r"|(?<!不)(?:正解|正答|答え?|回答|解答|正しいの|適切なの)は?|\\boxed|<answer>)[\s:、,=-]{0,8}\Z",
    re.IGNORECASE,
)
_PICKS = re.compile(
    r"(?:\b(?:choose|pick|select|go with|it is|it['’]s|so|therefore|thus),? |(?:よって|したがって)、?)\Z", re.I
)
_IS_RIGHT = re.compile(r" ?(?:is (?:the )?(?:correct|right|best|answer)|が(?:正解|正しい|答え|最も|適切)|を選|です)")
_JOINT = r" ?(?:,? ?(?:or|and)(?: maybe| perhaps| possibly)?|[,/、・&-]|か|と|または|もしくは|あるいは)、? ?"
_ALONG_WITH = (
    re.compile(rf"{_JOINT}[A-Z](?![A-Za-z])(?! (?:is|[a-z]{{4}})|[はも])"),
    re.compile(rf"(?<![A-Za-z])[A-Z]{_JOINT}\Z"),
)
_SUPPOSED = re.compile(r"\b(?:if|might|may|some|many)\b[^.\n]*\Z", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(r"\b(?:wait|actually|correction|final|on reflection)\b|訂正|いや、|最終", re.IGNORECASE)


def _normal(text: object) -> str:
    return unicodedata.normalize("NFKC", str(text)).strip()


def named(item: Item, text: str) -> set[int]:
    """The indices of the choices that a reply puts forward: one, none, or several if it settles on none of them."""
    choices, text = [_normal(choice) for choice in item.fields["choices"]], _normal(text)
    if item.exact_match == "text":
        line, right = _normal(text.partition("\n")[0]), item.fields["answer_index"]
        return set([at for at in (right, *range(len(choices))) if choices[at] == line][:1])
    letters = ascii_uppercase[: len(choices)]
    if item.fields.get("axis") == AXES["poster"]:  # the first letter that stands alone, whatever is said of it
        return set([letters.index(found) for found in _LETTER.findall(text) if found in letters][:1])
    return {letters.index(found) for found in _stated(text, letters)} or {
        at for at, choice in enumerate(choices) if choice == text.rstrip(".。")
    }


def _stated(text: str, letters: str) -> set[str]:
    """The letters that are put forward most firmly: as the answer, as the opening, as right, or just not denied."""
    text = _MARKS.sub("", _NEXT_QUESTION.split(text)[0]).strip()
    text = re.sub(r"\\boxed", r"\\boxed ", _SMALL.sub(lambda found: found[0].upper(), text))
    answers, opening, right, mentioned = set[str](), set[str](), set[str](), set[str]()
    listed, last = {found for found in re.findall(r"(?m)^[ -]{0,4}([A-Z])[.: ]", text) if found in letters}, 0
    for found in _LETTER.finditer(text):
        letter, (start, end) = found[0], found.span()
        before, after = text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]
        announced = _ANSWER_IS.search(before) and not _SUPPOSED.search(before)
        word = _NO_CHOICE.match(letter + after) and not (announced and after.startswith(" ") and before[-3:] == "is ")
        if letter not in letters or word or _DENIED.search(before) or _WRONG.match(after):
            continue
        mentioned.add(letter)
        if _ALONG_WITH[0].match(after) or _ALONG_WITH[1].search(before):
            continue
        if announced:
            answers = {letter} if _SECOND_THOUGHT.search(text, last, start) else answers | {letter}
            last = end
        elif start == 0 and len(listed) < 2 and re.match(r"[.:。\n]|です| [^a-z]", after):
            opening.add(letter)
        elif _IS_RIGHT.match(after) or (_PICKS.search(before) and re.match(r"\Z|[.。\n]", after)):
            right.add(letter)
    return answers or opening | right or mentioned


def chosen(item: Item, text: str) -> int | None:
    """The index of the choice that a reply settles on, if it does."""
    found = named(item, text)
    return found.pop() if len(found) == 1 else None


def is_decided(item: Item, text: str) -> bool:
    """Whether more of a reply that was cut off could not have changed its score."""
    if item.exact_match == "text":
        return "\n" in text
    # Only a reply that opens with its choice: thinking that was cut off has no closing tag, and weighs each letter.
    return bool(_OPENS_WITH_CHOICE.match(_normal(text))) and chosen(item, re.sub(r"[A-Z]\Z", "", text)) is not None


def choice_score(item: Item, text: str) -> float:
    """A reply that settles on no choice is wrong, as in the published protocols; otherwise evading would pay."""
    return float(chosen(item, text) == item.fields["answer_index"])
