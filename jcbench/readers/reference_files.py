"""A table of one's own reference answers."""

from pathlib import Path

from ..errors import InputError, listing
from ..spec.references import WRITER, Reference
from .cells import identifier
from .headers import roles_of
from .tables import read_table
from .text_files import storable

_HEADERS = {"id": ("id", "item"), "reference": ("reference", "reference_answer", "answer"), WRITER: (WRITER,)}


def load_references(path: Path) -> dict[str, Reference]:
    """By item. A row with an empty reference leaves its item as it is."""
    table = read_table(path, lambda keys: any(key in keys for key in _HEADERS["id"]) and len(keys) > 1)
    headers = roles_of(table.headers, _HEADERS)
    if not headers.keys() >= {"id", "reference"}:
        raise InputError(f"{path}: references need the columns 'id' and 'reference'. It has: {listing(table.rows)}.")
    found: dict[str, Reference] = {}
    for line, row in table.records():
        item, text, place = identifier(row[headers["id"]]), row[headers["reference"]], table.place(line)
        if identifier(text) is None:
            continue
        if item is None or isinstance(text, list | dict):
            raise InputError(f"{place}: a row needs an id, and its reference as text.")
        if item in found:
            raise InputError(f"{place}: item '{item}' already has a reference in {found[item].place}.")
        family = identifier(row[headers[WRITER]]) if WRITER in headers else None
        found[item] = Reference(storable(str(text)).replace("\r\n", "\n").strip(), family, place)
    if not found:
        raise InputError(f"{path}: the file holds no references.")
    return found
