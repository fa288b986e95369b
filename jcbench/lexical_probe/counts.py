"""How often words occur: read from a list, or counted in a corpus. A word that is absent has no count."""

import csv
import importlib.util
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError, listing
from ..readers.cells import identifier, number
from ..readers.compressed_files import opened, unpacked
from ..readers.grids import HEADER_WITHIN
from ..readers.headers import roles_of
from ..readers.tables import JSON_SUFFIXES, read_table
from . import wnlampro
from .entries import folded
from .entry_files import text_of, whole_count

Counts = Mapping[str, int]
"""By folded word, so that Dog and dog are counted together."""

_HEADERS = {
    "word": ("word", "keyword", "lemma", "token", "term", "単語", "語", "見出し語", "キーワード"),
    "count": ("count", "counts", "occurrences", "frequency", "freq", "n", "頻度", "度数", "出現回数"),
}
_DELIMITERS = ("\t", ";", ",", "|", None)  # None is any white space
_WORD = re.compile(r"\w+(?:['-]\w+)*")
_LONGEST_LINE = 10_000  # characters; MeCab fails on very long input


def read_counts(path: Path) -> Counts:
    """A table with the columns word and count; lines of just those two, either way round; or a WNLaMPro file."""
    counts: Counter[str] = Counter()
    with unpacked(path) as plain:
        text = text_of(plain)
        if text and wnlampro.is_wnlampro(text):
            words = (word for line in wnlampro.lines(path, text) for word in (line.keyword, *line.targets))
            return {folded(word.text): word.occurrences for word in words}
        tabular = text is None or plain.suffix.lower() in JSON_SUFFIXES
        for word, count in _from_table(plain) if tabular else _from_lines(path, text or ""):
            if word and count is not None:
                counts[folded(word)] += count
    if not counts:
        raise InputError(f"{path}: there are no counts in it. Each line needs a word and how often it occurs.")
    return counts


def _from_table(path: Path) -> Iterator[tuple[str, int | None]]:
    table = read_table(path, lambda keys: len(roles_of(keys, _HEADERS)))
    columns = roles_of(table.rows, _HEADERS)
    if len(columns) < 2:
        raise InputError(f"{path}: the columns word and count are needed, and it has {listing(table.rows)}.")
    counts = table.numbers(columns["count"], counts=True)
    for line, word, count in zip(table.rows.index, table.rows[columns["word"]], counts, strict=True):
        yield identifier(word) or "", whole_count(count, table.place(line))


def _cells(line: str, delimiter: str | None) -> list[str]:
    """Line by line, because in a word list a lone quotation mark is a word, and opens nothing."""
    plain = line.split(delimiter)
    if delimiter and line.count('"') > 1:
        plain = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in plain]


def _is_number(cell: str) -> bool:
    return cell[:1].isdecimal() and number(cell, count=True) is not None


def _layout(path: Path, lines: Sequence[tuple[int, str]]) -> tuple[int, str | None, int, int, int]:
    """How many lines precede the data, the delimiter, the places of word and count, and the number of columns."""
    for above, (_, line) in enumerate(lines[:HEADER_WITHIN], 1):
        for delimiter in _DELIMITERS:
            cells = _cells(line, delimiter)
            if len(columns := roles_of(cells, _HEADERS)) == 2 and (delimiter or not re.search(r"[\t;,|]", line)):
                return above, delimiter, cells.index(columns["word"]), cells.index(columns["count"]), len(cells)
    some = lines[:: max(1, len(lines) // 200)]
    for delimiter in _DELIMITERS:
        pairs = [cells for _, line in some if len(cells := _cells(line.rstrip(delimiter), delimiter)) == 2]
        first, second = (sum(_is_number(cells[at]) for cells in pairs) for at in (0, 1))
        if 2 * max(first, second) > len(some):
            return (0, delimiter, 1, 0, 2) if first > second else (0, delimiter, 0, 1, 2)
    raise InputError(f"{path}: not a list of words and counts. Head two of its columns word and count.")


def _from_lines(path: Path, text: str) -> Iterator[tuple[str, int | None]]:
    lines = [(at, line) for at, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip(" \t;,\x1a\u3000")]
    above, delimiter, word, count, width = _layout(path, lines)
    header = lines[above - 1][1] if above else None
    for at, line in lines[above:]:
        if line == header:
            continue
        cells = _cells(line, delimiter)
        cell = cells[count] if len(cells) > max(word, count) and not any(cells[width:]) else "?"
        if cell.isascii() and cell.isdecimal() and len(cell) < 18:
            yield cells[word], int(cell)
        elif (value := number(cell, delimiter == ";", count=True)) is None:
            raise InputError(f"{path}, line {at}: expected a word and its count, not {line[:60]!r}.")
        else:
            yield cells[word], whole_count(value, f"{path}, line {at}")


def check_corpus(paths: Sequence[Path], language: str) -> list[Path]:
    """The files to count, each once."""
    if paths and language == "ja" and not all(map(importlib.util.find_spec, ("fugashi", "unidic_lite"))):
        raise InputError("Counting Japanese needs fugashi and unidic-lite. Install jcbench[probe].")
    files: dict[Path, Path] = {}
    for path in paths:
        inside = sorted(path.rglob("*")) if path.is_dir() else [path]
        shown = [file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts)]
        if not (found := {file.resolve(): file for file in shown if file.is_file()}):
            raise InputError(f"{path}: {'the folder has no files' if path.is_dir() else 'no such file'}.")
        files |= found
    return list(files.values())


def count_corpus(files: Sequence[Path], language: str, words: Collection[str]) -> Counts:
    """Counts only `words`, so that memory does not grow with the corpus.

    A Japanese word may span several morphemes (金管 + 楽器), but starts and ends where they do.
    """
    wanted = {folded(word) for word in words}
    starts = {word[:end] for word in wanted for end in range(1, len(word))} if language == "ja" else set()
    split = _morphemes() if language == "ja" else _english_words
    counts: Counter[str] = Counter()
    for line in (line for file in files for line in _corpus_lines(file)):
        tokens = split(line)
        counts.update(filter(wanted.__contains__, tokens))
        for following, run in enumerate(tokens if starts else (), 1):
            while run in starts and following < len(tokens):
                run, following = run + tokens[following], following + 1
                if run in wanted:
                    counts[run] += 1
    if not counts:
        raise InputError(f"{listing(files, 3)}: no keyword occurs there. Is the text in the language '{language}'?")
    return counts


def _english_words(line: str) -> list[str]:
    return [word.removesuffix("'s") for word in _WORD.findall(folded(line).replace("’", "'"))]


def _morphemes() -> Callable[[str], list[str]]:
    import fugashi
    import unidic_lite

    tagger = fugashi.GenericTagger(f'-r "{Path(unidic_lite.DICDIR, "mecabrc")}" -d "{unidic_lite.DICDIR}" -Owakati')

    def split(line: str) -> list[str]:
        parts = re.findall(rf"[^。]{{1,{_LONGEST_LINE}}}。?", folded(line))
        return [token for part in parts for token in tagger.parse(part).split()]

    return split


def _corpus_lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        try:
            for line in io.TextIOWrapper(file, encoding="utf-8-sig"):
                if "\0" in line:
                    raise UnicodeError
                yield line
        except UnicodeError:
            raise InputError(f"{path}: not UTF-8 text. A corpus is plain text, which may be compressed.") from None
