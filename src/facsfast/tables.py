"""The tables of frames and events, in memory and as CSV."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.coded import Coded, Event
from facsfast.model import Model

Columns = dict[str, NDArray[Any]]

_FORMATS = {
    "*_c": "%.0f",
    "*_r": "%.2f",
    "*_s": "%.6f",
    "timestamp": "%.6f",
    "confidence": "%.3f",
    "pose_R?": "%.4f",
    "duchenne": "%.0f",
    "*": "%.2f",
}
# A unit may itself be named nan, but then its side follows.
_NAN_CELL = re.compile(r",nan(?=,(?![blr])|\n)")


def frame_columns(coded: Coded, model: Model) -> Columns:
    """Under OpenFace's names. Measurements are floats, and NaN where they could not be made."""
    names = list(enumerate(model.columns))
    return {
        "frame": coded.frames,
        "face_id": coded.face_ids,
        "timestamp": coded.times,
        "confidence": coded.confidence,
        "success": coded.success.astype(np.int64),
        **{f"pose_T{axis}": coded.poses[:, i, 3] for i, axis in enumerate("xyz")},
        **{f"pose_R{axis}": coded.angles[:, i] for i, axis in enumerate("xyz")},
        **{
            f"{name}_{ending}": values[:, i]
            for group in (names[: len(model.units)], names[len(model.units) :])
            for ending, values in (("r", coded.intensity), ("c", coded.present))
            for i, name in group
        },
    }


def event_columns(events: Iterable[Event]) -> Columns:
    """In order of onset."""
    ordered = sorted(events, key=lambda event: (event.onset_frame, event.face_id, event.au))
    return {
        name: np.array([getattr(event, name) for event in ordered], dtype=kind)
        for name, kind in (Event.__annotations__ | {"duchenne": float}).items()
    }


def as_csv(columns: Columns, heading: bool = True) -> str:
    """Texts are names of units and sides, which need no quotes. NaN becomes an empty cell."""
    line = ",".join(_format(name, values) for name, values in columns.items()) + "\n"
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    body = "".join([line % row for row in rows])
    return (",".join(columns) + "\n") * heading + _NAN_CELL.sub(",", body)


def _format(name: str, values: NDArray[Any]) -> str:
    if values.dtype.kind != "f":
        return "%s"
    return next(form for pattern, form in _FORMATS.items() if fnmatchcase(name, pattern))
