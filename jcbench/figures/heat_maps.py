"""Charts with a row to each name and a column to each judge: the heat map, and ranks joined by lines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd

from ..language import joined, phrase
from ..results.labels import word
from .drawing import LEADING, Box, Drawing, Line, Mark, blocks, fits_whole_words, text_width
from .palette import COLOURS, FAINT, INK, PAPER, QUIET, WASH, shade

MOST_COLUMNS = 20  # beyond that, the table says it better


@dataclass(frozen=True)
class Heat:
    values: pd.DataFrame
    outlined: Collection[tuple[str, str]] = ()  # by row and column
    ends: tuple[float, float] | None = None  # of the shading
    headings: Sequence[str] = ()  # one for each row; rows that share it have it written once, above them

    @property
    def empty(self) -> bool:
        return bool(self.values.isna().all(axis=None))

    def described(self) -> str:
        values = self.values.to_numpy(float)
        low, high = (
            joined([self.values.index[row], f" × {self.values.columns[column]} = {values[row, column]:.2f}"], "")
            for row, column in (divmod(int(at), values.shape[1]) for at in (np.nanargmin(values), np.nanargmax(values)))
        )
        return phrase("from {lowest} up to {highest}", lowest=low, highest=high)

    def draw(self, drawing: Drawing) -> None:
        values = self.values.to_numpy(float)
        low, high = self.ends or (np.nanmin(values), np.nanmax(values))
        texts = [[f"{x:.2f}".replace("-", "−") if np.isfinite(x) else "–" for x in row] for row in values]
        least = max(text_width(text, drawing.small) for row in texts for text in row) + 6
        left, names = _names(drawing, list(self.values.index))
        for block in blocks(values.shape[1], int((drawing.width - left) // least)):
            each = min((drawing.width - left - 1) / len(block), 130)
            _heads(drawing, list(self.values.columns), block, left, each)
            for row, lines in enumerate(names):
                if self.headings and (row == 0 or self.headings[row] != self.headings[row - 1]):
                    drawing.height += 6 * bool(row)
                    drawing.paragraph(self.headings[row], colour=INK, bold=True)
                top, tall = drawing.height, max(len(lines) * drawing.size * LEADING + 6, 25)
                drawing.write(0, top + tall / 2, lines, drawing.size)
                for place, column in enumerate(block):
                    value, x = values[row, column], left + place * each
                    share = (value - low) / (high - low) if high > low else 0.5
                    fill = shade(share) if np.isfinite(value) else PAPER
                    own = (self.values.index[row], self.values.columns[column]) in self.outlined
                    drawing.add(Box(x + 1, top + 1, each - 2, tall - 2, fill, COLOURS[1] if own else "none"))
                    drawing.write(x + each / 2, top + tall / 2, [texts[row][column]], drawing.small, "middle", INK, own)
                drawing.height += tall


@dataclass(frozen=True)
class Ranks:
    """`places` has the names in the order of the whole panel, and each one's place under each judge."""

    places: pd.DataFrame
    coloured: Sequence[str] = ()

    @property
    def empty(self) -> bool:
        return min(self.places.shape) < 2

    def described(self) -> str:
        rows = self.places.head(8).iterrows()
        return joined([f"{name} {row.min():.0f}–{row.max():.0f}" for name, row in rows], "; ")

    def draw(self, drawing: Drawing) -> None:
        left, names = _names(drawing, list(self.places.index))
        tall = max(max(map(len, names)) * drawing.size * LEADING + 4, 24)
        colours = dict(zip(self.coloured, COLOURS[:5], strict=False))
        for block in blocks(self.places.shape[1], int((drawing.width - left - 24) // 26)):
            each = min((drawing.width - left - 11) / (len(block) + 0.5), 170)
            start = left + 11 + each / 2  # of the judges' columns
            _heads(drawing, list(self.places.columns), block, start, each)
            top, paths = drawing.height, {}
            if not drawing.narrow and each > 80:
                drawing.write(left + 11, top - 14, [drawing.say(word("panel"))], drawing.small, "middle", QUIET)
            for row, (name, places) in enumerate(self.places.iloc[:, list(block)].iterrows()):
                if row % 2 == 0:
                    drawing.add(Box(0, top + row * tall, start + each * len(block), tall, WASH))
                drawing.write(4, top + (row + 0.5) * tall, names[row], drawing.size)
                stops = [(start + (at + 0.5) * each, place) for at, place in enumerate(places) if place > 0]
                paths[str(name)] = [(x, top + (place - 0.5) * tall) for x, place in [(left + 11, row + 1), *stops]]
            for name in sorted(paths, key=lambda name: name in colours):
                drawing.add(Line(paths[name], colours.get(name, "#c3cad4"), 2.2 if name in colours else 1.2))
            for number, (name, path) in enumerate(paths.items(), 1):
                for x, y in path:
                    drawing.add(Mark(x, y, PAPER, colours.get(name, FAINT), 9.5, tip=drawing.say(name)))
                    drawing.write(x, y, [str(number)], 10.5, "middle", INK, name in colours)
            drawing.height += tall * len(names)


def _names(drawing: Drawing, names: list[str]) -> tuple[float, list[list[str]]]:
    """The width of the column of names, and the lines of each."""
    widest = max(text_width(drawing.say(name), drawing.size) for name in names)
    room = min(widest + 1, drawing.width * 0.46)
    return room + 10, [drawing.lines(name, room, drawing.size) for name in names]


def _heads(drawing: Drawing, names: list[str], block: range, left: float, each: float) -> None:
    """The columns' names. Where they do not fit, letters stand for them, under a key."""
    shown = [drawing.say(names[at]) for at in block]
    heads = [drawing.lines(name, each - 6, drawing.small) for name in shown]
    drawing.height += 16 * bool(block.start)
    if max(map(len, heads)) > 3 or not all(fits_whole_words(name, each - 6, drawing.small) for name in shown):
        heads = [[ascii_uppercase[at % 26] + str(at // 26 or "")] for at in block]
        for letter, name in zip(heads, shown, strict=True):
            drawing.write(0, drawing.height + 2 + drawing.small * LEADING / 2, letter, drawing.small)
            drawing.paragraph(name, left=24)
    step = drawing.small * LEADING
    bottom = drawing.height + max(map(len, heads)) * step
    for place, lines in enumerate(heads):
        drawing.write(left + (place + 0.5) * each, bottom - len(lines) * step / 2, lines, drawing.small, "middle")
    drawing.height = bottom + 6
