"""One face in one picture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facsfast.coded import Coded
from facsfast.pose import Pose


@dataclass(frozen=True, slots=True)
class Side:
    """One side of a face, for the units whose sides are told apart. The fields are as `Face`'s."""

    scores: dict[str, float]
    present: dict[str, bool]
    intensity: dict[str, float]


class Face:
    """The dictionaries' keys are like ``AU01``. Each is made when it is first read.

    A unit whose part of the face is hidden has NaN for its score and intensity, and is not present.
    """

    def __init__(
        self,
        face_id: int,
        confidence: float,
        landmarks: NDArray[np.float64],
        coded: Coded,
        row: int = 0,
    ) -> None:
        self.face_id, self.confidence = face_id, confidence
        self.landmarks = landmarks
        """(468, 2) pixels in MediaPipe's order, or those that the caller gave."""
        self._coded, self._row = coded, row

    @property
    def pose(self) -> Pose:
        return Pose(self._coded.poses[self._row])

    @cached_property
    def scores(self) -> dict[str, float]:
        """Higher is more evidence: about 0 is the person at rest, and 1 the threshold."""
        return dict(zip(self._coded.units, self._coded.scores[self._row].tolist(), strict=False))

    @cached_property
    def present(self) -> dict[str, bool]:
        flags = (self._coded.present[self._row] > 0).tolist()
        return dict(zip(self._coded.units, flags, strict=False))

    @cached_property
    def intensity(self) -> dict[str, float]:
        """1 to 5 when present, and below 1 when not."""
        return dict(zip(self._coded.units, self._coded.intensity[self._row].tolist(), strict=False))

    @cached_property
    def left(self) -> Side:
        """The subject's own."""
        return self._side(0)

    @cached_property
    def right(self) -> Side:
        return self._side(1)

    def _side(self, index: int) -> Side:
        coded, cells = self._coded, np.s_[self._row, len(self._coded.units) + index :: 2]
        rows = coded.scores[cells], coded.present[cells] > 0, coded.intensity[cells]
        return Side(*(dict(zip(coded.sided, row.tolist(), strict=True)) for row in rows))

    def __repr__(self) -> str:
        present = [unit for unit, flag in self.present.items() if flag]
        return f"Face(face_id={self.face_id}, present={present}, pose={self.pose})"
