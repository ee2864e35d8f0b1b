"""``python -m facsfast.demo CLIP.mp4`` renders a clip with known blinks, brow raises and turns.

The face is NASA's public-domain portrait of Eileen Collins, from scikit-image. She smiles in it.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from skimage.data import astronaut

from facsfast.model import Model
from facsfast.synthesis.expression import Expression, Style, pulse, render
from facsfast.synthesis.filming import to_bytes
from facsfast.synthesis.portrait import SIDE, PortraitMaker
from facsfast.video.landmarks import landmark_finder
from facsfast.video.picture import Picture

FRAME_RATE, SECONDS = 25, 10
# Start and length, in seconds.
BLINKS = [(0.8, 0.28), (3.6, 0.24), (6.0, 0.32), (9.2, 0.28)]
BROW_RAISES = [(1.8, 1.2), (7.8, 1.0)]
TURNS_LEFT, TURNS_RIGHT = [(4.1, 1.5)], [(5.8, 1.6)]
TURN = 0.28  # radians

_TIMES = np.arange(SECONDS * FRAME_RATE) / FRAME_RATE


def frames(times: NDArray[np.float64] = _TIMES) -> Iterator[NDArray[np.uint8]]:
    picture = Picture.from_array(astronaut())
    face = landmark_finder().find(picture)[0]
    portrait = PortraitMaker(Model.shipped().head.points).make(picture, face)
    curves = (
        np.sum([pulse(times, *span) for span in spans], axis=0)
        for spans in (BLINKS, BROW_RAISES, TURNS_LEFT, TURNS_RIGHT)
    )
    for closure, brows, left, right in zip(*curves, strict=True):
        turn = (0, TURN * (left - right), 0)
        expression = Expression({"AU01": 0.8 * brows, "AU02": 0.8 * brows, "AU45": closure}, turn)
        yield to_bytes(render(portrait, expression, Style()))


def write_clip(path: Path, pictures: Iterable[NDArray[np.uint8]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", FRAME_RATE, {"crf": "18"})
        stream.cctx.width = stream.cctx.height = SIDE
        for rgb in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode(None))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m facsfast.demo", description=__doc__)
    parser.add_argument("clip", type=Path)
    clip = parser.parse_args().clip
    write_clip(clip, frames())
    for what, spans in (
        ("blinks (AU45)", BLINKS),
        ("brow raises (AU01, AU02)", BROW_RAISES),
        ("head turns", TURNS_LEFT + TURNS_RIGHT),
    ):
        print(f"{clip}: {what} at", ", ".join(f"{a:.1f}-{a + b:.1f} s" for a, b in spans))
