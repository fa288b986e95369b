"""A rating sheet's cells, as written and as spreadsheets give them back. Sheets out with raters depend on it."""

import math
import re
import unicodedata

from ..errors import InputError
from ..readers.cells import identifier, number
from ..spec.dataset import HUMAN
from ..spec.rubric import Rubric
from ..store.sheet_answers import ANSWER_KEY

HEADERS = {
    "id": {"en": "id", "ja": "ID"},
    "rater": {"en": "rater", "ja": "採点者"},
    "rubric": {"en": "rubric", "ja": "採点基準"},
    "prompt": {"en": "question", "ja": "質問"},
    "reference": {"en": "reference", "ja": "参照回答"},
    "answer": {"en": "answer", "ja": "回答"},
    "length": {"en": "length / limit", "ja": "文字数 / 上限"},
    "comment": {"en": "comment", "ja": "コメント"},
}
CONTINUES = "→→→"  # ends a cell whose text goes on in a further column
NOT_ASKED = "–"
RUBRIC_KEY = 6  # hexadecimal digits
ROW_ID = re.compile(rf"jc-([0-9a-f]{{{ANSWER_KEY}}})-([0-9a-f]{{{RUBRIC_KEY}}})")


def row_id(answer_key: str, rubric_version: str) -> str:
    """It begins with letters, so that no spreadsheet takes it for a number or a date."""
    return f"jc-{answer_key}-{rubric_version[:RUBRIC_KEY]}"


def score_header(criterion: str, rubric: Rubric) -> str:
    low, high = rubric.scale
    return f"{criterion} ({low:g}{'-' if low >= 0 else ' to '}{high:g})"


def rater_name(given: object) -> str:
    """Without the prefix that marks people among the judges."""
    if not (name := identifier((identifier(given) or "").removeprefix(HUMAN))):
        raise InputError("A rater's name is empty. Write names such as aiko,ben.")
    return name


def id_parts(cell: object) -> tuple[str, str] | None:
    """The keys of the answer and of the rubric."""
    found = isinstance(cell, str) and ROW_ID.fullmatch(unicodedata.normalize("NFKC", cell).strip(" '\t\r\n").lower())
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
