"""Writes H.264 in MP4, which every browser and player opens, with another file's sound."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from facsfast.footage import Footage
from facsfast.video.clock import Clock
from facsfast.video.decoding import moving_pictures, open_local
from facsfast.video.picture import Picture, Plane
from facsfast.video.upright import as_rgb

_TICKS, _SAMPLES = 90_000, 32_000  # a second
_BT601, _STUDIO_RANGE = 6, 1
# Without reordering, and with frequent key frames, a step backwards is quick.
_ENCODING = {"preset": "ultrafast", "crf": "24", "bf": "0", "g": "30"}


class Window:
    """Frames at one size: the first's, reduced to fit `longest_side`. Others get black bars."""

    def __init__(self, first: Picture, longest_side: int) -> None:
        scale = min(longest_side / max(first.shape), 1)
        self.rows, self.columns = (max(2 * round(side * scale / 2), 2) for side in first.shape)
        self._converter = VideoReformatter()

    def place(self, shape: tuple[int, int]) -> tuple[int, int, int, int]:
        """Left, top, width and height of a frame with so many rows and columns."""
        scale = min(self.rows / shape[0], self.columns / shape[1])
        height, width = (max(round(side * scale), 1) for side in shape)
        if self.rows - height <= 2 and self.columns - width <= 2:
            return 0, 0, self.columns, self.rows
        return (self.columns - width) // 2, (self.rows - height) // 2, width, height

    def paste(self, picture: Picture, canvas: Plane) -> None:
        left, top, width, height = self.place(picture.shape)
        rgb = as_rgb(picture, width, height, self._converter)
        canvas[top : top + height, left : left + width] = rgb


class Film:
    """`stack` closes it. Its time 0 is `start` seconds into `source`, whose sound it takes."""

    def __init__(
        self, path: Path, shape: tuple[int, int], source: Footage, start: float, stack: ExitStack
    ) -> None:
        self._output = stack.enter_context(av.open(f"file:{path}", "w", "mp4"))
        self._video = self._output.add_stream("h264", 25, _ENCODING)
        encoder = self._video.cctx
        encoder.height, encoder.width = shape
        encoder.time_base = self._video.time_base = Fraction(1, _TICKS)
        encoder.colorspace, encoder.color_range = _BT601, _STUDIO_RANGE
        encoder.thread_count = 1  # so that the bytes do not depend on the machine
        self._converter, self._start, self._stamp = VideoReformatter(), start, -_TICKS
        self._audio: av.AudioStream | None = None
        self._sound: Iterator[av.AudioFrame] = iter(())
        self._heard = 0.0
        if source.is_video and source.path.is_file():
            container = stack.enter_context(open_local(source.path))
            if container.streams.audio and container.streams.audio[0].cctx:
                options = {"aac_coder": "fast", "b": "64k"}
                self._audio = self._output.add_stream("aac", _SAMPLES, options, layout="mono")
                self._sound = _sound(container, start)

    def write(self, rgb: Plane, time: float) -> float:
        """Returns the frame's time in the film, where no two are within a millisecond."""
        self._stamp = max(round((time - self._start) * _TICKS), self._stamp + _TICKS // 1000)
        frame = self._converter.reformat(
            av.VideoFrame.from_numpy_buffer(rgb, "rgb24"),
            format="yuv420p",
            dst_colorspace="ITU601",
            dst_color_range="MPEG",
            interpolation="AREA",
            threads=1,
        )
        frame.pts, frame.time_base = self._stamp, Fraction(1, _TICKS)
        self._output.mux(self._video.encode(frame))
        while self._audio and self._heard <= self._stamp / _TICKS:
            if (piece := next(self._sound, None)) is None:
                break
            self._heard += piece.samples / _SAMPLES
            self._output.mux(self._audio.encode(piece))
        return self._stamp / _TICKS

    def finish(self) -> None:
        self._output.mux(self._video.encode(None))
        if self._audio:
            self._output.mux(self._audio.encode(None))


def _sound(container: InputContainer, start: float) -> Iterator[av.AudioFrame]:
    """Unbroken from `start` on: silence stands in for gaps and for what cannot be decoded."""
    audio, video = container.streams.audio[0], moving_pictures(container)[0]
    first_sound, first_picture = (
        float((each.start_time or 0) * (each.time_base or 0)) for each in (audio, video)
    )
    clock, tick = Clock(0.025), float(audio.time_base or 0)
    graph: Graph | None = None
    with suppress(av.FFmpegError):
        for packet in container.demux(audio):
            time = clock.advance(None if packet.pts is None else packet.pts * tick)
            time += first_sound - first_picture - start
            with suppress(av.FFmpegError):  # which also ends each round of pulls
                pieces = packet.decode() if time > -1 else []
                for piece in pieces:
                    piece.pts, piece.time_base = round(time * piece.rate), Fraction(1, piece.rate)
                    time += piece.samples / piece.rate
                    graph = graph or _resampler(piece)
                    graph.push(piece)
                while pieces and graph:
                    yield cast(av.AudioFrame, graph.pull())


def _resampler(first: av.AudioFrame) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_abuffer(
            None, first.rate, first.format, first.layout, time_base=Fraction(1, first.rate)
        ),
        graph.add("aresample", "async=1:first_pts=0"),
        graph.add("aformat", f"fltp:{_SAMPLES}:mono"),
        graph.add("abuffersink"),
    ).configure()
    return graph
