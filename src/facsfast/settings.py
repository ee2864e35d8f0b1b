"""All that decides a file's codes, besides the model."""

import os
import warnings
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facsfast.coded import Coded
from facsfast.coding import Watcher, code_video
from facsfast.face_pipelines import checked_limit
from facsfast.footage import Footage
from facsfast.model import Model
from facsfast.neutral import (
    Neutral,
    checked_span,
    for_main_face,
    is_span,
    levels_at_rest,
    levels_by_face,
)
from facsfast.spans import WHOLE, Span


@dataclass(frozen=True)
class Settings:
    """Plain values, as JSON holds them. None is the default, NaN or infinity."""

    max_faces: int | None = None
    start: float = 0.0
    end: float | None = None
    neutral_span: list[float | None] | None = None
    neutral_levels: list[float | None] | None = None
    neutral_file: str | None = field(default=None, compare=False)
    camera_matrix: list[list[float]] | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        neutral: Neutral = None,
        camera_matrix: ArrayLike | None = None,
        max_faces: int | None = None,
        span: Span | None = None,
    ) -> Self:
        """From the arguments of `analyze`."""
        start, end = WHOLE if span is None else checked_span(span, "span")
        levels = None if is_span(neutral) else levels_at_rest(model, neutral, camera_matrix)
        return cls(
            None if max_faces is None else int(checked_limit(max_faces)),
            start,
            _plain([end])[0],
            _plain(checked_span(neutral)) if is_span(neutral) else None,
            None if levels is None else _plain(levels),
            os.path.abspath(neutral) if isinstance(neutral, str | os.PathLike) else None,
            None if camera_matrix is None else np.array(camera_matrix, float).tolist(),
        )

    @property
    def tracked_from(self) -> float:
        """A neutral span and the coded one must number their faces alike."""
        return min(self.start, self.neutral_span[0] or 0.0) if self.neutral_span else self.start

    def code(
        self,
        footage: Footage,
        model: Model,
        threads: int | None = None,
        progress: Callable[[float], None] | None = None,
        watch: Watcher | None = None,
        notify: Callable[[str], None] = warnings.warn,
    ) -> Generator[Coded]:
        common: dict[str, Any] = {
            "camera_matrix": self.camera_matrix,
            "max_faces": self.max_faces,
            "tracked_from": self.tracked_from,
            "threads": threads,
            "progress": progress,
        }
        if self.neutral_span:
            start, end = self.neutral_span
            levels = levels_by_face(footage, (start or 0.0, end or np.inf), model, **common)
        else:
            given = None if self.neutral_levels is None else np.array(self.neutral_levels, float)
            levels = for_main_face(given, self.max_faces)
        return code_video(
            footage,
            model,
            neutral_levels=levels,
            span=(self.start, self.end or np.inf),
            watch=watch,
            notify=notify,
            **common,
        )


def _plain(values: ArrayLike) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in np.asarray(values, float).tolist()]
