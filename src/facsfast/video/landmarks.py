"""Finds the 468 points of MediaPipe's face mesh."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facsfast.video.detection import FaceDetector
from facsfast.video.network import Network, Square, to_picture
from facsfast.video.picture import Picture

_OUTER_EYE_CORNERS = (33, 263)
_MARGIN = 1.5
_SMALLEST_CROP = 16  # pixels
_MOST_PASSES = 3
_SURE_LOGIT, _CLEARLY_SURER = 13, 5

_this_thread = threading.local()


@dataclass(frozen=True)
class Landmarks:
    points: NDArray[np.float64]
    """(468, 2) pixels."""
    depths: NDArray[np.float32]
    """(468,) the network's estimate, away from the camera, on the scale of the pixels."""
    logit: float
    """The network's log odds that this is a face."""

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.logit))

    @cached_property
    def square(self) -> Square:
        """The crop that these points call for."""
        return square_around(self.points)


def landmark_finder() -> LandmarkFinder:
    """This thread's own. Loading the networks costs as much as ten frames do."""
    if not hasattr(_this_thread, "finder"):
        _this_thread.finder = LandmarkFinder()
    finder: LandmarkFinder = _this_thread.finder
    return finder


def load_quietly() -> None:
    """LiteRT greets standard error as it loads its first network, and has no switch for that.

    For a process of facsfast's own, since other threads' messages would be lost meanwhile.
    """
    original = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            landmark_finder()
    finally:
        os.dup2(original, 2)
        os.close(original)


class LandmarkFinder:
    """The networks. It remembers nothing between calls, and serves one thread."""

    def __init__(self) -> None:
        self._mesh = Network("face_landmark")
        self._near = FaceDetector.near()

    @cached_property
    def _far(self) -> FaceDetector:
        return FaceDetector.far()

    def find(self, picture: Picture) -> list[Landmarks]:
        """Every face, the largest first."""
        return sorted(self.search(picture), key=lambda face: -face.square.side)

    def search(
        self, picture: Picture, near: bool = True, far: bool = True, known: Sequence[Square] = ()
    ) -> Iterator[Landmarks]:
        """Faces not `known`: the near detector's from the largest down, then the far one's."""
        taken = list(known)
        for square in self._candidates(picture, near, far):
            if not any(same_face(square, other) for other in taken):
                found = self._either_way_up(picture, square)
                if found and not any(same_face(found.square, other) for other in taken):
                    taken.append(found.square)
                    yield found

    def refine(self, picture: Picture, square: Square, least_passes: int = 1) -> Landmarks | None:
        """Runs the mesh on `square`, and again while the face proves to be off its centre."""
        for passes in range(1, _MOST_PASSES + 1):
            found = self._run_mesh(picture, square)
            if found is None or (passes >= least_passes and _well_framed(square, found.square)):
                break
            square = found.square
        return found

    def _either_way_up(self, picture: Picture, square: Square) -> Landmarks | None:
        """Both networks take an inverted face for an upright one, but the mesh is less sure."""
        found = self.refine(picture, square, least_passes=2)
        if found and found.logit < _SURE_LOGIT:
            turned = found.square._replace(angle=found.square.angle + math.pi)
            other = self.refine(picture, turned, least_passes=_MOST_PASSES)
            # It starts far off, so it takes longer to settle.
            other = other and self.refine(picture, other.square, least_passes=_MOST_PASSES)
            if other and other.logit > found.logit + _CLEARLY_SURER:
                return other
        return found

    def _candidates(self, picture: Picture, near: bool, far: bool) -> Iterator[Square]:
        if near:
            yield from self._near.detect(picture)
        if far:
            yield from self._far.detect(picture)

    def _run_mesh(self, picture: Picture, square: Square) -> Landmarks | None:
        if square.side < _SMALLEST_CROP:
            return None
        affine = square.affine(self._mesh.side)
        self._mesh.load(picture, affine)
        mesh, presence = self._mesh.run()
        logit = presence.item()
        if not logit > 0:
            return None
        mesh = mesh.reshape(-1, 3)
        points = to_picture(mesh[:, :2], affine)
        depths = mesh[:, 2] * (square.side / self._mesh.side)
        return Landmarks(points, depths, logit)


def square_around(points: NDArray[np.float64]) -> Square:
    across, down = (points[_OUTER_EYE_CORNERS[1]] - points[_OUTER_EYE_CORNERS[0]]).tolist()
    angle = math.atan2(down, across)
    cos, sin = math.cos(angle), math.sin(angle)
    upright = np.array([[cos, sin], [-sin, cos]]) @ points.T
    (left, top), (right, bottom) = upright.min(axis=1).tolist(), upright.max(axis=1).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    side = _MARGIN * max(right - left, bottom - top)
    return Square(cos * x - sin * y, sin * x + cos * y, side, angle)


def _well_framed(used: Square, wanted: Square) -> bool:
    return (
        math.hypot(used.x - wanted.x, used.y - wanted.y) < 0.06 * used.side
        and abs(wanted.side / used.side - 1) < 0.12
        and abs(math.remainder(used.angle - wanted.angle, math.tau)) < 0.2
    )


def same_face(first: Square, second: Square) -> bool:
    return math.hypot(first.x - second.x, first.y - second.y) < max(first.side, second.side) / 4
