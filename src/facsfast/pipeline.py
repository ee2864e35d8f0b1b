"""The per-frame pipeline: from a frame and its landmarks to coded rows and events."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.model import Arrays, Model
from facsfast.model_file import to_bytes

Table = NDArray[np.float64]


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


@dataclass(frozen=True, slots=True)
class Coded:
    """A run of coded frames. Where `success` is false, the measurements are NaN."""

    frames: NDArray[np.int64]
    times: Table
    confidence: Table
    success: NDArray[np.bool_]
    poses: Table
    """(n, 3, 4): rotation, then translation in mm."""
    angles: Table
    """(n, 3): pitch, yaw and roll."""
    levels: Table
    """(n, units): the calibrated margins, before the person's resting level is taken off."""
    scores: Table
    changes: Table
    """What the HMMs see beside the scores."""
    intensity: Table
    present: Table
    events: list[Event]
    """Those that ended during the run."""


class Pipeline:
    """Follows one face, given its landmarks. It needs no neural runtime.

    Parameters
    ----------
    look_ahead : bool
        Hold frames back, by up to a minute, so that each is coded with what follows it.
    camera_matrix : (3, 3) array, optional
        Without it, rotation is relative to the line of sight, and depth assumes a webcam's lens.
    neutral_levels : (units,) array, optional
        `Coded.levels` of a neutral picture of the person, in place of adapting to them.
    """

    def __init__(
        self,
        model: Model,
        *,
        look_ahead: bool = False,
        camera_matrix: ArrayLike | None = None,
        neutral_levels: ArrayLike | None = None,
    ) -> None:
        self.model = model
        self._core = _core.Pipeline(model.core, look_ahead, camera_matrix, neutral_levels)

    def push(
        self,
        image: ArrayLike,
        landmarks: ArrayLike | None,
        timestamp: float,
        confidence: float = 1.0,
    ) -> None:
        """Adds a grey or RGB frame, with x and y of each point of the model's head, or None."""
        self._core.push(image, landmarks, timestamp, confidence)

    def push_margins(
        self, margins: ArrayLike, timestamps: ArrayLike, new_person: bool = False
    ) -> None:
        """Adds frames by their (n, units) SVM margins; a row of NaN has no face.

        `new_person` says that the first of them shows somebody else.
        """
        self._core.push_margins(margins, timestamps, new_person)

    def last_features(self) -> tuple[NDArray[np.float32], int] | None:
        """The last `push`'s feature vector and number of changes of person; None with no face."""
        return self._core.last_features()

    def take(self, finish: bool = False) -> Coded:
        """The frames that are ready; with `finish`, all of them, and the events still open."""
        rows, poses, codes, events = self._core.take(finish)
        names = self.model.units
        return Coded(
            rows[:, 0].astype(np.int64),
            rows[:, 1],
            rows[:, 2],
            rows[:, 3] > 0,
            poses,
            rows[:, 4:],
            codes[..., 0],
            codes[..., 1],
            codes[..., 2],
            codes[..., 3],
            codes[..., 4],
            [
                Event(0, names[int(unit)], "both", int(onset), int(apex), int(offset), *rest)
                for unit, onset, apex, offset, *rest in events.tolist()
            ],
        )


class FeatureExtractor:
    """The first half of the pipeline alone, for training.

    `settings` holds a model file's arrays, or just those before ``svm/`` in its documentation.
    """

    def __init__(self, settings: Arrays) -> None:
        self._core = _core.FeatureExtractor(to_bytes(settings))

    def extract(
        self, image: ArrayLike, landmarks: ArrayLike, out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32] | None:
        """The next frame's feature vector, or None if its face cannot be measured."""
        return self._core.extract(image, landmarks, out)

    def frontal_face(self) -> NDArray[np.float32]:
        """The normalised frontal picture behind the last vector."""
        return self._core.frontal_face()

    def reset(self) -> None:
        """Forgets the person."""
        self._core.reset()
