"""The record beside a file's outputs: what made them, from what, and whether they still hold."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from facsfast.footage import Footage
from facsfast.settings import Settings

RECORD = "facsfast.json"

_FORMAT = 1
_LARGEST_BYTES = 64 << 20


def output_path(destination: Path, ending: str) -> Path:
    return destination.with_name(f"{destination.name}.{ending}")


@dataclass(frozen=True)
class Recipe:
    version: str
    model_sha256: str
    model_file: str | None = field(compare=False)
    settings: Settings


@dataclass(frozen=True)
class Origin:
    path: str
    fps: float | None
    bytes: int
    stamp: str
    """Of sizes and times, which change whenever the content may have."""
    sha256: str | None = None
    """A pipe has none."""

    @classmethod
    def of(cls, footage: Footage) -> Self:
        states = [path.stat() for path in footage.files()]
        marks = repr([(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in states])
        stamp = hashlib.sha256(marks.encode()).hexdigest()[:16]
        return cls(str(footage.path), footage.fps, sum(each.st_size for each in states), stamp)

    def is_same_as(self, other: Self) -> bool:
        """The same file, edited or moved."""
        return self.path == other.path or self.sha256 == other.sha256


@dataclass(frozen=True)
class Record:
    recipe: Recipe
    input: Origin
    instruction_set: str
    exports: list[str]
    outputs: dict[str, dict[str, Any]]
    """By ending: ``bytes`` and ``sha256``; nothing for a folder."""
    frames: int
    notes: list[str]
    summary: dict[str, list[Any]]

    @classmethod
    def read(cls, destination: Path) -> Self | None:
        """None if there is none that can be understood."""
        try:
            with output_path(destination, RECORD).open("rb") as file:
                fields = json.loads(file.read(_LARGEST_BYTES))
            if fields.pop("format") != _FORMAT or any("/" in key for key in fields["outputs"]):
                return None
            recipe = fields.pop("recipe")
            recipe["settings"] = Settings(**recipe["settings"])
            return cls(Recipe(**recipe), Origin(**fields.pop("input")), **fields)
        except OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError:
            return None

    def to_json(self) -> str:
        return json.dumps({"format": _FORMAT, **asdict(self)}, indent=1, allow_nan=False) + "\n"

    def outputs_stand(self, destination: Path) -> bool:
        """An ELAN file is there to be edited, so any size will do."""
        paths = {ending: output_path(destination, ending) for ending in self.outputs}
        return all(map(os.path.exists, paths.values())) and all(
            paths[ending].stat().st_size == written["bytes"]
            for ending, written in self.outputs.items()
            if written and ending != "eaf"
        )
