"""The report's figures and tables as files for a paper."""

import warnings
from pathlib import Path

import pandas as pd

from ..errors import InputError, listing
from ..figures.drawing import WIDE, Drawing, Text
from ..figures.svg import svg
from ..language import in_language, joined, phrase
from ..results.markup import escaped, latex_table, markdown_table
from ..store.output_files import write_file
from .contents import Contents
from .page_tables import Table, columns

INDEX = "captions.md"


class MissingFont(UserWarning):
    """Some figures were not saved as PNG and PDF, since their text would have come out as boxes."""


def write_assets(contents: Contents, folder: Path, language: str) -> None:
    def say(*texts: str) -> str:
        return in_language(joined(filter(None, texts)), language)

    mark = say(phrase("These scores are simulated. They describe no real model.")) * contents.simulated
    index, drawings = [f"# {escaped(contents.source)}", mark, escaped(say(contents.methods))], {}
    for section in contents.sections:
        index.append(f"## {escaped(say(section.question))}")
        for number, (group, figures) in enumerate(section.figures.items(), 1):
            for figure in figures:
                name = f"{figure.name}-{number}" if group else figure.name
                drawings[name] = figure.drawn(WIDE, language, contents.simulated)
                write_file(folder / "figures" / f"{name}.svg", svg(drawings[name], say(figure.description), alone=True))
                title = say(figure.title) + f" ({say(group)})" * bool(group)
                index.append(f"`figures/{name}` **{escaped(title)}** {escaped(say(figure.caption))}")
        for table in section.tables:
            name = "-".join(filter(None, [section.study, table.name.replace("_", "-")]))
            _write_table(table, folder / "tables" / name, language, mark)
            index.append(f"`tables/{name}` **{escaped(say(table.title))}**")
    for number, table in enumerate(contents.records, 1):
        _write_table(table, folder / "tables" / f"data-{number}", language, mark)
        index.append(f"`tables/data-{number}` **{escaped(say(table.title))}**")
    write_file(folder / INDEX, "\n\n".join(filter(None, index)) + "\n")
    _write_pictures(drawings, folder / "figures")


def _write_table(table: Table, stem: Path, language: str, mark: str) -> None:
    shown = columns(table, language)
    frame = pd.DataFrame(zip(*(column.cells for column in shown), strict=True), columns=[one.label for one in shown])
    right = [column.numeric for column in shown]
    write_file(stem.with_suffix(".md"), f"{mark}\n\n" * bool(mark) + markdown_table(frame, right=right) + "\n")
    write_file(stem.with_suffix(".tex"), f"% {mark}\n" * bool(mark) + latex_table(frame, right=right) + "\n")


def _write_pictures(drawings: dict[str, Drawing], folder: Path) -> None:
    from ..figures import fonts, png_pdf

    texts = {
        name: "".join(shape.text for shape in drawing.shapes if isinstance(shape, Text))
        for name, drawing in drawings.items()
    }
    found = fonts.fonts_for("".join(texts.values()))
    unwritable = [name for name, text in texts.items() if found.missing & set(text)]
    try:
        for name, drawing in drawings.items():
            paths = [folder / f"{name}.{suffix}" for suffix in ("png", "pdf")]
            for path in paths:
                path.unlink(missing_ok=True)  # an earlier report's would pass for this one's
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
