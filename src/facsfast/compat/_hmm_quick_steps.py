"""Whole EM steps of a `GaussianHMM` in the core, for as long as they need no guard.

On a short sequence, hmmlearn's maximisation would take ten times as long as the expectation.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from facsfast.compat._hmm_inputs import MATRIX_TYPES, Array, core_model


def quick_steps(model: Any, X: Array, lengths: Array | None) -> Iterator[float]:
    """Takes a step for each score that is asked for. It ends before one that it cannot take."""
    kind, matrices = model.covariance_type, model.covariance_type in MATRIX_TYPES
    states, features = model.means_.shape
    spread = (states,) * (kind != "tied") + (features,) * (1 + matrices)
    shapes = [(states,), (states, states), (states, features), spread]
    given = [model.startprob_prior, model.transmat_prior, model.means_prior, model.covars_prior]
    try:
        priors = list(map(_flattened, given, shapes, strict=True))
        (means_count,), (weight,) = _flattened(model.means_weight), _flattened(model.covars_weight)
    except ValueError, TypeError:  # hmmlearn's own step may allow it, or else has the error
        return
    counts = means_count, max(weight - (features if matrices else 1), 0)
    pooling = {"spherical": "features", "tied": "states"}.get(kind, "none")
    chosen = [code in model.params for code in "stmc"]
    frames = np.asarray(X, np.float64)

    while core := core_model(model._parameters(), kind):
        try:
            score, underflows, mode = core.posterior_mode(
                frames, lengths, priors, counts, pooling, chosen
            )
        except ValueError, TypeError:  # frames that the core refuses
            return
        if mode is None or (underflows and model.implementation == "scaling"):
            return
        new = {
            name: values.reshape(shape)
            for name, values, shape in zip(model._PARAMETERS, mode, shapes, strict=True)
            if values.size
        }
        if "_covars_" in new:
            means = new.get("means_", model.means_)
            if model._floor.collapsed(new["_covars_"], means).any():
                return
        for name, values in new.items():
            setattr(model, name, values)
        yield score


def _flattened(prior: Any, shape: tuple[int, ...] = ()) -> Array:
    values = np.asarray(prior, np.float64)
    return (np.broadcast_to(values, shape) if values.ndim else values).ravel()
