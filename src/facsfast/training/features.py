"""The feature settings of the shipped model, and shots turned into feature vectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facsfast.head import Head
from facsfast.pipeline import FeatureExtractor
from facsfast.training.units import Region
from facsfast.warp import Crop

if TYPE_CHECKING:
    from facsfast.training.shots import Shot

CROP = Crop(rows=120, columns=96, eye_distance=48.0, eye_height=0.37)
WAVELENGTHS = 3 * np.sqrt(2) ** np.arange(5)
ORIENTATIONS = 8
STRIDE = 3
_VIEW_TERMS = 5


@dataclass(frozen=True)
class Examples:
    """One row for each shot whose face could be measured."""

    features: NDArray[np.float32]
    labels: NDArray[np.float32]
    people: NDArray[np.str_]
    looks: NDArray[np.int64]
    times: NDArray[np.float64]


def feature_settings(head: Head, crop: Crop = CROP) -> dict[str, Any]:
    return {
        "head/points": head.points,
        "head/rigid": head.rigid,
        "head/eye_distance": head.eye_distance,
        **{f"crop/{name}": value for name, value in crop._asdict().items()},
        "normalize/softness": 3.3,
        "gabor/wavelengths": WAVELENGTHS,
        "gabor/orientations": ORIENTATIONS,
        "gabor/stride": STRIDE,
        "gabor/envelope": 0.5,
        "features/gains": np.array([1, 1, 20], np.float32),
    }


def gabor_places(head: Head, crop: Crop, stride: int) -> NDArray[np.float64]:
    """Planes of x and y: where each sample of a Gabor map lies on the generic face, in mm."""
    rows, columns = np.mgrid[: crop.rows : stride, : crop.columns : stride] + 0.5
    pixels = np.stack([columns - crop.columns / 2, rows - crop.eye_height * crop.rows])
    return np.asarray(pixels * (head.eye_distance / crop.eye_distance))


def columns_in(region: Region, head: Head) -> NDArray[np.intp]:
    """The features that describe a region, with the terms for the view."""

    def covers(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.bool_]:
        across = (abs(x) >= region.inner) & (abs(x) <= region.outer)
        return (across & (y >= region.top) & (y <= region.bottom)).ravel()

    pixels = covers(*gabor_places(head, CROP, STRIDE))
    appearance = np.tile(pixels, len(WAVELENGTHS) * ORIENTATIONS)
    geometry = covers(head.points[:, 0], head.points[:, 1]).repeat(2)
    return np.flatnonzero(np.concatenate([appearance, geometry, np.ones(_VIEW_TERMS, bool)]))


def measure(shots: Iterable["Shot"], extractor: FeatureExtractor, in_sequence: bool) -> Examples:
    extractor.reset()
    rows = []
    for shot in shots:
        if not in_sequence:
            extractor.reset()
        vector = None if shot.landmarks is None else extractor.extract(shot.image, shot.landmarks)
        if vector is not None:
            rows.append((vector, shot.labels, shot.person, shot.look, shot.time))
    return Examples(*(np.array(column) for column in zip(*rows, strict=True)))
