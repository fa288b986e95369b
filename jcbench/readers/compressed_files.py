"""Files that may be compressed."""

import bz2
import gzip
import lzma
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from . import limits

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_STEP = 1 << 20


def plain_name(path: Path) -> str:
    return path.stem if path.suffix.lower() in _OPENERS else path.name


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short: {error}"
        raise InputError(f"{path}: cannot be read ({cause}).") from None


def copy_within_limit(file: IO[bytes], copy: Path, name: object) -> None:
    with copy.open("wb") as target:
        while block := file.read(_STEP):
            target.write(block)
            limits.check_bytes(f"{name}: it unpacks to over", target.tell(), limits.FILE_BYTES)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or an unpacked copy. Errors about the copy name the original."""
    limits.check_file(path)
    if plain_name(path) == path.name:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="jcbench-") as folder:
        copy = Path(folder, plain_name(path))
        with opened(path) as file:
            copy_within_limit(file, copy, path)
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None
