"""Finds the faces in a video or a still, and puts them through the pipeline."""

import math
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike, NDArray

from facsfast.coded import Coded
from facsfast.face_pipelines import FacePipelines
from facsfast.model import Model
from facsfast.pipeline import Pipeline, as_mask
from facsfast.runtime import get_num_threads

if TYPE_CHECKING:
    from facsfast.video.decoding import Frame
    from facsfast.video.landmarks import Landmarks
    from facsfast.video.tracking import TrackedFace

_FRAMES_PER_RUN = 256
_BATCH_FRAMES, _BATCH_PIXELS = 8, 3_000_000

_TrackedFrame = tuple[NDArray[Any], list["TrackedFace"], float]


def code_video(
    path: str | os.PathLike[str],
    model: Model,
    *,
    neutral_levels: Mapping[int | None, ArrayLike] | None = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    progress: bool = False,
    span: tuple[float, float] = (-math.inf, math.inf),
) -> Iterator[Coded]:
    """`analyze` as a stream of runs of frames, in constant memory.

    `neutral_levels` are by `face_id`, or under None for any. Frames outside `span`, in seconds, are
    left out and not numbered; faces have the same `face_id` as without it.
    """
    from facsfast.parallel import ahead, overlapped
    from facsfast.video.decoding import Video
    from facsfast.video.progress import progress_bar
    from facsfast.video.tracking import FaceTracker

    tracker, threads = FaceTracker(max_faces), get_num_threads()
    pipelines = FacePipelines(model, True, camera_matrix, neutral_levels or {})

    def track(frames: list["Frame"]) -> list[_TrackedFrame]:
        return [
            (picture.image, tracker.follow(picture, time) if intact else [], time)
            for picture, time, intact in frames
        ]

    def code(frames: list[_TrackedFrame]) -> Coded | None:
        before = pipelines.frames // _FRAMES_PER_RUN
        for image, faces, time in frames:
            if time >= span[0]:
                pipelines.push(image, faces, time)
        return pipelines.take() if pipelines.frames // _FRAMES_PER_RUN > before else None

    with Video(path, threads) as video:
        frames = iter(progress_bar(video) if progress else video)
        batches = _in_batches(takewhile(lambda frame: frame.time <= span[1], frames))
        if threads == 1:
            yield from filter(None, map(code, map(track, batches)))
        else:
            with closing(ahead(batches)) as decoded:  # its thread must stop before the file closes
                yield from filter(None, overlapped(code, map(track, decoded)))
    if pipelines.frames_without_neutral > pipelines.frames / 4:
        warnings.warn(
            f"{path}: in {pipelines.frames_without_neutral:,} frames no face has the face_id that "
            "the neutral serves; if the video shows one person, limit the faces to 1",
            stacklevel=2,
        )
    yield pipelines.take(finish=True)


def _in_batches(frames: Iterator["Frame"]) -> Iterator[list["Frame"]]:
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
) -> list[tuple["Landmarks", Coded]]:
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
