"""Aligned, normalised pictures of a face (Bartlett et al. 2001, sections 5.2 and 7.3).

Images are (rows, columns) grey or (rows, columns, 3) RGB, of any real type and strides. Results
are float32 grey, on the image's own scale. Positions are (x, y), from the first pixel's centre.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.head import Head
from facsfast.pose import Pose

Floats = NDArray[np.float32]


class Crop(NamedTuple):
    """The window on the face. The default is the report's, which shows the upper face."""

    rows: int = 132
    columns: int = 192
    eye_distance: float = 105.0
    """In pixels."""
    eye_height: float = 0.67
    """The share of the rows that lie above the eyes."""


REPORT_CROP = Crop()


class FrontalWarp:
    """Shows a face from the front, with the generic head's geometry and its own expression."""

    def __init__(self, head: Head, crop: Crop = REPORT_CROP) -> None:
        self.head, self.crop = head, crop
        self._core = _core.FrontalWarp(head.core, crop)

    def __call__(
        self,
        image: ArrayLike,
        pose: Pose,
        camera_matrix: ArrayLike,
        shape: ArrayLike | None = None,
        points_2d: ArrayLike | None = None,
        out: Floats | None = None,
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The frontal picture, and a mask of the pixels that the head hides or the image lacks.

        Parameters
        ----------
        shape : (n, 3) array, optional
            The person's head, from `fit_head`.
        points_2d : (rigid, 2) array, optional
            Where the rigid points lie in this image, NaN if unknown. The warp is pinned to them,
            so that a small error in the pose does not shift the picture.
        """
        return self._core.warp(image, pose.matrix, camera_matrix, shape, points_2d, out)

    def __reduce__(self) -> tuple[type[FrontalWarp], tuple[Head, Crop]]:
        return type(self), (self.head, self.crop)


def align_2d(
    image: ArrayLike,
    right_eye: ArrayLike,
    left_eye: ArrayLike,
    mouth: ArrayLike,
    crop: Crop = REPORT_CROP,
    eyes_to_mouth: float = 120.0,
    out: Floats | None = None,
) -> Floats:
    """Levels the eyes and scales each axis, with no model of depth. Sides are the subject's own.

    >>> align_2d(np.ones((240, 320)), (130, 100), (190, 100), (160, 170)).shape
    (132, 192)
    """
    return _core.align_2d(image, (right_eye, left_eye, mouth), crop, eyes_to_mouth, out)


def remap(
    image: ArrayLike, xs: ArrayLike, ys: ArrayLike, shrink: float = 1.0, out: Floats | None = None
) -> Floats:
    """The image at each position, bilinearly; its edge repeats beyond the border.

    `shrink` is the number of image pixels between positions. Above 1, detail too fine for that
    spacing is smoothed away first.

    >>> remap([[0, 10], [20, 30]], xs=[0.5, 1], ys=[0, 0.5])
    array([ 5., 20.], dtype=float32)
    """
    return _core.remap(image, xs, ys, shrink, out)


def normalize(
    image: ArrayLike,
    neutral: ArrayLike | None = None,
    softness: float = 1.0,
    out: Floats | None = None,
) -> Floats:
    """Rescales a grey image to 0-255, and equalises it with a logistic curve.

    The curve has the mean and variance of `neutral`, or else of the image itself. A `softness`
    above the report's 1 flattens it, which keeps more detail in shadows.

    >>> normalize([[3, 4, 5]]).round()
    array([[ 25., 128., 230.]], dtype=float32)
    """
    return _core.normalize(image, neutral, softness, False, out)


def difference_image(
    image: ArrayLike, neutral: ArrayLike, softness: float = 1.0, out: Floats | None = None
) -> Floats:
    """``normalize(image, neutral) - normalize(neutral)``."""
    return _core.normalize(image, neutral, softness, True, out)
