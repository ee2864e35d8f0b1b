"""The per-frame pipeline: from a frame and its landmarks to coded rows and events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.model import Arrays, Model
from facsfast.model_file import to_bytes

Table = NDArray[np.float64]

_SIDES = {0: "", 1: "right", 2: "left", 3: "both"}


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


@dataclass(frozen=True, slots=True)
class Coded:
    """A run of coded frames. Measurements are NaN without `success`, or where a unit is hidden."""

    frames: NDArray[np.int64]
    face_ids: NDArray[np.int64]
    times: Table
    confidence: Table
    success: NDArray[np.bool_]
    poses: Table
    """(n, 3, 4): rotation, then translation in mm."""
    angles: Table
    """(n, 3): pitch, yaw and roll."""
    levels: Table
    """(n, units + sided): the calibrated margins, before the person's rest is taken off."""
    scores: Table
    """(n, `Model.columns`), as are the next three."""
    changes: Table
    """What the HMMs see beside the scores."""
    intensity: Table
    present: Table
    events: list[Event]
    """Those that ended during the run."""

    @classmethod
    def joined(cls, runs: Sequence["Coded"]) -> "Coded":
        tables = {name: np.concatenate([getattr(run, name) for run in runs]) for name in _TABLES}
        return cls(**tables, events=[event for run in runs for event in run.events])

    def rows(self, chosen: NDArray[Any]) -> "Coded":
        """Without the events."""
        return Coded(**{name: getattr(self, name)[chosen] for name in _TABLES}, events=[])


_TABLES = [field.name for field in fields(Coded) if field.name != "events"]


class Pipeline:
    """Follows one face, given its landmarks. It needs no neural runtime.

    Parameters
    ----------
    look_ahead : bool
        Hold frames back, by up to a minute, so that each is coded with what follows it.
    camera_matrix : (3, 3) array, optional
        Without it, rotation is relative to the line of sight, and depth assumes a webcam's lens.
    neutral_levels : array, optional
        A row of `Coded.levels` of the person at rest, in place of adapting to them.
    one_person : bool
        The caller vouches that the face after an absence is the one before it.
    """

    def __init__(
        self,
        model: Model,
        *,
        look_ahead: bool = False,
        camera_matrix: ArrayLike | None = None,
        neutral_levels: ArrayLike | None = None,
        one_person: bool = False,
    ) -> None:
        self.model = model
        self._core = _core.Pipeline(
            model.core, look_ahead, camera_matrix, neutral_levels, one_person
        )

    def push(
        self,
        image: ArrayLike,
        landmarks: ArrayLike | None,
        timestamp: float,
        confidence: float = 1.0,
        mask: ArrayLike | None = None,
    ) -> None:
        """Adds a grey or RGB frame, with x and y of each point of the model's head, or None.

        `mask` is (rows, columns), and true where something covers the frame.
        """
        self._core.push(image, landmarks, timestamp, confidence, _as_bytes(mask, image))

    def push_margins(
        self, margins: ArrayLike, timestamps: ArrayLike, new_person: bool = False
    ) -> None:
        """Adds frames by their (n, units + sided) SVM margins; a row of NaN has no face.

        `new_person` says that the first of them shows somebody else.
        """
        self._core.push_margins(margins, timestamps, new_person)

    def last_features(self) -> tuple[NDArray[np.float32], int] | None:
        """The last `push`'s feature vector and number of changes of person; None with no face."""
        return self._core.last_features()

    def take(self, finish: bool = False) -> Coded:
        """The frames that are ready; with `finish`, all of them, and the events still open."""
        rows, poses, levels, codes, events = self._core.take(finish)
        return Coded(
            rows[:, 0].astype(np.int64),
            np.zeros(len(rows), np.int64),
            rows[:, 1],
            rows[:, 2],
            rows[:, 3] > 0,
            poses,
            rows[:, 4:],
            levels,
            codes[..., 0],
            codes[..., 1],
            codes[..., 2],
            codes[..., 3],
            [self._event(*row) for row in events.tolist()],
        )

    def _event(self, unit: float, side: float, *numbers: float) -> Event:
        onset, apex, offset = map(int, numbers[:3])
        onset_s, apex_s, offset_s, peak, cheeks = numbers[3:]
        names = self.model.units[int(unit)], _SIDES[int(side)]
        duchenne = None if math.isnan(cheeks) else bool(cheeks)
        return Event(0, *names, onset, apex, offset, onset_s, apex_s, offset_s, peak, duchenne)


class FeatureExtractor:
    """The first half of the pipeline alone, for training.

    `settings` holds a model file's arrays, or just those before ``svm/`` in its documentation.
    """

    def __init__(self, settings: Arrays) -> None:
        self._core = _core.FeatureExtractor(to_bytes(settings))

    def extract(
        self,
        image: ArrayLike,
        landmarks: ArrayLike,
        out: NDArray[np.float32] | None = None,
        mask: ArrayLike | None = None,
    ) -> NDArray[np.float32] | None:
        """The next frame's feature vector, or None if its face cannot be measured."""
        return self._core.extract(image, landmarks, _as_bytes(mask, image), out)

    def frontal_face(self, normalized: bool = True) -> NDArray[np.float32]:
        """The frontal picture behind the last vector, with its hidden pixels filled in."""
        return self._core.frontal_face(normalized)

    def hidden_shares(self) -> NDArray[np.float64]:
        """(zones, 2): how much of each was hidden in it, on the subject's right and left."""
        return np.reshape(self._core.hidden_shares(), (-1, 2))

    def reset(self) -> None:
        """Forgets the person."""
        self._core.reset()


def as_mask(mask: ArrayLike, image: ArrayLike) -> NDArray[np.bool_]:
    """Numbers count as true from a half."""
    values, shape = np.asarray(mask), np.shape(image)[:2]
    if values.shape != shape:
        raise ValueError(
            f"mask must have the image's rows and columns, {shape}, not {values.shape}"
        )
    if values.dtype.kind not in "buif" or (values.dtype.kind == "f" and np.isnan(values).any()):
        raise ValueError("mask must hold booleans or numbers, and no NaN")
    return values if values.dtype == bool else values >= 0.5


def _as_bytes(mask: ArrayLike | None, image: ArrayLike) -> NDArray[np.uint8] | None:
    """The core reads bytes in place, and would copy a whole frame of booleans."""
    return None if mask is None else as_mask(mask, image).view(np.uint8)
