"""The frame table and the event table, in memory and as CSV."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.files import atomic_file
from facsfast.pipeline import Coded, Event

Columns = dict[str, NDArray[Any]]

_FORMATS = {"timestamp": "%.6f", "confidence": "%.3f", "pose_T": "%.2f", "pose_R": "%.4f"}
_ALWAYS_FILLED = 5  # the columns up to success


def frame_columns(coded: Coded, units: Sequence[str]) -> Columns:
    """Under OpenFace's names. Measurements are floats, and NaN where there is no face."""
    return {
        "frame": coded.frames,
        "face_id": np.zeros_like(coded.frames),
        "timestamp": coded.times,
        "confidence": coded.confidence,
        "success": coded.success.astype(np.int64),
        **{f"pose_T{axis}": coded.poses[:, i, 3] for i, axis in enumerate("xyz")},
        **{f"pose_R{axis}": coded.angles[:, i] for i, axis in enumerate("xyz")},
        **{f"{unit}_r": coded.intensity[:, i] for i, unit in enumerate(units)},
        **{f"{unit}_c": coded.present[:, i] for i, unit in enumerate(units)},
    }


def event_columns(events: Iterable[Event]) -> Columns:
    """In order of onset."""
    ordered = sorted(events, key=lambda event: (event.onset_frame, event.au))
    return {
        name: np.array([getattr(event, name) for event in ordered], dtype=kind)
        for name, kind in Event.__annotations__.items()
    }


def table_paths(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / f"{stem}.csv", folder / f"{stem}.events.csv"


def write_tables(runs: Iterable[Coded], units: Sequence[str], folder: Path, stem: str) -> int:
    """Writes rows as they come, and returns the number of events.

    The files get their names only when both are complete, the frame table last.
    """
    frames_path, events_path = table_paths(folder, stem)
    events: list[Event] = []
    with atomic_file(frames_path) as frames_file, atomic_file(events_path) as events_file:
        for index, coded in enumerate(runs):
            columns = frame_columns(coded, units)
            if index == 0:
                frames_file.write(",".join(columns) + "\n")
            frames_file.writelines(_frame_lines(columns))
            events += coded.events
        frames_file.flush()  # a full disk must show before either file is named
        columns = event_columns(events)
        writer = csv.writer(events_file, lineterminator="\n")
        writer.writerow(columns)
        for *names, onset, apex, offset, peak in zip(*columns.values(), strict=True):
            writer.writerow([*names, f"{onset:.6f}", f"{apex:.6f}", f"{offset:.6f}", f"{peak:.2f}"])
    return len(events)


def _frame_lines(columns: Columns) -> Iterator[str]:
    formats = [
        "%.2f" if name.endswith("_r") else _FORMATS.get(name, _FORMATS.get(name[:6], "%d"))
        for name in columns
    ]
    measured = ",".join(formats) + "\n"
    empty = ",".join(formats[:_ALWAYS_FILLED]) + "," * (len(formats) - _ALWAYS_FILLED) + "\n"
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield measured % row if row[_ALWAYS_FILLED - 1] else empty % row[:_ALWAYS_FILLED]
