"""From a video file to its frame table and event table."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.analyzer import Neutral, levels_at_rest
from facsfast.model import Model, ModelSource, as_model
from facsfast.pipeline import Coded, Pipeline
from facsfast.runtime import get_num_threads
from facsfast.tables import Columns, event_columns, frame_columns

_FRAMES_PER_RUN = 256


@dataclass(frozen=True)
class Result:
    frames: Columns
    """Column name to array, a row for each frame. With no face, measurements are NaN."""
    events: Columns
    """Column name to array, a row for each event, in order of onset."""
    scores: dict[str, NDArray[np.float64]]
    """Each unit's continuous score in each frame; 1 is the threshold of presence."""


def analyze(
    path: str | os.PathLike[str],
    model: ModelSource = None,
    *,
    neutral: Neutral = None,
    camera_matrix: ArrayLike | None = None,
    progress: bool = False,
) -> Result:
    """Codes the main face in a local video file.

    Parameters
    ----------
    model : Model or path, optional
        The shipped model by default.
    neutral : picture or path, optional
        The person at rest. Without it, their resting face is estimated from the video.
    camera_matrix : (3, 3) array, optional
        For the upright frame. Without it, rotation is relative to the line of sight.
    progress : bool
        Show a progress bar, if standard error is a terminal.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is empty, damaged or not a video.
    """
    model = as_model(model)
    levels = levels_at_rest(model, neutral, camera_matrix)
    runs = list(
        code_video(
            path, model, neutral_levels=levels, camera_matrix=camera_matrix, progress=progress
        )
    )
    parts = [frame_columns(run, model.units) for run in runs]
    scores = np.concatenate([run.scores for run in runs])
    return Result(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        event_columns(event for run in runs for event in run.events),
        dict(zip(model.units, scores.T.copy(), strict=True)),
    )


def code_video(
    path: str | os.PathLike[str],
    model: Model,
    *,
    neutral_levels: ArrayLike | None = None,
    camera_matrix: ArrayLike | None = None,
    progress: bool = False,
) -> Iterator[Coded]:
    """`analyze` as a stream of runs of frames, in constant memory."""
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
