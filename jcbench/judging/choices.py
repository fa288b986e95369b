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
_SMALL = re.compile(r"(?:\A|(?<=nswer: )|(?<=nswer is ))[*(]{0,3}[a-z](?=\)|\**\.?\Z)")
_PHRASE = (  # what follows an article
    r" (?!(?:is|and|or|nor|but|because|as|since|would|seems|was|fits|does|has|can|cannot|could|might|isn)\b)"
    r"(?:[a-z]|[A-Z\d][\w%]+ [a-z])"
)
_LABEL = re.compile(rf"(?<=\b[A-Z])[)\]*]{{1,3}}(?={_PHRASE})")  # "A) tea" is no "A tea"

# What stands before a letter, and after it.
_NO_CHOICE = re.compile(rf"A{_PHRASE}|I(?: (?!is\b)[a-z]|['’])|.\.[A-Z]\.")  # "A quick check", "I think", "B.C."
_DENIED = re.compile(
    r"(?:(?:\bnot|n['’]t)(?: be| pick| choose| select| think it is)?"
    r"|\b(?:neither|nor|than|except|instead of|doubt it is|rul\w+ out|eliminat\w+)) (?:(?:[A-Z], ){0,3}[A-Z],? or )?\Z",
    re.IGNORECASE,
)
_WRONG = re.compile(
    r" ?(?P<others>(?:,|、|・|と|や|and|or) ?[A-Z] ?){0,4}"
    r"(?:(?:is|are) (?:also )?(?:wrong|incorrect|false|not|unlikely)\b|(?:isn|aren|can|doesn)['’]t|cannot|does not"
    r"|[-:—] ?(?i:no|wrong|incorrect)(?! \w)\b|で[はも](?![、,])|じゃな|不对|だと思われがち"
    r"|(?:が正しい|が正解)?とは[言い]え|[はもが](?:誤|間違|違|不正解|不適切|正しくな|正解では))"
)
_ANSWER_IS = re.compile(
    r"(?:(?<!wrong )(?<!incorrect )\b(?:answer|choice|option|(?:right|correct) one)(?: to (?:this|the) question)?"
    r"(?: is| must be| should be| would be)?(?: therefore| clearly| actually| probably)?"
    r"|(?<!不)(?:正解|正答|答[え案]?|回答|解答|正しいの|適切なの)[は是]?|\\boxed|<answer>)[\s:、,=-]{0,8}\Z",
    re.IGNORECASE,
)
_PICKS = re.compile(
    r"(?:\b(?:choose|pick|select|go with|it is|it['’]s|so|therefore|thus|hence|leaves),? |(?:よって|したがって)、?)\Z",
    re.I,
)
_ENDS_PICK = re.compile(r"\Z|[.。\n]|,? (?:because|since)\b")
_IS_RIGHT = re.compile(
    r" ?(?:is (?:the |my )?(?:correct|right|best|better|answer|choice|pick)|[-:—] ?(?i:yes|correct)(?! \w)\b"
    r"|が(?:正解|正しい|答え|最も|適切)|を選|です|だと思い|にします)"
)
_JOINT = r" ?(?:,? ?(?:or|and)(?: maybe| perhaps| possibly)?|[,/、・&-]|か|と|または|もしくは|あるいは)、? ?"
_ALONG_WITH = (
    re.compile(rf"{_JOINT}[A-Z](?![A-Za-z])(?! (?:is|[a-z]{{4}})|[はも])"),
    re.compile(rf"(?<![A-Za-z])[A-Z]{_JOINT}\Z"),
)
_SUPPOSED = re.compile(r"\b(?:if|might|may|some|many|thought)\b(?:(?!\bbut\b)[^.\n])*\Z", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|correction|final|on reflection|no(?=,))\b|訂正|いや、|最終", re.IGNORECASE
)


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
    # A choice that is itself a letter, such as a blood type, cannot be told from a label.
    if quoted := {at for at, one in enumerate(choices) if one.upper() not in set(letters) and _is_quoted(one, text)}:
        return quoted
    for letter, choice in zip(letters, choices, strict=False):  # a choice's own words say nothing of its letter
        text = re.sub(rf"(?<![A-Za-z]){letter}[.:)*\s-]{{1,4}}{re.escape(choice)}(?![A-Za-z\d])", letter, text)
    return {letters.index(found) for found in _stated(text, letters)}


def _is_quoted(choice: str, text: str) -> bool:
    """Whether the reply is a choice's text, alone or after "The answer is"."""
    before, found, after = text.replace("**", "").rpartition(choice or "\0")
    alone = not before or (before[-1] != "-" and _ANSWER_IS.search(before[-_NEAR:]) and not _LETTER.search(before))
    return bool(found and alone and after.rstrip(".。") in ("", "です"))


def _stated(text: str, letters: str) -> set[str]:
    """The letters that are put forward most firmly: as the answer, as the opening, as right, or just not denied."""
    text = _SMALL.sub(lambda found: found[0].upper(), _NEXT_QUESTION.split(text)[0].strip())
    text = _MARKS.sub("", _LABEL.sub(":", text)).strip().replace("\\boxed", "\\boxed ")
    text = _SMALL.sub(lambda found: found[0].upper(), text)
    answers, opening, right, mentioned = set[str](), set[str](), set[str](), set[str]()
    listed, last = {found for found in re.findall(r"(?m)^[ -]{0,4}([A-Z])(?:[.: ]|$)", text) if found in letters}, 0
    for found in _LETTER.finditer(text):
        letter, (start, end) = found[0], found.span()
        before, after = text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]
        announced = _ANSWER_IS.search(before) and not _SUPPOSED.search(before)
        word = _NO_CHOICE.match(letter + after) and not (announced and after.startswith(" ") and before[-3:] == "is ")
        wrong = (said := _WRONG.match(after)) and not (announced and said["others"])  # "正解はC、Aは誤り"
        if letter not in letters or word or wrong or _DENIED.search(before):
            continue
        mentioned.add(letter)
        if _ALONG_WITH[0].match(after) or _ALONG_WITH[1].search(before):
            continue
        closing = before.endswith("\n\n") and not after.strip(".")
        picked = closing or _IS_RIGHT.match(after) or (_PICKS.search(before) and _ENDS_PICK.match(after))
        if announced or (picked and answers):
            if _SECOND_THOUGHT.search(text, last, start):
                answers = {letter}
            answers, last = answers | ({letter} if announced else set()), end
        elif start == 0 and len(listed) < 2 and re.match(r"[.:。\n]|です| [^a-z]", after):
            opening.add(letter)
        elif picked:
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
