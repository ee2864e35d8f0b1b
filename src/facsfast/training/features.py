"""The feature settings that models are trained with, and where on the face each feature lies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.head import Head
from facsfast.layouts import MESH
from facsfast.warp import Crop

Floats = NDArray[np.float32]

# With one column over a multiple of the stride, the samples lie alike on both sides.
CROP = Crop(rows=121, columns=97, eye_distance=48.0, eye_height=0.37)
STRIDE = 4
WAVELENGTHS = np.geomspace(4, 16, 4)
ORIENTATIONS = 8
_GEOMETRY_GAIN = 0.7  # gives the mesh about a third of the variance
VIEW_GAIN = 10
_VIEW_MIRRORED = [-1, 1, 1, 1, -1]
VIEW_TERMS = len(_VIEW_MIRRORED)


def feature_settings(head: Head, crop: Crop = CROP) -> dict[str, Any]:
    geometry_gain = _GEOMETRY_GAIN * np.sqrt(MESH / max(len(head.points), 68))
    return {
        "head/points": head.points,
        "head/rigid": head.rigid,
        "head/eye_distance": head.eye_distance,
        **{f"crop/{name}": value for name, value in crop._asdict().items()},
        "normalize/softness": 3.3,
        "gabor/wavelengths": WAVELENGTHS,
        "gabor/orientations": ORIENTATIONS,
        "gabor/stride": STRIDE,
        "gabor/envelope": 0.5,
        "features/gains": np.array([1, geometry_gain, VIEW_GAIN], np.float32),
    }


def gabor_places(head: Head, crop: Crop, stride: int) -> NDArray[np.float64]:
    """Planes of x and y: where each sample of a Gabor map lies on the generic face, in mm."""
    rows, columns = np.mgrid[: crop.rows : stride, : crop.columns : stride] + 0.5
    pixels = np.stack([columns - crop.columns / 2, rows - crop.eye_height * crop.rows])
    return np.asarray(pixels * (head.eye_distance / crop.eye_distance))


def twins_in(head: Head) -> NDArray[np.intp]:
    """Each point's counterpart on the other side of the face, or itself."""
    own = np.arange(len(head.points))
    twins = np.linalg.norm(head.points[:, None] * [-1, 1, 1] - head.points, axis=2).argmin(axis=1)
    return np.where(twins[twins] == own, twins, own)


class FeatureMap:
    """For each feature of `feature_settings`: its place, and what it becomes in a mirror."""

    def __init__(self, head: Head) -> None:
        grid, count = gabor_places(head, CROP, STRIDE), len(head.points)
        maps = len(WAVELENGTHS) * ORIENTATIONS
        self.appearance = maps * grid[0].size
        """How many of them are Gabor amplitudes."""
        self.width = self.appearance + 2 * count + VIEW_TERMS
        samples = np.arange(self.appearance).reshape(-1, ORIENTATIONS, *grid.shape[1:])
        self.partners = np.r_[
            samples[:, -np.arange(ORIENTATIONS), :, ::-1].ravel(),
            self.appearance + (2 * twins_in(head)[:, None] + [0, 1]).ravel(),
            self.width - VIEW_TERMS : self.width,
        ]
        self.signs = np.r_[np.ones(self.appearance), np.tile([-1, 1], count), _VIEW_MIRRORED]
        """A mirror image's features are ``signs * features[partners]``."""
        self.places = np.r_[
            np.tile(grid.reshape(2, -1).T, (maps, 1)), head.points[:, :2].repeat(2, axis=0)
        ]
        """x and y in mm, of all but the view's terms."""
