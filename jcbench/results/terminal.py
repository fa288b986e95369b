"""Results as plain text in aligned columns."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from rich.cells import cell_len, chop_cells

from .cell_text import plain, texts
from .markup import LONG, one_line, right_aligned

_USUAL_WIDTH = 120
_NARROWEST, _WIDEST = 24, 72  # of a column of prose
_MOST_LINES = 3
_GAP = "  "
_CUT = "Long texts are cut short here. --format json has them whole."


@dataclass(frozen=True)
class _Column:
    cells: list[list[str]]  # each cell's lines, the header's first
    numeric: bool

    @cached_property
    def width(self) -> int:
        return max(cell_len(line) for lines in self.cells for line in lines)

    def line(self, row: int, at: int) -> str:
        text = self.cells[row][at] if at < len(self.cells[row]) else ""
        space = " " * (self.width - cell_len(text))
        return space + text if self.numeric else text + space


def table_text(table: pd.DataFrame, rounded: bool = True, width: int | None = None) -> str:
    """Without a `width`, a row is one line. With one, prose is folded and a wide table goes on below."""
    return _laid_out(_columns(table, rounded, width, None)[0], width)


def _columns(
    table: pd.DataFrame, rounded: bool, width: int | None, most_lines: int | None
) -> tuple[list[_Column], bool]:
    """Also whether any prose was cut. Names and numbers never are: half of one would mislead."""
    rows = [
        [one_line(text.replace("\n", "\\n")) for text in row] for row in [map(plain, table), *texts(table, rounded)]
    ]
    columns = [
        _Column([[text] for text in cells], numeric)
        for cells, numeric in zip(zip(*rows, strict=True), right_aligned(table), strict=True)
    ]
    prose = [at for at, column in enumerate(columns) if width and column.width > LONG and not column.numeric]
    if not width or not prose:
        return columns, False
    taken = sum(len(_GAP) + column.width * (at not in prose) for at, column in enumerate(columns))
    room, cut = min(max((width - taken) // len(prose), _NARROWEST), _WIDEST), False
    for at in prose:
        cells = [_folded(text, room, most_lines) for (text,) in columns[at].cells]
        cut |= any(lines[-1].endswith("…") and len(lines) == most_lines for lines in cells)
        columns[at] = _Column(cells, False)
    return columns, cut


def _folded(text: str, room: int, most_lines: int | None) -> list[str]:
    """Between words, or anywhere in a text that has no spaces, as Japanese has none."""
    lines, rest = list[str](), text.strip()
    while cell_len(rest[: 2 * room]) > room:
        line = chop_cells(rest[: 2 * room], room - 1)[0]
        if len(lines) + 1 == most_lines:
            return [*lines, line + "…"]
        if (space := line.rfind(" ")) > len(line) / 2:
            line = line[:space]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return [*lines, rest]


def _laid_out(columns: list[_Column], width: int | None) -> str:
    blocks = []
    for block in _blocks(columns, width) if columns else []:
        lines = [
            _GAP.join(column.line(row, at) for column in block).rstrip()
            for row in range(len(block[0].cells))
            for at in range(max(len(column.cells[row]) for column in block))
        ]
        lines.insert(max(len(column.cells[0]) for column in block), _GAP.join("-" * column.width for column in block))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _blocks(columns: list[_Column], width: int | None) -> list[list[_Column]]:
    """The columns that fit side by side. The first ones, which say what a row is about, begin every block."""

    def fits(block: list[_Column], share: float = 1) -> bool:
        return width is None or sum(column.width + len(_GAP) for column in block) - len(_GAP) <= share * width

    keys = columns[:1]
    while len(keys) < len(columns) and not columns[len(keys)].numeric and fits(columns[: len(keys) + 1], 0.7):
        keys = columns[: len(keys) + 1]
    blocks = [list(keys)]
    for column in columns[len(keys) :]:
        if len(blocks[-1]) > len(keys) and not fits([*blocks[-1], column]):
            blocks.append(list(keys))
        blocks[-1].append(column)
    return blocks


def paragraph(text: str, width: int | None, bullet: str = "") -> str:
    """Wrapped to a terminal's width; one line where the output is not a terminal."""
    if width is None:
        return bullet + plain(text)
    return textwrap.fill(
        plain(text),
        min(width, _USUAL_WIDTH),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def result_text(summary: Sequence[str], tables: Mapping[str, pd.DataFrame], width: int | None) -> str:
    blocks, cut = ["\n".join(paragraph(one_line(sentence), width) for sentence in summary)], False
    for name, table in tables.items():
        columns, shortened = _columns(table, True, width or _USUAL_WIDTH, _MOST_LINES)
        blocks.append(f"{name}\n" * bool(name) + _laid_out(columns, width))
        cut |= shortened
    return "\n\n".join(filter(None, [*blocks, _CUT * cut]))
