"""The features of one band of the face, reduced to their principal components.

A face and its mirror image mean the same, but for the side. So a band is split into what the two
share, which is all that most detectors need, and what changes sign.
"""

import numpy as np

from facsfast.training.features import VIEW_TERMS, FeatureMap, Floats
from facsfast.training.units import Band

_COMPONENTS = {1: 450, -1: 250}


class Components:
    """`parity` is 1 for what a mirror keeps, and -1 for what it negates."""

    def __init__(self, features: Floats, layout: FeatureMap, band: Band, parity: int) -> None:
        (x, y), (top, bottom, inner, outer) = layout.places.T, band.box
        inside = (y >= top) & (y <= bottom) & (abs(x) >= inner) & (abs(x) <= outer)
        once = np.arange(layout.width) <= layout.partners
        self._columns = np.flatnonzero(np.r_[inside, np.ones(VIEW_TERMS, bool)] & once)
        self._partners, self._width = layout.partners[self._columns], layout.width
        self._own = np.where(self._columns < layout.appearance, 1, band.geometry).astype(np.float32)
        self._other = (parity * layout.signs[self._columns] * self._own).astype(np.float32)

        folded = features.take(self._columns, axis=1) * self._own
        folded += features.take(self._partners, axis=1) * self._other
        self._mean = folded.mean(axis=0) * (parity > 0)
        folded -= self._mean
        shape = len(self._columns), min(_COMPONENTS[parity], *folded[::2].shape)
        self._axes = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(2):
            self._axes = np.linalg.qr(folded[::2].T @ (folded[::2] @ self._axes))[0]
        self.values: Floats = folded @ self._axes
        """Of each row of `features`."""

    def on_features(self, weights: Floats) -> tuple[Floats, float]:
        """Weights and an intercept that give the plain features the product with `weights`."""
        folded, plain = self._axes @ weights, np.zeros(self._width, np.float32)
        plain[self._columns] = folded * self._own
        plain[self._partners] += folded * self._other
        return plain, -float(self._mean @ folded)
