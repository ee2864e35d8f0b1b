"""Action units of a live stream of frames, and of still pictures."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.coding import code_still
from facsfast.face_pipelines import FacePipelines
from facsfast.model import Model, ModelSource, as_model
from facsfast.neutral import Neutral, levels_at_rest
from facsfast.pipeline import Coded, Event
from facsfast.pose import Pose

if TYPE_CHECKING:
    from facsfast.video.landmarks import Landmarks
    from facsfast.video.tracking import TrackedFace

_LEAP_SECONDS = 4  # a frame at 240 Hz lasts as many milliseconds
_PATIENCE = 10  # frames in a row


@dataclass(frozen=True, slots=True)
class Side:
    """One side of a face, for the units whose sides are told apart. The fields are as `Face`'s."""

    scores: dict[str, float]
    present: dict[str, bool]
    intensity: dict[str, float]


@dataclass(frozen=True, slots=True)
class Face:
    """One face in one picture. The dictionaries' keys are like ``AU01``.

    A unit whose part of the face is hidden has NaN for its score and intensity, and is not present.
    """

    face_id: int
    confidence: float
    pose: Pose
    landmarks: NDArray[np.float64]
    """(468, 2) pixels, in MediaPipe's order."""
    scores: dict[str, float]
    """Higher is more evidence: about 0 is the person at rest, and 1 the threshold of presence."""
    present: dict[str, bool]
    intensity: dict[str, float]
    """1 to 5 when present, and below 1 when not."""
    left: Side
    """The subject's own."""
    right: Side


class Analyzer:
    """Codes the faces in a stream, each frame at once and from the past alone.

    One analyzer serves one stream, on one thread at a time.

    Parameters
    ----------
    model : Model or path, optional
        The shipped model by default.
    neutral : picture, path or NeutralFace, optional
        Face 0 at rest. Without it, the analyzer adapts to each face that it sees.
    camera_matrix : (3, 3) array, optional
        Without it, rotation is relative to the line of sight.
    max_faces : int, optional
        The most to follow at once: the largest, each until it is lost. By default, all.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        neutral: Neutral = None,
        camera_matrix: ArrayLike | None = None,
        max_faces: int | None = None,
    ) -> None:
        from facsfast.video.picture import Picture
        from facsfast.video.tracking import FaceTracker

        self.model = as_model(model)
        levels = levels_at_rest(self.model, neutral, camera_matrix)
        self._pipelines = FacePipelines(self.model, False, camera_matrix, {0: levels})
        self._tracker = FaceTracker(max_faces)
        self._as_picture = Picture.from_array
        self._events: list[Event] = []
        self._last_time, self._leaps = math.nan, 0

    def process(
        self, rgb: ArrayLike, timestamp: float, mask: ArrayLike | None = None
    ) -> list[Face]:
        """The faces in the next frame, in order of `face_id`. `timestamp` is in seconds.

        `rgb` is (rows, columns, 3), RGBA or grey, as uint8, or floats in 0-1 or 0-255. `mask`
        is (rows, columns), and true where something covers the picture.
        """
        self._check_clock(timestamp)
        picture = self._as_picture(rgb)
        found = self._tracker.follow(picture, timestamp)
        self._pipelines.push(picture.image, found, timestamp, mask)
        coded = self._pipelines.take()
        self._events += coded.events
        return [
            _face(face.face_id, face, coded, self.model, row)
            for row, face in enumerate(found)
            if coded.success[row]
        ]

    def take_events(self, finish: bool = False) -> list[Event]:
        """The events that have ended since the last call; with `finish`, those still open too."""
        events, self._events = self._events + self._pipelines.take(finish).events, []
        return events

    def _check_clock(self, timestamp: float) -> None:
        """A clock in milliseconds would spoil every event in silence."""
        step, self._last_time = timestamp - self._last_time, timestamp
        self._leaps = self._leaps + 1 if step >= _LEAP_SECONDS else 0
        if self._leaps >= _PATIENCE:
            raise ValueError(
                f"timestamp advances by {step:g} a frame, but must be in seconds; "
                "for pictures so far apart, use analyze_image"
            )


def analyze_image(
    rgb: ArrayLike,
    neutral: Neutral = None,
    *,
    model: ModelSource = None,
    camera_matrix: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> list[Face]:
    """Every face in a still, the largest first.

    `rgb` is (rows, columns, 3), RGBA or grey, as uint8, or floats in 0-1 or 0-255. `neutral` is a
    picture of the largest face's owner at rest, which makes subtle actions measurable. `mask` is
    (rows, columns), and true where something covers the picture.
    """
    model = as_model(model)
    levels = levels_at_rest(model, neutral, camera_matrix)
    coded = code_still(model, rgb, neutral_levels=levels, camera_matrix=camera_matrix, mask=mask)
    return [_face(index, *pair, model) for index, pair in enumerate(coded)]


def _face(
    face_id: int, found: "Landmarks | TrackedFace", coded: Coded, model: Model, row: int = 0
) -> Face:
    rows = [
        each.tolist() for each in (coded.scores[row], coded.present[row] > 0, coded.intensity[row])
    ]
    first = len(model.units)
    scores, present, intensity = (dict(zip(model.units, each, strict=False)) for each in rows)
    left, right = (
        Side(*(dict(zip(model.sided, each[start::2], strict=True)) for each in rows))
        for start in (first, first + 1)
    )
    pose = Pose(coded.poses[row])
    return Face(
        face_id, found.confidence, pose, found.points, scores, present, intensity, left, right
    )
