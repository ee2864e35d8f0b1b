"""Models of action units that change each other's look when they combine (section 9.6).

Each takes training features and their (rows, units) codes, and gives new rows log odds per unit.
"""

import warnings
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, logsumexp
from sklearn.covariance import LedoitWolf
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from facsfast.learning.folds import INNER_FOLDS, deal
from facsfast.methods.spaces import Floats

Codes = NDArray[np.bool_]

_SURE = 1e4
_WEIGHTS = np.linspace(0, 1, 11)
_MOST_UNITS_TO_COMBINE = 8  # with more, only the combinations in training are considered


class CombinationModels:
    """A Gaussian for each combination of units, with one covariance.

    Its context-free mean adds up an effect for each unit. Its context-dependent mean is that of its
    own examples, if it has any. The model's is `weight` of the first and the rest of the second.
    """

    def __init__(self, features: Floats, codes: Codes) -> None:
        units = codes.shape[1]
        every = product((False, True), repeat=units) if units <= _MOST_UNITS_TO_COMBINE else []
        self._combinations, index = np.unique([*codes, *every], axis=0, return_inverse=True)
        self._own, self._features = index.ravel()[: len(codes)], features
        members = self._own == np.arange(len(self._combinations))[:, None]
        counts = members.sum(axis=1, keepdims=True)
        design = np.column_stack([self._combinations, np.ones(len(counts))])
        self._free = design @ np.linalg.lstsq(design[self._own], features)[0]
        self._dependent = np.where(counts, members @ features / counts.clip(1), self._free)
        self._log_priors = np.log(counts[:, 0] + 1 / len(counts))

    def log_odds(self, features: Floats, weight: float) -> Floats:
        means = weight * self._free + (1 - weight) * self._dependent
        residuals = self._features - means[self._own]
        slopes = means @ LedoitWolf(assume_centered=True).fit(residuals).precision_
        logits = features @ slopes.T - np.vecdot(slopes, means) / 2 + self._log_priors
        with_and_without = [
            (logsumexp(logits[:, has], axis=1), logsumexp(logits[:, ~has], axis=1))
            for has in self._combinations.T
        ]
        return np.column_stack([a - b for a, b in with_and_without]).clip(-_SURE, _SURE)


def choose_weight(features: Floats, codes: Codes, subjects: NDArray[np.intp]) -> float:
    """The weight with the least squared error on training people who are held out in turn."""
    folds, errors = deal(subjects, INNER_FOLDS), np.zeros(len(_WEIGHTS))
    for fold in range(folds.max() + 1):
        held = folds == fold
        if np.count_nonzero(~held) > 1:
            models = CombinationModels(features[~held], codes[~held])
            errors += [
                ((expit(models.log_odds(features[held], weight)) - codes[held]) ** 2).sum()
                for weight in _WEIGHTS
            ]
    return float(_WEIGHTS[errors.argmin()])


def network_log_odds(features: Floats, codes: Codes, new: Floats) -> Floats:
    """The network analogue: one hidden layer feeds an output for each unit and each combination.

    So the hidden units serve both kinds of model. The units' own outputs are the answer.
    """
    own = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    targets = np.hstack([codes, own[:, None] == np.arange(own.max() + 1)])
    scale = features.std() or 1
    network = MLPClassifier((32,), "tanh", solver="lbfgs", alpha=1, max_iter=200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(features / scale, targets)
    return np.asarray(logit(network.predict_proba(new / scale)[:, : codes.shape[1]])).clip(
        -_SURE, _SURE
    )
