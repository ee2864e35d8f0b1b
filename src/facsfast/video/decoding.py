"""Upright frames and their true times, from a local video file."""

import errno
import os
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

import av

from facsfast.video.picture import Picture
from facsfast.video.upright import Orientation, upright

LARGEST_FRAME_PIXELS = 8192 * 8192
_SMALL_FRAME = 640 * 480  # handing one of these to a thread costs as much as it saves

# FFmpeg draws these text formats as pictures, so that any .txt file would pass for a video.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}


class VideoError(ValueError):
    """A file that cannot be read as video. The message names the file and the cause."""


class Frame(NamedTuple):
    picture: Picture
    time: float
    """Seconds from the first frame."""
    intact: bool


class Video:
    """Iterates once over its frames.

    A picture views the decoder's memory and keeps it alive.
    """

    def __init__(self, path: str | os.PathLike[str], threads: int = 1) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "Is a folder, not a video file", str(path))
        if self.path.stat().st_size == 0 and self.path.is_file():
            raise VideoError(f"{path}: the file is empty")
        try:
            # The whitelist also stops a playlist in the file from opening a network address.
            self._container = av.open(
                f"file:{self.path}",
                options={"protocol_whitelist": "file", "max_pixels": str(LARGEST_FRAME_PIXELS)},
            )
        except av.FFmpegError as error:
            if isinstance(error, PermissionError):
                raise
            raise VideoError(f"{path}: not a video file, or damaged ({error.strerror})") from None
        try:
            self._stream = self._choose_stream()
        except VideoError:
            self._container.close()
            raise
        decoder = self._stream.cctx
        decoder.thread_type = "AUTO"
        decoder.thread_count = threads if decoder.width * decoder.height > _SMALL_FRAME else 1

    def _choose_stream(self) -> av.VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if not s.disposition & cover_art]
        if not streams or self._container.format.name in _TEXT_FORMATS:
            raise VideoError(f"{self.path}: not a video file (it holds no video stream)")
        stream = streams[0]
        if stream.cctx is None:
            raise VideoError(f"{self.path}: there is no decoder for its video format")
        if stream.cctx.width * stream.cctx.height > LARGEST_FRAME_PIXELS:
            raise VideoError(f"{self.path}: its frames are larger than 8192 x 8192 pixels")
        return stream

    @property
    def expected_frames(self) -> int | None:
        """The header's estimate, which is good enough only for a progress bar."""
        duration, rate = self._container.duration, self._stream.average_rate
        estimate = round(duration * rate / av.time_base) if duration and rate else None
        return self._stream.frames or estimate

    def __iter__(self) -> Iterator[Frame]:
        aspect = float(self._stream.sample_aspect_ratio or 1)
        clock = _Clock(1 / (self._stream.guessed_rate or Fraction(25)))
        tick = float(self._stream.time_base or 0)
        # AVI stores no presentation times, and FFmpeg's guess at them is out of order.
        by_decoding_time = self._container.format.name == "avi"
        count, intact, orientation = 0, True, Orientation()
        try:
            for frame in self._container.decode(self._stream):
                if count == 0:
                    orientation = Orientation.of(frame)
                count += 1
                # Concealed damage spreads through predicted frames until the next key frame.
                intact = (intact or frame.key_frame) and not frame.is_corrupt
                ticks = frame.dts if by_decoding_time else frame.pts
                stamp = None if ticks is None else ticks * tick
                yield Frame(upright(frame, aspect, orientation), clock.advance(stamp), intact)
        except av.FFmpegError as error:
            raise VideoError(
                f"{self.path}: damaged or cut short after frame {count} ({error.strerror})"
            ) from None
        if count == 0:
            raise VideoError(f"{self.path}: it holds no frame that can be decoded")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._container.close()


class _Clock:
    """Seconds from the first frame, by the container's stamps."""

    def __init__(self, nominal_step: Fraction) -> None:
        self._step = float(nominal_step)
        self._last = -self._step
        self._origin: float | None = None

    def advance(self, stamp: float | None) -> float:
        if stamp is None:  # a raw stream has no stamps, only a rate
            self._last += self._step
            return self._last
        # Joined recordings start their stamps again; time carries on from the frame before.
        if self._origin is None or stamp - self._origin < self._last - 4 * self._step:
            self._origin = stamp - (self._last + self._step)
        self._last = max(self._last, stamp - self._origin)
        return self._last
