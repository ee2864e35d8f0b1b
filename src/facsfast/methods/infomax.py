"""Independent components by infomax (Bell and Sejnowski 1995)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

Floats = NDArray[np.floating[Any]]

_MOST_STEPS = 150


def infomax(mixtures: Floats) -> Floats:
    """The matrix that unmixes (signals, observations) into sources with heavy tails.

    After sphering, W maximises the entropy of logistic(W x): log |det W| plus the mean log slope.
    L-BFGS finds it, since the original stochastic steps can collapse on very sparse sources.
    """
    count = len(mixtures)
    centred = mixtures - mixtures.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(centred)))
    sphering = 2 * axes / np.sqrt(np.maximum(variances, 1e-9 * variances[-1])) @ axes.T
    sphered = (sphering @ centred).astype(np.float32)

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(count, count)
        sources = weights.astype(np.float32) @ sphered
        squashed = np.tanh(sources / 2)
        surprise = abs(sources) - 2 * np.log(
            1 + abs(squashed)
        )  # minus the log slope, up to a constant
        value = surprise.sum(dtype=float) / sphered.shape[1] - np.linalg.slogdet(weights)[1]
        gradient = squashed @ sphered.T / sphered.shape[1] - np.linalg.inv(weights).T
        return value, gradient.ravel()

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-7}
    with threadpool_limits(1, "blas"):  # NumPy's and SciPy's threads would spin against each other
        best = minimize(loss, np.eye(count).ravel(), method="L-BFGS-B", jac=True, options=options)
    return np.asarray(best.x.reshape(count, count) @ sphering)
