"""A user's file as text, in whichever encoding it was saved."""

import re
from itertools import islice
from pathlib import Path

import chardet

from ..errors import InputError
from .limits import check_file

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp932", "cp1252")
_WIDE_STARTS = (b"\0", b"\xfe", b"\xff")
_NOT_ASCII = re.compile(rb"[\x80-\xff][@-\xff]*")


def read_bytes(path: Path, most: int = -1) -> bytes:
    check_file(path)
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def read_text(path: Path) -> str:
    return decoded(path)[0]


def decoded(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding: Unicode, or Shift_JIS or Windows-1252 as Excel writes them."""
    data, way_out = read_bytes(path), "Save it as UTF-8 text (in a spreadsheet, 'CSV UTF-8')."
    detected = chardet.detect(_telling(data), include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    encoding = encoding or detected or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is damaged, or in an unknown encoding. {way_out}") from None
    if "\0" in text:
        raise InputError(f"{path}: not a text file. {way_out}")
    return text.removeprefix("\ufeff"), encoding


def _telling(data: bytes) -> bytes:
    """What tells encodings apart: all of a wide one, or else the words that are not ASCII, which may be few."""
    if data.startswith(_WIDE_STARTS):
        return data
    return b" ".join(dict.fromkeys(found[0] for found in islice(_NOT_ASCII.finditer(data), 2000)))


def storable(text: str) -> str:
    """Text without lone surrogates, which JSON can carry and no database or terminal accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
