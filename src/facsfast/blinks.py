"""How often a person blinks, and for how long."""

import math

import numpy as np
from numpy.typing import NDArray

from facsfast.model import Model
from facsfast.pipeline import Coded, Event

_BLINK = "AU45"
_LONGEST_FRAME = 1.0  # seconds; a longer step is a gap in the recording


class BlinkTally:
    """Takes a video's runs in order. Winks and long closures are not blinks."""

    def __init__(self, model: Model) -> None:
        self._columns = [i for i, name in enumerate(model.columns) if name.startswith(_BLINK)]
        self._last_time = math.nan
        self._seconds, self._steps = 0.0, 0
        self._blinks: list[Event] = []
        self._unseen: list[int] = []  # the frames beside each stretch in which both eyes show
        self._last_frame, self._showing = 0, False

    def add(self, run: Coded) -> None:
        if not len(run.frames):
            return
        steps = np.diff(run.times, prepend=self._last_time)
        showing = np.isfinite(run.scores[:, self._columns].sum(axis=1))
        timed = showing & (steps <= _LONGEST_FRAME)
        self._seconds += steps[timed].sum()
        self._steps += int(timed.sum())
        self._unseen += (run.frames - showing)[np.diff(showing, prepend=self._showing)].tolist()
        self._last_time, self._last_frame = run.times[-1], run.frames[-1]
        self._showing = showing[-1]
        self._blinks += [
            event for event in run.events if (event.au, event.side) == (_BLINK, "both")
        ]

    def columns(self) -> dict[str, NDArray[np.float64] | NDArray[np.int64]]:
        """A row for each face whose eyes were seen."""
        # One that was cut short may have been part of a longer closure.
        unseen = {*self._unseen, self._last_frame + 1}
        spans = [
            event.offset_s - event.onset_s
            for event in self._blinks
            if not {event.onset_frame - 1, event.offset_frame + 1} & unseen
        ]
        count, seconds = len(spans), self._seconds or math.nan
        # An event's last frame lasts a frame too.
        durations = np.add(spans or [math.nan], seconds / max(self._steps, 1))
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
