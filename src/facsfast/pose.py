"""The pose of a rigid head, from the image positions of known 3D points.

The camera's axes are x right, y down and z away. A point ``p`` of the head is at ``R p + t``, so a
head whose points use those same axes faces the camera at ``R = I``.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from facsfast import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Pose:
    """A view of the (3, 4) `matrix` ``[R | t]``, with ``R = Rx(pitch) Ry(yaw) Rz(roll)``."""

    __slots__ = ("matrix",)

    def __init__(self, matrix: NDArray[np.float64]) -> None:
        self.matrix = matrix

    @property
    def rotation(self) -> NDArray[np.float64]:
        """R, (3, 3): from the head's axes to the camera's."""
        return self.matrix[:, :3]

    @property
    def translation(self) -> NDArray[np.float64]:
        """t, (3,): where the head's origin is, in the units of its points."""
        return self.matrix[:, 3]

    @property
    def pitch(self) -> float:
        """Radians; positive is head down."""
        return _core.pose_angles(self.matrix)[0]

    @property
    def yaw(self) -> float:
        """Radians, within a quarter turn; positive is nose to the image's left."""
        return _core.pose_angles(self.matrix)[1]

    @property
    def roll(self) -> float:
        """Radians; positive is clockwise in the image."""
        return _core.pose_angles(self.matrix)[2]

    def __repr__(self) -> str:
        x, y, z = self.translation
        return (
            f"Pose(pitch={self.pitch:z.3f}, yaw={self.yaw:z.3f}, roll={self.roll:z.3f}, "
            f"translation=({x:z.4g}, {y:z.4g}, {z:z.4g}))"
        )


def orthogonal_iteration(
    points_3d: ArrayLike,
    points_2d: ArrayLike,
    camera_matrix: ArrayLike,
    out: NDArray[np.float64] | None = None,
) -> Pose:
    """The pose in front of the camera that brings the points closest to their lines of sight.

    Parameters
    ----------
    points_3d : (n, 3) array
        In any unit. They may lie on a plane, but not on a line.
    points_2d : (n, 2) array
        Pixels, x then y. NaN marks a missing point; at least 4 must remain.
    camera_matrix : (3, 3) array
        ``[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]``.
    out : (3, 4) float64 array, optional
        Receives ``[R | t]``; the result is then a view of it.

    References
    ----------
    Lu, Hager and Mjolsness, Fast and globally convergent pose estimation from video images (2000).

    Examples
    --------
    >>> head = [[-50, 0, 0], [50, 0, 0], [0, 40, -100], [0, 80, 0]]
    >>> camera = [[500, 0, 320], [0, 500, 240], [0, 0, 1]]
    >>> pixels = [[270, 240], [370, 240], [320, 290], [320, 320]]
    >>> round(orthogonal_iteration(head, pixels, camera).translation[2])
    500
    """
    return Pose(_core.orthogonal_iteration(points_3d, points_2d, camera_matrix, out))


def checked_seed(seed: int) -> int:
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError("seed must be from 0 to 2**64 - 1")
    return seed


def as_count(number: int) -> int:
    """Within what the core can take, so that it is the core that states the range."""
    return min(max(operator.index(number), 0), 2**31)


class ParticleFilter:
    """Follows a head through consecutive frames, learning its motion and the points' noise.

    Parameters
    ----------
    points_3d, camera_matrix
        As for `orthogonal_iteration`.
    n_particles : int
        From 1 to 10,000,000.
    seed : int
        From 0 to 2**64 - 1. One seed gives the same poses for any number of threads.

    References
    ----------
    Bartlett et al., Automatic Analysis of Spontaneous Facial Behavior (2001), section 5.1.2.

    Examples
    --------
    >>> head = [[-50, 0, 0], [50, 0, 0], [0, 40, -100], [0, 80, 0]]
    >>> tracker = ParticleFilter(head, [[500, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> pose = tracker.step([[270, 240], [370, 240], [320, 290], [320, 320]])
    >>> round(pose.translation[2]), tracker.state
    (500, 'started')
    """

    def __init__(
        self, points_3d: ArrayLike, camera_matrix: ArrayLike, n_particles: int = 100, seed: int = 0
    ) -> None:
        count, seed = as_count(n_particles), checked_seed(seed)
        self._filter = _core.ParticleFilter(points_3d, camera_matrix, count, seed)

    def step(self, points_2d: ArrayLike, out: NDArray[np.float64] | None = None) -> Pose:
        """The pose in the next frame, from (n, 2) pixels in which NaN marks a missing point.

        With fewer than 4 points, or collapsed or collinear ones, the filter coasts; before its
        first usable frame it raises `ValueError`. `out` is as for `orthogonal_iteration`.
        """
        return Pose(self._filter.step(points_2d, out))

    @property
    def state(self) -> str:
        """What the last step did: ``started``, ``tracking`` or ``coasting``; else ``waiting``."""
        return self._filter.state()

    def set_points(self, points_3d: ArrayLike) -> None:
        """Replace the head's points by as many others, and keep the track."""
        self._filter.set_points(points_3d)

    def set_camera(self, camera_matrix: ArrayLike) -> None:
        """Replace the camera, and keep the track."""
        self._filter.set_camera(camera_matrix)

    def reset(self) -> None:
        """Make the next step start afresh, exactly as a new filter's would."""
        self._filter.reset()
