"""hmmlearn's arguments and parameters, in the forms that the core takes."""

from typing import Any

import numpy as np
from hmmlearn._utils import split_X_lengths
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from facsfast import _core
from facsfast.compat._hmm_factors import cholesky

Array = NDArray[Any]

MATRIX_TYPES = ("full", "tied")


def as_frames(X: ArrayLike) -> Array:
    """Like ``check_array``, but NaN is left for the core to find."""
    if not isinstance(X, np.matrix):
        frames = np.asarray(X)
        if frames.ndim == 2 and frames.size and frames.dtype.kind in "fiu":
            return frames
    return np.asarray(check_array(X))


def as_lengths(lengths: ArrayLike | None, X: Array) -> Array | None:
    """Positive lengths that sum to the frames of `X`. An empty sequence counts for nothing."""
    if lengths is None:
        return None
    sizes = np.ravel(lengths)
    if not sizes.size:
        raise ValueError("lengths must not be empty")
    if sizes.dtype.kind not in "iu" or sizes.sum() != len(X):
        # Raises, unless they are integers of some other type.
        sizes = np.array([len(part) for part in split_X_lengths(X, lengths)])
    shortest = sizes.min()
    if shortest < 0:
        raise ValueError("lengths must not be negative")
    return sizes if shortest else sizes[sizes > 0]


def require_features(X: Array, means: Array) -> None:
    if X.shape[1] != means.shape[-1]:
        raise ValueError(f"X has {X.shape[1]} features, but the model has {means.shape[-1]}")


def core_model(parameters: dict[str, Array], covariance_type: str) -> _core.Hmm | None:
    """The model with hmmlearn's attributes `parameters`, or None if it is out of the core's range.

    Raises ValueError for values from which hmmlearn would compute NaN.
    """
    start, transitions, means, covariances, *mixed = parameters.values()
    matrices = covariance_type in MATRIX_TYPES
    try:
        if covariance_type == "spherical" and covariances.ndim < means.ndim:
            covariances = covariances[..., None]
        if matrices:
            covariances = cholesky(covariances)
        if not mixed:
            mixed, means = [np.ones((len(means), 1))], means[:, None]
            covariances = covariances if covariance_type == "tied" else covariances[:, None]
        elif covariance_type == "tied":
            covariances = covariances[:, None]
        shape = means.shape + means.shape[-1:] * matrices
        spreads = covariances if covariances.shape == shape else np.broadcast_to(covariances, shape)
        return _core.Hmm(start, transitions, mixed[0], means, spreads, matrices)
    except ValueError, TypeError:
        pass
    for name, values in parameters.items():
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise ValueError(f"{name.lstrip('_')} contains NaN or infinity")
        if name in ("startprob_", "transmat_", "weights_") and (values < 0).any():
            raise ValueError(f"{name} must not be negative")
    return None
