"""The generic face as a flat chart, on which movements and wrinkles are drawn.

Lengths are mm from the point between the eyes: x to the picture's right, which is the subject's
left, and y down.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.warp import remap

Floats = NDArray[np.floating[Any]]

SEAM, LIP_CORNER = 65.7, 24.5
"""Where the lips meet, and how far out they end."""

_HALF_WIDTH, _TOP, _BOTTOM = 96, -100, 170


class Chart:
    """Nodes `step` mm apart. `x` is a row and `y` a column, so that they broadcast."""

    def __init__(self, step: int) -> None:
        self.step = step
        self.x = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1, step, dtype=np.float32)[None]
        self.y = np.arange(_TOP, _BOTTOM + 1, step, dtype=np.float32)[:, None]
        self.shape = self.y.size, self.x.size

    def sample(self, planes: Floats, x: Floats, y: Floats) -> Floats:
        return sample(planes, (x + _HALF_WIDTH) / self.step, (y - _TOP) / self.step)

    def window(self, low: Floats, high: Floats) -> tuple[slice, slice]:
        """The rows and columns between two corners."""
        (left, top), (right, bottom) = np.add([low, high], [_HALF_WIDTH, -_TOP]) / self.step
        return slice(max(int(top), 0), int(bottom) + 2), slice(max(int(left), 0), int(right) + 2)


COARSE, FINE = Chart(2), Chart(1)


def sample(planes: Floats, xs: Floats, ys: Floats) -> Floats:
    return np.stack([remap(plane, xs, ys) for plane in planes])


def bump(values: Floats, centre: float | Floats, width: float | Floats) -> Floats:
    exponent: Floats = ((values - centre) / width) ** 2
    return np.exp(-np.minimum(exponent, 30))


def ramp(values: Floats) -> Floats:
    return values.clip(0, 1)


def ease(values: Floats) -> Floats:
    """From 0 to 1 without a corner."""
    share = ramp(values)
    return share**2 * (3 - 2 * share)
