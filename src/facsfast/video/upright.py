"""A decoded frame as a player would show it."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from facsfast.video.picture import LARGEST_FRAME_PIXELS, Picture, Plane, yuv_mix

_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)}
_FULL_RANGE = 2
_LUMA_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # of red and blue, in BT.709 and BT.2020


@cache
def _mix_for(colour_space: int, full_range: bool) -> NDArray[np.float32]:
    return yuv_mix(*_LUMA_SHARES.get(colour_space, (0.299, 0.114)), full_range)


class Orientation(NamedTuple):
    """How a player turns and mirrors the stored picture."""

    transposed: bool = False
    row_step: int = 1
    column_step: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Orientation:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # Stored (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        down, across = (b, c) if transposed else (d, a)
        return cls(transposed, -1 if down < 0 else 1, -1 if across < 0 else 1)

    def apply(self, plane: Plane) -> Plane:
        turned = plane.swapaxes(0, 1) if self.transposed else plane
        return turned[:: self.row_step, :: self.column_step]


@dataclass(frozen=True, slots=True)
class _Decoded(Picture):
    frame: av.VideoFrame
    orientation: Orientation


class Straightener:
    """For the frames of one stream. It keeps its converter, which is slow to set up."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._decoder, self._converter = stream.cctx, VideoReformatter()
        self._size = stream.cctx.width, stream.cctx.height
        self._aspect = stream.sample_aspect_ratio
        self._orientation: Orientation | None = None

    def __call__(self, frame: av.VideoFrame) -> Picture:
        orientation = self._orientation = self._orientation or Orientation.of(frame)
        if self._size != (frame.width, frame.height):
            self._size = frame.width, frame.height
            self._aspect = self._decoder.sample_aspect_ratio
        width = max(round(frame.width * (self._aspect or 1)), 1)
        if width * frame.height > LARGEST_FRAME_PIXELS:
            raise ValueError("its frames grow larger than 8192 x 8192 pixels")
        stored = frame.format
        planar, coloured = stored.name in _PLANAR_YUV, len(stored.components) > 2
        if planar or (coloured and not stored.is_rgb):
            wanted = stored.name if planar else "yuv420p"
        else:
            wanted = "rgb24" if coloured or stored.has_palette else "gray"
        mix = _mix_for(frame.colorspace, "yuvj" in stored.name or frame.color_range == _FULL_RANGE)
        if (wanted, width) != (stored.name, frame.width):
            frame = self._converter.reformat(frame, width, frame.height, wanted, threads=1)
        if not wanted.startswith("yuv"):
            return Picture.from_array(orientation.apply(frame.to_ndarray()))
        y, u, v = (
            orientation.apply(
                np.ndarray((p.height, p.width), np.uint8, memoryview(p), strides=(p.line_size, 1))
            )
            for p in frame.planes
        )
        return _Decoded(y, (y, u, v), mix, frame, orientation)


def as_rgb(picture: Picture, columns: int, rows: int, converter: VideoReformatter) -> Plane:
    """The whole picture at that size, as bytes."""
    if isinstance(picture, _Decoded):
        frame, orientation = picture.frame, picture.orientation
    else:
        pixels = np.dstack(picture.planes)
        if pixels.dtype != np.uint8:
            pixels = (pixels * (255 * picture.mix[0, 0]) + 0.5).clip(0, 255).astype(np.uint8)
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
        orientation = Orientation()
    size = (rows, columns) if orientation.transposed else (columns, rows)
    rgb = converter.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
    return orientation.apply(rgb.to_ndarray())
