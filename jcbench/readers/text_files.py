"""A user's file as text, in whichever encoding it was saved."""

import codecs
import re
from pathlib import Path

from ..errors import InputError
from .limits import check_file

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Western accents also decode as Shift_JIS, but into lone rare kanji among Latin letters.
_JAPANESE = re.compile(r"[\u3041-\u30ff]|[\u4e00-\u9fff]{2}")
_GARBLED = re.compile(r"[\x80-\x9f\ue000-\uf8ff\ufffd]")


def read_bytes(path: Path, most: int = -1) -> bytes:
    check_file(path)
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Shift_JIS as Japanese Excel writes it."""
    data = read_bytes(path)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding.startswith("utf-8") and b"\0" in data:
        raise InputError(f"{path}: not a text file. Save it as UTF-8 text (in a spreadsheet, 'CSV UTF-8').")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    if encoding == "utf-8" and (text := _shift_jis(data)):
        return text
    raise InputError(f"{path}, line {line}: the text is neither UTF-8 nor Shift_JIS. Save the file as UTF-8.")


def _shift_jis(data: bytes) -> str | None:
    text, as_utf8 = data.decode("cp932", "replace"), data.decode("utf-8", "replace")
    damaged_utf8 = len(re.findall(r"[^\x00-\x7f\ufffd]", as_utf8)) > as_utf8.count("\ufffd")
    return text if _JAPANESE.search(text) and not _GARBLED.search(text) and not damaged_utf8 else None


def storable(text: str) -> str:
    """Text without lone surrogates, which JSON can carry and no database or terminal accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
