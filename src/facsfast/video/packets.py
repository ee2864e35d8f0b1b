"""The compressed frames of a video stream: where they stop, and which need not be decoded."""

import math
import os
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import av
from av.container import InputContainer

type Packet = av.Packet[av.VideoStream]

_STATE_THEIR_LENGTH = {"mov", "matroska", "avi", "flv", "asf", "mxf"}
_SLACK_SECONDS = 0.5  # by which a whole file may fall short of its header
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


class Skipped(NamedTuple):
    frames: int
    origin: int
    """The stamp of the video's first frame."""
    first: int
    """The stamp of the first frame that can be decoded now."""


class Packets:
    """Iterates once. After that, `cut_short` says whether the file ended before its time."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, path: str) -> None:
        self._container, self._stream, self._path = container, stream, path
        self._format = container.format.name.partition(",")[0]
        self._rest = self._read()
        self.cut_short = False

    def __iter__(self) -> Iterator[Packet]:
        return self._rest

    def skip(self, seconds: float) -> Skipped | None:
        """Drops what lies before the last key frame up to that time, if frames can be counted
        without decoding them.
        """
        decoder = self._stream.cctx
        one_frame_each = decoder.name in ("h264", "hevc", "prores") and decoder.field_order < 2
        if not (seconds > 0 and one_frame_each and self._format in ("mov", "matroska")):
            return None
        ticks = seconds / float(self._stream.time_base or 1)
        held: list[Packet] = []
        stamps: list[int] = []
        first_key = origin = math.inf
        for packet in self._rest:
            stamp = packet.pts or 0
            first_key = min(first_key, stamp) if packet.is_keyframe else first_key
            held.append(packet)
            if packet.is_discard or stamp < first_key:
                continue
            stamps.append(stamp)
            origin = min(origin, stamp)
            if stamp - origin > ticks:
                break
            if packet.is_keyframe:
                del held[:-1]
        self._rest = chain(held, self._rest)
        if not stamps:
            return None
        first = held[0].pts or 0
        return Skipped(sum(each < first for each in stamps), min(stamps), first)

    def _read(self) -> Iterator[Packet]:
        last: Packet | None = None
        ends: dict[int, int] = {}
        try:
            for packet in self._container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None:
                    end = stamp + (packet.duration or 0)
                    ends[packet.stream_index] = max(end, ends.get(packet.stream_index, end))
                if packet.stream_index == self._stream.index and packet.size:
                    if last is not None:
                        yield last
                    last = packet  # type: ignore[assignment]
        except av.FFmpegError:
            self.cut_short = True
        if last is not None and not last.is_corrupt:
            yield last
        self.cut_short |= last is not None and (last.is_corrupt or self._falls_short(ends))

    def _falls_short(self, ends: dict[int, int]) -> bool:
        streams, stated = self._container.streams, (self._container.duration or 0) / av.time_base
        if self._format == "mpegts":
            size = os.stat(self._path).st_size
            return all(size % each for each in _TRANSPORT_PACKET_BYTES)
        if self._format == "avi":  # FFmpeg corrects the duration, but not the count
            stated = float(self._stream.frames * (self._stream.time_base or 0))
        if not (stated and ends and self._format in _STATE_THEIR_LENGTH):
            return False
        end = max(float(ticks * (streams[index].time_base or 0)) for index, ticks in ends.items())
        return end < stated - _SLACK_SECONDS
