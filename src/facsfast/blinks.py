"""How often each person blinks, and for how long."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from facsfast.coded import Coded, Event
from facsfast.model import Model

_BLINK = "AU45"
LONGEST_FRAME = 1.0  # seconds; a longer step is a gap in the recording
_HEADINGS = ("seconds_seen", "blinks", "per_minute", "mean_duration_s", "median_duration_s")


class BlinkTally:
    """Takes a video's runs in order. Winks and long closures are not blinks."""

    def __init__(self, model: Model) -> None:
        self._columns = [i for i, name in enumerate(model.columns) if name.startswith(_BLINK)]
        self._faces = defaultdict[int, _Eyes](_Eyes)

    def add(self, run: Coded) -> None:
        showing = np.isfinite(run.scores[:, self._columns].sum(axis=1)) & bool(self._columns)
        for face_id in set(run.face_ids[showing].tolist()):
            rows = showing & (run.face_ids == face_id)
            self._faces[face_id].see(run.frames[rows], run.times[rows])
        for event in run.events:
            if (event.au, event.side) == (_BLINK, "both"):
                self._faces[event.face_id].blinks.append(event)

    def columns(self) -> dict[str, NDArray[np.float64] | NDArray[np.int64]]:
        """A row for each face whose eyes were seen."""
        face_ids = sorted(face_id for face_id, eyes in self._faces.items() if eyes.seconds)
        table = np.reshape([self._faces[each].figures() for each in face_ids], (-1, len(_HEADINGS)))
        columns = dict(zip(_HEADINGS, table.T, strict=True))
        return {
            "face_id": np.array(face_ids, np.int64),
            **columns,
            "blinks": columns["blinks"].astype(np.int64),
        }


class _Eyes:
    def __init__(self) -> None:
        self.seconds, self._steps = 0.0, 0
        self.blinks: list[Event] = []
        self._last_frame, self._last_time = -1, math.nan
        # The first and last frames of each stretch in which both show.
        self._edges: set[int] = set()

    def see(self, frames: NDArray[np.int64], times: NDArray[np.float64]) -> None:
        before = np.r_[self._last_frame, frames[:-1]]
        steps = np.diff(times, prepend=self._last_time)
        gaps = frames > before + 1
        timed = ~gaps & (steps <= LONGEST_FRAME)
        self.seconds += steps[timed].sum()
        self._steps += int(timed.sum())
        self._edges.update(frames[gaps].tolist(), before[gaps].tolist())
        self._last_frame, self._last_time = int(frames[-1]), times[-1]

    def figures(self) -> tuple[float, ...]:
        # One that was cut short may have been part of a longer closure.
        edges = {*self._edges, self._last_frame}
        spans = [
            event.offset_s - event.onset_s
            for event in self.blinks
            if not {event.onset_frame, event.offset_frame} & edges
        ]
        # An event's last frame lasts a frame too.
        durations = np.add(spans or [math.nan], self.seconds / self._steps)
        rate = 60 * len(spans) / self.seconds
        return self.seconds, len(spans), rate, durations.mean(), float(np.median(durations))
