"""Sentences that are English as strings, and that a report can also give in Japanese.

A study words its findings with `Note` and `phrase`. The Japanese is in its package's `ja.toml`, keyed by the English.
An f-string or `str.join` turns a phrase into plain English; `+`, `joined` and a phrase's values keep it whole.
"""

import re
import string
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, Self, TypeVar

LANGUAGES = ("en", "ja")


class Phrase(str):
    template: str
    values: Mapping[str, object]

    def __new__(cls, english: str, template: str, values: Mapping[str, object]) -> "Phrase":
        self = super().__new__(cls, english)
        self.template, self.values = template, values
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Phrase, (str(self), self.template, self.values)

    def __add__(self, other: str) -> "Phrase":
        return joined([self, other], "") if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> "Phrase":
        return joined([other, self], "") if isinstance(other, str) else NotImplemented


class Note(Phrase):
    """What a result says: a `kind` and `values` for programs, and as a string, the English sentence.

    Code tells notes apart by their kinds, never by their words. `group` names the part of the data that a note is
    about, where it is not about all.
    """

    kind: str
    kinds: frozenset[str]  # its own, and those of the notes that it goes on with
    group: str
    sentence: Phrase  # without the group

    def __new__(cls, kind: str, template: str, /, **values: object) -> Self:
        return _note(cls, phrase(template, **values), kind, frozenset([kind]), values, "")

    def __reduce__(self) -> tuple[Any, ...]:
        return _note, (type(self), self.sentence, self.kind, self.kinds, self.values, self.group)

    def then(self, *sentences: str) -> Self:
        """With more sentences after it."""
        kinds = self.kinds.union(*(one.kinds for one in sentences if isinstance(one, Note)))
        return _note(type(self), joined([self.sentence, *sentences]), self.kind, kinds, self.values, self.group)

    def within(self, group: str) -> Self:
        return _note(type(self), self.sentence, self.kind, self.kinds, self.values, group)


class Caution(Note):
    """A note that changes how a result is read. Brief output never leaves one out."""

    @classmethod
    def of(cls, note: Note) -> "Caution":
        return _note(cls, note.sentence, note.kind, note.kinds, note.values, note.group)


N = TypeVar("N", bound=Note)


def _note(
    cls: type[N], sentence: Phrase, kind: str, kinds: frozenset[str], values: Mapping[str, object], group: str
) -> N:
    note = str.__new__(cls, placed(group, sentence))
    note.sentence, note.kind, note.kinds, note.values, note.group = sentence, kind, kinds, values, group
    return note


def number(value: float, spec: str) -> str:
    """As `format`, but a value near zero gets up to two more decimals, and zero has no minus sign."""
    if not (fixed := re.fullmatch(r"(\+?)(,?)\.(\d)([f%])", spec)):
        return format(value, spec)
    sign, comma, digits, form = fixed.groups()
    texts = [format(value, f"{sign}z{comma}.{int(digits) + more}{form}") for more in range(3)]
    return next((text for text in texts if text.strip("+.0%")), texts[0])


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return (
            number(float(value), format_spec)
            if "." in format_spec and isinstance(value, Real)
            else format(value, format_spec)
        )


_filled = _Formatter().format


def phrase(template: str, /, **values: object) -> Phrase:
    """`template` is a `str.format` one. Without values it is taken as it stands, braces and all."""
    return Phrase(_filled(template, **values) if values else template, template, values)


def joined(parts: Iterable[object], separator: str = " ") -> Phrase:
    """Like `separator.join`. The separator is translated too."""
    values = {f"_{place}": part for place, part in enumerate(parts)}
    template = "{between}".join(f"{{{key}}}" for key in values)
    return phrase(template, between=phrase(separator), **values)


def placed(group: str, sentence: str) -> Phrase:
    return phrase("[{where}] {sentence}", where=group, sentence=sentence) if group else joined([sentence])


def in_language(text: object, language: str) -> str:
    """Whatever is no phrase, such as a model's name, stays as it is."""
    if isinstance(text, Note):
        text = placed(text.group, text.sentence)
    if language == "en" or not isinstance(text, Phrase):
        return str(text)
    template = catalogue(language).get(text.template, text.template)
    values = {key: in_language(one, language) if isinstance(one, Phrase) else one for key, one in text.values.items()}
    return _filled(template, **values) if values else template


@cache
def catalogue(language: str) -> dict[str, str]:
    """Each package keeps the translations of its own sentences."""
    files = sorted(Path(__file__).parents[1].rglob(f"{language}.toml"))
    return {key: text for file in files for key, text in tomllib.loads(file.read_text(encoding="utf-8")).items()}
