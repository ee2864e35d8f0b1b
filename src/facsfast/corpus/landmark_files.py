"""Landmarks that the user supplies, from the files that trackers and data sets come with."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.cells import frame_index, is_unknown
from facsfast.corpus.table import read_table
from facsfast.layouts import LAYOUTS, MESH

_WITH_IRISES = 478


def read_landmarks(path: Path) -> NDArray[np.float64]:
    """(frames, points, 2) pixels, with NaN for a frame without a face."""
    if path.suffix.lower() == ".csv":
        points = _from_columns(path)
    else:
        try:
            points = _from_array(path) if path.suffix.lower() == ".npy" else _from_lines(path)
        except ValueError, TypeError, EOFError:
            raise ValueError(f"{path}: not a .npy, .csv, .pts or .txt file of landmarks") from None
    if points.ndim == 2:
        points = points[None]
    counts = (*LAYOUTS, MESH, _WITH_IRISES)
    if points.ndim != 3 or points.shape[1] not in counts or points.shape[2] not in (2, 3):
        raise ValueError(
            f"{path}: landmarks must be x and y of 8, 68 or 468 points, not shape {points.shape}"
        )
    points = points[:, :MESH, :2]
    if not (abs(points) > 2).any():
        raise ValueError(f"{path}: landmarks must be in pixels, and none of these is over 2")
    return points


def _from_array(path: Path) -> NDArray[np.float64]:
    return np.array(np.lib.format.open_memmap(path, "r"), np.float64)


def _from_lines(path: Path) -> NDArray[np.float64]:
    text = path.read_text("utf-8-sig")
    inside = text.partition("{")[2].partition("}")[0]  # a .pts file has a header
    rows = [line.split() for line in (inside or text).splitlines() if line.strip()]
    return np.array(rows, np.float64)


def _from_columns(path: Path) -> NDArray[np.float64]:
    """OpenFace's layout: ``x_0``, ``y_0`` and so on, and perhaps ``frame`` and ``success``."""
    rows = read_table(path, lambda row: "x_0" in row, "the columns x_0, y_0, x_1, ...")
    column = {name: index for index, name in enumerate(next(rows)[1])}
    count = next(i for i in range(len(column) + 1) if not {f"x_{i}", f"y_{i}"} <= column.keys())
    wanted = [column[f"{axis}_{i}"] for i in range(count) for axis in "xy"]
    frames: dict[int, NDArray[np.float64]] = {}
    for line, row in rows:
        try:
            frame = frame_index(row[column["frame"]]) if "frame" in column else len(frames)
            if frame < 0 or frame in frames:
                raise ValueError("each frame needs one row, with its number; keep a single face")
            lost = "success" in column and row[column["success"]] == "0"
            values = ("nan" if lost or is_unknown(row[i]) else row[i] for i in wanted)
            frames[frame] = np.array([float(value.replace(",", ".")) for value in values])
        except ValueError as error:
            raise ValueError(f"{path}, row {line}: {error}") from None
    points = np.full((max(frames, default=0) + 1, 2 * count), math.nan)
    for frame, measured in frames.items():
        points[frame] = measured
    return points.reshape(len(points), count, 2)
