"""Footage that a manifest lists."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from facsfast.footage import Footage


class ChosenFace(NamedTuple):
    """One of a video's faces, as `analyze` numbers them with these settings."""

    face_id: int
    max_faces: int | None
    tracked_from: float


@dataclass(frozen=True)
class Source(Footage):
    landmarks: Path | None = None
    face: ChosenFace | None = None
    """By default, the largest."""

    def expected_frames(self) -> int:
        from facsfast.video.decoding import Video

        if not self.is_video:
            return len(self.files())
        with Video(self.path) as video:
            return video.expected_frames or 0

    def probe(self) -> None:
        """Raises `OSError` or `ValueError` if the first file's header cannot be read."""
        from facsfast.video.decoding import Video
        from facsfast.video.stills import open_picture

        with Video(self.path) if self.is_video else open_picture(self.files()[0]):
            pass
