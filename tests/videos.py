"""Writes small videos for tests."""

from fractions import Fraction

import av
import numpy as np


def write_video(
    path,
    frames,
    milliseconds=None,
    codec="h264",
    pixels="yuv420p",
    aspect=None,
    turn=0,
    mirror=False,
    **tags,
):
    """`turn` is the degrees anticlockwise that a player must apply before `mirror`."""
    with av.open(path, "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 25, {"crf": "12"} if codec == "h264" else {})
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        stream.cctx.time_base = Fraction(1, 1000)
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        if turn or mirror:
            stream.set_display_rotation(turn, hflip=mirror)
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame.pts = 40 * index if milliseconds is None else int(milliseconds[index])
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
