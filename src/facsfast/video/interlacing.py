"""One whole picture for each interlaced frame, at the time of its first field."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, count, groupby

import av
from av.filter import Graph


def deinterlaced[Tag](
    frames: Iterator[tuple[av.VideoFrame, Tag]],
) -> Iterator[tuple[av.VideoFrame, Tag]]:
    """Each keeps its tag. Progressive frames pass as they are."""
    for _, alike in groupby(frames, lambda each: (each[0].width, each[0].height, _format(each[0]))):
        for frame, tag in alike:
            if frame.interlaced_frame:
                yield from _filtered(frame, tag, alike)  # noqa: B031
            else:
                yield frame, tag


def _format(frame: av.VideoFrame) -> str:
    return frame.format.name


def _filtered[Tag](
    first: av.VideoFrame, tag: Tag, rest: Iterator[tuple[av.VideoFrame, Tag]]
) -> Iterator[tuple[av.VideoFrame, Tag]]:
    graph, tags, stamps = Graph(), deque[Tag](), count()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(None, first.width, first.height, first.format, time_base=Fraction(1, 25)),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("buffersink"),
    ).configure()

    def ready() -> Iterator[tuple[av.VideoFrame, Tag]]:
        while True:
            try:
                yield graph.vpull(), tags.popleft()
            except av.BlockingIOError, av.EOFError:
                return

    for frame, own in chain([(first, tag)], rest):
        frame.pts = next(stamps)
        tags.append(own)
        graph.vpush(frame)
        yield from ready()
    graph.vpush(None)
    yield from ready()
