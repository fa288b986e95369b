"""A grid of shaded numbers, with a row to each name and a column to each judge."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
import pandas as pd

from ..language import joined, phrase
from .drawing import LEADING, Box, Drawing, blocks, fits_whole_words, text_width
from .palette import COLOURS, INK, PAPER, shade

MOST_COLUMNS = 20  # beyond that, the table says it better


@dataclass(frozen=True)
class Heat:
    values: pd.DataFrame
    outlined: Collection[tuple[str, str]] = ()  # by row and column
    ends: tuple[float, float] | None = None  # of the shading: the lightest, and the darkest
    headings: Sequence[str] = ()  # one for each row; rows that share it have it written once, above them
    decimals: int = 2
    link: Callable[[str, str], str] | None = None  # where a cell leads in the report, by its row and column

    @property
    def empty(self) -> bool:
        return bool(self.values.isna().all(axis=None))

    def described(self) -> str:
        values = self.values.to_numpy(float)
        low, high = (
            joined(
                [self.values.index[row], " × ", self.values.columns[column], " = ", self._text(values[row, column])], ""
            )
            for row, column in (divmod(int(at), values.shape[1]) for at in (np.nanargmin(values), np.nanargmax(values)))
        )
        return phrase("from {lowest} up to {highest}", lowest=low, highest=high)

    def _text(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}".replace("-", "−") if np.isfinite(value) else "–"

    def draw(self, drawing: Drawing) -> None:
        values = self.values.to_numpy(float)
        low, high = self.ends or (np.nanmin(values), np.nanmax(values))
        texts = [list(map(self._text, row)) for row in values]
        least = max(text_width(text, drawing.small) for row in [*texts, ["000"]] for text in row) + 6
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
                    share = (value - low) / (high - low) if high != low else 0.5
                    fill = shade(share) if np.isfinite(value) else PAPER
                    cell = (self.values.index[row], self.values.columns[column])
                    own, link = cell in self.outlined, self.link(*cell) if self.link and np.isfinite(value) else ""
                    tip = " × ".join(map(drawing.say, cell)) if link else ""
                    drawing.add(Box(x + 1, top + 1, each - 2, tall - 2, fill, COLOURS[1] if own else "none", tip, link))
                    drawing.write(x + each / 2, top + tall / 2, [texts[row][column]], drawing.small, "middle", INK, own)
                drawing.height += tall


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
