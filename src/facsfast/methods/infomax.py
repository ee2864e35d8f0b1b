"""Independent components by infomax (Bell and Sejnowski 1995), with the natural gradient."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

_BATCH, _MOMENTUM = 1024, 0.8
_RATES = [0.3] * 300 + np.geomspace(0.3, 0.005, 150).tolist()


def infomax(mixtures: Floats, seed: int = 0) -> Floats:
    """The matrix that unmixes (signals, observations) into sources with heavy tails.

    The signals are sphered first. Each step is W += rate (I + (1 - 2 logistic(u)) u') W on a
    random batch of observations, with u = W x, and has momentum.
    """
    centred = mixtures - mixtures.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(centred)))
    sphering = 2 * axes / np.sqrt(np.maximum(variances, 1e-9 * variances[-1])) @ axes.T
    sphered = (sphering @ centred).T.astype(np.float32)
    rng, weights = np.random.default_rng(seed), np.eye(len(mixtures), dtype=np.float32)
    identity, velocity = weights.copy(), np.zeros_like(weights)
    for rate in _RATES:
        sources = sphered[rng.integers(len(sphered), size=_BATCH)] @ weights.T
        squashed = np.tanh(sources / 2)
        gradient = identity - squashed.T @ sources / _BATCH
        # Very sparse sources grow large, and a full step along them would diverge.
        gradient /= np.maximum(1, (sources**2).mean(axis=0) / 4)
        velocity = _MOMENTUM * velocity + rate * gradient @ weights
        weights += velocity
    return np.asarray(weights @ sphering)
