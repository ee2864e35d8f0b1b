"""A photograph, cut to the head, with each pixel's place on the generic face."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facsfast.rbf import Rbf
from facsfast.synthesis.chart import Floats, bump, sample
from facsfast.video.landmarks import Landmarks
from facsfast.video.network import Network, Square, to_picture
from facsfast.video.picture import Picture

SIDE = 320
GRID_STEP = 2  # smooth fields are computed this many pixels apart
GRID = np.mgrid[: SIDE + 1 : GRID_STEP, : SIDE + 1 : GRID_STEP][::-1].astype(np.float32)
PIXELS = np.mgrid[:SIDE, :SIDE][::-1].astype(np.float32)
"""Planes of x and y."""

_MARGIN = 1.2  # beyond the mesh's own crop
SQUARE = SIDE / _MARGIN
"""The side of the central square that the mesh network should look at."""

_EYE_CORNERS = ((33, 133), (362, 263))  # each from the picture's left to its right
_INNER_LIPS = (
    [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
)


@dataclass(frozen=True)
class Eye:
    """One eye's opening, as (9, 2) points along each lid, from corner to corner."""

    upper: NDArray[np.float64]
    lower: NDArray[np.float64]
    iris: tuple[float, float, float]
    """Its centre and radius."""


@dataclass(frozen=True)
class Portrait:
    pixels: Floats
    """(3, SIDE, SIDE): red, green and blue in 0-1, with the eyes level."""
    place: Floats
    """Planes of x, y and z on the generic face, in mm, at each node of GRID."""
    view: NDArray[np.float64]
    """(2, 3): pixels moved per mm along the face's axes."""
    eyes: tuple[Eye, Eye]
    """The subject's right, then left."""
    seam: Floats
    """For each column of pixels, the row where the lips meet."""

    @property
    def pixels_per_mm(self) -> float:
        return float(np.linalg.norm(self.view, 2))

    @cached_property
    def pixel_place(self) -> Floats:
        """`place`'s x and y at every pixel."""
        return enlarge(self.place[:2])

    @cached_property
    def skin(self) -> Floats:
        """The cheeks' colour."""
        x, y = self.pixel_place
        weights = bump(abs(x), 35, 12) * bump(y, 35, 12)
        return np.asarray((self.pixels * weights).sum(axis=(1, 2)) / weights.sum())

    def node_at(self, x: float, y: float) -> tuple[int, int]:
        """The row and column of GRID that are nearest a place on the generic face."""
        distances = np.hypot(self.place[0] - x, self.place[1] - y)
        return divmod(int(distances.argmin()), len(distances))


def enlarge(field: Floats) -> Floats:
    """Planes on GRID, at every pixel."""
    return sample(field, *(PIXELS / GRID_STEP))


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
        return Portrait(
            pixels,
            place.T.reshape(3, *GRID.shape[1:]).astype(np.float32),
            view,
            (self._eye(pixels, points, 0), self._eye(pixels, points, 1)),
            _seam(pixels, points, np.hypot(*view[:, 1])),
        )

    def _eye(self, pixels: Floats, points: Floats, eye: int) -> Eye:
        """By the iris network, whose lids follow the eye more closely than the mesh's."""
        first, second = points[list(_EYE_CORNERS[eye])]
        across, down = second - first
        x, y = (first + second) / 2
        square = Square(x, y, 2.3 * np.hypot(across, down), np.arctan2(down, across))
        affine = square.affine(self._iris.side, mirrored=eye == 1)
        self._iris.load(as_picture(pixels), affine)
        contour, iris = (to_picture(out.reshape(-1, 3)[:, :2], affine) for out in self._iris.run())
        radius = np.linalg.norm(iris[1:] - iris[0], axis=1).mean()
        lower, upper = contour[:9], contour[[0, *range(9, 16), 8]]
        return Eye(upper[upper[:, 0].argsort()], lower[lower[:, 0].argsort()], (*iris[0], radius))


def _seam(pixels: Floats, points: Floats, mm: float) -> Floats:
    """The darkest line near the mesh's. One that is a pixel off would tear a lip in two."""
    line = points[np.array(_INNER_LIPS)].mean(axis=0)
    line = line[line[:, 0].argsort()]
    xs, offsets = np.linspace(line[0, 0], line[-1, 0], 40), np.linspace(-2.5, 2.5, 21)[:, None]
    ys = np.interp(xs, *line.T) + mm * offsets
    darkness = -sample(pixels, np.broadcast_to(xs, ys.shape), ys).mean(axis=0) - 0.004 * offsets**2
    curve = np.polynomial.Polynomial.fit(xs, ys[darkness.argmax(axis=0), range(len(xs))], 4)
    return np.asarray(curve(np.arange(SIDE).clip(xs[0], xs[-1])), np.float32)
