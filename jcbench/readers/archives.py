"""ZIP archives, which workbooks and Inspect logs are, opened within the limits."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from . import limits

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_STEP = 4096  # small, since a part can unpack to far more than its header says


class Archive:
    def __init__(self, path: Path, file: zipfile.ZipFile) -> None:
        self._path, self._file = path, file
        sizes = [part.file_size for part in file.infolist()]
        limits.check_bytes(f"{path}: it unpacks to", sum(sizes), limits.UNPACKED_BYTES)
        limits.check_bytes(f"{path}: a part of it unpacks to", max(sizes, default=0), limits.PART_BYTES)
        self.names: list[str] = list(dict.fromkeys(file.namelist()))

    def read(self, name: str) -> bytes:
        """Of two parts with one name, the later."""
        if self._file.getinfo(name).compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            raise InputError(f"{self._path}: {name} is packed by a method that neither Excel nor Inspect uses.")
        with self._file.open(name) as part:
            return b"".join(iter(lambda: part.read(_STEP), b""))


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    limits.check_file(path)
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(path, file)
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, OSError, RuntimeError) as error:
        raise InputError(f"{path}: the archive is damaged, cut short or locked ({error}).") from None
