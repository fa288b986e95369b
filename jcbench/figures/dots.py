"""Estimates as dots with their intervals, a row to each, in one panel or several side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..language import joined, number, phrase
from .axis import Axis
from .drawing import LEADING, Box, Drawing, Line, Mark, blocks, text_width
from .palette import COLOURS, FAINT, INK, MARKERS, PAPER, QUIET, RULE, WASH

_NARROWEST_PANEL, _BAND = 86, "#dcebf5"


@dataclass(frozen=True)
class Point:
    row: int
    value: float
    low: float = math.nan
    high: float = math.nan
    series: int = 0
    hollow: bool = False


@dataclass(frozen=True)
class Row:
    label: str
    remark: str = ""
    heading: str = ""  # shown above the first of the rows that share it
    band: float = math.nan  # shaded from minus this to plus this
    others: Sequence[tuple[str, float]] = ()  # grey dots behind the estimate
    limit: float = math.nan  # a solid line


@dataclass(frozen=True)
class Panel:
    points: Sequence[Point]
    title: str = ""
    scale: str = ""  # panels that give the same one share an axis


@dataclass(frozen=True)
class Dots:
    rows: Sequence[Row]
    panels: Sequence[Panel]
    unit: str
    guides: Sequence[float] = ()  # dashed lines
    include: Sequence[float] = ()  # what the axis must reach
    signed: bool = False
    series: Sequence[str] = ()
    others: str = ""  # what the grey dots are
    digits: int = 2

    @property
    def empty(self) -> bool:
        return not any(math.isfinite(point.value) for panel in self.panels for point in panel.points)

    def described(self) -> str:
        points = [point for point in self.panels[0].points if math.isfinite(point.value)][:12]
        labels = [self.rows[point.row].label + " " + self._numbers(point) for point in points]
        return joined([*filter(None, [self.panels[0].title]), *labels], "; ")

    def draw(self, drawing: Drawing) -> None:
        key = [(name, _mark(0, 0, Point(0, 0, series=at))) for at, name in enumerate(self.series)]
        drawing.legend(key + [(self.others, Mark(0, 0, FAINT, "none", 3))] * any(row.others for row in self.rows))
        texts = [drawing.say(text) for row in self.rows for text in (row.label, row.remark)]
        widest = max(text_width(text, drawing.size) for text in texts)
        # On a phone a long name gets a line of its own, above its dot.
        stacked = drawing.narrow and (widest > 56 or len(self.panels) > 2)
        left = 0 if stacked else min(widest + 20, drawing.width * (0.47 if len(self.panels) == 1 else 0.36))
        right = float(drawing.width)
        if len(self.panels) == 1:
            right -= max(text_width(drawing.say(self._numbers(p)), drawing.small) for p in self.panels[0].points) + 6
        for block in blocks(len(self.panels), min(4, int((right - left) // _NARROWEST_PANEL))):
            each = (right - left) / max(len(block), min(len(self.panels), 2))
            placed = [
                (self.panels[at], self._axis(self.panels[at], left + n * each, each)) for n, at in enumerate(block)
            ]
            self._titles(drawing, placed)
            if len(self.rows) > 14:
                _ticks(drawing, placed)
            for at, row in enumerate(self.rows):
                if row.heading and (at == 0 or row.heading != self.rows[at - 1].heading):
                    drawing.height += 6 * bool(at)
                    drawing.paragraph(row.heading, colour=INK, bold=True)
                self._row(drawing, at, left, placed)
            for _, axis in placed:
                drawing.add(Line([(axis.left, drawing.height), (axis.right, drawing.height)], FAINT))
            _ticks(drawing, placed)
            drawing.height += 14 * (block.stop < len(self.panels))
        lines = drawing.lines(self.unit, drawing.width if drawing.narrow else right - left, drawing.small)
        tall = len(lines) * drawing.small * LEADING + 2
        middle = drawing.width / 2 if drawing.narrow else (left + right) / 2
        drawing.write(middle, drawing.height + tall / 2, lines, drawing.small, "middle", QUIET)
        drawing.height += tall

    def _axis(self, panel: Panel, left: float, width: float) -> Axis:
        alike = [other for other in self.panels if other.scale == panel.scale]
        values = [end for other in alike for point in other.points for end in (point.value, point.low, point.high)]
        values += [
            value for row in self.rows for value in (row.band, -row.band, row.limit, *(x for _, x in row.others))
        ]
        return Axis.over([*values, *self.guides, *self.include], left + 12, left + width - 12)

    def _titles(self, drawing: Drawing, placed: list[tuple[Panel, Axis]]) -> None:
        titles = [drawing.lines(panel.title, (axis.length + 20) * 0.92, drawing.small) for panel, axis in placed]
        tall = max(map(len, titles)) * drawing.small * LEADING
        for lines, (_, axis) in zip(titles, placed, strict=True):
            middle = drawing.height + tall - len(lines) * drawing.small * LEADING / 2
            drawing.write((axis.left + axis.right) / 2, middle, lines, drawing.small, "middle", bold=True)
        drawing.height += tall + 4 * bool(tall)

    def _row(self, drawing: Drawing, at: int, left: float, placed: list[tuple[Panel, Axis]]) -> None:
        row, top, step = self.rows[at], drawing.height, drawing.size * LEADING
        room = (left or drawing.width) - 12
        name, remark = drawing.lines(row.label, room, drawing.size), drawing.lines(row.remark, room, drawing.small)
        series = sorted({point.series for panel, _ in placed for point in panel.points if point.row == at})
        words, marks = (len(name) + len(remark)) * step, 30 if row.others else 16 * max(len(series), 1)
        tall = max(words, marks) + 8 if left else words + marks + 6
        start = top if left else top + words + 3  # of the part with the dots
        if at % 2 == 0:
            drawing.add(Box(0, top, drawing.width, tall, WASH))
        first = top + ((tall - words) / 2 if left else 3)
        drawing.write(4, first + len(name) * step / 2, name, drawing.size)
        drawing.write(4, first + (len(name) + len(remark) / 2) * step, remark, drawing.small, colour=QUIET)
        drawing.height = bottom = top + tall
        middle = (start + bottom) / 2
        for panel, axis in placed:
            if len(placed) > 1 and axis.left > 20:
                drawing.add(Box(axis.left - 15, start, 6, bottom - start, PAPER))
            if row.band > 0:
                drawing.add(Box(axis(-row.band), start, axis(row.band) - axis(-row.band), bottom - start, _BAND))
            for x in dict.fromkeys([*axis.ticks, *self.guides]):
                guide = x in self.guides
                drawing.add(Line([(axis(x), start), (axis(x), bottom)], QUIET if guide else RULE, dashed=guide))
            if math.isfinite(row.limit):
                drawing.add(Line([(axis(row.limit), start), (axis(row.limit), bottom)], COLOURS[1], 2.5))
            for n, (other, x) in enumerate(sorted(row.others, key=lambda pair: pair[1])):
                y = middle + (7, -7, 12, -12)[n % 4]
                drawing.add(Mark(axis(x), y, FAINT, "none", 3, tip=drawing.say(f"{other} {number(x, '+.2f')}")))
            for point in (point for point in panel.points if point.row == at):
                y = middle + 16 * (series.index(point.series) - (len(series) - 1) / 2)
                numbers = drawing.say(self._numbers(point))
                if math.isfinite(point.low + point.high):
                    colour = COLOURS[point.series % len(COLOURS)]
                    drawing.add(Line([(axis(point.low), y), (axis(point.high), y)], colour, 2))
                if math.isfinite(point.value):
                    drawing.add(_mark(axis(point.value), y, point, numbers, 3.6 if len(self.panels) == 1 else 2.4))
                if len(self.panels) == 1:
                    drawing.write(drawing.width - 4, y, [numbers], drawing.small, "end", QUIET)

    def _numbers(self, point: Point) -> str:
        if not math.isfinite(point.value):
            return phrase("undefined")
        spec = f"{'+' * self.signed}.{self.digits}f"
        value, low, high = (number(x, spec).replace("-", "−") for x in (point.value, point.low, point.high))
        if not math.isfinite(point.low + point.high):
            return phrase("{value}{unit} (no interval)", value=value, unit="")
        return f"{value} [{low}, {high}]"


def _mark(x: float, y: float, point: Point, tip: str = "", radius: float = 3.6) -> Mark:
    colour = COLOURS[point.series % len(COLOURS)]
    return Mark(x, y, PAPER if point.hollow else colour, colour, radius, MARKERS[point.series % 5], tip)


def _ticks(drawing: Drawing, placed: list[tuple[Panel, Axis]]) -> None:
    for _, axis in placed:
        for tick in axis.ticks:
            drawing.write(axis(tick), drawing.height + 10, [axis.label(tick)], drawing.small - 1, "middle", QUIET)
    drawing.height += 20
