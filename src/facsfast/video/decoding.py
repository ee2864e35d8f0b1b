"""Upright frames and their true times, from a local video file."""

import errno
import os
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import numpy as np
from numpy.typing import NDArray

from facsfast.video.picture import Picture, yuv_mix

LARGEST_FRAME_PIXELS = 8192 * 8192

_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)}
# FFmpeg draws these text formats as pictures, so that any .txt file would pass for a video.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_BT709, _FULL_RANGE = 1, 2


class VideoError(ValueError):
    """A file that cannot be read as video. The message names the file and the cause."""


class Video:
    """Iterates once over ``(picture, seconds from the first frame)``.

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
                metadata_errors="replace",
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
        self._stream.thread_type = "AUTO"
        self._stream.codec_context.thread_count = threads

    def _choose_stream(self) -> av.VideoStream:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if not s.disposition & cover_art]
        if not streams or self._container.format.name in _TEXT_FORMATS:
            raise VideoError(f"{self.path}: not a video file (it holds no video stream)")
        stream = streams[0]
        if stream.codec_context is None:
            raise VideoError(f"{self.path}: there is no decoder for its video format")
        if stream.width * stream.height > LARGEST_FRAME_PIXELS:
            raise VideoError(f"{self.path}: its frames are larger than 8192 x 8192 pixels")
        return stream

    @property
    def expected_frames(self) -> int | None:
        """The header's estimate, which is good enough only for a progress bar."""
        duration, rate = self._container.duration, self._stream.average_rate
        estimate = round(duration * rate / av.time_base) if duration and rate else None
        return self._stream.frames or estimate

    def __iter__(self) -> Iterator[tuple[Picture, float]]:
        aspect = self._stream.sample_aspect_ratio or Fraction(1)
        clock = _Clock(1 / (self._stream.guessed_rate or Fraction(25)))
        count = 0
        try:
            for count, frame in enumerate(self._container.decode(self._stream), 1):  # noqa: B007
                yield _upright(frame, aspect), clock.time_of(frame)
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

    def time_of(self, frame: av.VideoFrame) -> float:
        stamp: float | None = frame.time
        if stamp is None:  # a raw stream has no stamps, only a rate
            self._last += self._step
            return self._last
        # Joined recordings start their stamps again; time carries on from the frame before.
        if self._origin is None or stamp - self._origin < self._last - 1:
            self._origin = stamp - (self._last + self._step)
        self._last = max(self._last, stamp - self._origin)
        return self._last


@cache
def _mix_for(bt709: bool, full_range: bool) -> NDArray[np.float32]:
    return yuv_mix(*((0.2126, 0.0722) if bt709 else (0.299, 0.114)), full_range)


def _upright(frame: av.VideoFrame, pixel_aspect: Fraction) -> Picture:
    turns = round(frame.rotation / 90) % 4
    if pixel_aspect != 1:
        frame = frame.reformat(width=round(frame.width * pixel_aspect))
    name = frame.format.name
    if name not in _PLANAR_YUV:
        return Picture.from_array(np.rot90(frame.to_ndarray(format="rgb24"), turns))
    y, u, v = (
        np.ndarray((p.height, p.width), np.uint8, memoryview(p), strides=(p.line_size, 1))
        for p in frame.planes
    )
    if turns:
        y, u, v = (np.rot90(plane, turns) for plane in (y, u, v))
    full_range = "j" in name or frame.color_range == _FULL_RANGE
    return Picture(y, (y, u, v), _mix_for(frame.colorspace == _BT709, full_range))
