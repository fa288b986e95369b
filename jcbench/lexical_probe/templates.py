"""Sentences with a place for the keyword and a mask for the answer."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import InputError, listing, option
from ..readers.json_files import json_values
from ..readers.text_files import read_text
from .entries import language_of, relation_name

MASK = "[MASK]"

Templates = Mapping[str, Sequence[str]]
"""By relation."""

_SHIPPED: dict[tuple[str, str], Templates] = {
    ("slides", "en"): {
        "hypernym": ["a <W> is a [MASK]", '"<W>" refers to a [MASK]', "a <W> is a kind of [MASK]"],
        "antonym": [
            "<W> is the opposite of [MASK]",
            "someone who is <W> is not [MASK]",
            "something that is <W> is not [MASK]",
            "<W> is not [MASK]",
        ],
        "cohyponym": ["<W> and [MASK]", '"<W>" and "[MASK]"'],
    },
    ("slides", "ja"): {
        "hypernym": ["<W>とは[MASK]である", "「<W>」とは[MASK]の一種である", "「<W>」とは[MASK]のことを指す"],
        "antonym": [
            "<W>と[MASK]は対の関係にある",
            "<W>と[MASK]は逆の関係にある",
            "<W>と[MASK]は反対の関係にある",
            "<W>の反対は[MASK]である",
            "<W>は[MASK]ではない",
        ],
        "cohyponym": ["<W>と[MASK]", "「<W>」と「[MASK]」", "<W>と[MASK]の違い", "<W>と[MASK]の違いについて"],
    },
    # Schick and Schütze (2020)
    ("wnlampro", "en"): {
        "hypernym": [
            "<W> is a [MASK]",
            "<W> is an [MASK]",
            "<ART> <W> is a [MASK]",
            "<ART> <W> is an [MASK]",
            '" <W> " refers to a [MASK]',
            '" <W> " refers to an [MASK]',
            "<W> is a kind of [MASK]",
            "<ART> <W> is a kind of [MASK]",
        ],
        "antonym": [
            "<W> is the opposite of [MASK]",
            "<W> is not [MASK]",
            "someone who is <W> is not [MASK]",
            "something that is <W> is not [MASK]",
            '" <W> " is the opposite of " [MASK] "',
        ],
        "cohyponym": ["<W> and [MASK]", '" <W> " and " [MASK] "'],
        "corruption": ['" <W> " is a misspelling of " [MASK] " .', '" <W> " . did you mean " [MASK] " ?'],
    },
}
SETS = ("slides", "wnlampro")
_SLOTS = {"<W>": r"[<＜]w[>＞]", "<ART>": r"[<＜]art[>＞]", MASK: r"[\[［<]mask[\]］>]"}


def shipped(name: str, language: str) -> Templates:
    found = _SHIPPED.get((name, language), {})
    return {relation: [checked(text, name) for text in texts] for relation, texts in found.items()}


def checked(text: object, place: str) -> str:
    """A template as it is stored: with its slots spelled one way, and ending as a sentence does."""
    template = text.replace("\xa0", " ").strip() if isinstance(text, str) else ""
    for slot, spellings in _SLOTS.items():
        template = re.sub(spellings, slot, template, flags=re.IGNORECASE)
    if "<W>" not in template or template.count(MASK) != 1:
        raise InputError(f"{place}: {text!r} is no template. It needs <W> for the keyword, and {MASK} once.")
    if template.endswith(tuple(".?!。．？！")):
        return template
    return template + ("。" if language_of([template]) == "ja" else ".")


def sentence(template: str, keyword: str) -> str:
    article = "an" if keyword[:1].lower() in "aeiou" else "a"
    return template.replace("<ART>", article).replace("<W>", keyword)


def read_templates(path: Path, relations: Sequence[str]) -> Templates:
    """JSON that lists templates by relation; or text with one a line, under headings such as `[hypernym]`.

    Text without headings is for entries of one relation.
    """
    text = read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        return _from_json(path, text)
    found: dict[str, list[str]] = {}
    relation = relations[0] if len(relations) == 1 else None
    for number, line in enumerate(map(str.strip, text.rstrip("\x1a").splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if heading := re.fullmatch(r"\[([^\[\]]+)\]", line):
            relation = relation_name(heading[1])
            continue
        template = checked(line, f"{path}, line {number}")
        if relation is None:
            raise InputError(
                f"{path}, line {number}: the entries have several relations ({listing(relations)}). Put a heading "
                f"such as [{relations[0]}] above each one's templates, or choose one with {option('relation')}."
            )
        found.setdefault(relation, []).append(template)
    return found


def _from_json(path: Path, text: str) -> Templates:
    values = list(json_values(str(path), text).values())
    if len(values) != 1 or not isinstance(values[0], dict) or not all(isinstance(v, list) for v in values[0].values()):
        raise InputError(f'{path}: expected lists of templates by relation: {{"hypernym": ["<W> is a {MASK}"]}}.')
    found: dict[str, list[str]] = {}
    for relation, texts in values[0].items():
        found.setdefault(relation_name(relation), []).extend(checked(one, f"{path}, {relation}") for one in texts)
    return found
