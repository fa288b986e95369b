"""What a rating sheet's writer and reader agree on. Sheets that are out with raters depend on it."""

import re

from ..errors import InputError
from ..readers.cells import identifier
from ..spec.dataset import HUMAN
from ..spec.rubric import Rubric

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
ANSWER_KEY, RUBRIC_KEY = 12, 6  # hexadecimal digits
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
