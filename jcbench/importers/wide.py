"""A wide table, with a column of scores per judge, criterion or model, made long."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option
from ..language import Note, joined, phrase
from ..readers.cells import MADE, Table, header_key, identifier
from ..readers.grids import LEVELS
from ..readers.headers import column_option, find_header, header_scale, role_of
from ..readers.reading import Reading
from ..spec.dataset import HUMAN, OVERALL
from ..spec.families import known_family
from .advice import Unclear
from .missing_roles import no_column
from .score_cells import scores_in
from .score_columns import MARK, REASON, is_criterion, is_judge, label

_PERSON = re.compile(r"(?:human|annotator|人手|人間)_?(?:\d+|eval|label|grade|の?評価)?")
_TWO_PARTS = re.compile(rf"(.+?)(?:{re.escape(LEVELS)}(.+)|\s*\[(.+)\])", re.S)  # of two rows, or a form's grid


def with_nested_scores(table: Table) -> tuple[Table, list[str]]:
    """JSON's `"scores": {"accuracy": 4}` as a column for each key, and their headers."""
    for header in (name for name in table.headers if re.fullmatch(MARK + "|ratings", header_key(name))):
        cells = table.rows[header]
        if cells.dtype == object and len(given := cells.dropna()) and all(isinstance(cell, dict) for cell in given):
            flat = pd.DataFrame([_flat(cell) for cell in given], index=given.index, dtype=object)
            rows = table.rows.drop(columns=header)
            for name in (name for name in flat if name in rows):
                raise InputError(f"{table.name}: '{name}' is both a field and a key of '{header}'. Rename one.")
            scored = list(dict.fromkeys(str(key) for cell in given for key in cell))
            return replace(table, rows=rows.join(flat)), [] if "score" in scored else scored
    return table, []


def _flat(scores: dict[str, object]) -> dict[str, object]:
    flat = {}
    for name, value in scores.items():
        flat[str(name)] = value.get("score", value) if isinstance(value, dict) else value
        if isinstance(value, dict) and "reason" in value:
            flat[f"{name}_reason"] = value["reason"]
    return flat


def stacked(table: Table, models: list[str]) -> Table:
    """Two models side by side, as in `model_a, score_a, model_b, score_b`, as a row for each."""
    marks = [header[-1] for header in models]
    stems = [name[:-1] for name in table.headers if name[-1] == marks[0] and name[:-1] + marks[1] in table.rows]
    stems = [stem for stem in stems if stem.strip("_ -") not in table.rows]
    if marks[0] == marks[1] or not any(role_of(stem) == "score" or is_criterion(stem) for stem in stems):
        return table
    sides = [
        table.rows.drop(columns=[stem + other for stem in stems])
        .rename(columns={stem + own: stem.strip("_ -") for stem in stems})
        .astype(object)
        for own, other in (marks, marks[::-1])
    ]
    rows = pd.concat(sides).sort_index(kind="stable")
    lines = pd.Series(rows.index if table.lines is None else table.lines[rows.index].to_numpy())
    return replace(table, rows=rows.reset_index(drop=True), lines=lines)


def listed_scores(table: Table, reading: Reading) -> list[str]:
    """The headers of `--column score=A,B,C`, or the one of which `--wide` says what it names."""
    chosen = reading.columns.get("score", "")
    if header_key(chosen) in map(header_key, table.rows):
        return [find_header(table, chosen)] if reading.wide else []
    if "," not in chosen:
        return []
    return [find_header(table, header.strip()) for header in chosen.split(",")]


def _without_extremes(table: Table, roles: dict[str, str], scores: pd.DataFrame) -> dict[str, str]:
    """A 'max_score' that is each row's highest score, and varies, is no end of a scale."""
    ends = {role: how for role, how in (("scale_low", "min"), ("scale_high", "max")) if role in roles}
    if not ends or len(scores.columns) < 2:
        return roles
    extremes = [
        role
        for role, how in ends.items()
        if (end := table.numbers(roles[role])).nunique() > 1 and end.equals(scores.agg(how, axis=1))
    ]
    return {role: header for role, header in roles.items() if role not in extremes}


