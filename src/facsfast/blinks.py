"""How often a person blinks, and for how long."""

import math

import numpy as np
from numpy.typing import NDArray

from facsfast.model import Model
from facsfast.pipeline import Coded

_BLINK = "AU45"
_LONGEST_FRAME = 1.0  # seconds; a longer step is a gap in the recording


class BlinkTally:
    """Takes a video's runs in order. Winks and long closures are not blinks."""

    def __init__(self, model: Model) -> None:
        self._columns = [i for i, name in enumerate(model.columns) if name.startswith(_BLINK)]
        self._last_time = math.nan
        self._seconds, self._steps = 0.0, 0
        self._spans: list[float] = []

    def add(self, run: Coded) -> None:
        steps = np.diff(run.times, prepend=self._last_time)
        seen = np.isfinite(run.scores[:, self._columns]).all(axis=1) & (steps <= _LONGEST_FRAME)
        self._seconds += steps[seen].sum()
        self._steps += int(seen.sum())
        self._last_time = run.times[-1] if len(run.times) else self._last_time
        blinks = (event for event in run.events if (event.au, event.side) == (_BLINK, "both"))
        self._spans += [event.offset_s - event.onset_s for event in blinks]

    def columns(self) -> dict[str, NDArray[np.float64] | NDArray[np.int64]]:
        """A row for each face whose eyes were seen."""
        count, seconds = len(self._spans), self._seconds or math.nan
        # An event's last frame lasts a frame too.
        durations = np.add(self._spans or [math.nan], seconds / max(self._steps, 1))
        row = {
            "face_id": 0,
            "seconds_seen": seconds,
            "blinks": count,
            "per_minute": 60 * count / seconds,
            "mean_duration_s": durations.mean(),
            "median_duration_s": np.median(durations),
        }
        rows = 1 if self._columns and self._seconds else 0
        return {name: np.full(rows, value) for name, value in row.items()}
