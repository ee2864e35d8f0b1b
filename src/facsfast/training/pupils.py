"""The shipped detectors of the pupils and the philtrum."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facsfast.detectors import JetDetector, SnowDetector
from facsfast.training.sources import read_rows
from facsfast.video.landmarks import landmark_finder
from facsfast.video.stills import read_picture
from facsfast.warp import remap

_PUPILS, _UNDER_THE_NOSE, _TOP_OF_THE_LIP = [0, 1], 55, 90  # among the makers' 189 points
_IN_THE_MESH = [[159, 145], [386, 374], [2, 0]]
_SIDE, _EYE_DISTANCE = 192, 48  # of a variant, in pixels
_JET_VARIANTS, _SNOW_VARIANTS = 3, 12


class Marked(NamedTuple):
    image: NDArray[np.generic]
    marks: NDArray[np.float64]
    """The subject's right pupil, their left one, and the philtrum."""
    eye_distance: float
    person: str


def marked_portraits(data: Path) -> Iterator[Marked]:
    """One for each person of London and Ontario, with their makers' marks."""
    for folder in (data / "open" / "london", data / "open" / "ontario"):
        points = defaultdict[str, dict[int, list[float]]](dict)
        for row in read_rows(folder / "landmarks.csv"):
            points[row["file"]][int(row["point"])] = [float(row["x"]), float(row["y"])]
        for file, own in points.items():
            philtrum = np.add(own[_UNDER_THE_NOSE], own[_TOP_OF_THE_LIP]) / 2
            marks = np.array([*(own[each] for each in _PUPILS), philtrum])
            yield _marked(read_picture(folder / file).image, marks, Path(file))


def marked_smiles(data: Path) -> Iterator[Marked]:
    """London's, which have no marks of their own, so they are model-labelled by the mesh."""
    folder = data / "open" / "london"
    for row in read_rows(folder / "labels.csv"):
        if row["expression"] != "neutral":
            picture = read_picture(folder / row["file"])
            mesh = landmark_finder().find(picture)[0].points
            yield _marked(picture.image, mesh[_IN_THE_MESH].mean(axis=1), Path(row["file"]))


def _marked(image: NDArray[np.generic], marks: NDArray[np.float64], file: Path) -> Marked:
    return Marked(image, marks, float(np.linalg.norm(marks[0] - marks[1])), file.stem.split("_")[0])


def train_detectors(portraits: Sequence[Marked], seed: int = 0) -> tuple[JetDetector, SnowDetector]:
    rng = np.random.default_rng(seed)
    varied = [_varied(each, rng) for _ in range(_SNOW_VARIANTS) for each in portraits]
    images, marks, sizes, _ = zip(*varied, strict=True)
    few = slice(_JET_VARIANTS * len(portraits))
    return (
        JetDetector.train(images[few], marks[few], sizes[few]),
        SnowDetector.train(images, marks, sizes, seed),
    )


def _varied(portrait: Marked, rng: np.random.Generator) -> Marked:
    """A little rolled and resized, perhaps mirrored, and in another light."""
    marks, middle = portrait.marks @ [1, 1j], (_SIDE - 1) / 2 * (1 + 1j)
    step = portrait.eye_distance / _EYE_DISTANCE * np.exp(rng.normal(0, 0.07, 2) @ [1, 1j])
    rows, columns = np.mgrid[:_SIDE, :_SIDE]
    places = marks.mean() + (columns + 1j * rows - middle) * step
    grey = (
        remap(portrait.image, places.real, places.imag, float(abs(step)) * rng.uniform(1, 2.5))
        / 255
    )
    light = np.exp(np.tensordot(rng.normal(0, 1, 2), [rows, columns], 1) / _SIDE)
    grey = grey ** rng.lognormal(0, 0.3) * light / light.mean()
    grey += rng.normal(0, rng.uniform(0, 0.02), grey.shape)
    marks = middle + (marks - marks.mean()) / step
    if rng.random() < 0.5:
        grey, marks = grey[:, ::-1], (_SIDE - 1 - marks.conj())[[1, 0, 2]]
    return Marked(
        grey.astype(np.float32), np.c_[marks.real, marks.imag], _EYE_DISTANCE, portrait.person
    )
