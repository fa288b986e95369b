"""How large and how deeply nested an input may be. Each limit is far above real use."""

from pathlib import Path

from ..errors import InputError

FILE_BYTES = 1_000_000_000
UNPACKED_BYTES = 2_000_000_000  # all the parts of an archive, or the columns of a Parquet file
TOML_BYTES = 2_000_000
PART_BYTES = 500_000_000
CELLS = 50_000_000  # of a Parquet file, or a sheet's filled rows by its filled columns
NESTING = 100


def check_file(path: Path, limit: int | None = None) -> None:
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    check_bytes(f"{path}: the file takes", size, limit or FILE_BYTES)


def check_bytes(subject: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{subject} {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. Split it.")


def check_cells(place: str, rows: int, columns: int) -> None:
    if rows * columns > CELLS:
        raise InputError(
            f"{place}: {rows:,} rows by {columns:,} columns is more than the limit of {CELLS:,} cells. "
            "Delete stray cells, or split it."
        )
