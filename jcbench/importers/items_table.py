"""A table of items alone."""

from pathlib import Path

from ..errors import InputError
from ..readers.cells import Table
from ..readers.item_files import items_in
from ..readers.reading import Reading
from ..spec.dataset import Dataset
from .dataset_builder import Records


def read_items(table: Table, reading: Reading) -> Dataset:
    records = Records(notes=list(table.notes))
    for item, place in items_in(table.plain(), Path(table.name).parent, reading.columns):
        if reading.prefix + item.id in records.items:
            raise InputError(f"{place}: the id '{item.id}' is used twice.")
        records.items[reading.prefix + item.id] = item.fields
    return records.dataset(table.name)
