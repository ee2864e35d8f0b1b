"""A generic head, and its fit to one person."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.rbf import Basis


class Head:
    """Points on a face that looks at the camera. ``Model.shipped().head`` is a ready one.

    Parameters
    ----------
    points : (n, 3) array
        x right, y down and z away, with the origin midway between the eyes.
    rigid : indices
        Four or more of the points, not in one plane, that expressions leave in place.
    eye_distance : float
        Between the centres of the eyes, in the points' unit.
    """

    def __init__(self, points: ArrayLike, rigid: ArrayLike, eye_distance: float = 63.0) -> None:
        indices = np.asarray(rigid)
        if indices.dtype.kind not in "iu":
            raise TypeError("rigid must be integer indices into points")
        self.core = _core.Head(points, indices.astype(np.int64).clip(-1, 1 << 30), eye_distance)
        self.points: NDArray[np.float64] = np.array(points, np.float64)
        self.rigid: NDArray[np.int32] = indices.astype(np.int32)
        self.eye_distance = eye_distance
        self.points.flags.writeable = self.rigid.flags.writeable = False

    def __reduce__(self) -> tuple[type[Head], tuple[object, ...]]:
        return type(self), (self.points, self.rigid, self.eye_distance)


def fit_head(
    head: Head,
    views: ArrayLike,
    camera_matrix: ArrayLike,
    basis: Basis = "linear",
    scale: float = 64.0,
    out: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """The person's own (n, 3) points, from their rigid points in many pictures.

    The rigid points are recovered in 3D, and radial basis functions move the rest with them
    (Bartlett et al. 2001, section 5.1.1). The result keeps the generic head's size and frame.
    Depth needs views that differ by 10 degrees or more.

    Parameters
    ----------
    views : (pictures, rigid, 2) array
        Pixels; NaN marks a missing point. The report uses 30 pictures.
    basis, scale
        As in `Rbf`; `scale` is in the head's unit.
    """
    return _core.fit_head(head.core, views, camera_matrix, basis, scale, out)
