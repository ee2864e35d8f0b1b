"""A pipeline for each face in a video, and their rows merged into one table."""

from __future__ import annotations

import operator
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.coded import FACE_ID, FRAME, Coded
from facsfast.model import Model
from facsfast.pipeline import Pipeline

if TYPE_CHECKING:
    from facsfast.video.tracking import TrackedFace

SHORT_ABSENCE = 10.0  # seconds, through which a face keeps its shape and its resting level


def checked_limit(max_faces: int | None) -> int:
    if max_faces is not None and operator.index(max_faces) < 1:
        raise ValueError(f"max_faces must be at least 1, not {max_faces}")
    return max_faces or sys.maxsize


@dataclass(slots=True)
class _Take:
    face_id: int
    pipeline: Pipeline
    frames_before: int
    last_seen: float
    frames_taken: int = 0

    def take(self, finish: bool) -> Coded:
        """The rows in which the face was found, under the video's frame numbers."""
        run = self.pipeline.take(finish)
        self.frames_taken += len(run.table)
        run = run.rows(run.confidence > 0)
        run.table[:, FRAME] += self.frames_before
        run.table[:, FACE_ID] = self.face_id
        run.events = [event.after(self.frames_before, self.face_id) for event in run.events]
        return run


@dataclass
class FacePipelines:
    """Each frame gets a row for each face in it, or else one empty row."""

    model: Model
    look_ahead: bool = False
    camera_matrix: ArrayLike | None = None
    neutral_levels: Mapping[int | None, ArrayLike] = field(default_factory=dict)
    """By `face_id`, where None stands for any."""

    def __post_init__(self) -> None:
        self._nobody = Pipeline(self.model, camera_matrix=self.camera_matrix)
        self._empty_frames: list[int] = []
        self._takes: dict[int, _Take] = {}
        self._waiting: list[Coded] = []
        self.frames = 0
        """How many come before the next. Set it at the start, to leave some out."""
        self.frames_with_faces = self.frames_without_neutral = 0
        """The second counts those in which no face has `neutral_levels`."""

    def push(
        self,
        image: ArrayLike,
        faces: Sequence[TrackedFace],
        time: float,
        mask: ArrayLike | None = None,
    ) -> None:
        if not faces:
            self._nobody.push(image, None, time, 0.0, mask)
            self._empty_frames.append(self.frames + 1)
        for face in faces:
            take = self._takes.get(face.take) or self._begin(face, time)
            points = self.model.select_landmarks(face.points)
            take.pipeline.push(image, points, time, face.confidence, mask)
            take.last_seen = time
        if len(faces) < len(self._takes):
            for number in self._takes.keys() - {face.take for face in faces}:
                self._miss(number, image, time)
        self.frames += 1
        self.frames_with_faces += bool(faces)
        if self.neutral_levels and faces and None not in self.neutral_levels:
            self.frames_without_neutral += all(f.face_id not in self.neutral_levels for f in faces)

    def frontal(self, face: TrackedFace) -> NDArray[np.uint8] | None:
        """Of a face in the last frame, if it could be measured."""
        return self._takes[face.take].pipeline.last_face()

    def take(self, finish: bool = False) -> Coded:
        """The frames that are ready for every face; with `finish`, all of them."""
        takes = self._takes.values()
        runs, self._waiting = self._waiting + [take.take(finish) for take in takes], []
        if self._empty_frames or not runs:
            runs.append(self._nobody.take())
            runs[-1].table[:, FRAME], self._empty_frames = self._empty_frames, []
        if len(runs) == 1 and len(takes) == 1:
            return runs[0]
        table = Coded.joined(runs)
        order = np.lexsort((table.face_ids, table.frames))
        last = min((take.frames_before + take.frames_taken for take in takes), default=self.frames)
        ready = np.searchsorted(table.frames[order], last, "right")
        if ready < len(order):
            self._waiting = [replace(table.rows(order[ready:]), events=[])]
        return table.rows(order[:ready])

    def _begin(self, face: TrackedFace, time: float) -> _Take:
        pipeline = Pipeline(
            self.model,
            look_ahead=self.look_ahead,
            camera_matrix=self.camera_matrix,
            neutral_levels=self.neutral_levels.get(face.face_id, self.neutral_levels.get(None)),
            one_person=True,
        )
        self._takes[face.take] = _Take(face.face_id, pipeline, self.frames, time)
        return self._takes[face.take]

    def _miss(self, number: int, image: ArrayLike, time: float) -> None:
        take = self._takes[number]
        if 0 <= time - take.last_seen <= SHORT_ABSENCE:
            take.pipeline.push(image, None, time, 0.0)
        else:
            self._waiting.append(self._takes.pop(number).take(finish=True))
