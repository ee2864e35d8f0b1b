"""The container of a model file: named arrays and texts under a version and a checksum."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facsfast import _core
from facsfast.files import atomic_file

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from numpy.typing import ArrayLike, NDArray


def to_bytes(mapping: Mapping[str, ArrayLike | str]) -> bytes:
    """The model file that holds `mapping`. Equal contents give equal bytes, in any order.

    A `str` is stored as UTF-8, float16 and float32 as float32, other floats as float64, and
    integers and booleans as int32. An integer that does not fit raises `ValueError`.

    Examples
    --------
    >>> to_bytes({"weights": [0.5, 2.0], "kernel": "linear"})[:8]
    b'FACSFAST'
    """
    return _core.serialize_arrays(dict(mapping))


def write_arrays(path: str | os.PathLike[str], mapping: Mapping[str, ArrayLike | str]) -> None:
    """Write `to_bytes(mapping)` to `path`. A failure leaves any old file whole."""
    contents = to_bytes(mapping)
    target = Path(os.path.realpath(path))  # write through a link, as open() would
    try:
        with atomic_file(target, binary=True) as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def read_arrays(path: str | os.PathLike[str]) -> dict[str, NDArray[Any] | str]:
    """The arrays and texts of a model file, sorted by name.

    Raises
    ------
    OSError
        If the file cannot be read; `FileNotFoundError` if there is none.
    ValueError
        If it is empty, not a model file, newer than this facsfast, over 1 GiB, truncated or
        corrupt. The message says which.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_arrays(f"{folder}/tiny.model", {"weights": [0.5, 2.0], "kernel": "linear"})
    ...     read_arrays(f"{folder}/tiny.model")
    {'kernel': 'linear', 'weights': array([0.5, 2. ])}
    """
    return _core.read_arrays(os.fsencode(path))


def read_as[Built](path: str | os.PathLike[str], build: Callable[[Any], Built], kind: str) -> Built:
    """`build` of the file's arrays. If it refuses them, the error names the file."""
    arrays = read_arrays(path)
    try:
        return build(arrays)
    except ValueError as error:
        raise ValueError(f"{path}: not a usable {kind}: {error}") from None
