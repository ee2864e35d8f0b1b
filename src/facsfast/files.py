"""Kinds of file, and writing so that none is left half done or runs in a spreadsheet."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_PICTURES = {".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _PICTURES


@contextmanager
def atomic_file(path: Path, binary: bool = False) -> Iterator[IO[Any]]:
    """The file gets its name once the block has ended without an error. Text is UTF-8."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "Is a folder", str(path))
    partial = path.with_name(f".facsfast-{os.urandom(6).hex()}.partial")
    try:
        with (
            partial.open("xb")
            if binary
            else partial.open("x", encoding="utf-8", errors="backslashreplace", newline="")
        ) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def make_folder(path: str | os.PathLike[str]) -> Path:
    """A folder to write in. Made before long work, so that a bad path costs no time."""
    folder = Path(path)
    if folder.is_file():
        raise ValueError(f"{folder}: the output needs a folder, and this is a file")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, "Cannot write in this folder", str(folder))
    return folder


def cause_of(error: Exception) -> str:
    """In one line, which starts with the file if the error names one."""
    if isinstance(error, OSError) and error.strerror:
        name = error.filename2 or error.filename
        return f"{name}: {error.strerror}" if name else error.strerror
    if isinstance(error, OSError | ValueError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
