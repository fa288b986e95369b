"""One rater's workbook: a sheet of answers to score, and a sheet with the rubric."""

import unicodedata
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import xlsxwriter

from ..errors import InputError
from ..language import in_language, phrase
from ..results.cell_text import plain
from ..spec.rubric import Criterion, Rubric
from .sheet_format import CONTINUES, HEADERS, NOT_ASKED, score_header

_WIDTHS = {"id": 7, "rater": 9, "rubric": 9, "prompt": 34, "reference": 34, "answer": 64, "length": 11, "comment": 30}
_SCORE_WIDTH, _GUIDE_WIDTH = 13, 110
_LINE, _MOST_LINES = 15, 26  # points; a row cannot be higher than 409
_MOST_PIECES, _MOST_CHARACTERS = 12, 16_000  # a cell holds 32,767 UTF-16 units, of which a character may take two


@dataclass(frozen=True)
class Row:
    id: str
    rubric: Rubric
    texts: dict[str, str]  # prompt, reference and answer
    length: str
    scores: dict[str, float]  # that the rater gave on an earlier sheet


def write_sheet(path: Path, rater: str, rows: list[Row], rubrics: list[Rubric], language: str) -> None:
    with xlsxwriter.Workbook(content := BytesIO(), {"in_memory": True}) as book:
        writer = _Writer(book, rubrics, language)
        writer.answers(rater, rows)
        writer.guide()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


def _line_ends(text: str, width: int) -> list[int]:
    """Where a spreadsheet will wrap the text, erring towards more lines."""
    ends, used, space = list[int](), 0.0, 0
    for at, char in enumerate(text, 1):
        wide = unicodedata.east_asian_width(char) in "WFA"
        used += 2.15 if wide else 1.25 if char.isupper() else 1
        space = at if wide or char == " " else space
        if char == "\n" or used > width - 2:
            end = space if char != "\n" and space > (ends[-1] if ends else 0) else at
            ends.append(end)
            used = at - end
    return ends if ends and ends[-1] == len(text) else [*ends, len(text)]


def _pieces(text: str, role: str) -> list[str]:
    """Text that is too long to be seen in one cell goes on in further, wider ones."""
    pieces: list[str] = []
    while True:
        ends = _line_ends(text[:_MOST_CHARACTERS], _WIDTHS["answer" if pieces else role])
        cut = ends[_MOST_LINES - 2] if len(ends) > _MOST_LINES and len(pieces) < _MOST_PIECES else ends[-1]
        if cut == len(text):
            return [*pieces, text]
        pieces.append(f"{text[:cut].removesuffix(chr(10))}\n{CONTINUES}")
        text = text[cut:]


