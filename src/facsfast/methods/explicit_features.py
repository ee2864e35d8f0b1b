"""Wrinkles and eye opening, measured at set places on the aligned face (section 2)."""

import numpy as np
from numpy.typing import NDArray

from facsfast.warp import Crop

# Left, right, top and bottom, in eye distances from between the eyes, on both sides of the face;
# then the axis that crosses the wrinkles.
_ROWS, _COLUMNS = 1, 2
_WRINKLES = {
    "middle of the forehead": ((0.0, 0.25, -0.8, -0.45), _ROWS),
    "side of the forehead": ((0.3, 0.65, -0.8, -0.5), _ROWS),
    "between the brows": ((0.0, 0.14, -0.42, -0.15), _COLUMNS),
    "crow's feet": ((0.76, 0.9, -0.08, 0.2), _ROWS),
}
_EYE = (0.26, 0.74, -0.11, 0.09)
_BESIDE_THE_IRIS = (0.6, 0.73, -0.11, 0.09)


def explicit_features(pictures: NDArray[np.uint8], crop: Crop) -> NDArray[np.float32]:
    """(frames, 5): the log gradient energy in four places, and the white beside the irises.

    White is the share of pixels in the brightest quarter of the eye's range.
    """
    y, x = np.mgrid[: crop.rows, : crop.columns] + 0.5
    x, y = abs(x - crop.columns / 2), y - crop.eye_height * crop.rows

    def inside(box: tuple[float, float, float, float]) -> NDArray[np.bool_]:
        left, right, top, bottom = np.multiply(box, crop.eye_distance)
        return np.asarray((x >= left) & (x <= right) & (y >= top) & (y <= bottom))

    images = pictures.astype(np.float32)
    measures = [
        np.log1p((np.gradient(images, axis=axis)[:, inside(box)] ** 2).mean(axis=1))
        for box, axis in _WRINKLES.values()
    ]
    dark, bright = np.quantile(images[:, inside(_EYE)], [0.02, 0.98], axis=1, keepdims=True)
    white = images[:, inside(_BESIDE_THE_IRIS)] > dark + 0.75 * (bright - dark)
    return np.column_stack([*measures, white.mean(axis=1)]).astype(np.float32)
