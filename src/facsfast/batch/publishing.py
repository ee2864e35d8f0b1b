"""Outputs are made in a hidden folder, and get their names only when all are complete."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from shutil import rmtree
from typing import Any

from facsfast.batch.records import RECORD, Record, output_path
from facsfast.exports.writer import PARTIAL
from facsfast.footage import file_digest

_PREFIX = ".facsfast-work-"


@contextmanager
def work_folder(output: Path) -> Iterator[Path]:
    """It first clears away those of runs that were killed. A live run holds a lock on its own."""
    for other in output.glob(f"{_PREFIX}*/"):
        with suppress(OSError), other.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(other)
    own = output / (_PREFIX + os.urandom(6).hex())
    with own.with_suffix(".lock").open("a") as lock:
        try:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(lock, fcntl.LOCK_EX)
            own.mkdir()
            yield own
        finally:
            _remove(own)


def _remove(folder: Path) -> None:
    with suppress(OSError):  # first out of reach of any worker that still writes in it
        folder = folder.rename(folder.with_suffix(".gone"))
    rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)


def write_durably(path: Path, text: str) -> None:
    path.write_text(text, "utf-8", "backslashreplace", "")
    sync(path)


def replace_record(destination: Path, text: str, work: Path) -> None:
    write_durably(work / (RECORD + PARTIAL), text)
    (work / (RECORD + PARTIAL)).replace(output_path(destination, RECORD))


def sync(path: Path) -> None:
    """A full network disk may show only now, and a power cut must not leave an empty file."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sealed(path: Path) -> dict[str, Any]:
    """An entry for `Record.outputs`."""
    sync(path)
    return {} if path.is_dir() else {"bytes": path.stat().st_size, "sha256": file_digest(path)}


def put_aside(path: Path) -> Path:
    spare = (path.with_stem(f"{path.stem}.kept{number}") for number in count(1))
    return path.rename(next(each for each in spare if not os.path.lexists(each)))


def publish(scratch: Path, destination: Path, record: Record, earlier: Record | None) -> list[Path]:
    """Replaces the earlier outputs. Returns where it put aside what facsfast had not written.

    The frame table is the first to go and the last to come, and the record follows it.
    """
    old, new = (earlier.outputs if earlier else {}), record.outputs
    # An ELAN file that would come out as before keeps its edits.
    same = (
        "eaf" in new and old.get("eaf") == new["eaf"] and output_path(destination, "eaf").is_file()
    )
    changing = (old.keys() | new.keys()) - ({"eaf"} if same else set())
    endings = sorted(changing, key=lambda ending: (ending != "csv", ending))
    paths = {ending: output_path(destination, ending) for ending in endings}
    for ending, path in paths.items():
        if path.is_dir() and ending != "crops":
            raise IsADirectoryError(errno.EISDIR, "Is a folder", str(path))
    write_durably(scratch / (RECORD + PARTIAL), record.to_json())
    destination.parent.mkdir(parents=True, exist_ok=True)

    kept = []
    for ending, path in paths.items():
        if not os.path.lexists(path):
            continue
        known = [each[ending].get("sha256") for each in (old, new) if ending in each]
        if ending in old if path.is_dir() else path.exists() and file_digest(path) in known:
            path.rename(scratch / f"{ending}.old")
        else:
            kept.append(put_aside(path))
    output_path(destination, RECORD).unlink(missing_ok=True)
    for ending in (*(each for each in reversed(endings) if each in new), RECORD):
        (scratch / (ending + PARTIAL)).rename(output_path(destination, ending))
    rmtree(scratch, ignore_errors=True)
    return kept
