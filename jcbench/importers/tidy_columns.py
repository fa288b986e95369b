"""A tidy table's cells as names, numbers and texts, with errors that name the line."""

import re
from collections.abc import Callable, Collection
from itertools import zip_longest
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..errors import InputError, counted, listing
from ..language import Note
from ..readers.cells import UNNAMED, Line, Table, identifier
from ..readers.headers import header_scale
from ..readers.reading import Reading
from ..readers.text_files import storable
from ..spec.calls import Status
from ..spec.dataset import OVERALL
from .score_cells import converted, scores_in

_NUMBERS = ("repeat", "scale_low", "scale_high", "answer_chars", "max_chars")
_TEXTS = ("answer", "answer_first", "answer_second", "reply", "prompt", "reference")
_DONE = dict.fromkeys(("success", "succeeded", "completed", "complete", "done"), "ok")
_RANGE = re.compile(r"[\[(]?\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|~|〜|～|\.\.|to|, )\s*(-?\d+(?:\.\d+)?)\s*点?[\])]?")


def field_value(value: object) -> object:
    return value if isinstance(value, bool) else identifier(value)


def _text(value: object) -> str | None:
    return None if value is None else storable(str(value)).replace("\r\n", "\n")


def typed_rows(table: Table, roles: dict[str, str], reading: Reading) -> pd.DataFrame:
    """The columns that have roles, under the roles' names, as names, numbers and texts."""
    rows, tops = pd.DataFrame(index=table.rows.index), None
    for role, header in roles.items():
        if role == "score":
            rows[role], tops = scores_in(table, header, reading.labels)
        elif role in _NUMBERS:
            rows[role] = table.numbers(header, counts=role.endswith("_chars"))
        else:
            rows[role] = converted(table.rows[header], _text if role in _TEXTS else identifier, "str")
    for role, name in (("judge", reading.judge), ("model", reading.model)):
        if name and role in rows:
            reading.check_names(table.name, role, rows[role].nunique())
        if name or role not in rows:
            rows[role] = pd.Series(identifier(name), index=rows.index, dtype="str")
    if (rows["item"].str.endswith(".0") | rows["item"].isna()).all():  # as pandas saves ids among blanks
        rows["item"] = rows["item"].str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if reading.prefix:
        rows["item"] = reading.prefix + rows["item"]
    if "scale" in rows:
        _read_scales(table, rows)
    if tops is not None and tops.notna().any():
        _read_tops(table, rows, tops, reading)
    if "score" in roles and not reading.scale:
        for role, end in zip(("scale_low", "scale_high"), header_scale(roles["score"])[1:], strict=True):
            if not np.isnan(end):
                rows[role] = rows[role].fillna(end) if role in rows else end
    if "status" in rows:
        status = rows["status"].str.lower().replace(_DONE)
        unscored = rows["score"].isna() if "score" in rows else False  # beside a score, 'failed' may be a verdict
        rows["status"] = status.mask(status.isin(["failed", "failure", "timeout"]) & unscored, "error")
    for role, default in (("score", np.nan), ("criterion", OVERALL), ("repeat", 0.0), ("status", "ok")):
        if role not in rows or (role != "score" and rows[role].isna().all()):
            rows[role] = default
    rows = rows.fillna({"repeat": 0.0, "status": "ok"})
    refuse_rows(
        table,
        rows,
        (rows["repeat"].round() != rows["repeat"]) | ~rows["repeat"].between(0, 1e9),
        lambda row: f"repeat {row['repeat']:g} is not a whole number from 0 up.",
    )
    statuses = get_args(Status)
    refuse_rows(
        table,
        rows,
        ~rows["status"].isin(statuses),
        lambda row: (
            f"status '{row['status']}' is none of {listing(statuses)}. Rename the column if it means something else."
        ),
    )
    if "answer_chars" in rows:
        refuse_rows(table, rows, rows["answer_chars"] < 0, lambda _: "answer_chars is below zero.")
    return rows.astype({"repeat": "int64", "judge": "str"})


