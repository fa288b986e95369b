"""From a table to a chart, and from figures to files for a paper."""

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from ..errors import InputError, listing
from ..language import in_language
from ..store.output_files import write_file
from .dots import Dots
from .drawing import WIDE, Text
from .figure import Figure
from .palette import INK
from .plotting import dots
from .svg import svg


class MissingFont(UserWarning):
    """Some figures were not saved as PNG and PDF, since their text would have come out as boxes."""


def dot_chart(
    table: pd.DataFrame,
    label: str,
    value: str,
    unit: str,
    *,
    panel: str = "",
    scale: str = "",
    hollow: str = "",
    guides: Sequence[float] = (),
    include: Sequence[float] = (),
) -> Dots:
    """A dot for each row's `value`, on a line from its `ci_low` to its `ci_high`, in the table's order.

    `label`, `value`, `panel`, `scale` and `hollow` name columns. Panels with the same `scale` share an axis.
    `guides` are dashed lines, and `include` is what the axis must reach.
    """
    rows = [{str(name): cell for name, cell in row.items()} for row in table.to_dict("records")]
    shared, faint = (lambda row: row.get(scale, "")), (lambda row: bool(row.get(hollow)))
    return dots(rows, label, value, unit, panel=panel, scale=shared, hollow=faint, guides=guides, include=include)


def save(
    figures: Iterable[Figure],
    folder: str | os.PathLike[str],
    *,
    formats: Sequence[str] = ("png", "pdf"),
    captions: bool = True,
    simulated: bool = False,
    lang: str = "en",
) -> None:
    """Writes each figure as NAME.svg, and in `formats` if the installed fonts have all its characters.

    `captions` puts the title and the caption inside the picture, and `simulated` marks it as made of such data.
    """
    from . import fonts, png_pdf  # they load matplotlib

    drawings, texts = {}, {}
    for figure in figures:
        drawings[figure.name] = drawing = figure.drawn(WIDE, lang, simulated)
        if captions:
            drawing.height += 10
            drawing.paragraph(figure.title, colour=INK, bold=True)
            drawing.paragraph(figure.caption)
        write_file(Path(folder, f"{figure.name}.svg"), svg(drawing, in_language(figure.description, lang), alone=True))
        texts[figure.name] = "".join(shape.text for shape in drawing.shapes if isinstance(shape, Text))
    found = fonts.fonts_for("".join(texts.values()))
    unwritable = [name for name, text in texts.items() if found.missing & set(text)]
    try:
        for name, drawing in drawings.items():
            paths = [Path(folder, f"{name}.{suffix}") for suffix in formats]
            for path in paths:
                path.unlink(missing_ok=True)  # an earlier run's would pass for this one's
            if name not in unwritable:
                png_pdf.save(drawing, paths, found)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be written ({error.strerror}).") from None
    if unwritable:
        warnings.warn(
            f"No installed font has {listing(sorted(found.missing), 5)}, so these figures are saved as SVG only: "
            f"{listing(unwritable)}. {fonts.ADVICE}, and run this again.",
            MissingFont,
            stacklevel=2,
        )