def melted(table: Table, roles: dict[str, str], columns: list[str], reading: Reading) -> tuple[Table, dict[str, str]]:
    """A row for each cell of `columns`, and the roles of the new table."""
    scores = pd.DataFrame({name: scores_in(table, name, reading.labels)[0] for name in columns})
    roles = _without_extremes(table, roles, scores)
    labels = _labels(table, roles, columns, reading)
    kinds = joined(map(phrase, labels), " and ")
    template = "These columns were read as scores, one per {kinds}: {columns}."
    notes = [Note("read_as_wide", template, kinds=kinds, columns=listing(columns, 12))]
    if not reading.wide:
        way_out = phrase("If that is wrong, pass --wide judge, criterion or model, or --column score=A,B,C.")
        notes[0] = notes[0].then(way_out)
    reasons = {found[1]: name for name in table.headers if (found := REASON.fullmatch(header_key(name)))}
    replies = [reasons.get(header_key(label(name))) for name in columns]
    source = np.repeat(table.rows.index, len(columns))
    rows = table.rows.drop(columns=[*columns, *filter(None, replies)]).loc[source].reset_index(drop=True)
    added = {role: np.tile(np.array(names, dtype=object), len(table.rows)) for role, names in labels.items()}
    added["score"] = table.rows[columns].to_numpy(dtype=object).ravel()
    for at, role in enumerate(("scale_low", "scale_high"), 1):
        ends = np.array([header_scale(name)[at] for name in columns])
        if not (np.isnan(ends).all() or reading.scale or roles.keys() & {role, "scale"}):
            added[role] = np.tile(ends, len(table.rows))
    if any(replies):
        added["reply"] = table.rows.reindex(columns=replies).to_numpy(dtype=object).ravel()
    roles = roles | {role: MADE + role for role in added}
    rows = rows.assign(**{roles[role]: pd.Series(cells, dtype=object) for role, cells in added.items()})
    lines = pd.Series(source if table.lines is None else table.lines[source].to_numpy())
    return replace(table, rows=rows, lines=lines, notes=(*table.notes, *notes)), roles


def in_two_parts(headers: list[str]) -> bool:
    return sum(bool(_TWO_PARTS.fullmatch(header_scale(header)[0])) for header in headers) > max(1, len(headers) / 3)


