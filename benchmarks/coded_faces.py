"""The model-labelled test pictures, and the shipped model's codes for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import numpy as np
from skimage.color import rgb2lab

import facsfast
from facsfast.learning.machines import auc
from facsfast.synthesis.acting import ACTIONS
from facsfast.training.sources import read_codes, read_rows
from facsfast.video.landmarks import landmark_finder
from facsfast.video.picture import Picture
from facsfast.video.stills import read_picture

LABELS = Path(__file__).parent / "labels"
# The units that the model-labelled sets hold most often.
COMMON = [f"AU{au:02}" for au in (1, 2, 4, 5, 6, 7, 9, 10, 12, 15, 17, 25, 26)]
CHEEKS = [50, 280, 101, 330, 118, 347, 205, 425]
# A still cannot show a blink, so AU45 is not coded in one.
CODED = np.array([unit != "AU45" for unit in ACTIONS])


@dataclass(frozen=True)
class CodedFace:
    image: np.ndarray
    neutral: Path | None
    strengths: np.ndarray
    """For each of the 20 units: 0 if absent, and NaN if doubtful."""


@cache
def picture(path: Path) -> np.ndarray:
    return read_picture(path).image


def lightness(rgb: np.ndarray) -> float:
    """The cheeks' L*, which stands in for skin tone, and depends on the light too."""
    for face in landmark_finder().find(Picture.from_array(rgb)):
        x, y = face.points[CHEEKS].astype(int).clip(0, np.array(rgb.shape[1::-1]) - 1).T
        return float(np.median(rgb2lab(np.broadcast_to(rgb[y, x].T, (3, len(x))).T)[:, 0]))
    return np.nan


def never_empty(model: facsfast.Model, fill: bool) -> facsfast.Model:
    """The same detectors, with no cover found and no unit left empty."""
    dropped = ("/zone", "/widest_turn") + (() if fill else ("occlusion/mean",))
    kept = {name: value for name, value in model.arrays.items() if not name.endswith(dropped)}
    kept["occlusion/zones"] = np.zeros((0, 4))
    outputs = len(model.units) + len(model.sided)
    runs = kept["svm/runs"][kept["svm/runs"][:, 0] < outputs]
    weights, intercepts = kept["svm/weights"][: runs[:, 2].sum()], kept["svm/intercepts"][:outputs]
    return facsfast.Model(
        kept | {"svm/runs": runs, "svm/weights": weights, "svm/intercepts": intercepts}
    )


def held_out(data: Path) -> list[CodedFace]:
    """Labelled before this model existed, and not used to choose its settings."""
    folder, rows, faces = data / "test_only", read_rows(LABELS / "held_out.csv"), []
    for name in dict.fromkeys(row["file"] for row in rows):
        own = {int(row["frame"]): row for row in rows if row["file"] == name}
        if own[min(own)]["neutral"]:
            images = {1: picture(folder / name)}
        else:
            with av.open(folder / name) as container:
                frames = enumerate(container.decode(video=0), 1)
                images = {n: frame.to_ndarray(format="rgb24") for n, frame in frames if n in own}
        for frame, row in own.items():
            neutral = folder / row["neutral"] if row["neutral"] else None
            strengths = np.where(CODED, np.fmax(*read_codes(row["codes"]).T), np.nan)
            faces.append(CodedFace(images[frame], neutral, strengths))
    return faces


def development(data: Path) -> list[CodedFace]:
    """Other pictures of the same Stirling people, which were looked at while choosing settings."""
    folder = data / "test_only/stirling"
    return [
        CodedFace(
            picture(folder / row["file"]),
            folder / row["neutral"],
            np.array([float(row.get(unit) or "nan") for unit in ACTIONS]),
        )
        for row in read_rows(LABELS / "stirling.csv")
    ]


@dataclass(frozen=True)
class Codes:
    """(faces, units) each. A missing face or an empty unit scores 0 and is not present."""

    scores: np.ndarray
    present: np.ndarray
    intensity: np.ndarray
    empty: np.ndarray
    truth: np.ndarray

    def auc(self, unit: str) -> float:
        index = ACTIONS.index(unit)
        return auc(self.scores[:, index], np.sign(self.truth[:, index]))

    def mean_auc(self, units: Sequence[str] = COMMON) -> float:
        return float(np.mean([self.auc(unit) for unit in units]))

    def f1(self, unit: str) -> float:
        truth, said = (each[:, ACTIONS.index(unit)] for each in (self.truth, self.present))
        return 2 * (said & (truth > 0)).sum() / ((said & (truth >= 0)).sum() + (truth > 0).sum())

    def agreement(self, doubtful: float = np.nan) -> float:
        """The FACS index, averaged over the faces in which either side codes something."""
        truth = np.where(np.isnan(self.truth) & CODED, doubtful, self.truth)
        said, coded = self.present & (truth >= 0), truth > 0
        totals = said.sum(axis=1) + coded.sum(axis=1)
        return float(np.mean(2 * (said & coded).sum(axis=1)[totals > 0] / totals[totals > 0]))


def code(
    faces: Sequence[CodedFace],
    with_neutral: bool,
    model: facsfast.Model | None = None,
    change: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | None]] = lambda rgb: (rgb, None),
) -> Codes:
    """`change` gives each picture's replacement, and a mask for it."""
    neutral_of = cache(lambda path: facsfast.measure_neutral(picture(path), model=model))
    table = np.full((3, len(faces), len(ACTIONS)), np.nan)
    for index, face in enumerate(faces):
        neutral = neutral_of(face.neutral) if with_neutral else None
        image, mask = change(face.image)
        for found in facsfast.analyze_image(image, neutral, model=model, mask=mask)[:1]:
            table[:, index] = [
                [*d.values()] for d in (found.scores, found.present, found.intensity)
            ]
    scores, present, intensity = np.nan_to_num(table)
    truth = np.array([face.strengths for face in faces])
    return Codes(scores, present > 0, intensity, np.isnan(table[0]), truth)
