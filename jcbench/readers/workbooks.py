"""The sheets of an Excel workbook that hold the table. Only filled cells are kept."""

import io
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, MERGE_TAG, ROW_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.functions import iterparse

from ..errors import InputError, counted, listing, option, suggestion
from ..language import Note
from . import limits
from .archives import open_archive
from .cells import SHEET, Table
from .grids import HEADER_WITHIN, HeaderTest, Row, grid_table, header_rank
from .headers import WHOLE_TABLE

_NAMESPACE = b'"http://schemas.openxmlformats.org/%b/2006'
_DAMAGE = (ValueError, TypeError, LookupError, SyntaxError, OSError)


class _Sheet(WorkSheetParser):
    """openpyxl's public readers fill in a rectangle, which one stray cell makes gigabytes large, and stop at any
    formatting that they do not know.
    """

    def __init__(self, place: str, book: Any, part: str) -> None:
        super().__init__(None, book.shared_strings, True, book.wb.epoch, book.wb._date_formats)
        self.place, self.size, self.errors, self.uncalculated = place, 0, 0, list[str]()
        self.cells, merges = defaultdict[int, dict[int, object]](dict), []
        for _, element in iterparse(book.archive.open(part)):
            if element.tag == ROW_TAG:
                self.parse_row(element)
                element.clear()
                limits.check_bytes(f"{place}: the text of its cells takes over", self.size, limits.FILE_BYTES)
            elif element.tag == MERGE_TAG:
                merges = [CellRange(merged.get("ref")) for merged in element]
        self.columns = sorted({column for row in self.cells.values() for column in row})
        limits.check_cells(place, len(self.cells), len(self.columns))
        for merged in merges:  # it holds for each of its rows
            if (value := self.cells.get(merged.min_row, {}).get(merged.min_col)) is not None:
                for line in filter(self.cells.__contains__, range(merged.min_row + 1, merged.max_row + 1)):
                    self.cells[line][merged.min_col] = value

    def parse_cell(self, element: Any) -> None:
        cell = super().parse_cell(element)
        if cell["data_type"] == "e":
            self.errors += 1
        elif (value := cell["value"]) is None:
            if cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
                self.uncalculated.append(element.get("r"))
        elif not (text := _text(value)).isspace() and text:
            self.cells[cell["row"]][cell["column"]] = value if type(value) in (int, float) else unescape(text)
            self.size += len(text)

    def rows(self) -> Iterator[Row]:
        return ((line, [row.get(at, "") for at in self.columns]) for line, row in sorted(self.cells.items()))


def _text(value: object) -> str:
    return value if isinstance(value, str) else str(value).removesuffix(" 00:00:00")


def workbook_table(path: Path, is_header: HeaderTest, sheet: str | None) -> Table:
    """The visible sheet whose header is best recognised. Sheets with the very same header are one table."""
    sheets = _sheets(path, sheet)
    strengths = {
        name: max(header_rank(row, is_header)[0] for _, row in islice(found.rows(), HEADER_WITHIN))
        for name, found in sheets.items()
        if found.cells
    }
    if not strengths:
        raise InputError(f"{path}: the workbook is empty.")
    best = min(max(strengths.values()), WHOLE_TABLE)
    read = {name: sheets[name] for name, strength in strengths.items() if strength >= best}
    tables = {name: grid_table(found.place, "row", found.rows(), is_header) for name, found in read.items()}
    if len({frozenset(table.rows) for table in tables.values()}) > 1:
        raise InputError(
            f"{path}: the sheets {listing(tables)} could each be the table. Choose with {option('sheet', 'NAME')}."
        )
    notes = []
    if errors := sum(found.errors for found in read.values()):
        template = "Errors such as #DIV/0! ({cells}) count as empty."
        notes.append(Note("error_cells", template, cells=counted(errors, "cell")))
    if cells := [cell for found in read.values() for cell in found.uncalculated]:
        template = (
            "Formulas such as that in {cell} were never calculated, and count as empty. To have their values, open "
            "the workbook in a spreadsheet and save it."
        )
        notes.append(Note("uncalculated_formulas", template, cell=cells[0]))
    if len(strengths) > 1:
        template = "Of the sheets {sheets}, this reads {read}. --sheet NAME chooses one."
        notes.append(Note("sheets_chosen", template, sheets=listing(strengths), read=listing(tables)))
    if len(tables) == 1:
        return replace(*tables.values(), name=str(path), notes=tuple(notes))
    rows = pd.concat([table.rows.assign(**{SHEET: name}) for name, table in tables.items()], ignore_index=True)
    lines = pd.Series([f"{row} of sheet '{name}'" for name, table in tables.items() for row in table.rows.index])
    return Table(str(path), rows, "row", lines=lines, notes=tuple(notes))


def _sheets(path: Path, sheet: str | None) -> dict[str, _Sheet]:
    with open_archive(path) as archive:
        if "xl/workbook.xml" not in archive.names:
            raise InputError(f"{path}: a ZIP archive, but no Excel workbook. Save the table as .xlsx or CSV.")
        with zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as plain:
            for name in archive.names:  # each part within its limit, and Strict Open XML under the usual namespaces
                part = archive.read(name)
                for kind in (b"spreadsheetml", b"officeDocument"):
                    part = part.replace(b'"http://purl.oclc.org/ooxml/%b' % kind, _NAMESPACE % kind)
                plain.writestr(name, part)
    try:
        with warnings.catch_warnings(action="ignore"):
            book = ExcelReader(copy, read_only=True, keep_links=False)
            for step in (book.read_manifest, book.read_strings, book.read_workbook):
                step()
            with suppress(*_DAMAGE):  # styles only tell dates from numbers
                apply_stylesheet(book.archive, book.wb)
            every = {one.name: (one.state, link) for one, link in book.parser.find_sheets() if "worksheet" in link.Type}
            if sheet is not None and sheet not in every:
                raise InputError(f"{path}: there is no sheet '{sheet}'. {suggestion(sheet, every)}")
            shown = [sheet] if sheet else [name for name in every if every[name][0] == "visible"]
            return {name: _Sheet(f"{path}, sheet '{name}'", book, every[name][1].target) for name in shown}
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: the workbook is damaged ({error}). Save it again as .xlsx.") from None
