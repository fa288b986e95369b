"""JSON and JSON Lines."""

import json
import re
from typing import Any

import pandas as pd

from ..errors import InputError
from .cells import Table, header_key
from .headers import header_strength
from .limits import NESTING
from .text_files import storable

_CONTENT = re.compile(r"[^\s\ufeff\x1a]")
_KEY = "key"  # a column of the names under which records stand


class _Doubled(Exception):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key in (key for key, value in pairs if found[key] != value):
            raise _Doubled(key)
    return found


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(NESTING + 1):
        level = [found for found in level if isinstance(found, list | dict)]
        if not level:
            return False
        level = [inner for found in level for inner in _children(found)]
    return True


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value


def json_values(name: str, text: str) -> dict[int, Any]:
    """Each value by the line that it starts on."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    values: dict[int, Any] = {}
    decoder, position, line = json.JSONDecoder(object_pairs_hook=_object), 0, 1
    while found := _CONTENT.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        place = f"{name}, line {line}"
        try:
            values[line], position = decoder.raw_decode(text, start)
            deep = position - start > 2 * NESTING and _too_deep(values[line])
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {line if values else error.lineno}: not valid JSON ({error.msg})."
            ) from None
        except _Doubled as error:
            raise InputError(f"{place}: an object gives '{error}' twice, with different values.") from None
        except ValueError:
            raise InputError(f"{place}: the JSON holds a number with thousands of digits.") from None
        except RecursionError:
            deep = True
        if deep:
            raise InputError(f"{place}: the JSON is nested too deeply; the limit is {NESTING} levels.")
        if text[position : position + 200].split("\n", 1)[0].strip(" \t\x1a"):
            raise InputError(f"{place}: something follows the JSON value. Put one object on each line.")
        line += text.count("\n", start, position)
    return values


def storable_record(record: dict[str, Any]) -> dict[str, Any]:
    """With only what JSON and a database can hold."""
    return json.loads(storable(json.dumps(record, ensure_ascii=False, default=str)), parse_constant=lambda _: None)


def json_table(name: str, text: str) -> Table:
    """An object on each line, or one list of objects."""
    values = json_values(name, text)
    if len(values) == 1 and isinstance(only := next(iter(values.values())), list):
        return records_table(name, dict(enumerate(only, 1)), "record")
    return records_table(name, values, "line")


def records_in(whole: dict[Any, Any]) -> list[Any]:
    """The records of a table that is one object: by column, under a key such as "data", or each under its name."""
    nested = [value for value in whole.values() if value and isinstance(value, list | dict)]
    if header_strength([header_key(name) for name in whole]) > 1:
        columns = [dict(enumerate(value)) if isinstance(value, list) else value for value in nested]
        if len(columns) < len(whole) or any(column.keys() != columns[0].keys() for column in columns):
            return []
        return [{name: column[at] for name, column in zip(whole, columns, strict=True)} for at in columns[0]]
    names, rows = whole.get("columns"), whole.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    lists = [value for value in nested if isinstance(value, list) and isinstance(value[0], dict)]
    if len(lists) == 1:
        return lists[0]
    groups = [value if isinstance(value, list) else [value] for value in nested]
    if len(groups) < max(len(whole), 2) or not all(isinstance(row, dict) for group in groups for row in group):
        return []
    alike = all(group[0].keys() & groups[0][0].keys() for group in groups)
    return [{_KEY: name, **row} for name, group in zip(whole, groups, strict=True) for row in group if alike]


def records_table(name: str, records: dict[int, Any], unit: str) -> Table:
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f'{name}, {unit} {number}: expected a JSON object, such as {{"id": ...}}.')
    rows = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return Table(name, rows.where(rows.notna(), None), unit)
