"""A photograph, cut to the head, with each pixel's place on the generic face."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.rbf import Rbf
from facsfast.video.landmarks import Landmarks
from facsfast.video.network import Network, Square, to_picture
from facsfast.video.picture import Picture
from facsfast.warp import remap

Floats = NDArray[np.floating[Any]]

SIDE = 320
GRID_STEP = 4  # smooth fields are computed this many pixels apart
GRID = np.mgrid[: SIDE + 1 : GRID_STEP, : SIDE + 1 : GRID_STEP][::-1].astype(np.float32)
PIXELS = np.mgrid[:SIDE, :SIDE][::-1].astype(np.float32)
"""Planes of x and y."""

_MARGIN = 1.2  # beyond the mesh's own crop
_EYE_CORNERS = ((33, 133), (362, 263))  # each from the picture's left to its right


@dataclass(frozen=True)
class Lids:
    """One eye's opening, as (9, 2) points along each lid, from corner to corner."""

    upper: NDArray[np.float64]
    lower: NDArray[np.float64]


@dataclass(frozen=True)
class Portrait:
    pixels: Floats
    """(3, SIDE, SIDE): red, green and blue in 0-1, with the eyes level."""
    place: Floats
    """Planes of x, y and z on the generic face, in mm, at each node of GRID."""
    view: NDArray[np.float64]
    """(2, 3): pixels moved per mm along the face's axes."""
    eyes: tuple[Lids, Lids]
    square: Square
    """Where the mesh network should look."""

    @property
    def pixels_per_mm(self) -> float:
        return float(np.linalg.norm(self.view, 2))


def enlarge(field: Floats) -> Floats:
    """Planes on GRID, at every pixel."""
    xs, ys = PIXELS / GRID_STEP
    return np.stack([remap(plane, xs, ys) for plane in field])


def as_picture(pixels: Floats) -> Picture:
    return Picture.from_array(pixels.transpose(1, 2, 0))


class PortraitMaker:
    def __init__(self, head_points: NDArray[np.float64]) -> None:
        self._head = head_points
        self._iris = Network("iris_landmark")

    def make(self, picture: Picture, face: Landmarks) -> Portrait:
        affine = face.square._replace(side=_MARGIN * face.square.side).affine(SIDE)
        pixels = picture.crop(affine, SIDE).clip(0, 1).transpose(2, 0, 1).copy()
        points = np.linalg.solve(affine[:, :2], (face.points - affine[:, 2]).T).T
        design = np.column_stack([self._head, np.ones(len(points))])
        view = np.linalg.lstsq(design, points)[0][:3].T
        # On a turned head, the far side folds behind the near side and must not be interpolated.
        towards_camera = -np.cross(*view)
        outward = self._head - [0, 25, 75]
        facing = outward @ towards_camera / np.linalg.norm(outward, axis=1)
        front = facing > 0.3 * np.linalg.norm(towards_camera)
        nodes = GRID.reshape(2, -1).T
        place = Rbf(points[front], self._head[front], "linear", smoothing=3)(nodes)
        middle = (SIDE - 1) / 2
        return Portrait(
            pixels,
            place.T.reshape(3, *GRID.shape[1:]).astype(np.float32),
            view,
            (self._lids(pixels, points, 0), self._lids(pixels, points, 1)),
            Square(middle, middle, SIDE / _MARGIN),
        )

    def _lids(self, pixels: Floats, points: Floats, eye: int) -> Lids:
        """By the iris network, whose lids follow the eye more closely than the mesh's."""
        first, second = points[list(_EYE_CORNERS[eye])]
        across, down = second - first
        x, y = (first + second) / 2
        square = Square(x, y, 2.3 * np.hypot(across, down), np.arctan2(down, across))
        affine = square.affine(self._iris.side, mirrored=eye == 1)
        self._iris.load(as_picture(pixels), affine)
        contour = to_picture(self._iris.run()[0].reshape(-1, 3)[:16, :2], affine)
        lower, upper = contour[:9], contour[[0, *range(9, 16), 8]]
        return Lids(upper[upper[:, 0].argsort()], lower[lower[:, 0].argsort()])
