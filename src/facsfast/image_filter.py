"""Head pose from detectors' responses (Bartlett et al. 2001, section 9.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast._arrays import real_array
from facsfast.pose import Pose, as_count, checked_seed


class ResponseMaps(NamedTuple):
    """For each point, how well it fits at each place in an image, as a log likelihood."""

    values: NDArray[np.float32]
    """(points, rows, columns)."""
    places: ArrayLike = ((1, 0, 0), (0, 1, 0))
    """(2, 3), or one for each point: from a map's (x, y, 1) to the image's pixels."""

    def peaks(self) -> NDArray[np.float64]:
        """(points, 2): where in the image each map is highest."""
        count, _, columns = self.values.shape
        y, x = np.divmod(self.values.reshape(count, -1).argmax(axis=1), columns)
        pixels = np.stack([x, y, np.ones(count)], axis=1)[..., None]
        return np.asarray((np.asarray(self.places) @ pixels)[..., 0])


class ImageParticleFilter:
    """Follows a head by the summed responses at each particle's projected points.

    Parameters
    ----------
    points_3d, camera_matrix
        As for `orthogonal_iteration`.
    n_particles : int
        From 16 to 1,000,000, rounded up to a multiple of 16.
    diffusion : float
        The deviation of a frame's unforeseen motion: in radians, in radii of the points, and as a
        share of their distance.

    Examples
    --------
    >>> head = [[-50, 0, 0], [50, 0, 0], [0, 40, -100], [0, 80, 0]]
    >>> tracker = ImageParticleFilter(head, [[500, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> pixels = [[270, 240], [370, 240], [320, 290], [320, 320]]
    >>> round(tracker.step_points(pixels, [[1, 0], [0, 1]]).translation[2], -2)
    np.float64(500.0)
    """

    def __init__(
        self,
        points_3d: ArrayLike,
        camera_matrix: ArrayLike,
        n_particles: int = 256,
        seed: int = 0,
        diffusion: float = 0.06,
    ) -> None:
        self._filter = _core.ImageParticleFilter(
            points_3d, camera_matrix, as_count(n_particles), checked_seed(seed), diffusion
        )

    def start(self, guess: Pose | ArrayLike, spread: float = 0.15) -> None:
        """Scatters the particles around a pose or [R | t], by `spread` in the units of `diffusion`.

        Without this, the first step starts from the maps' peaks or from the points.
        """
        self._filter.start(guess.matrix if isinstance(guess, Pose) else guess, spread)

    def step(self, maps: ResponseMaps | ArrayLike) -> Pose:
        """The pose in the next frame. A plain (points, rows, columns) array lies on the image.

        Beyond its map, a point gets the least response in it. A constant map says nothing.
        """
        if not isinstance(maps, ResponseMaps):
            maps = ResponseMaps(real_array(maps, "maps"))
        return Pose(self._filter.step_maps(maps.values, self._for_each(maps.places, "places")))

    def step_points(self, points_2d: ArrayLike, covariances: ArrayLike) -> Pose:
        """The same from (n, 2) pixels, NaN if missing, with (n, 2, 2) or (2, 2) covariances."""
        return Pose(self._filter.step_points(points_2d, self._for_each(covariances, "covariances")))

    def _for_each(self, matrices: ArrayLike, name: str) -> ArrayLike:
        array = real_array(matrices, name)
        return (
            np.broadcast_to(array, (self._filter.size, *array.shape)) if array.ndim == 2 else array
        )
