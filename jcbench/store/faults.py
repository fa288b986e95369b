"""A damaged file, a full disk and Ctrl-C, told apart from whatever DuckDB makes of them."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import CalledProcessError

import duckdb

from ..errors import KEPT, InputError, interrupted

_FULL = ("No space left", "Disk quota exceeded", "File too large", "not enough space")
_DAMAGED = ("Corrupt database", "checksum", "Could not read enough bytes", "Could not read all bytes", "deserialize")
_HEADERS, _BLOCK = 3 << 12, 1 << 18  # bytes, in a DuckDB file


class Fault(InputError):
    """Of the file or the disk, and explained already."""


def is_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    said = error.stderr if isinstance(error, CalledProcessError) else error if isinstance(error, duckdb.Error) else ""
    return any(sign in str(said) for sign in _FULL)


def is_damage(error: BaseException) -> bool:
    if isinstance(error, duckdb.SerializationException):
        return True
    from_storage = isinstance(error, duckdb.IOException | duckdb.FatalException) or type(error) is duckdb.Error
    return from_storage and any(sign in str(error) for sign in _DAMAGED)


def damaged(path: Path) -> Fault:
    return Fault(
        f"{path}: the file is damaged or cut short, as by a copy that did not finish. It was left as it is; "
        "copy it again, or restore a backup."
    )


def not_a_database(path: Path) -> InputError:
    """Of a file that DuckDB does not know. It may be the start of one, or one that has lost its start."""
    if not (size := path.stat().st_size):
        return Fault(f"{path}: the file is empty, so not a jcbench database. Copy it again, or delete it.")
    with path.open("rb") as file:
        start = file.read(16)
    whole_blocks = size > _HEADERS and (size - _HEADERS) % _BLOCK == 0
    if start[8:12] == b"DUCK" or (whole_blocks and not start.startswith(b"SQLite")):
        return damaged(path)
    return InputError(f"{path}: not a jcbench database.")


@contextmanager
def explained(path: Path, full: str = "") -> Iterator[None]:
    """`full` is what to say of a full disk, where the database is not what is being written."""
    try:
        yield
    except Fault:
        raise
    except Exception as error:
        if interrupted(error):
            raise KeyboardInterrupt from None
        cause: BaseException | None = error
        while cause:
            if is_damage(cause):
                raise damaged(path) from None
            if is_full(cause):
                said = full or f"the disk is full. {KEPT if path.exists() else 'No database was made.'}"
                raise Fault(f"{path}: {said} Free some space, then try again.") from None
            cause = cause.__context__
        raise
