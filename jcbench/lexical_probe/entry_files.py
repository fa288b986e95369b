"""Entries in files: WNLaMPro's own format, or a table with a keyword, a relation and targets in each row."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError, counted, listing, option
from ..language import Note
from ..readers.cells import Table, identifier
from ..readers.compressed_files import unpacked
from ..readers.headers import roles_of
from ..readers.tables import read_table
from ..readers.text_files import read_bytes, read_text
from . import wnlampro
from .entries import Entry, language_name, language_of, relation_name

SPLITS = ("test", "dev", "all")
_HEADERS = {
    "keyword": ("keyword", "key_word", "word", "キーワード"),
    "relation": ("relation", "関係"),
    "targets": ("targets", "target", "answers", "answer", "正解候補", "正解単語", "正解"),
    "count": ("count", "frequency", "頻度"),
    "pos": ("pos", "part_of_speech", "品詞"),
    "language": ("language", "lang", "言語"),
}
_WRITTEN = ("language", "relation", "keyword", "pos", "count", "band", "targets")
_BETWEEN = re.compile(r"[|｜;；、，\r\n]|(?<!\d),|,(?!\d)")


@dataclass(frozen=True)
class EntryFile:
    entries: list[Entry]
    is_wnlampro: bool
    notes: list[Note] = field(default_factory=list)


def text_of(path: Path) -> str | None:
    """None for a workbook or a Parquet file."""
    return None if read_bytes(path, 4) in (b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0") else read_text(path)


def read_entries(path: Path, language: str | None = None, split: str | None = None) -> EntryFile:
    if split not in (None, *SPLITS):
        raise InputError(f"{option('split')} takes {listing(SPLITS)}, not '{split}'.")
    with unpacked(path) as plain:
        text = text_of(plain)
        if text and wnlampro.is_wnlampro(text):
            return _from_wnlampro(path, text, language, split)
        if split not in (None, "all"):
            raise InputError(f"{path}: {option('split')} applies only to a WNLaMPro file.")
        table = read_table(plain, lambda keys: len(roles_of(keys, _HEADERS)))
        return EntryFile(_joined(_from_table(table, language)), False)


def _from_wnlampro(path: Path, text: str, language: str | None, split: str | None) -> EntryFile:
    lines = list(wnlampro.lines(path, text))
    chosen = split or ("test" if any(line.split == "test" for line in lines) else "dev")
    kept = [line for line in lines if chosen in ("all", line.split)]
    if not kept:
        raise InputError(f"{path}: it has no {chosen} entries. Leave {option('split')} out.")
    entries, language = [], language or language_of([line.keyword.text for line in lines])
    for number, _, (keyword, pos, count), relation, words in kept:
        targets = tuple(word.text for word in words)
        entries.append(
            (f"{path}, line {number}", Entry(language, relation_name(relation), keyword, pos, targets, count))
        )
    left = counted(len(lines) - len(kept), "line")
    note = Note("dev_split_left_out", "{lines} of the dev split left out; --split chooses.", lines=left)
    return EntryFile(_joined(entries), True, [note] if not split and len(kept) < len(lines) else [])


def whole_count(value: float, place: str) -> int | None:
    if math.isnan(value):
        return None
    if not (0 <= value < 2**62 and float(value).is_integer()):
        raise InputError(f"{place}: {value:g} is no count. Give how often the word occurs, as a whole number.")
    return int(value)


def _from_table(table: Table, language: str | None) -> list[tuple[str, Entry]]:
    columns = roles_of(table.rows, _HEADERS)
    if lacking := [role for role in ("keyword", "relation", "targets") if role not in columns]:
        raise InputError(
            f"{table.name}: no column for {listing(lacking)} among {listing(table.rows)}. Entries are a WNLaMPro "
            "file, or a table with the columns keyword, relation, targets and, if known, count."
        )
    if table.rows.empty:
        raise InputError(f"{table.name}: there are no entries under the header.")
    counts = table.numbers(columns["count"], counts=True).to_dict() if "count" in columns else {}
    usual = language or language_of([str(word) for word in table.rows[columns["keyword"]]])
    entries = []
    for line, row in table.rows.to_dict("index").items():
        cells, place = {role: row[column] for role, column in columns.items()}, table.place(line)
        keyword, relation, pos, own = (
            identifier(cells.get(role)) or "" for role in ("keyword", "relation", "pos", "language")
        )
        targets = _targets(cells["targets"])
        for role, value in (("keyword", keyword), ("relation", relation), ("targets", targets)):
            if not value:
                raise InputError(f"{place}: {columns[role]} is empty. Fill it in, or delete the row.")
        count = whole_count(counts.get(line, math.nan), place)
        spoken = language or language_name(own) or usual
        entries.append((place, Entry(spoken, relation_name(relation), keyword, pos.lower(), targets, count)))
    return entries


def _targets(cell: object) -> tuple[str, ...]:
    if isinstance(cell, str) and (listed := re.fullmatch(r"\s*[\[{](.*)[\]}]\s*", cell, re.DOTALL)):
        try:
            cell = json.loads(f"[{listed[1]}]")
        except ValueError:  # as Python prints a list
            cell = [word.strip(" '\"") for word in _BETWEEN.split(listed[1])]
    words = cell if isinstance(cell, list | np.ndarray) else _BETWEEN.split(identifier(cell) or "")
    return tuple(word for word in map(identifier, words) if word)


def _joined(rows: Iterable[tuple[str, Entry]]) -> list[Entry]:
    """Rows of one keyword, relation and part of speech are one entry, with all their targets."""
    entries: dict[tuple[str, ...], Entry] = {}
    for place, entry in rows:
        first = entries.get(entry.key, entry)
        counts = {first.count, entry.count} - {None}
        if len(counts) > 1:
            raise InputError(f"{place}: '{entry.keyword}' has the count {first.count} above. Give it one count.")
        targets = tuple(dict.fromkeys(first.targets + entry.targets))
        entries[entry.key] = replace(entry, targets=targets, count=counts.pop() if counts else None)
    return list(entries.values())


def check_output(path: Path) -> None:
    if path.suffix.lower() not in (".tsv", ".csv", ".jsonl"):
        raise InputError(f"{path}: the name must end in .tsv, .csv or .jsonl.")


def write_entries(entries: Iterable[Entry], path: Path) -> None:
    rows = [{name: getattr(entry, name) for name in _WRITTEN} for entry in entries]
    text, suffix = io.StringIO(), path.suffix.lower()
    if suffix == ".jsonl":
        text.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    else:
        writer = csv.DictWriter(text, _WRITTEN, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n")
        writer.writeheader()
        writer.writerows(row | {"targets": "|".join(row["targets"])} for row in rows)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Excel takes a CSV file without the mark for the system's own encoding.
        path.write_text(text.getvalue(), encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None
