"""A wide table, with a column of scores per judge, criterion or model, made long."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option
from ..language import Note, joined, phrase
from ..readers.cells import UNNAMED, Table, factorized, header_key, identifier, number
from ..readers.headers import column_option, find_header, header_scale
from ..readers.reading import Reading
from ..spec.dataset import HUMAN
from ..spec.families import known_family
from .tidy_columns import TOTALS, numerator, require, scores_in

UNNAMED_JUDGE, UNNAMED_MODEL = "unnamed-judge", "unnamed-model"

_MARK = r"(?:scores?|rating|スコア|点数|得点)"
_MARKED = re.compile(rf"{_MARK}[\s_:.\-]+(.+)|(.+?)(?:[\s_:.\-(（]+{_MARK}[)）]?|の?(?:スコア|点数|得点))", re.I)
_REASON = re.compile(r"(.+?)_?の?(?:reason|reasoning|rationale|explanation|reply|comment|理由)")
_STATISTIC = re.compile(
    r"(?:^|_)(?:std|stdev|sd|var|variance|median|diff|delta|gap|rank|min|max)(?:_|$)|標準偏差|中央値|差$"
)
_MEASURE = re.compile(
    r"(?:^|_|\()(?:tokens?|latency|cost|usd|price|length|len|chars|words|time|timestamp|tstamp|seconds|secs?|ms|"
    r"duration|elapsed|seed|temperature|temp|top_[pk]|year|date|id|no|idx|index|row|count|cnt|number|difficulty|level|"
    r"turn|epoch|run|attempts?|retry|retries|weight|version|params|parameters|size|confidence|logprob|perplexity|"
    r"total|sum|mean|average|avg)\)?$|^(?:#|n|num|tokens|params|latency)(?:_|$)|"
    r"(?:time|elapsed|duration)(?:_s|\(s\))$|"
    r"(?:文字数|字数|単語数|トークン数?|回数|番号|難易度|順位|時間|年度?|温度|確信度|自信度|コスト|料金|費用)(?:\(.*\))?$|合計|平均"
)
_ANSWER = re.compile(r"_(?:answer|response|output)$|(?:回答|出力)$")
_CRITERION = re.compile(
    r"accura|correct|fluen|coheren|relevan|helpful|harmless|honest|safety|clarity|complete|concise|creativ|depth|"
    r"consisten|natural|faithful|factual|grammar|style|quality|useful|overall|engag|empath|complex|informativ|"
    r"readab|verbos|criteri|[性度さ力]$|総合|^(?:文法|内容|構成|表現|語彙|敬語|品質)$"
)
_JUDGE = re.compile(r"judge|rater|human|annotator|grader|reviewer|evaluator|評価者|採点者|審査|人手|^[jr]_?\d+$")
_PERSON = re.compile(r"(?:human|annotator|人手|人間)_?(?:\d+|eval|label|grade|の?評価)?")
_FIELD_EVIDENCE = 8  # rows that agree with another of their item, before a column is taken for a field of the items


def with_nested_scores(table: Table) -> tuple[Table, list[str]]:
    """JSON's `"scores": {"accuracy": 4}` as a column for each key, and their headers."""
    for header in (name for name in table.headers if re.fullmatch(_MARK + "|ratings", header_key(name))):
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


def listed_scores(table: Table, reading: Reading) -> list[str]:
    """The headers of `--column score=A,B,C`."""
    chosen = reading.columns.get("score", "")
    if "," not in chosen or header_key(chosen) in map(header_key, table.rows):
        return []
    return [find_header(table, header.strip()) for header in chosen.split(",")]


