"""From a video file to its frame table and event table."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.blinks import BlinkTally
from facsfast.coded import Coded
from facsfast.coding import code_video
from facsfast.model import ModelSource, as_model
from facsfast.neutral import Neutral, for_main_face, is_span, levels_at_rest, levels_by_face
from facsfast.tables import Columns, event_columns, frame_columns


@dataclass(frozen=True)
class Result:
    frames: Columns
    """Column name to array, a row for each face in each frame. What could not be seen is NaN."""
    events: Columns
    """Column name to array, a row for each event, in order of onset."""
    scores: dict[str, NDArray[np.float64]]
    """Each unit's continuous score in each row; 1 is the threshold."""
    side_scores: dict[str, NDArray[np.float64]]
    """The same for each side that is told apart, under names like ``AU12L``."""
    blinks: Columns
    """Column name to array, a row for each face: its blinks' rate and duration."""


def analyze(
    path: str | os.PathLike[str],
    model: ModelSource = None,
    *,
    neutral: Neutral = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    progress: bool = False,
) -> Result:
    """Codes the faces in a local video file.

    Parameters
    ----------
    model : Model or path, optional
        The shipped model by default.
    neutral : picture, path, (start, end) or NeutralFace, optional
        Face 0 at rest, or with `max_faces` 1 any face. A pair is seconds of this video in which
        every face is at rest. Without it, each one's resting face is estimated from the video.
    camera_matrix : (3, 3) array, optional
        For the upright frame. Without it, rotation is relative to the line of sight.
    max_faces : int, optional
        The most to follow at once: the largest, each until it is lost. By default, all.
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
    if is_span(neutral):
        levels = levels_by_face(path, neutral, model, camera_matrix, max_faces)
    else:
        levels = for_main_face(levels_at_rest(model, neutral, camera_matrix), max_faces)
    runs = code_video(
        path,
        model,
        neutral_levels=levels,
        camera_matrix=camera_matrix,
        max_faces=max_faces,
        progress=progress,
    )
    coded, blinks = Coded.joined(list(runs)), BlinkTally(model)
    scores = dict(zip(model.columns, coded.scores.T.copy(), strict=True))
    blinks.add(coded)
    return Result(
        {name: column.copy() for name, column in frame_columns(coded, model).items()},
        event_columns(coded.events),
        {unit: scores.pop(unit) for unit in model.units},
        scores,
        blinks.columns(),
    )
