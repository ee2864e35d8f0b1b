"""The head's pose as a box to draw around it."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.video.film import Window

# In mm from between the eyes. The front lies clear of the face, so that no line crosses it at rest.
_CORNERS = np.array(list(product((-45, 55), (-80, 80), (-70, 120))), float)[:, [1, 2, 0]]

FRONT_EDGES = [(0, 1), (1, 3), (3, 2), (2, 0)]
OTHER_EDGES = [(a + 4, b + 4) for a, b in FRONT_EDGES] + [(a, a + 4) for a in range(4)]


def head_boxes(
    poses: NDArray[np.float64], shape: tuple[int, int], camera: ArrayLike | None, window: Window
) -> NDArray[np.float64]:
    """(poses, 8, 2) in the window, for frames with so many rows and columns."""
    rows, columns = shape
    points = _CORNERS @ poses[:, :, :3].mT + poses[:, None, :, 3]
    if camera is None:  # the lens that the frame table assumes, with no perspective across a head
        focal = 250 * (columns / 640 + rows / 480)
        shares = 0.5 + points[..., :2] * focal / poses[:, None, 2:, 3] / (columns, rows)
    else:
        seen = points @ np.transpose(camera)
        shares = (seen[..., :2] / seen[..., 2:] + 0.5) / (columns, rows)
    left, top, width, height = window.place(shape)
    return np.asarray(shares * (width, height) + (left, top))