def _read_scales(table: Table, rows: pd.DataFrame) -> None:
    """A scale in one cell, such as 1-5."""
    ends = {text: _RANGE.fullmatch(text) for text in rows["scale"].dropna().unique()}
    refuse_rows(
        table,
        rows,
        rows["scale"].isin([text for text, found in ends.items() if not found]),
        lambda row: f"scale '{row['scale']}' is no range such as 1-5. Rename the column if it means something else.",
    )
    for group, role in enumerate(("scale_low", "scale_high"), 1):
        given = rows["scale"].map({text: float(found[group]) for text, found in ends.items() if found}).astype(float)
        rows[role] = rows[role].fillna(given) if role in rows else given


def _read_tops(table: Table, rows: pd.DataFrame, tops: pd.Series, reading: Reading) -> None:
    """The 5 of 4/5 is the top of the scale, and must agree with any other word on it."""
    given = rows.get("scale_high", pd.Series(np.nan, index=rows.index))
    stated = given.fillna(reading.scale[1]) if reading.scale else given
    conflict = tops.notna() & stated.notna() & (tops != stated)
    refuse_rows(table, rows, conflict, lambda row: f"the score is out of {tops[row.name]:g}, but its scale is not.")
    alike = tops.groupby([rows[role] for role in ("judge", "criterion") if role in rows], dropna=False)
    usual = alike.transform("max").where(alike.transform("nunique") == 1)  # for a plain 3 among them
    rows["scale_high"] = stated.fillna(tops).fillna(usual)


def refuse_false_doubles(table: Table, rows: pd.DataFrame, key: list[str], used: Collection[str]) -> None:
    """Equal scores in rows that another column tells apart, such as two turns, are not one score written twice."""
    rows = rows.loc[rows.duplicated(key, keep=False), key]
    for name in (name for name in table.headers if name not in used and not name.startswith(UNNAMED)):
        distinct = rows.assign(other=converted(table.rows[name], identifier)[rows.index]).drop_duplicates()
        cause = (
            f"it differs from an earlier row in '{name}', but not in its item, model or judge. "
            "If both are meant, give them different items, or number them in a 'repeat' column."
        )
        refuse_rows(table, rows, distinct.duplicated(key), lambda _, cause=cause: cause)


def duplicates_note(count: int) -> Note:
    template = "{rows} repeated an earlier row exactly, and counted once."
    return Note("duplicate_rows", template, rows=counted(count, "row"))


def is_rating(rows: pd.DataFrame) -> pd.Series:
    """Whether a row holds a judge's score or failure. Where there is no judge, a status is the answer's."""
    return rows["judge"].notna() & (rows["score"].notna() | (rows["status"] != "ok"))


def refuse_rows(table: Table, rows: pd.DataFrame, wrong: pd.Series, cause: Callable[..., str]) -> None:
    if wrong.any():
        line: Line = wrong.idxmax()
        more = (int(wrong.sum()) if table.lines is None else table.lines[wrong.index[wrong]].nunique()) - 1
        others = f" The same goes for {counted(more, 'more ' + table.unit)}." if more else ""
        raise InputError(f"{table.place(line)}: {cause(rows.loc[line])}{others}")


def _where_they_differ(a: Any, b: Any) -> list[str]:
    if isinstance(a, float):
        return [f"{a:g}", f"{b:g}"]
    start = max(0, next((at for at, (x, y) in enumerate(zip_longest(a, b)) if x != y), 0) - 30)
    return [repr("…" * bool(start) + text[start : start + 60]) for text in (a, b)]


def single_values(table: Table, rows: pd.DataFrame, key: list[str], column: str, way_out: str) -> pd.DataFrame:
    """A row per key that has a value in `column`, which must be the same wherever it is given."""
    distinct = rows.loc[rows[column].notna(), [*key, column]].drop_duplicates()
    conflict = distinct[distinct.duplicated(key)]
    if len(conflict):
        second = conflict.iloc[0]
        first = distinct[(distinct[key] == second[key]).all(axis=1)].iloc[0]
        subject = ", ".join(f"{name} '{second[name]}'" for name in key if name != "repeat")
        a, b = _where_they_differ(first[column], second[column])
        raise InputError(
            f"{table.place(second.name)}: the {column} of {subject} is {b}, "
            f"but {a} on {table.line(first.name)}. {way_out}"
        )
    return distinct