def score_columns(table: Table, roles: dict[str, str]) -> list[str]:
    """The columns of numbers that are neither measurements, totals nor fields of the items."""
    free = [name for name in table.headers if name not in roles.values() and not name.startswith(UNNAMED)]
    numbers = {name: values for name in free if (values := _numbers(table, name)) is not None}
    keys = {name: header_key(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", header_scale(name)[0])) for name in free}
    # A model may be called qwen-max.
    derived = [name for name in free if _is_total(name) or (_STATISTIC.search(keys[name]) and not _is_model(name))]
    marked = [name for name in numbers if _MARKED.fullmatch(header_scale(name)[0]) and name not in derived]
    found = []
    for name, key in keys.items():
        values = numbers.get(name)
        if name in marked:
            found.append(name)
        elif name in derived or _MEASURE.search(key) or _is_wording(name, key, values is not None):
            continue
        elif _CRITERION.search(key) or names_scores(name):
            # Scores among much else are refused by their line, rather than left out.
            found += [name] if values is not None or _has_scores(table.rows[name]) else []
        elif values is not None and len(marked) < 2 and values.median() <= 100 and not _is_flag(table.rows[name]):
            given = values.dropna().groupby(table.rows[roles["item"]].astype("str"))
            constant = given.nunique().max() == 1 and values.nunique() > 1
            found += [] if constant and (given.size() - 1).sum() >= _FIELD_EVIDENCE else [name]
    scores = pd.DataFrame({name: numbers[name] for name in found if name in numbers})
    return [name for name in found if not _adds_up(scores, name)]


def _is_wording(header: str, key: str, numeric: bool) -> bool:
    """A judge's reasons, or a model's answers, which may be numbers."""
    if not numeric and _REASON.fullmatch(key):
        return True
    return bool(_ANSWER.search(key) and known_family(header) and not _CRITERION.search(key))


def _is_model(header: str) -> bool:
    return bool(known_family(header)) and bool(re.search(r"[- ]max(?![a-z])", header, re.IGNORECASE))


def _has_scores(cells: pd.Series) -> bool:
    texts = [str(cell).strip() for cell in factorized(cells)[1]]
    return 2 * sum(bool(re.match(r"\d+(?:\.\d+)?(?:$|\s*[-–:(（%点])", text)) for text in texts) >= max(len(texts), 1)


def _is_flag(cells: pd.Series) -> bool:
    return all(str(cell).strip().lower() in ("true", "false") for cell in factorized(cells)[1])


def _adds_up(scores: pd.DataFrame, name: str) -> bool:
    """Whether an 'overall' column is only the sum of the others."""
    if name not in scores or len(scores.columns) < 3 or not re.search("overall|総合", header_key(name)):
        return False
    return bool(np.allclose(scores.drop(columns=name).sum(axis=1), scores[name].fillna(0)))


def _without_extremes(table: Table, roles: dict[str, str], columns: list[str]) -> dict[str, str]:
    """A 'max_score' that is each row's highest score, and varies, is no end of a scale."""
    ends = {role: how for role, how in (("scale_low", "min"), ("scale_high", "max")) if role in roles}
    if not ends or len(columns) < 2:
        return roles
    scores = pd.DataFrame({name: scores_in(table, name)[0] for name in columns})
    extremes = [
        role
        for role, how in ends.items()
        if (end := table.numbers(roles[role])).nunique() > 1 and end.equals(scores.agg(how, axis=1))
    ]
    return {role: header for role, header in roles.items() if role not in extremes}


def names_scores(header: str) -> bool:
    """Whether a header by itself says that its numbers are scores, and so no field of an item."""
    return bool(_MARKED.fullmatch(header) or _JUDGE.search(header_key(header)) or known_family(header))


def _is_total(header: str) -> bool:
    return header_key(_label(header)) in TOTALS or header_key(header_scale(header)[0]).split("_")[0] in TOTALS


def holds_numbers(table: Table, header: str) -> bool:
    return _numbers(table, header) is not None


def _numbers(table: Table, header: str) -> pd.Series | None:
    """The column, if at least half of what it holds is numbers. A typing slip is refused later, by its line."""
    codes, distinct = factorized(table.rows[header])
    read = [None if isinstance(cell, bool) else number(numerator(cell), table.decimal_comma) for cell in distinct]
    values = np.array([*(np.inf if value is None else value for value in read), np.nan])[codes]
    good = np.isfinite(values)
    return pd.Series(values, table.rows.index).where(good) if good.sum() >= max(np.isinf(values).sum(), 1) else None


def _label(header: str) -> str:
    found = _MARKED.fullmatch(header := header_scale(header)[0])
    return (found[1] or found[2]).strip() if found else header


def melted(table: Table, roles: dict[str, str], columns: list[str], reading: Reading) -> tuple[Table, dict[str, str]]:
    """A row for each cell of `columns`, and the roles of the new table."""
    for header in columns:
        scores_in(table, header)
    roles = _without_extremes(table, roles, columns)
    labels = _labels(table, roles, columns, reading)
    kinds = joined(map(phrase, labels), " and ")
    template = "These columns were read as scores, one per {kinds}: {columns}."
    notes = [Note("read_as_wide", template, kinds=kinds, columns=listing(columns, 12))]
    if not reading.wide:
        way_out = phrase("If that is wrong, pass --wide judge, criterion or model, or --column score=A,B,C.")
        notes[0] = notes[0].then(way_out)
    for role, name in (("judge", UNNAMED_JUDGE), ("model", UNNAMED_MODEL)):
        if role not in roles and role not in labels and not (role == "judge" and reading.judge):
            labels[role] = [name] * len(columns)
            template = "The table names no {role}, so it is called '{name}'."
            notes.append(Note("role_unnamed", template, role=phrase(role), name=name))
    reasons = {found[1]: name for name in table.headers if (found := _REASON.fullmatch(header_key(name)))}
    replies = [reasons.get(header_key(_label(name))) for name in columns]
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
    roles = roles | {role: f"the {role} of a wide table" for role in added}
    rows = rows.assign(**{roles[role]: pd.Series(cells, dtype=object) for role, cells in added.items()})
    lines = pd.Series(source if table.lines is None else table.lines[source].to_numpy())
    return replace(table, rows=rows, lines=lines, notes=(*table.notes, *notes)), roles


def _labels(table: Table, roles: dict[str, str], columns: list[str], reading: Reading) -> dict[str, list[str]]:
    """What the headers name: for each role that they give, its value in each column."""
    names = [_label(name) for name in columns]
    if reading.wide:
        if reading.wide in roles:
            raise InputError(
                f"{table.name}: {option('wide', reading.wide)} does not fit: '{roles[reading.wide]}' names that."
            )
        return {reading.wide: names}
    judged = "judge" in roles or bool(reading.judge)
    criteria = any(_CRITERION.search(header_key(name)) for name in names)
    if "model" not in roles:
        if all(_JUDGE.search(header_key(name)) for name in names) and not judged:
            return {"judge": names}
        if judged and not criteria and any(map(known_family, names)):
            return {"model": names}
        if criteria:
            require(table, roles, reading, "model")
        raise InputError(
            f"{table.name}: no column is the 'model'. Choose one with {column_option('model')}, or say what the "
            f"columns {listing(columns)} are with {option('wide', 'model')} or {option('wide', 'judge')}."
        )
    if judged:
        if "criterion" in roles:
            require(table, roles, reading, "score")
        for name in (name for name in columns if _PERSON.fullmatch(header_key(_label(name)))):
            raise InputError(
                f"{table.name}: '{name}' looks like a person's scores, not a criterion of the table's judge. "
                f"Leave it out with {column_option('score', 'A,B,C')}, or pass {option('wide', 'criterion')}."
            )
        return {"criterion": names}
    if "criterion" in roles:
        return {"judge": names}
    if grid := _crossed(names):
        return grid
    answerers = set(map(identifier, table.rows[roles["model"]].astype("str").unique()))
    judges = [n for n in names if n in answerers or known_family(n) or n.startswith(HUMAN) or _JUDGE.search(n.lower())]
    if criteria and judges:
        raise InputError(
            f"{table.name}: of the columns {listing(columns)}, some look like judges and some like criteria. "
            f"Say which with {option('wide', 'judge')} or {option('wide', 'criterion')}, and choose them with "
            f"{column_option('score', 'A,B,C')}."
        )
    return {"criterion" if criteria else "judge": names}


def _crossed(names: list[str]) -> dict[str, list[str]] | None:
    """Headers such as `gpt-4_accuracy`, which name each judge with each criterion."""
    bracketed = [re.sub(r"\s*[(（](.+)[)）]$", r"|\1", name) for name in names]
    for mark in "|/:_. -":
        marked = bracketed if mark == "|" else names
        for split in (str.partition, str.rpartition):
            left, _, right = (list(side) for side in zip(*(split(name, mark) for name in marked), strict=True))
            sizes = len(set(left)), len(set(right))
            if min(sizes) > 1 and sizes[0] * sizes[1] == len(names) and all(left) and all(right):
                for judges, criteria in ((left, right), (right, left)):
                    if any(_CRITERION.search(header_key(name)) for name in criteria):
                        return {"judge": judges, "criterion": criteria}
    return None
