"""From a video file to its frame table and event table."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.blinks import BlinkTally
from facsfast.coding import code_video
from facsfast.model import ModelSource, as_model
from facsfast.neutral import Neutral, is_span, levels_at_rest, measure_neutral
from facsfast.tables import Columns, event_columns, frame_columns


@dataclass(frozen=True)
class Result:
    frames: Columns
    """Column name to array, a row for each frame. What could not be seen is NaN."""
    events: Columns
    """Column name to array, a row for each event, in order of onset."""
    scores: dict[str, NDArray[np.float64]]
    """Each unit's continuous score in each frame; 1 is the threshold of presence."""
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
    progress: bool = False,
) -> Result:
    """Codes the main face in a local video file.

    Parameters
    ----------
    model : Model or path, optional
        The shipped model by default.
    neutral : picture, path, (start, end) or NeutralFace, optional
        The person at rest; a pair is seconds of this video. Without it, their resting face is
        estimated from the video.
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
    if is_span(neutral):
        neutral = measure_neutral(path, neutral, model=model, camera_matrix=camera_matrix)
    levels = levels_at_rest(model, neutral, camera_matrix)
    runs = list(
        code_video(
            path, model, neutral_levels=levels, camera_matrix=camera_matrix, progress=progress
        )
    )
    parts = [frame_columns(run, model) for run in runs]
    table = np.concatenate([run.scores for run in runs])
    scores = dict(zip(model.columns, table.T.copy(), strict=True))
    blinks = BlinkTally(model)
    for run in runs:
        blinks.add(run)
    return Result(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        event_columns(event for run in runs for event in run.events),
        {unit: scores.pop(unit) for unit in model.units},
        scores,
        blinks.columns(),
    )
