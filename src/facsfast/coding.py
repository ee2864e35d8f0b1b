"""Finds the faces in a video or a still, and puts them through the pipeline."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.coded import Coded
from facsfast.face_pipelines import FacePipelines, checked_limit
from facsfast.footage import Footage
from facsfast.model import Model
from facsfast.pipeline import Pipeline, as_mask
from facsfast.runtime import get_num_threads
from facsfast.spans import WHOLE, Span, reaches

if TYPE_CHECKING:
    from facsfast.video.decoding import Frame
    from facsfast.video.landmarks import Landmarks
    from facsfast.video.tracking import TrackedFace

_FRAMES_PER_RUN = 256
_BATCH_FRAMES, _BATCH_PIXELS = 8, 3_000_000

_TrackedFrame = tuple["Frame", list["TrackedFace"]]


class SeenFace(NamedTuple):
    face_id: int
    landmarks: NDArray[np.float64]
    frontal: NDArray[np.uint8] | None
    """The warped face that was measured, if one was."""


Watcher = Callable[["Frame", list[SeenFace]], None]


def code_video(
    footage: Footage,
    model: Model,
    *,
    neutral_levels: Mapping[int | None, ArrayLike] | None = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    span: Span = WHOLE,
    tracked_from: float = 0.0,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
    watch: Watcher | None = None,
    notify: Callable[[str], None] = warnings.warn,
) -> Generator[Coded]:
    """`analyze` as a stream of runs of frames, in constant memory.

    `neutral_levels` are by `face_id`, or under None for any. Faces are numbered from `tracked_from`
    seconds on, which is not after the span's start. `progress` is told the share that is done.
    `watch` sees each frame before its run comes, perhaps on another thread.
    """
    from facsfast.parallel import ahead, overlapped
    from facsfast.video.tracking import FaceTracker, faces_in_still

    tracker, threads = FaceTracker(max_faces), threads or get_num_threads()
    pipelines = FacePipelines(model, not footage.is_still, camera_matrix, neutral_levels or {})
    start, end = WHOLE if footage.is_still else span
    first = start if footage.is_still else tracked_from

    shapes = set[tuple[int, int]]()

    def track(frames: list[Frame]) -> list[_TrackedFrame]:
        if progress:
            length = min(end, frames[0].duration) - first
            progress((frames[0].time - first) / length if length > 0 else 0)
        if footage.is_still:
            return [(frames[0], faces_in_still(frames[0].picture)[: checked_limit(max_faces)])]
        return [(f, tracker.follow(f.picture, f.time) if f.intact else []) for f in frames]

    def code(frames: list[_TrackedFrame]) -> Coded | None:
        before = pipelines.frames // _FRAMES_PER_RUN
        for frame, faces in frames:
            shapes.add(frame.picture.shape)
            if camera_matrix is not None and len(shapes) > 1:
                raise ValueError(f"{footage.path}: its frames change size, so no one camera fits")
            if reaches(frame.time, start):
                pipelines.frames = frame.number - 1
                pipelines.push(frame.picture.image, faces, frame.time)
                if watch:
                    watch(
                        frame, [SeenFace(f.face_id, f.points, pipelines.frontal(f)) for f in faces]
                    )
        return pipelines.take() if pipelines.frames // _FRAMES_PER_RUN > before else None

    with closing(footage.frames((first, end), threads, notify)) as frames:
        batches = _in_batches(frames)
        if threads == 1 or footage.is_still:
            yield from filter(None, map(code, map(track, batches)))
        else:
            with closing(ahead(batches)) as decoded:  # its thread must stop before the file closes
                yield from filter(None, overlapped(code, map(track, decoded)))
    if not pipelines.frames:
        until = f"to {end:g} s" if math.isfinite(end) else "s on"
        raise ValueError(f"{footage.path}: there is no frame from {start:g} {until}")
    if pipelines.frames_without_neutral > pipelines.frames_with_faces / 4:
        notify(
            f"{footage.path}: in {pipelines.frames_without_neutral:,} frames no face has the "
            "face_id that the neutral serves; if the video shows one person, limit the faces to 1"
        )
    yield pipelines.take(finish=True)


def _in_batches(frames: Iterator[Frame]) -> Iterator[list[Frame]]:
    """So that each stage finds its weights in the cache, and threads seldom wait for each other."""
    for first in frames:
        size = min(_BATCH_FRAMES, _BATCH_PIXELS // first.picture.image.size + 1)
        yield [first, *islice(frames, size - 1)]


def code_still(
    model: Model,
    rgb: ArrayLike,
    name: str = "rgb",
    *,
    neutral_levels: ArrayLike | None = None,
    camera_matrix: ArrayLike | None = None,
    mask: ArrayLike | None = None,
) -> list[tuple[Landmarks, Coded]]:
    """Every face, the largest first. `neutral_levels` are for that one."""
    from facsfast.video.landmarks import landmark_finder
    from facsfast.video.picture import Picture

    picture = Picture.from_array(rgb, name)
    mask = None if mask is None else as_mask(mask, picture.image)
    faces: list[tuple[Landmarks, Coded]] = []
    for found in landmark_finder().find(picture):
        levels = None if faces else neutral_levels
        pipeline = Pipeline(model, camera_matrix=camera_matrix, neutral_levels=levels)
        pipeline.push(picture.image, model.select_landmarks(found.points), 0.0, mask=mask)
        coded = pipeline.take()
        if coded.success[0]:
            faces.append((found, coded))
    return faces
