"""The sheet of an Excel workbook that holds the table."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..errors import InputError, counted, listing, option, suggestion
from ..language import Note
from .archives import open_archive
from .cells import Table
from .grids import HEADER_WITHIN, HeaderTest, body, header_rank
from .headers import WHOLE_TABLE
from .limits import check_cells

_FAR_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')
_FILLED_ROW = re.compile(rb'<(?:\w+:)?c r="[A-Z]+(\d{5,})"[^>]*(?<!/)>')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def workbook_table(path: Path, is_header: HeaderTest, sheet: str | None) -> Table:
    """The visible sheet whose header is best recognised. Sheets with the very same header are one table."""
    notes = _inspected(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            kinds = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
            if sheet is not None and sheet not in (names := [found.name for found in kinds]):
                raise InputError(f"{path}: there is no sheet '{sheet}'. {suggestion(sheet, names)}")
            shown = [found.name for found in kinds if found.visible == SheetVisibleEnum.Visible]
            grids = {name: _grid(book.get_sheet_by_name(name)) for name in ([sheet] if sheet else shown)}
    except CalamineError as error:
        raise InputError(f"{path}: the workbook is damaged ({error}).") from None
    headers = {name: header for name, grid in grids.items() if (header := _header(grid, is_header))}
    if not headers:
        raise InputError(f"{path}: the workbook is empty.")
    best = min(max(strength for strength, _ in headers.values()), WHOLE_TABLE)
    tables = {
        name: _table(f"{path}, sheet '{name}'", grids[name], at)
        for name, (strength, at) in headers.items()
        if strength >= best
    }
    if len({frozenset(table.rows) for table in tables.values()}) > 1:
        raise InputError(
            f"{path}: the sheets {listing(tables)} could each be the table. Choose with {option('sheet', 'NAME')}."
        )
    if len(headers) > 1:
        template = "Of the sheets {sheets}, this reads {read}. --sheet NAME chooses one."
        notes.append(Note("sheets_chosen", template, sheets=listing(headers), read=listing(tables)))
    rows = pd.concat([table.rows for table in tables.values()], ignore_index=len(tables) > 1)
    if len(tables) == 1:
        return Table(str(path), rows, "row", notes=tuple(notes))
    lines = pd.Series([f"{row} of sheet '{name}'" for name, table in tables.items() for row in table.rows.index])
    return Table(str(path), rows, "row", lines=lines, notes=tuple(notes))


def _inspected(path: Path) -> list[Note]:
    """Holds the workbook to the limits before any of it is loaded, and returns notes on what loading hides."""
    notes: list[Note] = []
    with open_archive(path) as archive:
        if "xl/workbook.xml" not in archive.names:
            raise InputError(f"{path}: a ZIP archive, but no Excel workbook. Save the table as .xlsx or CSV.")
        for name in archive.names:
            part = archive.read(name)
            if not name.startswith("xl/worksheets/"):
                continue
            # A sheet is loaded as a full rectangle, so one stray cell in the far corner would take gigabytes.
            if far := set(_FAR_CELL.findall(part)):
                width = max(sum((code - 64) * 26**at for at, code in enumerate(letters[::-1])) for letters in far)
                check_cells(str(path), max(map(int, _FILLED_ROW.findall(part)), default=1), width)
            if errors := part.count(b' t="e"'):
                template = "Errors such as #DIV/0! ({cells}) count as empty."
                notes.append(Note("error_cells", template, cells=counted(errors, "cell")))
            if b"<f>" in part and (found := _UNCALCULATED.search(part)):
                notes.append(
                    Note(
                        "uncalculated_formulas",
                        "Formulas such as that in {cell} were never calculated, and count as empty. To have their "
                        "values, open the workbook in a spreadsheet and save it.",
                        cell=found[1].decode(),
                    )
                )
    return notes


def _grid(sheet: CalamineSheet) -> list[list[object]]:
    """A cell that is merged down several rows holds for each of them."""
    grid: list[list[object]] = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in grid[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = grid[top][left]
    return grid


def _cell(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int | float) else str(value)


def _header(grid: list[list[object]], is_header: HeaderTest) -> tuple[int, int] | None:
    """How well the header is recognised, and its position."""
    filled = (at for at, row in enumerate(grid) if any(str(cell).strip() for cell in row))
    ranks = {at: header_rank(grid[at], is_header) for at in islice(filled, HEADER_WITHIN)}
    at = max(ranks, key=ranks.__getitem__, default=None)
    return None if at is None else (ranks[at][0], at)


def _table(place: str, grid: list[list[object]], at: int) -> Table:
    rows = grid[at + 1 :]
    columns = [(np.arange(len(rows)), [row[column] for row in rows]) for column in range(len(grid[at]))]
    return Table(place, body(f"{place}, row {at + 1}", grid[at], columns, range(at + 2, len(grid) + 1)))
