"""The line format of WNLaMPro (Schick and Schütze 2020): id, split, keyword, relation, then the targets."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

_WORD = re.compile(r'"?(.+?) \((\w*),[^,()]*,(\d+)\)"?')
_LINE = re.compile(r'^[^\t\r\n]*\t *"?(?:test|dev)"? *\t[^\t\r\n]+\(\w*,[^,()]*,\d+\)', re.MULTILINE)


class Word(NamedTuple):
    text: str
    pos: str
    occurrences: int


class Line(NamedTuple):
    number: int
    split: str
    keyword: Word
    relation: str
    targets: list[Word]


def is_wnlampro(text: str) -> bool:
    return bool(_LINE.search(text[:20_000].replace("\r", "\n")))


def lines(path: Path, text: str) -> Iterator[Line]:
    for number, line in enumerate(text.rstrip("\x1a").splitlines(), 1):
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if not any(cells):
            continue
        words = [_WORD.fullmatch(cell) for cell in cells[2:3] + cells[4:]]
        if len(cells) < 5 or not all(words) or cells[1].strip('"') not in ("test", "dev") or not cells[3]:
            raise InputError(
                f"{path}, line {number}: not a line of WNLaMPro. Tabs part the id, test or dev, the keyword, the "
                "relation and the targets, and each word is written as in: dog (n,5.1,48210)."
            )
        keyword, *targets = (Word(found[1], found[2], int(found[3])) for found in words if found)
        yield Line(number, cells[1].strip('"'), keyword, cells[3].strip('"'), targets)
