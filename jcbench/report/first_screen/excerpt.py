"""The first rows of a section's figure, so that the first screen shows the very numbers that it links to."""

from dataclasses import dataclass, replace

from markupsafe import Markup

from ...figures.dots import Dots, Panel, Point, Row
from ...figures.drawing import NARROW
from ...figures.figure import Figure
from ...figures.svg import svg
from ...language import in_language, placed

_WIDTH, _TALLEST, _MOST_ROWS = 460, 290, 8


@dataclass(frozen=True)
class Excerpt:
    wide: Markup
    narrow: Markup  # for a phone
    left_out: int  # rows


def excerpt(figures: dict[str, list[Figure]], name: str, language: str, simulated: bool) -> Excerpt | None:
    """As many rows as fit, taken from each group in turn."""
    lines: list[tuple[Row, Point]] = []
    whole = None
    for group, figure in ((group, one) for group, ones in figures.items() for one in ones if one.name == name):
        assert isinstance(figure.chart, Dots)
        whole, chart = figure, figure.chart
        for point in chart.panels[0].points:
            row = chart.rows[point.row]
            lines.append((replace(row, heading=placed(group, row.heading)), point))
    if whole is None:
        return None
    in_turn = sorted(range(len(lines)), key=lambda at: lines[at][1].row)
    for count in range(min(len(lines), _MOST_ROWS), 0, -1):
        kept = [lines[at] for at in sorted(in_turn[:count])]
        panel = Panel([replace(point, row=at) for at, (_, point) in enumerate(kept)])
        part = replace(whole, chart=replace(chart, rows=[row for row, _ in kept], panels=[panel]))
        if part.drawn(_WIDTH, language, simulated).height <= _TALLEST:
            break
    description = in_language(part.description, language)
    wide, narrow = (Markup(svg(part.drawn(width, language, simulated), description)) for width in (_WIDTH, NARROW))
    return Excerpt(wide, narrow, len(lines) - count)
