"""The per-frame pipeline: from a frame and its landmarks to coded rows and events."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast.coded import Coded, Event
from facsfast.model import Arrays, Model
from facsfast.model_file import to_bytes

_SIDES = {0: "", 1: "right", 2: "left", 3: "both"}
_EVENT_NUMBERS = 10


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
    layout : (n, 3) array, optional
        For landmarks other than the model's own: where each lies on a typical face, in mm from
        between the eyes, with x right, y down and z away.
    """

    def __init__(
        self,
        model: Model,
        *,
        look_ahead: bool = False,
        camera_matrix: ArrayLike | None = None,
        neutral_levels: ArrayLike | None = None,
        one_person: bool = False,
        layout: ArrayLike | None = None,
    ) -> None:
        self.model = model
        self._core = _core.Pipeline(
            model.core, look_ahead, camera_matrix, neutral_levels, one_person, layout
        )

    def push(
        self,
        image: ArrayLike,
        landmarks: ArrayLike | None,
        timestamp: float,
        confidence: float = 1.0,
        mask: ArrayLike | None = None,
    ) -> None:
        """Adds a grey or RGB frame, with x and y of each landmark, or None.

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

    def last_face(self) -> NDArray[np.uint8] | None:
        """The frontal, normalised picture behind those features."""
        face = self._core.last_face()
        return None if face is None else (face + 0.5).astype(np.uint8)

    def take(self, finish: bool = False) -> Coded:
        """The frames that are ready; with `finish`, all of them, and the events still open."""
        table, numbers = self._core.take(finish)
        coded = Coded(table, [], self.model.units, self.model.sided)
        for first in range(0, len(numbers), _EVENT_NUMBERS):
            coded.events.append(self._event(*numbers[first : first + _EVENT_NUMBERS]))
        return coded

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
