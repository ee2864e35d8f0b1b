"""Independent components by infomax (Bell and Sejnowski 1995), with the natural gradient."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

_STEPS, _BATCH = 600, 512


def infomax(mixtures: Floats, seed: int = 0) -> Floats:
    """The matrix that unmixes (signals, observations) into sources with heavy tails.

    The signals are sphered first. Each step is W += rate (I + (1 - 2 logistic(u)) u') W on a
    random batch of observations, with u = W x.
    """
    centred = mixtures - mixtures.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(centred)))
    sphering = 2 * axes / np.sqrt(np.maximum(variances, 1e-9 * variances[-1])) @ axes.T
    sphered = (sphering @ centred).T.astype(np.float32)
    rng, weights = np.random.default_rng(seed), np.eye(len(mixtures), dtype=np.float32)
    for rate in np.geomspace(0.2, 0.01, _STEPS).tolist():
        sources = sphered[rng.integers(len(sphered), size=_BATCH)] @ weights.T
        weights += rate * (weights - np.tanh(sources / 2).T @ sources / _BATCH @ weights)
    return np.asarray(weights @ sphering)