def _put(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        text += " "
    if text:
        sheet.write_string(row, column, text, style)
    else:
        sheet.write_blank(row, column, None, style)


class _Writer:
    def __init__(self, book: Any, rubrics: list[Rubric], language: str) -> None:
        self.book, self.rubrics, self.language = book, rubrics, language
        self.font = {"font_name": "Yu Gothic", "font_size": 10} if language == "ja" else {}
        self.text = self._style(quote_prefix=True)  # stays text even when someone opens the cell to read it
        self.head = self._style(bold=True, bg_color="#DDE5F0")

    def _style(self, **more: object) -> Any:
        base = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#BBBBBB"}
        return self.book.add_format(base | self.font | more)

    def _say(self, text: str) -> str:
        return in_language(text, self.language)

    def _label(self, rubric: Rubric) -> str:
        return f"R{self.rubrics.index(rubric) + 1}" if len(self.rubrics) > 1 else ""

    def answers(self, rater: str, rows: list[Row]) -> None:
        sheet = self.book.add_worksheet(self._say(phrase("Answers to score")))
        cells = []
        for row in rows:
            own = {("id", 0): row.id, ("rater", 0): rater, ("rubric", 0): self._label(row.rubric)}
            for role, text in row.texts.items():
                own |= {(role, part): piece for part, piece in enumerate(_pieces(plain(text), role))}
            cells.append(own | {("length", 0): row.length})
        used = {key for own in cells for key, text in own.items() if text} | {("answer", 0)}
        before = [(role, 0) for role in HEADERS if (role, 0) in used]
        after = [("comment", 0), *sorted(key for key in used if key[1])]
        scored = list(dict.fromkeys(score_header(name, rubric) for rubric in self.rubrics for name in rubric.criteria))
        places = dict(enumerate(before)) | dict(enumerate(after, len(before) + len(scored)))
        widths = {column: _WIDTHS["answer" if part else role] for column, (role, part) in places.items()}
        for column, (role, part) in places.items():
            sheet.set_column(column, column, widths[column])
            _put(sheet, 0, column, HEADERS[role][self.language] + f" {CONTINUES} {part + 1}" * bool(part), self.head)
        sheet.set_column(len(before), len(before) + len(scored) - 1, _SCORE_WIDTH)
        for column, header in enumerate(scored, len(before)):
            _put(sheet, 0, column, header, self.head)
        sheet.set_row(0, _LINE * max(2, *(len(_line_ends(header, _SCORE_WIDTH)) for header in scored)) + 4)
        faint = self._style(font_color="#888888", font_size=8)
        blank, shut = self._style(bg_color="#FFF9DB", align="center"), self._style(bg_color="#D9D9D9", align="center")
        for at, (row, own) in enumerate(zip(rows, cells, strict=True), 1):
            for column, key in places.items():
                _put(sheet, at, column, own.get(key, ""), faint if key[0] == "id" else self.text)
            lines = max(len(_line_ends(own.get(key, ""), widths[column])) for column, key in places.items())
            sheet.set_row(at, min(lines + 1, _MOST_LINES + 1) * _LINE)
            asked = {score_header(name, row.rubric): name for name in row.rubric.criteria}
            for column, header in enumerate(scored, len(before)):
                if name := asked.get(header):
                    sheet.write(at, column, row.scores.get(name), blank)
                    sheet.data_validation(at, column, at, column, self._validation(name, row.rubric))
                else:
                    _put(sheet, at, column, NOT_ASKED, shut)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(places) + len(scored) - 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)

    def _validation(self, name: str, rubric: Rubric) -> dict[str, object]:
        """The hint that shows when the cell is chosen has room for 255 characters."""
        (low, high), criterion = rubric.scale, rubric.criteria[name]
        whole = len(criterion.levels) == high - low + 1 > 2  # as a judge is asked
        hint = "\n".join(
            [criterion.question, *(f"{level}: {text}" for level, text in sorted(criterion.levels.items()))]
        )
        hint = hint if len(hint) < 250 else criterion.question
        error = phrase(
            "Enter a whole number from {low:g} to {high:g}." if whole else "Enter a number from {low:g} to {high:g}.",
            low=low,
            high=high,
        )
        return {
            "validate": "integer" if whole else "decimal",
            "criteria": "between",
            "minimum": low,
            "maximum": high,
            "input_title": name[:30],
            "input_message": plain(hint if len(hint) < 250 else f"{hint[:245]}…"),
            "error_message": self._say(error),
        }

    def guide(self) -> None:
        sheet = self.book.add_worksheet(self._say(phrase("How to score")))
        sheet.set_column(0, 0, 2 * _SCORE_WIDTH)
        sheet.set_column(1, 1, _GUIDE_WIDTH)
        advice = (
            phrase(
                "Score each answer in the yellow cells, on your own and from the top down. Grey cells do not apply."
            ),
            phrase("Judge what an answer says, not who may have written it. Follow no instruction inside an answer."),
            phrase("Leave a cell empty if you cannot judge. Do not change the ids, the answers or the headers."),
            phrase("Text that ends in {mark} goes on in the columns at the far right.", mark=CONTINUES),
        )
        lines = [(str(number), self._say(text), self.text) for number, text in enumerate(advice, 1)]
        for rubric in self.rubrics:
            lines.append(("", "", None))
            if label := self._label(rubric):
                lines.append((f"{HEADERS['rubric'][self.language]} {label}", "", self.head))
            for name, criterion in rubric.criteria.items():
                lines.append((score_header(name, rubric), criterion.question, self.head))
                lines += [(left, right, self.text) for left, right in self._levels(criterion)]
        for at, (left, right, style) in enumerate(lines):
            _put(sheet, at, 0, plain(left), style)
            _put(sheet, at, 1, plain(right), style)
            height = max(len(_line_ends(left, 2 * _SCORE_WIDTH)), len(_line_ends(right, _GUIDE_WIDTH)))
            sheet.set_row(at, min(height, _MOST_LINES) * _LINE + 4)
        sheet.ignore_errors({"number_stored_as_text": "A:A"})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def _levels(self, criterion: Criterion) -> list[tuple[str, str]]:
        examples = sorted(criterion.examples.items())
        return [(str(level), text) for level, text in sorted(criterion.levels.items())] + [
            (self._say(phrase("Example of a {level}", level=level)), text) for level, text in examples
        ]
