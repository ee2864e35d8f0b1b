"""Manifests of the real faces in the data folder."""

import csv
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from facsfast.training.sources import person_in_clip, read_rows
from facsfast.video.decoding import Video

_LEAD = 4  # frames on either side of a listed blink


def write_manifest(path: Path, rows: Iterable[Mapping[str, Any]]) -> Path:
    rows = list(rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def genki(data: Path) -> list[dict[str, Any]]:
    """Its makers' smile labels. It names nobody, so each picture is a subject."""
    folder = data / "test_only/genki"
    return [
        {
            "file": folder / row["file"],
            "subject": Path(row["file"]).stem,
            "label": "smile" if row["smile"] == "1" else "none",
        }
        for row in read_rows(folder / "labels.csv")
    ]


def london(data: Path) -> list[dict[str, Any]]:
    """Without neutrals: the only neutral picture is also the only one that does not smile."""
    folder = data / "open/london"
    return [
        {"file": folder / row["file"], "subject": row["subject"], "label": row["expression"]}
        for row in read_rows(folder / "labels.csv")
    ]


def stirling_poses(data: Path) -> list[dict[str, Any]]:
    """The seven posed expressions, each with a neutral picture."""
    folder = data / "test_only/stirling"
    rows = read_rows(folder / "labels.csv")
    neutral = {row["subject"]: row["file"] for row in rows if row["expression"] == "neutral"}
    return [
        {
            "file": folder / row["file"],
            "subject": row["subject"],
            "neutral": folder / neutral[row["subject"]],
            "label": row["expression"],
        }
        for row in rows
        if row["expression"] not in ("neutral", "side_view")
    ]


def stirling_units(data: Path) -> list[dict[str, Any]]:
    """Model-labelled from contact sheets. A doubtful code is left unknown."""
    folder = data / "test_only/stirling"
    return [
        row | {"file": folder / row["file"], "neutral": folder / row["neutral"]}
        for row in read_rows(Path(__file__).parent / "labels/stirling.csv")
    ]


def blink_clips(data: Path) -> list[dict[str, Any]]:
    """Each model-labelled closure, and two spans as long from the same clip that have none."""
    listed, rows, rng = read_rows(data / "blinks.csv"), [], np.random.default_rng(0)
    for name in dict.fromkeys(row["file"] for row in listed):
        with Video(data / name) as video:
            free = np.ones(sum(1 for _ in video) + 1, bool)
        free[0], spans = False, []
        for row in (row for row in listed if row["file"] == name):
            onset, apex, offset = (int(row[f"{k}_frame"]) for k in ("onset", "apex", "offset"))
            onset, offset = max(onset - _LEAD, 1), min(offset + _LEAD, len(free) - 1)
            free[onset : offset + 1] = False
            if row["kind"] != "partial":
                spans.append((onset, apex, offset, 1))
        for length in [offset - onset + 1 for onset, _, offset, _ in spans] * 2:
            starts = np.flatnonzero(np.convolve(free, np.ones(length), "valid") == length)
            if len(starts):
                start = rng.choice(starts)
                free[start : start + length] = False
                spans.append((start, start + length // 2, start + length - 1, 0))
        rows += [
            {"file": data / name, "subject": person_in_clip(Path(name))}
            | dict(zip(("onset", "apex", "offset", "AU45"), span, strict=True))
            for span in spans
        ]
    return rows


REAL: dict[str, Callable[[Path], list[dict[str, Any]]]] = {
    "genki": genki,
    "london": london,
    "stirling-poses": stirling_poses,
    "stirling-units": stirling_units,
    "blink-clips": blink_clips,
}
