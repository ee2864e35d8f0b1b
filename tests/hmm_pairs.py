"""The same hidden Markov model as facsfast's drop-in class and as hmmlearn's."""

import numpy as np
from hmmlearn import hmm as upstream

from facsfast import compat

COVARIANCE_TYPES = ["diag", "spherical", "tied", "full"]
FITTED = ["startprob_", "transmat_", "means_", "covars_", "weights_"]


def unfitted(states, mixtures, kind="diag", **options):
    """Ours and theirs: a GaussianHMM if `mixtures` is 0, and otherwise a GMMHMM."""
    name = "GMMHMM" if mixtures else "GaussianHMM"
    options |= {"n_mix": mixtures} if mixtures else {}
    return [
        getattr(package, name)(states, covariance_type=kind, **options)
        for package in (compat, upstream)
    ]


def with_parameters(states, mixtures, features, kind="diag", *, spread=1, band=False, **options):
    """With `band`, the chain goes from left to right."""
    rng = np.random.default_rng([states, mixtures, features])
    shape = (states, mixtures) if mixtures else (states,)
    start, moves = rng.dirichlet(np.full(states, 5)), rng.uniform(0.1, 1, (states, states))
    moves += np.eye(states) * states
    if band:
        start, moves = np.eye(states)[0], np.triu(np.tril(moves, 1))
    if kind in ("diag", "spherical"):
        covars = rng.uniform(0.5, 2, shape + (features,) * (kind == "diag"))
    else:
        roots = rng.normal(size=(*(shape if kind == "full" else shape[:-1]), features, features))
        covars = roots @ roots.mT / features + 0.5 * np.eye(features)
    values = {
        "startprob_": start,
        "transmat_": moves / moves.sum(axis=1, keepdims=True),
        "means_": spread * rng.normal(size=(*shape, features)),
        "covars_": covars,
    }
    if mixtures:
        values["weights_"] = rng.dirichlet(np.full(mixtures, 5), states)
    models = unfitted(states, mixtures, kind, **{"init_params": ""} | options)
    for model in models:
        model.n_features = features
        for name, value in values.items():
            setattr(model, name, value.copy())
    return models


def assert_same_fit(ours, theirs, tolerance=1e-6):
    for name in FITTED:
        if hasattr(theirs, name):
            np.testing.assert_allclose(
                getattr(ours, name), getattr(theirs, name), tolerance, tolerance, err_msg=name
            )
    np.testing.assert_allclose(ours.monitor_.history, theirs.monitor_.history, tolerance)
