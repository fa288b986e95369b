"""Writing a file that a user named."""

import os
from pathlib import Path

from ..errors import InputError
from .files import is_database


def check_writable(path: Path) -> None:
    if is_database(path):
        raise InputError(f"{path}: that is a database's name, and it would be overwritten. Choose another.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there.")


def write_file(path: Path, text: str) -> None:
    check_writable(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None
