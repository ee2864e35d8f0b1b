"""Sampling that takes the same numbers from the generator as hmmlearn does."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

import numpy as np

from facsfast.compat._hmm_cache import Prepared
from facsfast.compat._hmm_inputs import Array


def draw(
    prepared: Prepared,
    covariance: Callable[[int, int], Array],
    count: int,
    generator: np.random.RandomState,
    first_state: Any,
) -> tuple[Array, Array]:
    """Frames and their states. `covariance(state, component)` gives a matrix."""
    parameters = prepared.parameters
    weights, means = parameters.get("weights_"), parameters["means_"]
    means = means.reshape(len(means), -1, means.shape[-1])
    _, mixtures, features = means.shape
    moves = parameters["transmat_"].cumsum(axis=1).tolist()
    uniform, normal = generator.random_sample, generator.standard_normal

    def pick(bounds: list[float]) -> int:
        return bisect_right(bounds, uniform()) % len(bounds)  # past a sum under 1, the first

    # Uniform and normal numbers alternate, so they cannot be drawn in bulk.
    state = pick(parameters["startprob_"].cumsum().tolist()) if first_state is None else first_state
    states, choices, noise = [], [], np.empty((max(count, 1), features))
    for t in range(len(noise)):
        state = pick(moves[state]) if t else state
        states.append(state)
        if weights is not None:
            choices.append(uniform())
        noise[t] = normal(features)

    path = np.array(states, dtype=int)
    sources = path % len(means) * mixtures
    if weights is not None:
        bounds = weights.cumsum(axis=1, dtype=np.float64)
        sources += ((bounds / bounds[:, -1:])[path] <= np.array(choices)[:, None]).sum(axis=1)
    order = sources.argsort(kind="stable")
    end = 0
    for source, size in enumerate(np.bincount(sources).tolist()):
        if not size:
            continue
        own, end = order[end : end + size], end + size
        index = divmod(source, mixtures)
        if index not in prepared.roots:
            prepared.roots[index] = _root(covariance(*index))
        noise[own] = noise[own] @ prepared.roots[index] + means[index]
    return noise, path


def _root(covariance: Array) -> Array:
    """The square root that NumPy's ``multivariate_normal`` uses."""
    _, values, vectors = np.linalg.svd(np.asarray(covariance, np.float64))
    return np.asarray(np.sqrt(values)[:, None] * vectors)
