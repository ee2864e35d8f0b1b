"""What can be coded: a picture, a video, or numbered pictures that are a video's frames."""

from __future__ import annotations

import hashlib
import re
import warnings
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median_low
from typing import TYPE_CHECKING

from facsfast.files import is_picture
from facsfast.spans import WHOLE, Span, within

if TYPE_CHECKING:
    from facsfast.video.decoding import Frame

USUAL_FPS = 25.0

NUMBER_MARK = re.compile(r"%\d*d")


@dataclass(frozen=True)
class Footage:
    path: Path
    """A file, a folder of frames, or a pattern for them such as ``take/frame_%04d.png``."""
    fps: float | None = None
    """Of numbered pictures. A video has its own times."""

    def __post_init__(self) -> None:
        checked_rate(self.fps)

    @cached_property
    def is_sequence(self) -> bool:
        numbered = is_picture(self.path) and NUMBER_MARK.search(self.path.name)
        return self.path.is_dir() or bool(numbered and not self.path.exists())

    @cached_property
    def is_still(self) -> bool:
        return is_picture(self.path) and not self.is_sequence

    @property
    def is_video(self) -> bool:
        return not (self.is_still or self.is_sequence)

    def files(self) -> list[Path]:
        if not self.is_sequence:
            return [self.path]
        if self.path.is_dir():
            files = pictures_in(self.path)
        else:
            name = re.compile(r"\d+".join(map(re.escape, NUMBER_MARK.split(self.path.name))))
            files = [each for each in pictures_in(self.path.parent) if name.fullmatch(each.name)]
        if not files:
            raise ValueError(f"{self.path}: there are no pictures there")
        return files

    @cached_property
    def digest(self) -> str:
        """A file's SHA-256; of several, that of theirs end to end."""
        digests = [file_digest(path) for path in self.files()]
        if self.is_sequence:
            return hashlib.sha256("".join(digests).encode()).hexdigest()
        return digests[0]

    def frames(
        self, span: Span = WHOLE, threads: int = 1, notify: Callable[[str], None] = warnings.warn
    ) -> Generator[Frame]:
        """`notify` is told of damage."""
        from facsfast.video.decoding import Frame, Video
        from facsfast.video.stills import read_picture

        if self.is_video:
            with Video(self.path, threads, notify) as video:
                yield from (each for each in video.frames(span) if within(each.time, span))
            return
        files, picture, causes = self.files(), None, list[str]()
        times = [step / (self.fps or USUAL_FPS) for step in _steps_of(files)]
        for number, (file, time) in enumerate(zip(files, times, strict=True), 1):
            if not within(time, span):
                continue
            try:
                picture, intact = read_picture(file), True
            except ValueError as error:
                if picture is None:
                    raise
                intact = False
                causes.append(str(error))
            yield Frame(picture, time, intact, number, times[-1])
        if causes:
            notify(f"{self.path}: {len(causes):,} frames go uncoded, from {causes[0]}")


def checked_rate(fps: float | None) -> float | None:
    if fps is not None and not 1 <= fps <= 10_000:
        raise ValueError(f"{fps:g} is not a frame rate from 1 to 10,000")
    return fps


def _steps_of(files: list[Path]) -> list[int]:
    """Frames from the first to each. A gap in their numbers is a gap in time."""
    numbers = [int(["0", *re.findall(r"\d+", file.stem)][-1]) for file in files]
    steps = [after - before for before, after in pairwise(numbers)]
    if not steps or min(steps) <= 0:
        return list(range(len(files)))
    usual = median_low(steps)
    return list(accumulate((max(round(step / usual), 1) for step in steps), initial=0))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def natural_order(path: Path) -> list[str | int]:
    """So that 9.png comes before 10.png."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [*(int(part) if index % 2 else part for index, part in enumerate(parts)), -1, path.name]


def pictures_in(folder: Path) -> list[Path]:
    found = (path for path in folder.iterdir() if is_picture(path))
    return sorted((path for path in found if not path.name.startswith(".")), key=natural_order)
