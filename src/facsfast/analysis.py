"""From a video file to its frame table and event table."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.coded import Coded
from facsfast.extras import require_extra
from facsfast.footage import Footage
from facsfast.model import ModelSource, as_model
from facsfast.neutral import Neutral
from facsfast.settings import Settings
from facsfast.spans import Span
from facsfast.tables import Columns, frame_columns
from facsfast.tally import Tally

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_TABLES = ("frames", "events", "blinks", "summary")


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
    summary: Columns
    """Column name to array, a row for each face and unit: its events' rate, length and strength."""

    def to_pandas(self, table: str = "frames") -> DataFrame:
        """A copy of ``frames``, ``events``, ``blinks`` or ``summary``."""
        if table not in _TABLES:
            raise ValueError(f"table must be one of {', '.join(_TABLES)}, not {table!r}")
        require_extra("tables", "to_pandas", "pandas")
        from pandas import DataFrame

        return DataFrame(getattr(self, table))

    def plot(self, units: str | Sequence[str] | None = None, face_id: int | None = None) -> Figure:
        """One face's intensities and events over time, and its head's angles.

        By default, of the face that was seen longest, and the units in which it has events.
        """
        from facsfast.exports.plot import plot_face

        return plot_face(self.frames, self.events, list(self.scores), units, face_id)


def analyze(
    path: str | os.PathLike[str],
    model: ModelSource = None,
    *,
    neutral: Neutral = None,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    span: Span | None = None,
    fps: float | None = None,
    progress: bool = False,
) -> Result:
    """Codes the faces in a local video file, a picture, or a folder of numbered frames.

    A file that is damaged or cut short gives its good frames, and a warning that says where.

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
    span : (start, end), optional
        The seconds to code, up to but not including the end. Frames keep their numbers and times.
    fps : float, optional
        The rate of numbered frames; 25 by default.
    progress : bool
        Show a progress bar, if standard error is a terminal.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is empty, not a video, or has no frame that can be read.
    """
    model, footage = as_model(model), Footage(Path(path), fps)
    settings, tally = Settings.of(model, neutral, camera_matrix, max_faces, span), Tally(model)
    from facsfast.video.progress import ShareBar

    with closing(ShareBar(footage.path.name, progress)) as bar:
        coded = Coded.joined(list(settings.code(footage, model, progress=bar)))
    scores = dict(zip(model.columns, coded.scores.T.copy(), strict=True))
    tally.add(coded)
    return Result(
        {name: column.copy() for name, column in frame_columns(coded, model).items()},
        tally.events,
        {unit: scores.pop(unit) for unit in model.units},
        scores,
        tally.blinks(),
        tally.summary(),
    )
