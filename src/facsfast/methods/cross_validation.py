"""Runs one of the report's methods, fitting all of it anew in each fold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.evaluation.predictions import Predictions, highest
from facsfast.methods.hmm_bank import search_bank
from facsfast.methods.method import COARTICULATION, UNLEARNT, Method
from facsfast.methods.nearest_neighbour import nearest_neighbour
from facsfast.methods.pairwise_svms import FoldKernel, PairwiseSvms
from facsfast.methods.representations import representation
from facsfast.methods.sequences import Sequences
from facsfast.methods.spaces import Floats, Space

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Choice = dict[str, Any]

_EUCLIDEAN = ("fisher", "explicit")  # a direction alone says little in so few dimensions
_COMBINATION_COMPONENTS = 60


def cross_validate(
    sequences: Sequences, codes: Floats, exclusive: bool, folds: Indices, method: Method
) -> Predictions:
    """`codes` and `exclusive` are as in a `Manifest`."""
    space = Space.of(sequences, representation(method, sequences.crop))
    scores, choices = np.zeros(codes.shape), []
    for fold in np.unique(folds).tolist():
        told = np.where(folds[:, None] == fold, np.nan, codes)
        fitted = _Fold(space, sequences, told, method)
        if method.classifier in COARTICULATION:
            results = [fitted.combine_units()]
        elif exclusive:
            classes = np.where(fitted.training, (told == 1).argmax(axis=1), -1)
            results = [fitted.classify(classes, codes.shape[1])]
        else:
            pairs = [fitted.classify(np.nan_to_num(c, nan=-1).astype(np.intp), 2) for c in told.T]
            results = [(both[:, 1], choice) for both, choice in pairs]
        scores[folds == fold] = np.column_stack([own for own, _ in results])[folds == fold]
        choices.append({"folds": [fold], "chosen": [choice for _, choice in results]})
    return Predictions(scores, highest(scores) if exclusive else scores > 0, None, choices)


class _Fold:
    """It is told the training rows' codes alone: the others are NaN."""

    def __init__(self, space: Space, sequences: Sequences, codes: Floats, method: Method) -> None:
        self.training: Mask = np.asarray(~np.isnan(codes).all(axis=1))
        self._sequences, self._codes, self._method = sequences, codes, method
        if method.representation not in UNLEARNT:
            from facsfast.methods.subspaces import SUBSPACES

            kinds = np.unique(codes[self.training] == 1, axis=0, return_inverse=True)[1].ravel()
            count = [method.components] if method.components else []
            learn = SUBSPACES[method.representation]
            space = space.mapped(learn(space.peaks[self.training], kinds, *count))
        self._space = space
        if method.classifier.startswith("svm"):
            self._kernel = FoldKernel(space, method.kernel, self.training)

    def classify(self, classes: Indices, count: int) -> tuple[Floats, Choice]:
        """(rows, count): by how much each class leads the best of the others."""
        if classes.max() < 0:
            return np.zeros((len(classes), count)), {}
        scores, choice = self._class_scores(classes, count)
        second, best = np.sort(scores, axis=1)[:, -2:].T[..., None]
        return scores - np.where(scores == best, second, best), choice

    def _class_scores(self, classes: Indices, count: int) -> tuple[Floats, Choice]:
        method, lengths, subjects = self._method, self._sequences.lengths, self._sequences.subjects
        if method.classifier == "nearest":
            cosine = method.representation not in _EUCLIDEAN
            return nearest_neighbour(self._space.gram, classes, count, cosine), {}
        if method.classifier == "hmm":
            return search_bank(self._space.frames, lengths, classes, count, subjects, method)
        svms = PairwiseSvms(self._kernel, classes, count, subjects)
        if method.classifier == "svm":
            return svms.scores(), {"C": svms.cost}
        margins = svms.trajectories(lengths)
        scores, size = search_bank(margins, lengths, classes, count, subjects, method)
        return scores, {"C": svms.cost, **size}

    def combine_units(self) -> tuple[Floats, Choice]:
        """(rows, units): each unit's log odds. Only fully coded rows can teach it."""
        from facsfast.methods.coarticulation import (
            CombinationModels,
            choose_weight,
            network_log_odds,
        )
        from facsfast.methods.subspaces import principal_components

        name, complete = self._method.classifier, ~np.isnan(self._codes).any(axis=1)
        if np.count_nonzero(complete) < 2:
            raise ValueError(f"{name} needs rows in which no unit is unknown, in every fold")
        peaks = self._space.peaks
        reduction = principal_components(peaks[self.training], _COMBINATION_COMPONENTS)
        features = reduction.transform(peaks).astype(float)
        known = features[complete], self._codes[complete] == 1
        if name == "network":
            return network_log_odds(*known, features), {}
        weight = float(name == "context-free")
        if name == "interpolated":
            weight = choose_weight(*known, self._sequences.subjects[complete])
        return CombinationModels(*known).log_odds(features, weight), {"weight": weight}