def _labels(table: Table, roles: dict[str, str], columns: list[str], reading: Reading) -> dict[str, list[str]]:
    """What the headers name: for each role that they give, its value in each column."""
    names, kinds = [label(name) for name in columns], reading.wide.split(",") if reading.wide else []
    for kind in (kind for kind in kinds if kind in roles):
        raise InputError(f"{table.name}: {option('wide', kind)} does not fit: '{roles[kind]}' names that.")
    parts = _parts(names, explicit=len(kinds) > 1)
    if kinds:
        if len(kinds) > len(parts):
            raise InputError(f"{table.name}: {option('wide', reading.wide)} needs headers of two parts, as in 'a | b'.")
        return dict(zip(kinds, parts, strict=True)) if kinds[1:] else {kinds[0]: names}
    given = {*roles, *(role for role in ("judge", "model") if getattr(reading, role))}
    if parts[1:] and (crossed := _crossed(parts, given)):
        return crossed
    names = names if parts[1:] else parts[0]
    criteria = any(map(is_criterion, names))

    def unclear(message: str, *kinds: str) -> Unclear:
        return Unclear(f"{table.name}: {message}", *({"wide": kind} for kind in kinds if kind not in given), each=True)

    if "model" not in given:
        if all(map(is_judge, names)) and "judge" not in given:
            return {"judge": names}
        if "judge" in given and not criteria and any(map(known_family, names)):
            return {"model": names}
        one_answer = "answer" in roles and not any(map(known_family, names))  # so the columns are no models
        if (criteria or one_answer) and "criterion" not in given:
            return {"criterion": names}
        message = f"no column is the 'model'. Choose one with {column_option('model')}, or say what the columns "
        message += f"{listing(columns)} are with {option('wide', 'model')} or {option('wide', 'judge')}."
        if len(columns) == 1:
            raise Unclear(f"{table.name}: '{columns[0]}' may be the score.", {"columns": {"score": columns[0]}})
        raise unclear(message, "model", "judge", *["criterion"] * (not any(map(known_family, names))))
    if "judge" in given:
        if "criterion" in given:
            raise no_column(table, roles, "score")
        if people := [name for name in columns if _PERSON.fullmatch(header_key(label(name)))]:
            raise Unclear(
                f"{table.name}: '{people[0]}' looks like a person's scores, not a criterion of the table's judge. "
                f"Leave it out with {column_option('score', 'A,B,C')}, or pass {option('wide', 'criterion')}.",
                {"columns": {"score": ",".join(name for name in columns if name not in people)}},
            )
        return {"criterion": names}
    if "criterion" in given:
        return {"judge": names}
    answerers = set(map(identifier, table.rows[roles["model"]].astype("str").unique())) if "model" in roles else set()
    judges = [name for name in names if name in answerers or known_family(name) or is_judge(name) or HUMAN in name]
    if criteria and judges:
        message = f"of the columns {listing(columns)}, some look like judges and some like criteria. Say which with "
        message += f"{option('wide', 'judge')} or {option('wide', 'criterion')}, and choose them with "
        raise unclear(f"{message}{column_option('score', 'A,B,C')}.", "judge", "criterion")
    return {"criterion" if criteria else "judge": names}


def _parts(names: list[str], explicit: bool) -> list[list[str]]:
    """The two parts of each header, as in `gpt-4 | 2` or `gpt-4_accuracy`, or the one part that varies."""
    if in_two_parts(names):
        found = [_TWO_PARTS.fullmatch(name) for name in names]
        left = [one[1] if one else name for one, name in zip(found, names, strict=True)]
        right = [one[2] or one[3] if one else OVERALL for one in found]
        return [side for side in (left, right) if explicit or len(set(side)) > 1 or is_criterion(side[0])] or [names]
    bracketed = [re.sub(r"\s*[(（](.+)[)）]$", r"|\1", name) for name in names]
    for mark in "|/:_. -":
        marked = bracketed if mark == "|" else names
        for split in (str.partition, str.rpartition):
            left, _, right = (list(side) for side in zip(*(split(name, mark) for name in marked), strict=True))
            sizes = len(set(left)), len(set(right))
            crossed = min(sizes) > 1 and sizes[0] * sizes[1] == len(names) and all(left) and all(right)
            if crossed and (explicit or any(map(is_criterion, left + right))):
                return [left, right]
    return [names]


def _crossed(parts: list[list[str]], given: set[str]) -> dict[str, list[str]] | None:
    """A role for each part: the one that its names show, or else the first that the table lacks."""
    found: dict[str, list[str]] = {}
    for part in parts[::-1]:
        shown = {
            "repeat": "item" in given and all(name.isdigit() for name in part),
            "criterion": any(map(is_criterion, part)) and ("item" in given or part is parts[1]),
            "judge": all(map(is_judge, part)),
            "model": any(known_family(name) or re.match("(?i)model|モデル", name) for name in part),
        }
        if role := next((role for role in shown if shown[role] and role not in {*given, *found}), None):
            found[role] = part
    lacking = [role for role in ("item", "model", "judge", "criterion") if role not in {*given, *found}]
    lacking = [role for role in lacking if role != "model" or "item" not in given or "judge" in given]
    found |= zip(lacking, [part for part in parts if not any(part is one for one in found.values())], strict=False)
    return dict(sorted(found.items(), key=lambda one: one[1] is parts[1])) if len(found) == 2 else None
