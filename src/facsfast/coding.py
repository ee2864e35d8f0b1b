"""Finds the faces in a video or a still, and puts them through the pipeline."""

import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from facsfast.model import Model
from facsfast.pipeline import Coded, Pipeline, as_mask
from facsfast.runtime import get_num_threads

if TYPE_CHECKING:
    from facsfast.video.landmarks import Landmarks

_FRAMES_PER_RUN = 256


def code_video(
    path: str | os.PathLike[str],
    model: Model,
    *,
    neutral_levels: ArrayLike | None = None,
    camera_matrix: ArrayLike | None = None,
    progress: bool = False,
    span: tuple[float, float] = (-math.inf, math.inf),
) -> Iterator[Coded]:
    """`analyze` as a stream of runs of frames, in constant memory.

    Frames outside `span`, in seconds, are left out and not numbered.
    """
    from facsfast.video.decoding import Video
    from facsfast.video.progress import progress_bar
    from facsfast.video.tracking import FaceTracker

    pipeline = Pipeline(
        model, look_ahead=True, camera_matrix=camera_matrix, neutral_levels=neutral_levels
    )
    with Video(path, get_num_threads()) as video:
        tracker = FaceTracker()
        for count, (picture, time, intact) in enumerate(
            progress_bar(video) if progress else video, 1
        ):
            if time > span[1]:
                break
            if time < span[0]:
                continue
            face = tracker.follow(picture, time) if intact else None
            if face is None:
                pipeline.push(picture.image, None, time, 0.0)
            else:
                pipeline.push(
                    picture.image, model.select_landmarks(face.points), time, face.confidence
                )
            if count % _FRAMES_PER_RUN == 0:
                yield pipeline.take()
    yield pipeline.take(finish=True)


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
