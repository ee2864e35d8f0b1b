"""Upright frames and their true times, from a local video file."""

import errno
import math
import os
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain, dropwhile
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

import av
from av.container import InputContainer

from facsfast.spans import WHOLE, Span, reaches
from facsfast.video.clock import Clock
from facsfast.video.interlacing import deinterlaced
from facsfast.video.packets import Packets, Skipped
from facsfast.video.picture import LARGEST_FRAME_PIXELS, Picture
from facsfast.video.upright import Straightener

_LAST_FEW = 4  # frames; the one that a cut spoils is among them, if they are reordered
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
    number: int
    """From 1."""
    duration: float
    """Of the whole video, as its header states; infinite if it does not."""


def open_local(path: Path) -> InputContainer:
    """The whitelist also stops a playlist in the file from opening a network address."""
    options = {"protocol_whitelist": "file", "max_pixels": str(LARGEST_FRAME_PIXELS)}
    return av.open(f"file:{path}", options=options)


def moving_pictures(container: InputContainer) -> list[av.VideoStream]:
    cover_art = av.stream.Disposition.attached_pic
    return [each for each in container.streams.video if not each.disposition & cover_art]


class Video:
    """Iterates once over its frames.

    A picture views the decoder's memory and keeps it alive. After the last frame, `notify` is
    told of any damage, and where a file that was cut short stops.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        threads: int = 1,
        notify: Callable[[str], None] = warnings.warn,
    ) -> None:
        self.path, self._notify = Path(path), notify
        if self.path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "Is a folder, not a video file", str(path))
        if self.path.stat().st_size == 0 and self.path.is_file():
            raise VideoError(f"{path}: the file is empty")
        self._threads = threads
        self._open()

    def _open(self) -> None:
        try:
            self._container = open_local(self.path)
        except av.FFmpegError as error:
            if isinstance(error, PermissionError):
                raise
            raise VideoError(
                f"{self.path}: not a video file, or damaged or cut short before its index "
                f"({error.strerror})"
            ) from None
        try:
            self._stream = self._choose_stream()
        except VideoError:
            self._container.close()
            raise
        decoder = self._stream.cctx
        decoder.thread_type = "AUTO"
        decoder.thread_count = self._threads if decoder.width * decoder.height > _SMALL_FRAME else 1
        self._packets = Packets(self._container, self._stream, str(self.path))
        self._broken = False  # whether the decoder has refused a packet since its last frame

    def _choose_stream(self) -> av.VideoStream:
        streams = moving_pictures(self._container)
        if not streams or self._container.format.name in _TEXT_FORMATS:
            raise VideoError(f"{self.path}: not a video file (it holds no video stream)")
        stream = streams[0]
        if stream.cctx is None:
            raise VideoError(f"{self.path}: there is no decoder for its video format")
        stretch = max(stream.sample_aspect_ratio or 1, 1)
        if stream.cctx.width * stream.cctx.height * stretch > LARGEST_FRAME_PIXELS:
            raise VideoError(f"{self.path}: its frames are larger than 8192 x 8192 pixels")
        return stream

    @property
    def expected_frames(self) -> int | None:
        """The header's estimate, which is good enough only for a progress bar."""
        duration, rate = self._container.duration, self._stream.average_rate
        estimate = round(duration * rate / av.time_base) if duration and rate else None
        return self._stream.frames or estimate

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, span: Span = WHOLE) -> Iterator[Frame]:
        """Some of those before the span may come too."""
        skipped, decoded = self._decoded_from(span[0])
        duration = (self._container.duration or math.inf) / av.time_base
        straighten = Straightener(self._stream)
        number, time, spoilt, first_spoilt = 0, 0.0, 0, (0, 0.0)
        for frame, (time, intact, number) in deinterlaced(self._timed(decoded, skipped)):
            if reaches(time, span[1]):
                break
            if not intact and reaches(time, span[0]):
                spoilt, first_spoilt = spoilt + 1, first_spoilt if spoilt else (number, time)
            yield Frame(straighten(frame), time, intact, number, duration)
        if number == 0:
            raise VideoError(f"{self.path}: it holds no frame that can be decoded")
        ended = not reaches(time, span[1])
        only_the_end = ended and first_spoilt[0] > max(number - _LAST_FEW, 0)
        if spoilt and not only_the_end:
            where = f"{first_spoilt[1]:.2f} s"
            self._notify(f"{self.path}: damaged from {where}; {spoilt:,} frames go uncoded")
        if ended and (self._packets.cut_short or self._broken or only_the_end):
            self._notify(f"{self.path}: cut short; it stops at frame {number:,}, {time:.2f} s")

    def _timed(
        self, decoded: Iterator[av.VideoFrame], skipped: Skipped | None
    ) -> Iterator[tuple[av.VideoFrame, tuple[float, bool, int]]]:
        step = float(1 / (self._stream.guessed_rate or Fraction(25)))
        tick = float(self._stream.time_base or 0)
        clock = Clock(step, skipped and skipped.origin * tick)
        # AVI stores no presentation times, and FFmpeg's guess at them is out of order.
        by_decoding_time = self._container.format.name == "avi"
        number, intact = skipped.frames if skipped else 0, True
        for frame in decoded:
            ticks = frame.dts if by_decoding_time else frame.pts
            # Damage spreads through predicted frames until the next key frame.
            intact = (frame.key_frame or (intact and not self._broken)) and not frame.is_corrupt
            self._broken, number = False, number + 1
            time = clock.advance(None if ticks is None else ticks * tick)
            yield frame, (time, intact, number)

    def _decoded_from(self, start: float) -> tuple[Skipped | None, Iterator[av.VideoFrame]]:
        skipped = self._packets.skip(start) if self.path.is_file() else None
        if skipped is None or not skipped.frames:
            return None, self._decoded()
        decoded = dropwhile(lambda frame: (frame.pts or 0) < skipped.first, self._decoded())
        first = next(decoded, None)
        if first is not None and first.pts == skipped.first:
            return skipped, chain([first], decoded)
        # Where a picture is refreshed by degrees, a key frame is not whole in itself.
        self._container.close()
        self._open()
        return None, self._decoded()

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in chain(self._packets, [None]):
            try:
                yield from self._stream.decode(packet)
            except av.FFmpegError:
                self._broken = True

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._container.close()
