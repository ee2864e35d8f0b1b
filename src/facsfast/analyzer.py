"""Action units of a live stream of frames, and of still pictures."""

from __future__ import annotations

import math
from types import EllipsisType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from facsfast._arrays import pixels_of
from facsfast.coded import SUCCESS, Event
from facsfast.coding import code_still
from facsfast.face import Face
from facsfast.face_pipelines import FacePipelines, checked_limit
from facsfast.model import ModelSource, as_model, model_for
from facsfast.neutral import Neutral, NeutralFace, for_main_face, levels_at_rest
from facsfast.pipeline import Pipeline, as_mask

if TYPE_CHECKING:
    from facsfast.video.tracking import FaceTracker

_LEAP_SECONDS = 4  # a frame at 240 Hz lasts as many milliseconds
_PATIENCE = 10  # frames in a row
_MIXED = "an Analyzer takes landmarks= with every frame or with none; for no face, give None"


class Analyzer:
    """Codes the faces in a stream, each frame at once and from the past alone.

    One analyzer serves one stream, on one thread at a time.

    Parameters
    ----------
    model : Model or path, optional
        By default, the shipped model for the landmarks in use.
    neutral : picture, path or NeutralFace, optional
        Face 0 at rest, or with `max_faces` 1 any face. Without it, the analyzer adapts.
    camera_matrix : (3, 3) array, optional
        Without it, rotation is relative to the line of sight.
    max_faces : int, optional
        The most to follow at once: the largest, each until it is lost. By default, all.
    layout : (n, 3) array, optional
        For landmarks of your own that are not the 8, 68 or 468: where each lies on a typical face,
        in mm from between the eyes, with x right, y down and z away.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        neutral: Neutral = None,
        camera_matrix: ArrayLike | None = None,
        max_faces: int | None = None,
        layout: ArrayLike | None = None,
    ) -> None:
        if model is None and isinstance(neutral, NeutralFace):
            model = neutral.model
        self.model, self._model_is_open = as_model(model), model is None
        self._neutral, self._camera, self._layout = neutral, camera_matrix, layout
        self._levels = levels_at_rest(self.model, neutral, camera_matrix)
        self._pipelines = FacePipelines(
            self.model, False, camera_matrix, for_main_face(self._levels, max_faces)
        )
        self._max_faces = checked_limit(max_faces)
        self._tracker: FaceTracker | None = None
        self._own: Pipeline | None = None  # for the caller's landmarks, from the first face on
        self._frames_before = 0
        self._events: list[Event] = []
        self._last_time, self._leaps = math.nan, 0

    def process(
        self,
        rgb: ArrayLike,
        timestamp: float,
        mask: ArrayLike | None = None,
        *,
        landmarks: ArrayLike | EllipsisType | None = ...,
    ) -> list[Face]:
        """The faces in the next frame, in order of `face_id`. `timestamp` is in seconds.

        `rgb` is (rows, columns, 3), RGBA or grey, as uint8, or floats in 0-1 or 0-255. `mask`
        is (rows, columns), and true where something covers the picture. `landmarks` are your own
        (n, 2) pixels of one face, or None if it is not there; they need no ``video`` extra.
        """
        if landmarks is ...:
            return self._find_and_code(rgb, timestamp, mask)
        pipeline = self._own or self._pipeline_for(landmarks)
        if pipeline is None:
            return []
        pipeline.push(pixels_of(rgb), landmarks, timestamp, 1.0, mask)
        self._own, coded = pipeline, pipeline.take()
        self._events += coded.events
        if not coded.table[0, SUCCESS]:
            return []
        return [Face(0, 1.0, np.array(landmarks, float), coded)]

    def take_events(self, finish: bool = False) -> list[Event]:
        """The events that have ended since the last call; with `finish`, those still open too."""
        if finish:
            self._events += (self._own or self._pipelines).take(finish).events
        events, self._events = self._events, []
        return [event.after(self._frames_before, event.face_id) for event in events]

    def _pipeline_for(self, landmarks: ArrayLike | None) -> Pipeline | None:
        if self._tracker:
            raise ValueError(_MIXED)
        if landmarks is None:
            self._frames_before += 1
            return None
        model = model_for(landmarks, self._layout) if self._model_is_open else self.model
        if model is not self.model:
            self.model, self._levels = model, levels_at_rest(model, self._neutral, self._camera)
        return Pipeline(
            self.model, camera_matrix=self._camera, neutral_levels=self._levels, layout=self._layout
        )

    def _find_and_code(self, rgb: ArrayLike, time: float, mask: ArrayLike | None) -> list[Face]:
        if self._own or self._frames_before or self._layout is not None:
            raise ValueError(_MIXED)
        if not math.isfinite(time):
            raise ValueError("timestamp must be finite")
        # Here, since after each leap a face gets a new pipeline, which would never notice.
        step, self._last_time = time - self._last_time, time
        self._leaps = self._leaps + 1 if step >= _LEAP_SECONDS else 0
        if self._leaps >= _PATIENCE:
            raise ValueError(
                f"timestamp advances by {step:g} a frame, but must be in seconds; "
                "for pictures so far apart, use analyze_image"
            )
        from facsfast.video.picture import Picture
        from facsfast.video.tracking import FaceTracker

        picture = Picture.from_array(rgb)
        self._tracker = self._tracker or FaceTracker(self._max_faces)
        mask = None if mask is None else as_mask(mask, picture.image)
        found = self._tracker.follow(picture, time)
        self._pipelines.push(picture.image, found, time, mask)
        coded = self._pipelines.take()
        self._events += coded.events
        return [
            Face(face.face_id, face.confidence, face.points, coded, row)
            for row, face in enumerate(found)
            if coded.table[row, SUCCESS]
        ]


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
    faces = code_still(model, rgb, neutral_levels=levels, camera_matrix=camera_matrix, mask=mask)
    return [
        Face(index, found.confidence, found.points, coded)
        for index, (found, coded) in enumerate(faces)
    ]
