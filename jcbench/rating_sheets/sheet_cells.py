"""The cells of a rating sheet, as spreadsheets give them back."""

import math
import unicodedata

from ..readers.cells import number
from .sheet_format import CONTINUES, ROW_ID


def id_parts(cell: object) -> tuple[str, str] | None:
    """The keys of the answer and of the rubric."""
    found = (
        ROW_ID.fullmatch(unicodedata.normalize("NFKC", cell).strip(" '\t\r\n").lower())
        if isinstance(cell, str)
        else None
    )
    return (found[1], found[2]) if found else None


def is_blank(cell: object) -> bool:
    return cell is None or ((value := number(cell)) is not None and math.isnan(value))


def _letters(text: object) -> str:
    """What is left of a text however a spreadsheet saved it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(text)).casefold()))


def shows(cell: object, text: str) -> bool:
    """Whether a cell could be what became of the text. An empty one says nothing against it."""
    if cell is None or ((value := number(cell)) is not None and value == number(text)):
        return True
    # Shift_JIS has a question mark for each character that it lacks.
    forms = _letters(text), _letters(text.encode("cp932", "replace").decode("cp932"))
    if str(cell).rstrip().endswith(CONTINUES):
        return any(form.startswith(_letters(cell)) for form in forms)
    return _letters(cell) in forms
