"""What the pipeline gives: coded frames, and events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]

FRAME, FACE_ID, _TIME, _CONFIDENCE, SUCCESS, _ANGLES, _POSE, _LEVELS = 0, 1, 2, 3, 4, 5, 8, 20


class Event(NamedTuple):
    """One row of the event table. Frames count from 1, and times are seconds."""

    face_id: int
    au: str
    side: str
    onset_frame: int
    apex_frame: int
    offset_frame: int
    onset_s: float
    apex_s: float
    offset_s: float
    peak: float
    duchenne: bool | None = None
    """Of AU12: whether AU06 was present at the apex. None if that could not be seen."""

    def after(self, frames: int, face_id: int = 0) -> Event:
        """As numbered in a stream that began so many frames before its pipeline."""
        onset, apex, offset = (each + frames for each in self[3:6])
        return self._replace(
            face_id=face_id, onset_frame=onset, apex_frame=apex, offset_frame=offset
        )


@dataclass(slots=True)
class Coded:
    """A run of coded frames. Measurements are NaN without `success`, or where a unit is hidden."""

    table: Table
    """A row for each, from which the properties are cut."""
    events: list[Event]
    """Those that ended during the run."""
    units: tuple[str, ...]
    sided: tuple[str, ...]

    @property
    def frames(self) -> NDArray[np.int64]:
        return self.table[:, FRAME].astype(np.int64)

    @property
    def face_ids(self) -> NDArray[np.int64]:
        return self.table[:, FACE_ID].astype(np.int64)

    @property
    def times(self) -> Table:
        return self.table[:, _TIME]

    @property
    def confidence(self) -> Table:
        return self.table[:, _CONFIDENCE]

    @property
    def success(self) -> NDArray[np.bool_]:
        return self.table[:, SUCCESS] > 0

    @property
    def angles(self) -> Table:
        """(n, 3): pitch, yaw and roll."""
        return self.table[:, _ANGLES:_POSE]

    @property
    def poses(self) -> Table:
        """(n, 3, 4): rotation, then translation in mm."""
        return self.table[:, _POSE:_LEVELS].reshape(-1, 3, 4)

    @property
    def levels(self) -> Table:
        """(n, units + sided): the calibrated margins, before the person's rest is taken off."""
        return self.table[:, _LEVELS : self._first_code]

    @property
    def scores(self) -> Table:
        """(n, `Model.columns`), as are the next three."""
        return self.table[:, self._first_code :: 4]

    @property
    def changes(self) -> Table:
        """What the HMMs see beside the scores."""
        return self.table[:, self._first_code + 1 :: 4]

    @property
    def intensity(self) -> Table:
        return self.table[:, self._first_code + 2 :: 4]

    @property
    def present(self) -> Table:
        return self.table[:, self._first_code + 3 :: 4]

    @property
    def _first_code(self) -> int:
        return _LEVELS + len(self.units) + len(self.sided)

    @staticmethod
    def joined(runs: Sequence[Coded]) -> Coded:
        events = [event for run in runs for event in run.events]
        return replace(runs[0], table=np.concatenate([run.table for run in runs]), events=events)

    def rows(self, chosen: NDArray[Any]) -> Coded:
        """With all the events."""
        return replace(self, table=self.table[chosen])

    def by_face(self) -> Iterator[tuple[int, Coded]]:
        """Each `face_id` that was measured, with its rows that have `success`."""
        face_ids, success = self.face_ids, self.success
        for face_id in set(face_ids[success].tolist()):
            yield face_id, self.rows(success & (face_ids == face_id))
