"""Measurements on disk: a file for each source, named by all that they depend on."""

import errno
import hashlib
import os
import tempfile
import time
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from shutil import disk_usage, rmtree
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from facsfast import _core
from facsfast.corpus.sources import Source
from facsfast.files import atomic_file, make_folder
from facsfast.footage import file_digest

CacheChoice = bool | str | os.PathLike[str]
"""A folder; True for the user's cache folder; False to keep nothing."""

Vector = NDArray[Any]

_SUFFIX = ".facsfast-measured"
_KEPT_SECONDS = 30 * 86_400
_BLOCK_BYTES = 4 << 20


class Cache:
    def __init__(self, choice: CacheChoice = True) -> None:
        folder = _private_folder() if choice is True else choice
        if folder is False:
            folder = tempfile.mkdtemp(prefix="facsfast-")
            weakref.finalize(self, rmtree, folder, ignore_errors=True)
        self.folder = make_folder(folder)

    def entry(self, source: Source, settings: bytes) -> Path:
        """By content, so a moved file is found again and an edited one is not."""
        build = os.stat(_core.__file__)
        context = (
            build.st_size,
            build.st_mtime_ns,
            _core.instruction_set(),
            source.fps,
            source.face,
        )
        content = source.digest, source.landmarks and file_digest(source.landmarks)
        digest = hashlib.sha256(repr((context, content, source.is_still)).encode() + settings)
        return self.folder / (digest.hexdigest() + _SUFFIX)

    def require_room(self, size: int) -> None:
        if size > (free := disk_usage(self.folder).free):
            raise OSError(
                errno.ENOSPC,
                f"The features need about {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free; "
                "choose another cache folder",
                str(self.folder),
            )


def _private_folder() -> Path | Literal[False]:
    """The user's own, less what has lain unused for a month; False if there can be none."""
    folder = user_cache_path("facsfast", appauthor=False)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)  # the measurements describe faces
        for path in (*folder.glob(f"*{_SUFFIX}"), *folder.glob(".facsfast-*.partial")):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink(missing_ok=True)
    except OSError:
        return False
    return folder if os.access(folder, os.W_OK) else False


def store(path: Path, frames: Iterable[tuple[float, int, Vector | None]]) -> None:
    """Writes the vectors as they come, then each frame's time and person, then their number.

    The person is -1 in a frame without a vector.
    """
    index = []
    with atomic_file(path, binary=True) as file:
        for moment, person, vector in frames:
            index.append((moment, -1 if vector is None else person))
            if vector is not None:
                file.write(vector.tobytes())
        file.write(np.array(index, np.float64).tobytes() + np.int64(len(index)).tobytes())


class Measured:
    """A stored source. The vectors stay on disk; mapping them would count as memory in use."""

    def __init__(self, path: Path, width: int, dtype: type[np.generic]) -> None:
        """Raises `OSError` or `ValueError` if the file is missing or cut short."""
        self.path, self._width, self._dtype = path, width, dtype
        self._bytes = width * np.dtype(dtype).itemsize
        with path.open("rb") as file:
            end = file.seek(-8, os.SEEK_END)
            count = int(np.frombuffer(file.read(8), np.int64)[0])
            start = file.seek(end - 16 * count) if 0 < 16 * count <= end else -1
            index = np.frombuffer(file.read(max(end - start, 0)), np.float64).reshape(count, 2)
        self.times = index[:, 0]
        self.people = index[:, 1].astype(np.intp)
        """Goes up where the face becomes somebody else's."""
        self.found = self.people >= 0
        self._slots = np.cumsum(self.found) - 1
        if start != self._bytes * np.count_nonzero(self.found):
            raise ValueError(f"{path} is damaged")

    def __len__(self) -> int:
        return len(self.times)

    def read(self, frames: NDArray[np.intp]) -> Vector:
        """(len(frames), width), of frames that were found."""
        vectors = np.empty((len(frames), self._width), self._dtype)
        with self.path.open("rb", buffering=0) as file:
            for vector, slot in zip(vectors, self._slots[frames].tolist(), strict=True):
                file.seek(slot * self._bytes)
                file.readinto(vector)
        return vectors

    def blocks(self) -> Iterator[tuple[NDArray[np.intp], Vector]]:
        """Every frame that was found, with its vector, a few at a time."""
        frames, step = np.flatnonzero(self.found), max(1, _BLOCK_BYTES // self._bytes)
        for start in range(0, len(frames), step):
            yield frames[start : start + step], self.read(frames[start : start + step])
