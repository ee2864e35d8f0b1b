"""From the paths that a user gives to the footage in them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facsfast.batch.records import RECORD
from facsfast.files import is_picture
from facsfast.footage import NUMBER_MARK, USUAL_FPS, Footage, checked_rate, natural_order
from facsfast.video.stills import open_picture

_VIDEO = re.compile(
    r"\.(3g[p2]|asf|avi|divx|dv|f[4l]v|gif|h?26[45]|hevc|m2t|m2ts|m[24]v|mjpe?g|mkv|mod|mov|mp4|mpe?g"
    r"|mts|mxf|og[mv]|qt|rm|rmvb|tod|ts|vob|webm|wmv|y4m)"
)
_OWN_OUTPUT = re.compile(r"(.*)\.(crops|(overlay|view)(\.kept\d+)?\.mp4)")
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL)
_FEWEST_FRAMES, _PAIRS_COMPARED = 5, 7
# Of white, between neighbours' thumbnails: real clips gave up to 0.02, and posed sets from 0.03.
_FILMED_CHANGE = 0.025


@dataclass(frozen=True)
class Input:
    label: Path
    """As the user would write it."""
    footage: Footage
    """With a full path."""
    name: Path
    """What its outputs should be called: its stem, under its subfolders."""
    fault: OSError | ValueError | None = None
    note: str = ""
    """What was assumed."""


def full_path(path: Path) -> Path:
    """A link to a file keeps its own name."""
    if path.name in ("", ".."):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)


@dataclass(frozen=True)
class Finder:
    fps: float | None = None
    stills: bool = False

    def __post_init__(self) -> None:
        if self.stills and self.fps is not None:
            raise ValueError("numbered pictures are either stills or frames with a rate, not both")
        checked_rate(self.fps)

    def find(self, paths: Iterable[Path]) -> list[Input]:
        found: dict[Path, Input] = {}
        for path in paths:
            for each in self._in_folder(path) if os.path.isdir(path) else [self._one(path, path)]:
                found.setdefault(each.footage.path, each)
        return list(found.values())

    def _one(self, path: Path, top: Path, fault: OSError | ValueError | None = None) -> Input:
        footage = Footage(full_path(path))
        name = Path(footage.path.name) if path == top else path.relative_to(top)
        if not footage.is_sequence:
            return Input(path, footage, name.with_name(name.stem), fault)
        if not os.path.isdir(path):
            stem = NUMBER_MARK.sub("", name.stem).strip(" ._-")
            name = name.with_name(stem or footage.path.parent.name or "frames")
        note = "" if self.fps else f"its pictures are taken as frames, {USUAL_FPS:g} a second"
        return Input(path, Footage(footage.path, self.fps), name, fault, note)

    def _in_folder(self, top: Path) -> list[Input]:
        empty = ValueError("the folder holds no videos or pictures")
        return list(self._walk(top, top, set())) or [self._one(top, top, empty)]

    def _walk(self, folder: Path, top: Path, above: set[str]) -> Iterator[Input]:
        if (real := os.path.realpath(folder)) in above:
            return
        try:
            entries = sorted(folder.iterdir(), key=natural_order)
        except OSError as error:
            yield self._one(folder, top, error)
            return
        pictures = []
        for path in entries:
            if path.name.startswith(".") or _is_own_output(path):
                continue
            if path.is_dir():
                yield from self._walk(path, top, above | {real})
            elif is_picture(path):
                pictures.append(path)
            elif _VIDEO.fullmatch(path.suffix.lower()):
                yield self._one(path, top)
        yield from self._grouped(pictures, top)

    def _grouped(self, pictures: list[Path], top: Path) -> Iterator[Input]:
        """Each still, and each sequence by its folder or its pattern."""
        groups = defaultdict[str, dict[Path, int]](dict)
        for path in pictures:
            if parts := _NUMBERED.fullmatch(path.name):
                groups[f"{parts[1]}%d{parts[3]}"][path] = int(parts[2])
            else:
                yield self._one(path, top)
        for pattern, numbers in groups.items():
            first, *rest = files = list(numbers)
            doubtful = not (self.stills or self.fps) and _run_on(list(numbers.values()))
            if (self.fps and rest) or (doubtful and _look_filmed(files)):
                yield self._one(
                    first.parent if files == pictures else first.with_name(pattern), top
                )
            else:
                note = f"it and the next {len(rest):,} are taken as stills; frames need an fps"
                yield replace(self._one(first, top), note=note * doubtful)
                yield from (self._one(path, top) for path in rest)


def _is_own_output(path: Path) -> bool:
    found = _OWN_OUTPUT.fullmatch(path.name)
    signs = [f"{found[1]}.{ending}" for ending in (RECORD, "view.html", "html")] if found else []
    return any(os.path.exists(path.with_name(sign)) for sign in signs)


def _run_on(numbers: list[int]) -> bool:
    return len(numbers) >= _FEWEST_FRAMES and bool(np.median(np.diff(numbers)) == 1)


def _look_filmed(files: list[Path]) -> bool:
    """A camera numbers its photographs too, but neighbours among those differ more."""
    firsts = np.unique(np.linspace(0, len(files) - 2, _PAIRS_COMPARED).astype(int))
    return bool(np.median([_change(*files[i : i + 2]) for i in firsts]) < _FILMED_CHANGE)


def _change(*pair: Path) -> float:
    sizes, thumbnails = set(), []
    try:
        for path in pair:
            with open_picture(path) as image:
                sizes.add(image.size)
                image.draft("L", (64, 64))
                thumbnails.append(np.asarray(image.convert("F").resize((64, 64))))
    except OSError, ValueError:
        return 1
    white = max(float(np.max(thumbnails)), 1)
    return float(np.abs(np.subtract(*thumbnails)).mean()) / white if len(sizes) == 1 else 1
