"""A rating sheet that someone has filled in, held against the database that it was drawn from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError, counted, listing, option
from ..language import Note
from ..readers.cells import UNNAMED, Table, header_key, identifier, number
from ..readers.headers import column_option, names_of
from ..readers.reading import Reading
from ..spec.dataset import HUMAN, JUDGMENT, SCORE_COLUMNS, Dataset
from ..spec.rubric import Rubric
from ..store.sheet_answers import SheetAnswers, load_sheet_answers
from .sheet_format import CONTINUES, HEADERS, RUBRIC_KEY, id_parts, is_blank, rater_name, score_header, shows

_LOOKED_AT = 50  # rows; the ids are looked for in every table, however large


class BlankSheet(InputError):
    """Nobody has begun it. Beside other files, that is only a note."""

    @property
    def note(self) -> Note:
        return self.args[0]


def id_column(table: Table, given: Mapping[str, str]) -> str | None:
    """Where a rating sheet has its ids; None for any other table."""
    found = next((name for name in table.headers if any(map(id_parts, table.rows[name].head(_LOOKED_AT)))), None)
    marks = (set(HEADERS[role].values()) for role in ("rater", "answer", "comment"))
    if found is None and all(words & set(table.rows) for words in marks) and not names_of(table, "model") and not given:
        raise InputError(
            f"{table.name}: it looks like a rating sheet, but has none of the ids that say which answers these are. "
            f"Restore them. If it is a table of your own, name its models with {column_option('model')}."
        )
    return found


def read_sheet(table: Table, ids: str, reading: Reading, database: Path | None) -> Dataset:
    if database is None or not database.exists():
        raise InputError(
            f"{table.name}: a rating sheet names no model, so only the database that it was drawn from can read it. "
            f"Import it with that one as {option('db')}, then study the database."
        )
    table = table.plain()
    stored = load_sheet_answers(database, [parts[0] for parts in map(id_parts, table.rows[ids]) if parts])
    return _Sheet(table, reading, ids, stored, database.name).dataset()


@dataclass
class _Sheet:
    table: Table
    reading: Reading
    ids: str
    stored: SheetAnswers
    database: str
    off_scale: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        headers = self.table.headers
        keys = {header_key(header): header for header in reversed(headers)}
        self.columns = {
            role: next((keys[key] for word in words.values() if (key := header_key(word)) in keys), None)
            for role, words in HEADERS.items()
        }
        named = {parts[1] for parts in map(id_parts, self.table.rows[self.ids]) if parts}
        self.rubrics = {
            key: one for version, one in self.stored.rubrics.items() if (key := version[:RUBRIC_KEY]) in named
        }
        free = {key: header for key, header in keys.items() if header not in self.columns.values()}
        self.headers: dict[str, str | None] = {}  # the sheet's own, for each that it was given
        for rubric in self.rubrics.values():
            for name in rubric.criteria:
                due = score_header(name, rubric)
                self.headers[due] = due if due in headers else free.get(header_key(due), free.get(header_key(name)))
        self.scored = [header for header in self.headers.values() if header]

    def dataset(self) -> Dataset:
        records: dict[tuple[str, str, str], dict[str, Any]] = {}
        rows = dict(self.table.records())
        for record in (record for line, row in rows.items() for record in self._records(line, row)):
            key = (record["key"], record["judge"], record["criterion"])
            self._check_one_score(record, records.setdefault(key, record), self.stored.scores.get(key))
        if not records:
            raise BlankSheet(
                Note("blank_sheet", "{source}: no score is filled in.", source=self.table.name).then(*self._notes())
            )
        found = pd.DataFrame(records.values()).join(self.stored.answers[["item", "model"]], on="key").assign(repeat=0)
        answers = self.stored.answers.loc[found["key"].unique(), ["item", "model", "text", "chars"]]
        judgments = found.drop_duplicates(JUDGMENT)[[*JUDGMENT, "reply"]].astype({"reply": "str"})
        names = sorted({*found["model"], *found["judge"]})
        notes = self._notes()
        if empty := sum(id_parts(row[self.ids]) is not None for row in rows.values()) - found["line"].nunique():
            template = "No score in {rows}. Import the sheet again when it has more."
            notes.append(Note("unrated_rows", template, rows=counted(empty, "row")))
        if len(raters := sorted(set(found["judge"]))) > 1:
            template = "Its rows name several raters, who are kept apart: {raters}."
            notes.append(Note("several_raters", template, raters=listing(raters)))
        return Dataset(
            found[SCORE_COLUMNS],
            judgments.assign(status="ok", rubric=pd.Series(dtype="str")).reset_index(drop=True),
            answers.assign(status="ok").reset_index(drop=True),
            answers[["item"]].drop_duplicates().reset_index(drop=True),
            pd.DataFrame({"name": names, "family": None, "identity": None, "base": None}),
            self.table.name,
            [Note(note.kind, "{source}: {note}", source=self.table.name, note=note) for note in notes],
            of_stored_answers=True,
        )

    def _fail(self, line: object, column: str, cause: str) -> InputError:
        return InputError(f"{self.table.place(line)}, column '{column}': {cause} Nothing was imported.")

    def _records(self, line: object, row: dict[str, Any]) -> Iterator[dict[str, Any]]:
        filled = {header: row[header] for header in self.scored if not is_blank(row[header])}
        parts = id_parts(row[self.ids])
        if parts is None and not filled:
            return
        if parts is None or (parts[0] not in self.stored.answers.index and parts[0] not in self.stored.outdated):
            what = (
                "no id" if row[self.ids] is None else f"the id {str(row[self.ids])[:40]!r}, which {self.database} lacks"
            )
            cause = (
                f"the row has {what}. Restore the id or delete the row, and check that {option('db')} is where "
                "the sheet came from."
            )
            raise self._fail(line, self.ids, cause)
        if (rubric := self.rubrics.get(parts[1])) is None:
            same = option("rubric")
            cause = (
                f"{self.database} lacks this row's rubric. Draw any sheet from it with the same {same}, then import."
            )
            raise self._fail(line, self.ids, cause)
        if not filled:
            return
        if parts[0] in self.stored.outdated:
            cause = (
                "this answer has changed or been removed since the sheet was drawn. "
                "Delete the row, run the earlier study file again, or undo the change."
            )
            raise self._fail(line, self.ids, cause)
        if (column := self.columns["answer"]) and not shows(row[column], self.stored.answers["text"][parts[0]]):
            cause = (
                "the text is not that of the row's id. It was edited, or some columns were sorted without the rest. "
                "If the scores are still beside their own ids, empty this cell."
            )
            raise self._fail(line, column, cause)
        asked = {self.headers[score_header(name, rubric)]: name for name in rubric.criteria}
        comment = row[self.columns["comment"]] if self.columns["comment"] else None
        shared = {"key": parts[0], "judge": self._rater(line, row), "reply": comment, "line": line}
        for header, cell in filled.items():
            if header not in asked:
                raise self._fail(
                    line, header, f"this row's rubric has only {listing(rubric.criteria)}. Empty the cell."
                )
            if (score := self._score(line, header, cell, rubric)) is not None:
                ends = dict(zip(("scale_low", "scale_high"), rubric.scale, strict=True))
                yield shared | ends | {"criterion": asked[header], "score": score, "header": header}

    def _rater(self, line: object, row: dict[str, Any]) -> str:
        column = self.columns["rater"]
        if name := self.reading.judge or (column and identifier(row[column])):
            return HUMAN + rater_name(name)
        if column and len(names := set(map(identifier, self.table.rows[column])) - {None}) == 1:
            return HUMAN + rater_name(names.pop())
        raise InputError(f"{self.table.place(line)}: it does not say who rated. Pass {option('judge', 'NAME')}.")

    def _score(self, line: object, header: str, cell: object, rubric: Rubric) -> float | None:
        low, high = rubric.scale
        score = number(re.sub(rf"\s*[/／]\s*{high:g}\s*$", "", str(cell)), self.table.decimal_comma)
        way_out = f"Write a number from {low:g} to {high:g}, or empty the cell."
        if score is None or str(cell).strip().lower() in ("true", "false"):
            raise self._fail(line, header, f"{str(cell)[:40]!r} is not a score. {way_out}")
        if low <= score <= high:
            return score
        if self.reading.off_scale == "refuse":
            raise self._fail(line, header, f"{score:g} is outside the scale. {way_out}")
        self.off_scale.append(self.table.line(line))
        return None

    def _check_one_score(
        self, record: dict[str, Any], first: dict[str, Any], stored: tuple[float, float, float] | None
    ) -> None:
        """A person has one score for an answer and a criterion."""
        score, who = record["score"], record["judge"]
        if first["score"] != score:
            cause = (
                f"{who} gives {score:g} here, but {first['score']:g} in {self.table.line(first['line'])}. Delete one."
            )
            raise self._fail(record["line"], record["header"], cause)
        if stored and not self.reading.replaces and stored != (score, record["scale_low"], record["scale_high"]):
            cause = (
                f"{who} gives {score:g} here, but {stored[0]:g} (on {stored[1]:g}-{stored[2]:g}) in {self.database}. "
                f"If this is the corrected sheet, {option('replace', True)} takes it in place of the earlier one."
            )
            raise self._fail(record["line"], record["header"], cause)

    def _notes(self) -> list[Note]:
        notes = [note for note in self.table.notes if note.kind != "sheets_chosen"]
        known = {self.ids, *self.columns.values(), *self.scored}
        others = [name for name in self.table.headers if name not in known and CONTINUES not in name]
        others = [name for name in others if self.table.rows[name].notna().any()]
        if lacking := [due for due, header in self.headers.items() if header is None]:
            cells = ((name, cell) for name in others for cell in self.table.rows[name].dropna())
            if renamed := next((name for name, cell in cells if number(cell) is not None), None):
                raise InputError(
                    f"{self.table.name}: the column '{lacking[0]}' is missing, and '{renamed}' may be its scores. "
                    "Restore the header, or delete that column. Nothing was imported."
                )
            template = "Score columns are missing: {columns}."
            notes.append(Note("score_columns_missing", template, columns=listing(lacking)))
        if others:
            shown = [name if not name.startswith(UNNAMED) else "one without a header" for name in others]
            notes.append(Note("added_columns", "Added columns were not read: {columns}.", columns=listing(shown)))
        if self.off_scale:
            template = "Scores outside the scale were left out: {rows}."
            notes.append(Note("off_scale_left_out", template, rows=listing(self.off_scale)))
        return notes
