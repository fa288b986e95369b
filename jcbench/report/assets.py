"""The report's figures and tables as files for a paper."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..figures import save
from ..language import in_language, joined, phrase
from ..results.markup import escaped, latex_table, markdown_table
from ..store.output_files import write_file
from .contents import Contents
from .export import csv_text
from .page_tables import Table, columns

INDEX = "captions.md"


def write_assets(contents: Contents, folder: Path, language: str) -> None:
    def say(*texts: str) -> str:
        return in_language(joined(filter(None, texts)), language)

    mark = say(phrase("These scores are simulated. They describe no real model.")) * contents.simulated
    index, named = [f"# {escaped(contents.source)}", mark, escaped(say(contents.methods))], []
    for section in contents.sections:
        index.append(f"## {escaped(say(section.question))}")
        for number, (group, figures) in enumerate(section.figures.items(), 1):
            for figure in figures:
                name = f"{figure.name}-{number}" if group else figure.name
                named.append(replace(figure, name=name))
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
    save(named, folder / "figures", captions=False, simulated=contents.simulated, lang=language)


def _write_table(table: Table, stem: Path, language: str, mark: str) -> None:
    shown = columns(table, language)
    frame = pd.DataFrame(zip(*(column.cells for column in shown), strict=True), columns=[one.label for one in shown])
    exact = table.frame.assign(simulated=True) if mark else table.frame
    write_file(stem.with_suffix(".csv"), "\ufeff" + csv_text(exact))  # without the mark, Excel misreads Japanese
    right = [column.numeric for column in shown]
    write_file(stem.with_suffix(".md"), f"{mark}\n\n" * bool(mark) + markdown_table(frame, right=right) + "\n")
    write_file(stem.with_suffix(".tex"), f"% {mark}\n" * bool(mark) + latex_table(frame, right=right) + "\n")
