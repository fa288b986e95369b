"""Items from a user's tables and from the sets that ship."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, listing, suggestion
from ..spec import shipped
from ..spec.items import Item
from ..spec.references import REPLACED, WRITER
from .cells import UNNAMED, Table, header_key, identifier
from .headers import assign_roles, header_strength
from .json_files import storable_record
from .tables import SUFFIXES, read_table

_FIELDS = ("item", "prompt", "reference", "axis", "theme", "max_chars")
_EXPORTED = {"item", "axis", "theme", "prompt", "reference", "fields"}
_KNOWN = ("id", *_FIELDS, "rubric", "system", "reference_family")


def load_items(sources: list[str], folder: Path, place: str) -> list[Item]:
    """Items from sets that ship, files and folders, in order."""
    found: dict[str, tuple[Item, str]] = {}
    for path in (path for source in sources for path in _files(source, folder, place)):
        table = read_table(path, lambda keys: header_strength(keys, roles=_FIELDS))
        for item, where in items_in(table, path.parent):
            if item.id in found:
                raise InputError(f"{where}: the id '{item.id}' is already used in {found[item.id][1]}.")
            found[item.id] = item, where
    return [item for item, _ in found.values()]


def _files(source: str, folder: Path, place: str) -> list[Path]:
    path = folder / source
    if source in shipped.item_sets():
        return [shipped.item_sets()[source]]
    if path.is_dir():
        files = sorted(f for f in path.iterdir() if f.suffix.lower() in SUFFIXES and f.name[0] not in ".~")
        if not files:
            raise InputError(f"{place}: the folder {path} holds no item files ({listing(SUFFIXES)}).")
        return files
    if not path.exists():
        hint = f" Nor does a set ship by that name. {suggestion(source, [*shipped.item_sets(), 'jamcqa'])}"
        raise InputError(f"{place}: the items file {path} does not exist.{'' if path.suffix else hint}")
    return [path]


def items_in(table: Table, folder: Path, chosen: Mapping[str, str] | None = None) -> list[tuple[Item, str]]:
    if table.rows.empty:
        raise InputError(f"{table.name}: the file holds no items.")
    is_export = set(map(header_key, table.headers)) >= _EXPORTED
    known = {*_KNOWN, *_EXPORTED} if is_export else _KNOWN
    names = {column: header_key(column) if header_key(column) in known else column for column in table.headers}
    ids = [column for column in table.headers if names[column] == "id"]
    roles = assign_roles(table, ({"item": ids[0]} if ids else {}) | dict(chosen or {}), _FIELDS)
    roles["id"] = roles.pop("item", "id")
    names = {column: name for column, name in names.items() if name not in roles and not name.startswith(UNNAMED)}
    names |= {column: role for role, column in roles.items() if column in table.rows}
    limits = {name: table.numbers(column, counts=True) for column, name in names.items() if name == "max_chars"}
    found = []
    for line, row in table.records():
        cells = {names[column]: value for column, value in row.items() if column in names}
        fields = storable_record({name: value for name, value in cells.items() if value is not None and value != ""})
        item_id, where = identifier(fields.pop("id", None)), table.place(line)
        exported = _exported(fields, is_export, where)
        had_prompt = exported is None or "prompt" in exported or "prompt" in fields
        for key, value in [("id", item_id), *[("prompt", fields.get("prompt"))] * had_prompt]:
            if not isinstance(value, str) or not value.strip():
                raise InputError(f"{where}: an item needs '{key}' as text. Its fields are: {listing(table.rows)}.")
        for key in fields.keys() & {"prompt", "reference", "system", "axis", "theme", "rubric"}:
            if isinstance(fields[key], list | dict):
                raise InputError(f"{where}: '{key}' must be text, not a list or an object.")
            fields[key] = str(fields[key]).replace("\r\n", "\n").strip()
        if fields.pop("max_chars", None) is not None and (limit := limits["max_chars"][line]) == limit:
            if limit < 1 or not limit.is_integer():
                raise InputError(f"{where}: max_chars must be a whole number above zero, not {limit:g}.")
            fields["max_chars"] = int(limit)
        if exported is not None:
            fields = _with_edits(exported, fields, set(names.values()))
        if "exact_match" in fields:
            _check_choices(fields, where)
        found.append((Item(str(item_id), fields, folder), where))
    return found


def _exported(fields: dict[str, Any], is_export: bool, where: str) -> dict[str, Any] | None:
    """Takes out the `fields` of an exported `items` view, which holds the whole item. A new row may have none."""
    whole = fields.get("fields")
    with suppress(ValueError):
        whole = json.loads(whole) if isinstance(whole, str) else whole
    if is_export and not isinstance(whole, dict | None):
        raise InputError(f"{where}: 'fields' is not the JSON object that was exported. Mend it, or export again.")
    if not isinstance(whole, dict) or not (is_export or "prompt" in whole):
        return None
    del fields["fields"]
    return {key: value for key, value in storable_record(whole).items() if key != REPLACED}


def _with_edits(whole: dict[str, Any], cells: dict[str, Any], columns: set[str]) -> dict[str, Any]:
    """A cell that was changed or emptied since the export counts. The quote that guards a formula is no change."""
    for key in sorted(columns & (whole.keys() | cells.keys())):
        if key not in cells:
            del whole[key]
        elif key not in whole or _as_read(cells[key]) not in (_as_read(whole[key]), _as_read(f"'{whole[key]}")):
            whole[key] = cells[key]
        else:
            continue
        if key == "reference" and WRITER not in cells:
            whole.pop(WRITER, None)
    return whole


def _as_read(value: object) -> str:
    return str(value).replace("\r\n", "\n").strip()


def _check_choices(fields: dict[str, Any], where: str) -> None:
    choices, index = fields.get("choices"), fields.get("answer_index")
    if fields["exact_match"] not in ("letter", "text"):
        raise InputError(f"{where}: exact_match is 'letter' or 'text', not '{fields['exact_match']}'.")
    if not isinstance(choices, list) or not 2 <= len(choices) <= 26:
        raise InputError(f"{where}: an item with exact_match needs 'choices', a JSON list of 2 to 26 texts.")
    if type(index) is not int or not 0 <= index < len(choices):
        raise InputError(f"{where}: answer_index must be a whole number from 0 to {len(choices) - 1}.")
