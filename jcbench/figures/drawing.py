"""Shapes and text at places on a sheet, in pixels from its top left corner."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..language import in_language
from ..results.cell_text import plain
from .palette import INK, QUIET

WIDE, NARROW = 800, 358
LEADING = 1.3

Anchor = Literal["start", "middle", "end"]

_WORDS = re.compile(r"[^\s\u2e80-\uffef/_-]+[/_-]*\s*|.[、。）」ー]*\s*")


@dataclass(frozen=True)
class Text:
    x: float
    y: float  # of the baseline
    text: str
    size: float
    anchor: Anchor = "start"
    colour: str = INK
    bold: bool = False


@dataclass(frozen=True)
class Line:
    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str = "none"
    edge: str = "none"
    tip: str = ""
    link: str = ""  # within the report


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    fill: str
    edge: str
    radius: float = 4
    marker: str = "o"
    tip: str = ""


Shape = Text | Line | Box | Mark


@dataclass
class Drawing:
    """`height` is how far down it has been drawn, and so where the next part starts."""

    width: int
    language: str
    height: float = 2
    shapes: list[Shape] = field(default_factory=list)

    @property
    def narrow(self) -> bool:
        return self.width < WIDE

    @property
    def size(self) -> float:
        return 12 if self.narrow else 13

    @property
    def small(self) -> float:
        return self.size - 1

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def say(self, text: object) -> str:
        return " ".join(plain(in_language(text, self.language)).split())

    def lines(self, text: object, room: float, size: float) -> list[str]:
        """Wrapped, never cut: the end of a model's name is often what tells it from the next."""
        found = [""]
        for word in _pieces(self.say(text), room, size):
            if found[-1] and text_width((found[-1] + word).rstrip(), size) > room:
                found.append("")
            found[-1] += word
        return [line.strip() for line in found if line.strip()]

    def write(
        self,
        x: float,
        middle: float,
        lines: Sequence[str],
        size: float,
        anchor: Anchor = "start",
        colour: str = INK,
        bold: bool = False,
    ) -> None:
        for at, line in enumerate(lines):
            y = middle + (at - (len(lines) - 1) / 2) * size * LEADING + 0.35 * size
            self.add(Text(x, y, line, size, anchor, colour, bold))

    def paragraph(self, text: object, left: float = 0, colour: str = QUIET, bold: bool = False) -> None:
        lines = self.lines(text, (self.width - left) * (0.92 if bold else 1), self.small)
        tall = len(lines) * self.small * LEADING + 4
        self.write(left, self.height + tall / 2, lines, self.small, colour=colour, bold=bold)
        self.height += tall

    def legend(self, entries: Sequence[tuple[object, Mark]]) -> None:
        x = 0.0
        for name, mark in entries:
            lines = self.lines(name, self.width - 18, self.small)
            needed = 18 + text_width(lines[0], self.small) if len(lines) == 1 else self.width
            if x and x + needed > self.width:
                x, self.height = 0, self.height + 20
            extra = (len(lines) - 1) * self.small * LEADING
            self.add(Mark(x + 7, self.height + 10, mark.fill, mark.edge, mark.radius, mark.marker))
            self.write(x + 18, self.height + 10 + extra / 2, lines, self.small, colour=QUIET)
            x, self.height = x + needed + 14, self.height + extra
        self.height += 26 * bool(entries)


def text_width(text: str, size: float) -> float:
    """A generous guess, since the reader's browser chooses the font."""

    def em(char: str) -> float:
        if not char.isascii():
            kind = unicodedata.east_asian_width(char)
            return 0.62 if char in "−–" or (char.isalpha() and kind not in "WF") else 1.0
        return 0.35 if char in " iljtfI.,:;|!'()[]-/" else 0.92 if char in "mwMW@%" else 0.73 if char.isupper() else 0.6

    return size * sum(map(em, text))


def fits_whole_words(text: str, room: float, size: float) -> bool:
    return all(text_width(word.rstrip(), size) <= room for word in _WORDS.findall(text))


def _pieces(text: str, room: float, size: float) -> Iterator[str]:
    for word in _WORDS.findall(text):
        yield from [word] if text_width(word.rstrip(), size) <= room else word


def blocks(count: int, most: int) -> list[range]:
    """Columns that do not fit side by side, dealt evenly into as few blocks as do."""
    each = -(-count // -(-count // max(most, 1)))
    return [range(start, min(start + each, count)) for start in range(0, count, each)]
