"""A file that a manifest lists: a picture, a video, or a folder of numbered pictures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from facsfast.files import is_picture

if TYPE_CHECKING:
    from facsfast.video.decoding import Frame

FOLDER_FPS = 25.0


@dataclass(frozen=True)
class Source:
    path: Path
    landmarks: Path | None = None
    fps: float | None = None
    """Of a folder. A video has its own times."""

    @cached_property
    def is_still(self) -> bool:
        return is_picture(self.path)

    @property
    def _is_video(self) -> bool:
        return not (self.is_still or self.path.is_dir())

    def files(self) -> list[Path]:
        return pictures_in(self.path) if self.path.is_dir() else [self.path]

    def frames(self) -> Iterator["Frame"]:
        from facsfast.video.decoding import Frame, Video
        from facsfast.video.stills import read_picture

        if not self._is_video:
            for index, file in enumerate(self.files()):
                yield Frame(read_picture(file), index / (self.fps or FOLDER_FPS), True)
        else:
            with Video(self.path) as video:
                yield from video

    def expected_frames(self) -> int:
        from facsfast.video.decoding import Video

        if not self._is_video:
            return len(self.files())
        with Video(self.path) as video:
            return video.expected_frames or 0

    def probe(self) -> None:
        """Raises `OSError` or `ValueError` if the first file's header cannot be read."""
        from facsfast.video.decoding import Video
        from facsfast.video.stills import open_picture

        files = self.files()
        if not files:
            raise ValueError(f"{self.path}: the folder holds no pictures")
        with Video(self.path) if self._is_video else open_picture(files[0]):
            pass


def pictures_in(folder: Path) -> list[Path]:
    """In the order of their numbers, so that 9.png comes before 10.png."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    found = (path for path in folder.iterdir() if is_picture(path))
    return sorted((path for path in found if not path.name.startswith(".")), key=order)
