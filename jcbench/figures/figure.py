"""A chart with what a reader needs to know about it."""

from dataclasses import dataclass

from ..language import phrase
from .dots import Dots
from .drawing import Drawing
from .heat_maps import Heat


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    title: str
    caption: str
    chart: Dots | Heat

    def drawn(self, width: int, language: str, simulated: bool) -> Drawing:
        drawing = Drawing(width, language)
        if simulated:  # inside the picture, which may be pasted anywhere
            drawing.paragraph(phrase("Simulated data"), colour="#8a5a00", bold=True)
        self.chart.draw(drawing)
        return drawing

    @property
    def description(self) -> str:
        return phrase("{title}: {contents}", title=self.title, contents=self.chart.described())
