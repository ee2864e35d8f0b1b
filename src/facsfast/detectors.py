"""Detectors of facial features, such as pupils (Bartlett et al. 2001, section 9.1).

Images are grey or RGB, of any real type, and show the face upright. Positions are (x, y).
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast._arrays import real_array
from facsfast.image_filter import ResponseMaps
from facsfast.model import SHIPPED_FILE, Arrays
from facsfast.model_file import read_as, to_bytes, write_arrays
from facsfast.pose import checked_seed
from facsfast.warp import Floats, remap

IRIS_WIDTHS = 5.4  # between the eyes
_MARGIN = 48  # pixels of a training picture around its marks, for filters and counterexamples
_LARGEST_MAP = 2048  # pixels a side


class _Detector:
    """It never changes, so threads may share one."""

    _KIND: ClassVar[str]
    _CORE: ClassVar[Any]

    def __init__(self, arrays: Arrays) -> None:
        if not isinstance(arrays, Mapping):
            raise TypeError(f"{type(self).__name__} takes arrays; use its load, train or shipped")
        self._core, self.arrays = self._CORE(to_bytes(arrays)), arrays

    @classmethod
    @cache
    def shipped(cls) -> Self:
        """Of the subject's right pupil, their left pupil and the philtrum, in that order."""
        return cls.load(SHIPPED_FILE.with_stem(cls._KIND))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A damaged or foreign file raises `ValueError`."""
        return read_as(path, cls, cls.__name__)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_arrays(path, self.arrays)

    def responses(self, image: ArrayLike, eye_distance: float) -> ResponseMaps:
        """A map for each feature, for faces with about this many pixels between the eyes."""
        step, pixels = _step(eye_distance), real_array(image, "image")
        if pixels.ndim < 2:
            raise ValueError(f"image must have rows and columns, not the shape {pixels.shape}")
        size = np.ceil(np.array(pixels.shape[1::-1]) / step)
        return ResponseMaps(
            self._core.respond(_resampled(pixels, np.zeros(2), size, step)), step * np.eye(2, 3)
        )


class JetDetector(_Detector):
    """Responds with minus the distance to the nearest Gabor jet that it was shown."""

    _KIND, _CORE = "jets", _core.JetDetector

    @classmethod
    def train(
        cls,
        images: Iterable[ArrayLike],
        marks: ArrayLike,
        eye_distances: ArrayLike,
        wavelengths: Sequence[float] = (0.7, 1.4, 2.8, 5.5),
    ) -> Self:
        """Keeps a jet for each mark. `wavelengths` are in iris widths.

        `marks` is (images, features, 2), with NaN where a feature is not marked. `eye_distances`
        is in pixels: one for each image, or one for all.
        """
        pixels = np.multiply(wavelengths, _core.DETECTOR_EYE_DISTANCE / IRIS_WIDTHS)
        return cls(_core.train_jets(*_marked_pictures(images, marks, eye_distances), pixels))


class SnowDetector(_Detector):
    """A sparse network of winnows, trained towards 1 at a feature and -1 elsewhere."""

    _KIND, _CORE = "snow", _core.SnowDetector

    @classmethod
    def train(
        cls, images: Iterable[ArrayLike], marks: ArrayLike, eye_distances: ArrayLike, seed: int = 0
    ) -> Self:
        """The arguments are as for `JetDetector.train`."""
        marked = _marked_pictures(images, marks, eye_distances)
        return cls(_core.train_snow(*marked, checked_seed(seed)))


def _step(eye_distance: float) -> float:
    """The image's pixels to one of a detector's."""
    if not 4 <= eye_distance <= 32768:
        raise ValueError(f"an eye distance must be from 4 to 32,768 pixels, not {eye_distance}")
    return float(eye_distance / _core.DETECTOR_EYE_DISTANCE)


def _resampled(
    image: ArrayLike, corner: NDArray[np.float64], size: NDArray[np.float64], step: float
) -> Floats:
    if size.max() > _LARGEST_MAP:
        raise ValueError("the image or its marks span more than 64 eye distances; crop it")
    ys, xs = np.mgrid[: int(size[1]), : int(size[0])] * step
    return remap(image, xs + corner[0], ys + corner[1], step)


def _marked_pictures(
    images: Iterable[ArrayLike], marks: ArrayLike, eye_distances: ArrayLike
) -> tuple[list[Floats], NDArray[np.float64]]:
    """Cut to one size and to the detectors' scale, with the marks in them."""
    points, distances = real_array(marks, "marks").astype(float), np.ravel(eye_distances)
    if points.ndim != 3 or points.shape[2] != 2 or not points.size:
        raise ValueError(f"marks must have the shape (images, features, 2), not {points.shape}")
    if np.isinf(points).any():
        raise ValueError("marks must be finite or NaN")
    if len(distances) not in (1, len(points)):
        raise ValueError(
            f"there are {len(distances)} eye distances for {len(points)} sets of marks"
        )
    steps = np.broadcast_to([_step(each) for each in distances], len(points))
    points[np.isnan(points).any(axis=2)] = np.nan
    low, high = (np.nan_to_num(way.reduce(points, axis=1)) for way in (np.fmin, np.fmax))
    size = np.ceil(((high - low) / steps[:, None]).max(axis=0)) + 2 * _MARGIN
    corners = (low + high - size * steps[:, None]) / 2
    pictures, count = [], 0
    for count, image in enumerate(images, 1):
        if count <= len(points):
            index, limits = count - 1, np.shape(image)[1::-1]
            if len(limits) == 2 and (low[index].min() < -0.5 or (high[index] > limits).any()):
                raise ValueError(f"a mark lies outside image {index}; marks are (x, y)")
            pictures.append(_resampled(image, corners[index], size, steps[index]))
    if count != len(points):
        raise ValueError(f"there are {count} images for {len(points)} sets of marks")
    return pictures, (points - corners[:, None]) / steps[:, None, None]
