"""Gives every input a name of its own in the output folder, and the same one on each run."""

import hashlib
import os
import unicodedata
from collections import Counter
from pathlib import Path

from facsfast.batch.finding import Input
from facsfast.batch.records import Origin, Record
from facsfast.batch.summary import SUMMARY

_OTHER_TABLES = (".events", ".blinks", ".landmarks")


def assign_names(inputs: list[Input], folder: Path) -> list[tuple[Path, Record | None]]:
    """For each, a path within `folder` without an ending, and its record from an earlier run."""
    choices = list(map(_choices, inputs))
    named: dict[int, tuple[Path, Record | None]] = {}
    taken, recorded = {SUMMARY}, set()
    for is_own in (_has_path_of, _was_moved_to):
        for index, names in enumerate(choices):
            for name in names:
                if index in named or _key(name) in taken:
                    continue
                if record := Record.read(folder / name):
                    recorded.add(_key(name))
                    if is_own(record, inputs[index]):
                        named[index] = name, record
                        taken.add(_key(name))
    taken |= recorded
    for level in zip(*choices, strict=True):
        waiting = {index: name for index, name in enumerate(level) if index not in named}
        wanted = Counter(map(_key, waiting.values()))
        for index, name in waiting.items():
            key = _key(name)
            if wanted[key] == 1 and key not in taken and not key.endswith(_OTHER_TABLES):
                named[index] = name, None
                taken.add(key)
    return [named.get(index, (names[-1], None)) for index, names in enumerate(choices)]


def _choices(given: Input) -> list[Path]:
    path = given.footage.path
    stem, parent = _shortened(given.name.name, 170), _shortened(path.parent.name, 40)
    kind = "frames" if given.footage.is_sequence else _shortened(path.suffix, 8)
    mark = hashlib.sha256(os.fsencode(path)).hexdigest()[:10]
    names = stem, f"{parent}-{stem}", f"{stem}-{kind}", f"{parent}-{stem}-{kind}", f"{stem}-{mark}"
    return [given.name.parent / name for name in names]


def _shortened(name: str, most_bytes: int) -> str:
    """So that the longest name, with any ending, fits a file system's 255 bytes."""
    encoded = os.fsencode(name)
    if len(encoded) > most_bytes:
        name = encoded[:most_bytes].decode(errors="ignore")
    return name.lstrip(".") or "_"


def _key(name: Path) -> str:
    """Many file systems ignore case, and how an accent is spelt."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def _has_path_of(record: Record, given: Input) -> bool:
    return record.input.path == str(given.footage.path)


def _was_moved_to(record: Record, given: Input) -> bool:
    try:
        return Origin.of(given.footage).bytes == record.input.bytes and not os.path.exists(
            record.input.path
        )
    except OSError, ValueError:
        return False
