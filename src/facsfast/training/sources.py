"""The openly licensed pictures and clips, and what is known about each.

``labels.csv`` beside this file is model-labelled, from contact sheets. Codes are like ``6C L12B
7?``: a unit with its side and intensity, or a doubtful one. Units that are not listed are absent.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facsfast.synthesis.acting import ACTIONS, STRENGTHS

Labels = NDArray[np.float32]
"""(..., units, 2): strengths on the subject's right and left, and NaN for unknown."""

_LONGEST_CLIP = 2000  # frames
_SAME_PERSON = {"id2_vcd_swwp2s": "pwij3p", "cap12_edit": "webcam", "cap13_edit2": "webcam"}
_CODE = re.compile(r"([LR]?)(\d+)([A-E?])")
_LIDS = [ACTIONS.index(name) for name in ("AU43", "AU45")]
# A smile lifts and stretches the lips by itself, so it is no evidence of these.
_WITHIN_A_SMILE = [ACTIONS.index(name) for name in ("AU10", "AU20")]
_JAW_AND_LIPS = [ACTIONS.index(name) for name in ("AU25", "AU26")]


@dataclass(frozen=True)
class Source:
    path: Path
    person: str
    labels: Labels
    """For each frame; a still has one."""
    looks: int
    """How many ways to restyle it."""
    acts: int = 0
    """Expressions to put on it in each look, besides its own."""
    turn: float = 0.15
    """The standard deviation of the added pitch and yaw, in radians."""
    sitting: str = ""
    """A person's pictures with the same sitting share their resting face."""
    neutral: bool = False
    """Whether it shows the person at rest, from the front."""


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_codes(codes: str) -> Labels:
    labels = np.zeros((len(ACTIONS), 2), np.float32)
    for side, unit, grade in _CODE.findall(codes):
        strength = np.nan if grade == "?" else STRENGTHS[" ABCDE".index(grade)]
        labels[ACTIONS.index(f"AU{unit:0>2}"), {"R": [0], "L": [1], "": [0, 1]}[side]] = strength
    labels[_LIDS[1]] = labels[_LIDS[0]]  # one picture cannot tell a blink from a closure
    return labels


def person_in_clip(path: Path) -> str:
    return _SAME_PERSON.get(path.stem, path.stem)


def stills(data: Path) -> Iterator[Source]:
    folder = data / "open"

    def coded(path: Path) -> Labels:
        labels = read_codes(_model_labels()[path.relative_to(folder).as_posix()].get(0, ""))
        if labels[ACTIONS.index("AU12")].min() >= STRENGTHS[2]:
            labels[_WITHIN_A_SMILE] = 0
        return labels[None]

    for row in read_rows(folder / "london" / "labels.csv"):
        path, neutral = folder / "london" / row["file"], row["expression"] == "neutral"
        person = f"london/{row['subject']}"
        yield Source(path, person, coded(path), 8, 9 * neutral, neutral=neutral)
    for path in sorted((folder / "ontario" / "images").glob("*.jpg")):
        yield Source(path, f"ontario/{path.stem}", coded(path), 8, 9, neutral=True)
    for row in read_rows(folder / "pointing04" / "labels.csv"):
        pan, tilt = abs(int(row["pan"])), abs(int(row["tilt"]))
        if pan <= 45:
            path, person = folder / "pointing04" / row["file"], f"pointing04/{row['person']}"
            labels, acts = read_codes("25?")[None], 1 + 2 * (max(pan, tilt) <= 15)
            yield Source(path, person, labels, 2, acts, 0, row["series"], pan == tilt == 0)
    for name, codes in _model_labels().items():
        if name.startswith("fairface/") and "covered" not in codes[0]:
            yield Source(folder / name, name, coded(folder / name), 3, 2, 0.05)


def clips(data: Path) -> Iterator[Source]:
    closures = read_rows(data / "blinks.csv")
    for name in ("grid", "hdtf", "webcam"):
        for path in sorted((data / "open" / name).glob("*.mp[g4]")):
            labels = _between(_model_labels()[f"{name}/{path.name}"])
            if name != "webcam":  # the rounding of a vowel is no pucker
                labels[:, ACTIONS.index("AU18")] = 0
            labels[:, _LIDS] = 0
            for row in (row for row in closures if data / row["file"] == path):
                onset, apex, offset = (
                    int(row[f"{k}_frame"]) - 1 for k in ("onset", "apex", "offset")
                )
                # The lids are still moving just outside the listed frames.
                around = labels[max(onset - 2, 0) : offset + 4, _LIDS[0] : _LIDS[1] + 1]
                around[around == 0] = np.nan
                if row["kind"] == "blink":
                    labels[apex, _LIDS[1]] = 1
            yield Source(path, person_in_clip(path), labels, 1, 1, 0.05, path.stem)


def coded_frames(clip: Source) -> list[int]:
    return list(_model_labels()[f"{clip.path.parent.name}/{clip.path.name}"])


def _between(codes: dict[int, str]) -> Labels:
    """A slow action that two coded frames lack is taken to be absent between them."""
    labels = np.full((_LONGEST_CLIP, len(ACTIONS), 2), np.nan, np.float32)
    for frame, own in codes.items():
        labels[frame] = read_codes(own)
    for first, last in pairwise(sorted(codes)):
        labels[first + 1 : last] = np.where(labels[first] + labels[last] == 0, 0, np.nan)
        labels[first + 1 : last, _JAW_AND_LIPS] = np.nan
    return labels


@cache
def _model_labels() -> defaultdict[str, dict[int, str]]:
    """Each file's codes, by frame from 0."""
    codes = defaultdict[str, dict[int, str]](dict)
    for row in read_rows(Path(__file__).with_name("labels.csv")):
        codes[row["file"]][int(row["frame"]) - 1] = row["codes"]
    return codes
