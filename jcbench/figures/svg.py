"""A drawing as SVG, whose text stays text."""

import html

from ..results.cell_text import plain
from .drawing import Box, Drawing, Line, Mark, Shape, Text

_FONTS = "Helvetica Neue, Arial, Liberation Sans, Hiragino Sans, Yu Gothic, Noto Sans CJK JP, sans-serif"
_CORNERS = {
    "s": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "D": [(0, -1.25), (1.25, 0), (0, 1.25), (-1.25, 0)],
    "^": [(0, -1.2), (1.15, 0.9), (-1.15, 0.9)],
    "v": [(0, 1.2), (1.15, -0.9), (-1.15, -0.9)],
}


def _escape(text: str) -> str:
    return html.escape(plain(text))  # XML allows no control characters, even escaped


def outline(mark: Mark) -> list[tuple[float, float]]:
    """Empty for a circle."""
    return [(mark.x + x * mark.radius, mark.y + y * mark.radius) for x, y in _CORNERS.get(mark.marker, [])]


def svg(drawing: Drawing, description: str, alone: bool = False) -> str:
    """`alone` is for a file of its own, which needs the namespace that HTML implies."""
    width, height = drawing.width, round(drawing.height + 2)
    home = ' xmlns="http://www.w3.org/2000/svg"' if alone else f' class="{"narrow" if drawing.narrow else "wide"}"'
    links = [shape.link if isinstance(shape, Box) and not alone else "" for shape in drawing.shapes]
    shapes = "".join(
        f'<a href="{_escape(link)}">{_element(shape)}</a>' if link else _element(shape)
        for shape, link in zip(drawing.shapes, links, strict=True)
    )
    role = "group" if any(links) else "img"  # a screen reader does not enter an image
    return (
        f'<svg{home} viewBox="0 0 {width} {height}" width="{width}" height="{height}" role="{role}" '
        f'aria-label="{_escape(description)}" font-family="{_FONTS}">{shapes}</svg>'
    )


def _element(shape: Shape) -> str:
    match shape:
        case Text():
            style = f' text-anchor="{shape.anchor}"' * (shape.anchor != "start") + ' font-weight="600"' * shape.bold
            place = f'x="{shape.x:.4g}" y="{shape.y:.1f}" font-size="{shape.size:g}" fill="{shape.colour}"'
            return f"<text {place}{style}>{_escape(shape.text)}</text>"
        case Line():
            style = f'fill="none" stroke="{shape.colour}" stroke-width="{shape.width:g}"'
            dashes = ' stroke-dasharray="3 3"' * shape.dashed
            return f'<polyline points="{_points(list(shape.points))}" {style}{dashes}/>'
        case Box():
            place = f'x="{shape.x:.4g}" y="{shape.y:.1f}" width="{shape.width:.4g}" height="{shape.height:.1f}"'
            return _filled("rect", place, shape, 2)
        case Mark() if corners := outline(shape):
            return _filled("polygon", f'points="{_points(corners)}"', shape, 1.4)
    return _filled("circle", f'cx="{shape.x:.4g}" cy="{shape.y:.1f}" r="{shape.radius:g}"', shape, 1.4)


def _filled(tag: str, place: str, shape: Box | Mark, stroke: float) -> str:
    edge = f' stroke="{shape.edge}" stroke-width="{stroke:g}"' * (shape.edge != "none")
    end = f"><title>{_escape(shape.tip)}</title></{tag}>" if shape.tip else "/>"
    return f'<{tag} {place} fill="{shape.fill}"{edge}{end}'


def _points(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.4g},{y:.1f}" for x, y in points)
