"""Finds and mends the results of an EM step that had too little data."""

import numpy as np

from facsfast.compat._hmm_factors import cholesky
from facsfast.compat._hmm_inputs import Array

NO_COUNT = 1e-280  # below this, sums have lost their precision to underflow
SLIGHT_COUNT = 1e-12

# A variance has collapsed below this share of min_covar, unless all are about as small.
_COLLAPSED = 1e-6
_COLLAPSED_BESIDE_LARGEST = 1e-9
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


def are_collapsed(covariances: Array, matrices: bool, min_covar: float, means: Array) -> Array:
    """Which finite covariances, matrices or rows of variances, have no spread in some direction."""
    variances = covariances.diagonal(0, -2, -1) if matrices else covariances
    least = variances.min(axis=-1)
    limit = _COLLAPSED * min_covar
    if least.min() <= limit:
        rounding = (1e-15 * float(np.abs(means).max())) ** 2
        limit = min(limit, max(_COLLAPSED_BESIDE_LARGEST * variances.max(), rounding))
    collapsed = np.asarray(least <= limit)
    if not matrices:
        return collapsed
    scales = np.where(variances > 0, variances, 1) ** -0.5
    correlations = covariances * scales[..., None] * scales[..., None, :]
    try:
        cholesky(correlations - _SINGULAR * np.eye(variances.shape[-1]))
    except np.linalg.LinAlgError:
        return np.asarray(collapsed | (np.linalg.eigvalsh(correlations)[..., 0] <= _SINGULAR))
    return collapsed


def floored(covariances: Array, matrices: bool, min_covar: float) -> Array:
    """With a variance of at least `min_covar` in every direction."""
    if not matrices:
        return np.maximum(covariances, min_covar)
    ridge = np.maximum(min_covar, 10 * _SINGULAR * covariances.diagonal(0, -2, -1))
    return np.asarray(covariances + ridge[..., None] * np.eye(covariances.shape[-1]))
