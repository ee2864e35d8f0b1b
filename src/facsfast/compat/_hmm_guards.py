"""Finds and mends the results of an EM step that had too little data."""

from functools import cached_property

import numpy as np

from facsfast.compat._hmm_factors import cholesky
from facsfast.compat._hmm_inputs import MATRIX_TYPES, Array

NO_COUNT = 1e-280  # below this, sums have lost their precision to underflow
SLIGHT_COUNT = 1e-12

# A variance has collapsed below these shares of both min_covar and its feature's spread.
_COLLAPSED = 1e-6
_COLLAPSED_BESIDE_SPREAD = 1e-9
_FLOOR_BESIDE_SPREAD = 0.01
_SINGULAR = 1e-13  # for an eigenvalue of the correlation matrix


def keep(new: Array, old: Array, where: Array) -> Array:
    """`new`, but `old` at the places on the leading axes that `where` marks."""
    if not where.any():
        return new
    old = np.asarray(old)
    old = old.reshape(old.shape + (1,) * (new.ndim - old.ndim))
    return np.where(where.reshape(where.shape + (1,) * (new.ndim - where.ndim)), old, new)


def keep_empty_rows(new: Array, old: Array) -> Array:
    """Distributions for which there were no counts stay as they were."""
    return keep(new, old, np.asarray(~(new.sum(axis=-1) > 0)))


class VarianceFloor:
    """Which covariances have collapsed during one fit, and the least that they may then be.

    Each feature is judged by its own spread in `X`, so that a small unit is not taken for collapse.
    """

    def __init__(self, min_covar: float, covariance_type: str, X: Array | None = None) -> None:
        self._min_covar, self._X = min_covar, X
        self._matrices, self._pooled = (
            covariance_type in MATRIX_TYPES,
            covariance_type == "spherical",
        )
        self.held = np.array(False)

    @cached_property
    def _spreads(self) -> Array:
        """Each feature's variance, or infinity if it is constant but for rounding."""
        if self._X is None:
            return np.array(np.inf)
        first = self._X[0].astype(np.float64)
        spreads = (self._X - first).var(axis=0)
        spreads[spreads <= (1e-15 * first) ** 2] = 0
        spreads = spreads.mean() if self._pooled else spreads
        return np.asarray(np.where(spreads > 0, spreads, np.inf))

    def collapsed(self, covariances: Array, means: Array) -> Array:
        """Which finite matrices, or rows of variances, have no spread in some direction."""
        variances = covariances.diagonal(0, -2, -1) if self._matrices else covariances
        vanishing = variances <= _COLLAPSED * self._min_covar
        if vanishing.any():
            sizes = np.abs(means, dtype=np.float64).reshape(-1, means.shape[-1]).max(axis=0)
            rounding = (1e-15 * (sizes.max() if self._pooled else sizes)) ** 2
            vanishing &= variances <= np.maximum(_COLLAPSED_BESIDE_SPREAD * self._spreads, rounding)
        collapsed = np.asarray(vanishing.any(axis=-1))
        if not self._matrices:
            return collapsed
        scales = np.where(variances > 0, variances, 1) ** -0.5
        correlations = covariances * scales[..., None] * scales[..., None, :]
        try:
            cholesky(correlations - _SINGULAR * np.eye(variances.shape[-1]))
        except np.linalg.LinAlgError:
            return np.asarray(collapsed | (np.linalg.eigvalsh(correlations)[..., 0] <= _SINGULAR))
        return collapsed

    def raised(self, covariances: Array) -> Array:
        """With at least the floor in every direction."""
        least = np.minimum(self._min_covar, _FLOOR_BESIDE_SPREAD * self._spreads)
        if not self._matrices:
            return np.asarray(np.maximum(covariances, least))
        ridge = np.maximum(least, 10 * _SINGULAR * covariances.diagonal(0, -2, -1))
        return np.asarray(covariances + ridge[..., None] * np.eye(covariances.shape[-1]))
