"""A decoded frame as a player would show it."""

from functools import cache
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from facsfast.video.picture import Picture, Plane, yuv_mix

_PLANAR_YUV = {f"yuv{full}{sampling}p" for full in ("", "j") for sampling in (420, 422, 444)}
_BT709, _FULL_RANGE = 1, 2


@cache
def _mix_for(bt709: bool, full_range: bool) -> NDArray[np.float32]:
    return yuv_mix(*((0.2126, 0.0722) if bt709 else (0.299, 0.114)), full_range)


class Orientation(NamedTuple):
    """How a player turns and mirrors the stored picture."""

    transposed: bool = False
    row_step: int = 1
    column_step: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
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


def upright(frame: av.VideoFrame, pixel_aspect: float, orientation: Orientation) -> Picture:
    if pixel_aspect != 1:
        frame = frame.reformat(width=round(frame.width * pixel_aspect))
    name = frame.format.name
    if name not in _PLANAR_YUV:
        return Picture.from_array(orientation.apply(frame.to_ndarray(format="rgb24")))
    y, u, v = (
        orientation.apply(
            np.ndarray((p.height, p.width), np.uint8, memoryview(p), strides=(p.line_size, 1))
        )
        for p in frame.planes
    )
    full_range = "j" in name or frame.color_range == _FULL_RANGE
    return Picture(y, (y, u, v), _mix_for(frame.colorspace == _BT709, full_range))
