"""The tables of frames, events and blinks, in memory and as CSV."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.blinks import BlinkTally
from facsfast.coded import Coded, Event
from facsfast.files import atomic_file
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


def table_paths(folder: Path, stem: str) -> tuple[Path, Path, Path]:
    """Of the frames, the events and the blinks."""
    return folder / f"{stem}.csv", folder / f"{stem}.events.csv", folder / f"{stem}.blinks.csv"


def write_tables(runs: Iterable[Coded], model: Model, folder: Path, stem: str) -> int:
    """Writes rows as they come, and returns the number of events.

    The files get their names only when all are complete, the frame table last.
    """
    events: list[Event] = []
    blinks = BlinkTally(model)
    with ExitStack() as stack:
        files = [stack.enter_context(atomic_file(path)) for path in table_paths(folder, stem)]
        for index, coded in enumerate(runs):
            files[0].write(_as_csv(frame_columns(coded, model), heading=index == 0))
            events += coded.events
            blinks.add(coded)
        files[1].write(_as_csv(event_columns(events)))
        files[2].write(_as_csv(blinks.columns()))
        for file in files:
            file.flush()  # a full disk must show before any file is named
    return len(events)


def _as_csv(columns: Columns, heading: bool = True) -> str:
    """Texts are names of units and sides, which need no quotes. NaN becomes an empty cell."""
    line = ",".join(_format(name, values) for name, values in columns.items()) + "\n"
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    body = "".join([line % row for row in rows])
    return (",".join(columns) + "\n") * heading + _NAN_CELL.sub(",", body)


def _format(name: str, values: NDArray[Any]) -> str:
    if values.dtype.kind != "f":
        return "%s"
    return next(form for pattern, form in _FORMATS.items() if fnmatchcase(name, pattern))
