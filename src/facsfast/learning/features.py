"""The features of a model trained on a manifest, and how much each is trusted beforehand."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.measuring import Describe, Points
from facsfast.layouts import head_in_layout
from facsfast.learning.arrays import blank_model
from facsfast.model import Model
from facsfast.model_file import to_bytes
from facsfast.pipeline import Pipeline
from facsfast.training.features import VIEW_TERMS, FeatureMap, feature_settings
from facsfast.video.picture import Picture

Floats = NDArray[np.float32]

_MIDDLE, _REACH = (0, 20), (65, 85)  # mm; the rim holds hair and background
_ASYMMETRY = 0.3
_STEP = np.float32(1 / 256)  # of a cached feature; the rounding moves a score by about 0.001


class ModelFeatures:
    """A `Describer` that takes its vectors from the pipeline that will run the model."""

    dtype: type[np.generic] = np.int16  # NumPy converts float16 ten times as slowly

    def __init__(self, points: int) -> None:
        head = head_in_layout(Model.shipped().head, points)
        self.arrays: dict[str, Any] = feature_settings(head)
        self.settings, self.points = to_bytes(self.arrays), points
        layout = FeatureMap(head)
        self.width, self._partners = layout.width, layout.partners
        window = np.r_[_window(layout.places), np.ones(VIEW_TERMS)]
        window = (window + window[self._partners]) / 2  # the head is not quite symmetric
        self._own = (window * (1 + _ASYMMETRY) / 2).astype(np.float32)
        self._other = (window * layout.signs * (1 - _ASYMMETRY) / 2).astype(np.float32)
        self._blank = blank_model(self.arrays, self.width, ["blank"])

    def start(self, one_person: bool = False) -> Describe:
        pipeline = Pipeline(self._blank, one_person=one_person)

        def describe(
            picture: Picture, points: Points | None, time: float
        ) -> tuple[Floats, int] | None:
            pipeline.push(picture.image, points, time)
            pipeline.take()
            found = pipeline.last_features()
            return found and (np.rint(found[0] / _STEP).clip(-32767, 32767), found[1])

        return describe

    def weighted(self, vectors: Floats) -> Floats:
        """Damps the rim of the face, and what differs between its two sides.

        The map is linear and its own transpose. So applied to an SVM's weights it gives weights
        for the pipeline's plain features, and costs a frame nothing.
        """
        return np.asarray(self._own * vectors + self._other * vectors.take(self._partners, axis=-1))


def as_features(cached: NDArray[np.int16]) -> Floats:
    return np.multiply(cached, _STEP, dtype=np.float32)


def _window(places: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.exp(-0.5 * (((places - _MIDDLE) / _REACH) ** 2).sum(axis=-1)))
