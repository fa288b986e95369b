"""A drawing as PNG and PDF."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Polygon, Rectangle

from .drawing import Box, Drawing, Line, Mark, Text
from .fonts import Fonts
from .svg import outline

_POINTS = 0.75  # to a pixel
_ALIGNED = {"start": "left", "middle": "center", "end": "right"}


def save(drawing: Drawing, paths: Sequence[Path], fonts: Fonts) -> None:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        # Publishers prefer TrueType to Type 3, but matplotlib can only embed fonts that are TrueType already.
        matplotlib.rcParams.update(
            {"font.family": fonts.families, "text.parse_math": False, "pdf.fonttype": 42 if fonts.truetype else 3}
        )
        figure = _painted(drawing, fonts)
        for path in paths:
            figure.savefig(path, dpi=240, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)


def _painted(drawing: Drawing, fonts: Fonts) -> Figure:
    width, height, margin = drawing.width, drawing.height, 6
    figure = Figure(figsize=((width + 2 * margin) / 96, (height + 2 * margin) / 96))
    sheet = figure.add_axes((0, 0, 1, 1), xlim=(-margin, width + margin), ylim=(height + margin, -margin))
    sheet.set_axis_off()
    for layer, shape in enumerate(drawing.shapes):
        if isinstance(shape, Text):
            size = shape.size * _POINTS * 0.92  # DejaVu Sans is wider than what browsers use
            bold = shape.bold and len(fonts.families) == 1  # a Japanese font often has one weight
            weight, aligned = "bold" if bold else "normal", _ALIGNED[shape.anchor]
            sheet.text(
                shape.x, shape.y, shape.text, size=size, color=shape.colour, weight=weight, ha=aligned, zorder=layer
            )
        else:
            sheet.add_artist(_patch(shape)).set_zorder(layer)
    return figure


def _patch(shape: Line | Box | Mark) -> Patch:
    if isinstance(shape, Line):
        style = (0, (3, 3)) if shape.dashed else "-"
        return Polygon(shape.points, closed=False, fill=False, ec=shape.colour, lw=shape.width * _POINTS, ls=style)
    if isinstance(shape, Box):
        return Rectangle((shape.x, shape.y), shape.width, shape.height, fc=shape.fill, ec=shape.edge, lw=1.5)
    if corners := outline(shape):
        return Polygon(corners, fc=shape.fill, ec=shape.edge, lw=1)
    return Circle((shape.x, shape.y), shape.radius, fc=shape.fill, ec=shape.edge, lw=1)
