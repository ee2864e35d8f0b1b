"""Flexible 3D flow (Bartlett et al. 2001, section 9.3)."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.model import SHIPPED_FILE
from facsfast.model_file import read_arrays

TRACKER_FILE = SHIPPED_FILE.with_stem("tracker")
ANCHOR_GROUPS = ("rigid", "flexible", "watched")

Points = NDArray[np.float64]


class ShapePose(NamedTuple):
    """A point of the keyframe's shape is at ``scale * rotation @ (point + morph) + shift``."""

    rotation: NDArray[np.float64]
    scale: float
    shift: NDArray[np.float64]
    weights: NDArray[np.float32]
    """Of the modes, since the keyframe."""


class FlexibleFlow:
    """Carries a flexible 3D shape from a keyframe to the frames after it. One serves one stream.

    Parameters
    ----------
    points : (n, 3) array
        x right, y down and z away, in any unit.
    modes : (k, n, 3) array
        Up to 57 ways in which they move, each of a typical size.
    rigid, flexible, watched : indices
        The points whose flow is measured. At least 4 are rigid: the modes barely move them. A
        change in the look of any watched one, such as an eyelid, calls for a keyframe.
    """

    def __init__(
        self,
        points: ArrayLike,
        modes: ArrayLike,
        rigid: Sequence[int],
        flexible: Sequence[int] = (),
        watched: Sequence[int] = (),
    ) -> None:
        if any(
            np.size(a) and np.asarray(a).dtype.kind not in "iu" for a in (rigid, flexible, watched)
        ):
            raise TypeError("rigid, flexible and watched must be integer indices into points")
        self._core = _core.FlexibleFlow(
            _core.MorphableShape(points, modes), rigid, flexible, watched
        )

    @classmethod
    def of_mesh(cls) -> Self:
        """For the 468 points of the bundled network."""
        arrays = tracker_arrays()
        anchors = (arrays[f"flow/{group}"] for group in ANCHOR_GROUPS)
        return cls(arrays["shape/points"], arrays["shape/changes"], *anchors)

    def start(self, image: ArrayLike, points: ArrayLike) -> None:
        """Takes a keyframe, with (n, 2) pixels, or (n, 3) with depths on the same scale."""
        self._core.take_keyframe(image, points, False)

    def follow(self, image: ArrayLike) -> tuple[Points, float]:
        """The next frame's (n, 2) points, and a confidence that is 0 once a keyframe is due."""
        return self._core.follow(image)

    def correct(self, image: ArrayLike, points: ArrayLike) -> Points:
        """As `start`, on the frame just followed. Returns the points with no jump in them."""
        return self._core.take_keyframe(image, points, True)

    @property
    def pose(self) -> ShapePose:
        return ShapePose(*self._core.pose())


@cache
def tracker_arrays() -> dict[str, Any]:
    return read_arrays(TRACKER_FILE)
