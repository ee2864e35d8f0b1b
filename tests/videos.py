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
    options=None,
    rate=25,
    beep_at=None,
    **tags,
):
    """`turn` is the degrees anticlockwise that a player must apply before `mirror`.

    With `beep_at`, in seconds, it has sound.
    """
    with av.open(path, "w") as container:
        container.metadata.update(tags)
        quality = {"crf": "12"} if codec in ("h264", "libx265") else {}
        stream = container.add_stream(codec, rate, quality | (options or {}))
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        stream.cctx.time_base = Fraction(1, 1000)
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        if turn or mirror:
            stream.set_display_rotation(turn, hflip=mirror)
        if beep_at is not None:
            _add_beep(container, beep_at, len(frames) / rate)
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame.pts = (
                round(1000 * index / rate) if milliseconds is None else int(milliseconds[index])
            )
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def _add_beep(container, start, length):
    times = np.arange(int(8000 * length)) / 8000
    wave = 9000 * np.sin(3000 * times) * ((times >= start) & (times < start + 0.1))
    stream = container.add_stream("pcm_s16le", 8000, layout="mono")
    for first in range(0, len(wave), 400):
        piece = av.AudioFrame.from_ndarray(
            wave[None, first : first + 400].astype("i2"), layout="mono"
        )
        piece.rate, piece.pts = 8000, first
        container.mux(stream.encode(piece))


def repeated(clip, times, path, **options):
    """Copies the packets end to end, which is far quicker than encoding."""
    with av.open(path, "w", options=options) as output:
        for turn in range(times):
            with av.open(clip) as source:
                stream = source.streams.video[0]
                if turn == 0:
                    copy = output.add_stream_from_template(stream)
                for packet in source.demux(stream):
                    if packet.dts is not None:
                        packet.pts += turn * stream.duration
                        packet.dts += turn * stream.duration
                        packet.stream = copy
                        output.mux(packet)
    return path
