"""What is known of a file once all its runs have passed: times, events and summaries."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from facsfast.coded import Coded, Event
from facsfast.model import Model
from facsfast.tables import Columns, event_columns

SUMMARY_HEADINGS = (
    "face_id",
    "au",
    "count",
    "per_minute",
    "total_duration_s",
    "mean_duration_s",
    "mean_intensity",
    "seconds_seen",
    "share_tracked",
)
_BLINK_HEADINGS = (
    "face_id",
    "seconds_seen",
    "blinks",
    "per_minute",
    "mean_duration_s",
    "median_duration_s",
)
_BLINK = "AU45"
_LONGEST_FRAME = 1.0  # seconds; a longer step is a gap in the recording


class Tally:
    """Takes the runs in order. The properties are for after the last."""

    def __init__(self, model: Model) -> None:
        self._units = model.units
        self._eyes = [i for i, name in enumerate(model.columns) if name.startswith(_BLINK)]
        self.first_frame = 0
        self._times: list[NDArray[np.float64]] = []
        self._events: list[Event] = []
        self._faces = defaultdict[int, _Face](lambda: _Face(len(self._units)))

    def add(self, run: Coded) -> None:
        self._events += run.events
        frames, rows = np.unique(run.frames, return_index=True)
        self._times.append(run.times[rows])
        self.first_frame = self.first_frame or int(frames[:1].sum())
        for face_id, own in run.by_face():
            self._faces[face_id].add(own)

    @property
    def face_ids(self) -> list[int]:
        """Of those that were measured."""
        return sorted(self._faces)

    @cached_property
    def events(self) -> Columns:
        return event_columns(self._events)

    @cached_property
    def times(self) -> NDArray[np.float64]:
        """Of each frame from `first_frame` on."""
        return np.concatenate(self._times)

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        """Each lasts until the next; the last, and one before a gap, as long as most do."""
        steps = np.diff(self.times)
        usual = np.median(steps) if len(steps) else 0.0
        return np.r_[np.where(steps > max(_LONGEST_FRAME, usual), usual, steps), usual]

    @cached_property
    def event_ends(self) -> NDArray[np.float64]:
        """In seconds: when each event's last frame is over."""
        lasts = self.events["offset_frame"] - self.first_frame
        return np.asarray(self.events["offset_s"] + self.lengths[lasts])

    def summary(self) -> Columns:
        """A row for each face and unit. NaN is what could not be measured."""
        rows = [row for face_id in self.face_ids for row in self._rows_of(face_id)]
        return _as_columns(rows, SUMMARY_HEADINGS, {"face_id": int, "au": str, "count": int})

    def blinks(self) -> Columns:
        """A row for each face whose eyes were seen. Winks and long closures are not blinks."""
        events, rows = self.events, []
        blinking = (events["au"] == _BLINK) & (events["side"] == "both")
        for face_id in self.face_ids if self._eyes else []:
            face = self._faces[face_id]
            frames = face.frames_showing(self._eyes)
            # One that was cut short may have been part of a longer closure.
            beside = [events["onset_frame"] - 1, events["offset_frame"] + 1]
            whole = np.isin(beside, frames).all(axis=0)
            spans = self._durations[blinking & whole & (events["face_id"] == face_id)]
            if seconds := self._seconds_of(frames):
                typical = (spans.mean(), np.median(spans)) if len(spans) else (np.nan, np.nan)
                rows.append((face_id, seconds, len(spans), 60 * len(spans) / seconds, *typical))
        return _as_columns(rows, _BLINK_HEADINGS, {"face_id": int, "blinks": int})

    @cached_property
    def _durations(self) -> NDArray[np.float64]:
        return np.asarray(self.event_ends - self.events["onset_s"])

    def _seconds_of(self, frames: NDArray[np.int32]) -> float:
        return float(self.lengths[frames - self.first_frame].sum())

    def _rows_of(self, face_id: int) -> list[tuple[object, ...]]:
        face, own = self._faces[face_id], self.events["face_id"] == face_id
        durations, units = self._durations[own], self.events["au"][own]
        share = sum(map(len, face.frames)) / len(self.times)
        rows: list[tuple[object, ...]] = []
        for index, unit in enumerate(self._units):
            spans = durations[units == unit]
            seconds = self._seconds_of(face.frames_showing([index]))
            total = spans.sum() if seconds else np.nan
            rate = _ratio(60 * len(spans), seconds)
            means = _ratio(total, len(spans)), _ratio(face.intensity[index], face.present[index])
            rows.append((face_id, unit, len(spans), rate, total, *means, seconds, share))
        return rows


class _Face:
    def __init__(self, units: int) -> None:
        self.frames: list[NDArray[np.int32]] = []
        # A bit for each column, since this grows with time.
        self._seen: list[NDArray[np.uint8]] = []
        self.present, self.intensity = np.zeros((2, units))

    def add(self, run: Coded) -> None:
        units = np.s_[:, : len(self.present)]
        self.frames.append(run.frames.astype(np.int32))
        self._seen.append(np.packbits(np.isfinite(run.scores), axis=1, bitorder="little"))
        present = run.present[units] > 0
        self.present += present.sum(axis=0)
        self.intensity += run.intensity[units].sum(axis=0, where=present)

    def frames_showing(self, columns: list[int]) -> NDArray[np.int32]:
        frames, seen = np.concatenate(self.frames), np.concatenate(self._seen)
        bits = [seen[:, column // 8] >> column % 8 & 1 for column in columns]
        return np.compress(np.all(bits, axis=0), frames)


def _as_columns(
    rows: Sequence[tuple[object, ...]], headings: Sequence[str], kinds: dict[str, type]
) -> Columns:
    return {
        name: np.array([row[index] for row in rows], kinds.get(name, float))
        for index, name in enumerate(headings)
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan
