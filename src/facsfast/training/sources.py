"""The openly licensed pictures and clips, and what is known about each.

``labels.csv`` beside this file is model-labelled, from contact sheets. Its cells are 0, 1, ``?``
for unknown, or empty to keep what an earlier row or the default (0) says.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facsfast.training.units import UNITS

Labels = NDArray[np.float32]
"""One value per unit: 0, 1, or NaN for unknown."""

_LONGEST_CLIP = 2000  # frames
_SAME_PERSON = {"id2_vcd_swwp2s": "pwij3p", "cap12_edit": "webcam", "cap13_edit2": "webcam"}


@dataclass(frozen=True)
class Source:
    path: Path
    person: str
    labels: Labels
    """(frames, units); a still has one frame."""
    variants: int
    """How many training pictures to make from a still, or from every 100 frames of a clip."""
    neutral: bool = False
    """Whether it shows the person at rest, from the front."""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def person_in_clip(path: Path) -> str:
    return _SAME_PERSON.get(path.stem, path.stem)


def stills(data: Path) -> Iterator[Source]:
    folder = data / "open"
    for row in read_rows(folder / "london" / "labels.csv"):
        neutral = row["expression"] == "neutral"
        labels = np.array([[name == "AU12" and not neutral for name in UNITS]], np.float32)
        person = f"london/{row['subject']}"
        yield Source(
            folder / "london" / row["file"], person, labels, 22 if neutral else 12, neutral
        )
    nothing = np.zeros((1, len(UNITS)), np.float32)
    for path in sorted((folder / "ontario" / "images").glob("*.jpg")):
        yield Source(path, f"ontario/{path.stem}", nothing, 20, neutral=True)
    for row in read_rows(folder / "pointing04" / "labels.csv"):
        pan, tilt = abs(int(row["pan"])), abs(int(row["tilt"]))
        if pan <= 45:
            path, person = folder / "pointing04" / row["file"], f"pointing04/{row['person']}"
            yield Source(path, person, nothing, 4 if pan <= 30 else 2, pan == tilt == 0)
    for name, labels in _model_labels().items():
        if name.startswith("fairface/"):
            yield Source(folder / name, name, labels[:1], 10)


def clips(data: Path) -> Iterator[Source]:
    labelled = _model_labels()
    blink = list(UNITS).index("AU45")
    for row in read_rows(data / "blinks.csv"):
        labels = labelled[row["file"].removeprefix("open/")][:, blink]
        onset, apex, offset = (int(row[f"{k}_frame"]) - 1 for k in ("onset", "apex", "offset"))
        # The lids are still moving just outside the listed frames.
        around = labels[max(onset - 2, 0) : offset + 4]
        around[around != 1] = np.nan
        if row["kind"] == "blink":
            labels[apex] = 1
    for name in ("grid", "hdtf", "webcam"):
        for path in sorted((data / "open" / name).glob("*.mp[g4]")):
            labels = labelled[f"{name}/{path.name}"]
            yield Source(path, person_in_clip(path), labels, 20 if name == "webcam" else 70)


def _model_labels() -> defaultdict[str, Labels]:
    labels = defaultdict[str, Labels](lambda: np.zeros((_LONGEST_CLIP, len(UNITS)), np.float32))
    for row in read_rows(Path(__file__).with_name("labels.csv")):
        frames = slice(int(row["first_frame"]) - 1, int(row["last_frame"]))
        for index, name in enumerate(UNITS):
            if row[name]:
                labels[row["file"]][frames, index] = np.nan if row[name] == "?" else int(row[name])
    return labels
