"""A person's resting face, from a picture or a stretch of video."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast._arrays import pixels_of
from facsfast.coded import Coded
from facsfast.coding import code_still, code_video
from facsfast.footage import Footage
from facsfast.model import Model, ModelSource, as_model, model_for
from facsfast.pipeline import Pipeline
from facsfast.spans import WHOLE, Span


@dataclass(frozen=True)
class NeutralFace:
    """Serves as ``neutral=`` for any number of files and streams, with the same model."""

    model: Model
    levels: NDArray[np.float64]
    """`Pipeline`'s ``neutral_levels``."""


Neutral = NeutralFace | ArrayLike | os.PathLike[str] | None


def measure_neutral(
    source: ArrayLike | os.PathLike[str],
    span: Span | None = None,
    *,
    model: ModelSource = None,
    camera_matrix: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
    layout: ArrayLike | None = None,
) -> NeutralFace:
    """The largest face in a picture, or the median of the one seen longest in a video.

    Parameters
    ----------
    source : picture or path
    span : (start, end), optional
        The seconds of a video in which the person is at rest. By default, all of it.
    landmarks, layout : arrays, optional
        Your own, of a picture that is given as an array; as for `Analyzer`.
    """
    if landmarks is not None:
        if span is not None or isinstance(source, str | os.PathLike):
            raise ValueError("landmarks need the picture as an array, and no span")
        model = model_for(landmarks, layout) if model is None else as_model(model)
        pipeline = Pipeline(model, camera_matrix=camera_matrix, layout=layout)
        pipeline.push(pixels_of(source), landmarks, 0.0)
        if not (coded := pipeline.take()).success[0]:
            raise ValueError("the landmarks of the neutral picture fit no face")
        return NeutralFace(model, coded.levels[0])
    model = as_model(model)
    span = None if span is None else checked_span(span)
    if isinstance(source, str | os.PathLike):
        from facsfast.video.stills import read_picture

        footage = Footage(Path(source))
        if not footage.is_still:
            levels = levels_by_face(footage, span or WHOLE, model, camera_matrix)
            return NeutralFace(model, next(iter(levels.values())))
        source = read_picture(footage.path).image
    if span is not None:
        raise ValueError("a span of time needs the path of a video, not a picture")
    faces = code_still(model, source, "neutral", camera_matrix=camera_matrix)
    if not faces:
        raise ValueError("neutral shows no face")
    return NeutralFace(model, faces[0][1].levels[0])


def is_span(neutral: object) -> TypeGuard[Span]:
    if isinstance(neutral, np.ndarray):
        return bool(neutral.shape == (2,))
    return isinstance(neutral, tuple | list) and len(neutral) == 2 and not np.ndim(neutral[0])


def checked_span(span: Span, name: str = "a neutral span") -> Span:
    if not (
        is_span(span) and all(isinstance(time, Real) for time in span) and 0 <= span[0] < span[1]
    ):
        raise ValueError(f"{name} is (start, end), in seconds from 0, not {span!r}")
    return float(span[0]), float(span[1])


def levels_at_rest(
    model: Model, neutral: Neutral, camera_matrix: ArrayLike | None = None
) -> NDArray[np.float64] | None:
    if neutral is None:
        return None
    if is_span(neutral):
        raise ValueError("a span of time needs its video: use measure_neutral(path, span)")
    if not isinstance(neutral, NeutralFace):
        neutral = measure_neutral(neutral, model=model, camera_matrix=camera_matrix)
    if neutral.model != model:
        raise ValueError("neutral was measured with another model")
    return neutral.levels


def for_main_face(
    levels: NDArray[np.float64] | None, max_faces: int | None
) -> dict[int | None, NDArray[np.float64]]:
    """By `face_id`, where None stands for any. One face at a time is taken to be one person."""
    return {} if levels is None else {None if max_faces == 1 else 0: levels}


def levels_by_face(
    footage: Footage,
    span: Span,
    model: Model,
    camera_matrix: ArrayLike | None = None,
    max_faces: int | None = None,
    tracked_from: float = 0.0,
    threads: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> dict[int | None, NDArray[np.float64]]:
    """The median of each face in the span, by `face_id`, from the one seen longest."""
    if footage.is_still:
        raise ValueError(f"{footage.path}: a neutral span needs a video, not a picture")
    runs = code_video(
        footage,
        model,
        camera_matrix=camera_matrix,
        max_faces=max_faces,
        span=span,
        tracked_from=tracked_from,
        threads=threads,
        progress=progress and (lambda _: progress(0)),  # it may also stop the work
    )
    coded = Coded.joined(list(runs))
    face_ids = coded.face_ids[np.isfinite(coded.levels).any(axis=1)]
    if not len(face_ids):
        where = f" from {span[0]:g} to {span[1]:g} s" if span != WHOLE else ""
        raise ValueError(f"{footage.path}: there is no face{where} to take as neutral")
    medians: dict[int | None, NDArray[np.float64]] = {
        face_id: _known_median(coded.levels[coded.face_ids == face_id])
        for face_id, _ in Counter(face_ids.tolist()).most_common()
    }
    return for_main_face(next(iter(medians.values())), 1) if max_faces == 1 else medians


def _known_median(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    seen = np.isfinite(levels).any(axis=0)
    return np.where(seen, np.nanmedian(np.where(seen, levels, 0), axis=0), np.nan)
