"""An HMM for each class of sequence, with its size chosen on training people (7.1, 7.2, 9.7)."""

import warnings
from itertools import product

import numpy as np
from numpy.typing import NDArray

from facsfast.hmm import GaussianMixtureHMM, UnvisitedStateWarning
from facsfast.learning.folds import inner_folds
from facsfast.methods.method import Method
from facsfast.methods.spaces import Floats

Indices = NDArray[np.intp]

ITERATIONS = 10
VARIANCE_FLOOR = 0.01  # of a feature's variance
_SEARCH_FOLDS = 3
_IMPOSSIBLE = 1e3  # log-likelihood below the others, for a class with no example


def with_derivatives(frames: Floats, lengths: Indices) -> Floats:
    """Appends (next - previous) / 2. Beyond a sequence's ends, its end frames stand in."""
    ends = np.cumsum(lengths)
    times = np.arange(len(frames))
    previous = np.maximum(times - 1, (ends - lengths).repeat(lengths))
    following = np.minimum(times + 1, (ends - 1).repeat(lengths))
    return np.hstack([frames, (frames[following] - frames[previous]) / 2])


def search_bank(
    frames: Floats,
    lengths: Indices,
    classes: Indices,
    count: int,
    subjects: Indices,
    method: Method,
) -> tuple[Floats, dict[str, int]]:
    """`bank_scores` at the size that classifies most held-out training sequences, and that size.

    A tie goes to the smaller bank.
    """
    if method.derivatives and lengths.max() > 1:
        frames = with_derivatives(frames, lengths)
    frames, training = np.ascontiguousarray(frames, np.float64), classes >= 0
    longest = int(lengths[training].max())
    sizes = sorted(
        {
            (min(states, longest), mixed)
            for states, mixed in product(method.states, method.mixtures)
        },
        key=lambda size: (size[0] * size[1], size),
    )
    folds = inner_folds(subjects, training, _SEARCH_FOLDS)

    def right(size: tuple[int, int]) -> int:
        total = 0
        for fold in range(folds.max() + 1):
            scores = bank_scores(
                frames, lengths, np.where(folds == fold, -1, classes), count, *size
            )
            total += int((scores.argmax(axis=1) == classes)[folds == fold].sum())
        return total

    states, mixtures = max(sizes, key=right) if len(sizes) > 1 and folds.max() > 0 else sizes[0]
    scores = bank_scores(frames, lengths, classes, count, states, mixtures)
    return scores, {"states": states, "mixtures": mixtures}


def bank_scores(
    frames: Floats, lengths: Indices, classes: Indices, count: int, states: int, mixtures: int
) -> Floats:
    """(sequences, count): the log-likelihood of a frame under each class's left-to-right HMM."""
    frame_classes = classes.repeat(lengths)
    floor = VARIANCE_FLOOR * frames[frame_classes >= 0].var(axis=0) + 1e-12
    scores = np.full((len(lengths), count), np.nan)
    for k in np.unique(classes[classes >= 0]):
        own = frames[frame_classes == k], lengths[classes == k]
        start = GaussianMixtureHMM.from_data(
            *own, states=states, mixtures=mixtures, topology="left-to-right"
        )
        with warnings.catch_warnings(action="ignore", category=UnvisitedStateWarning):
            model = start.fit(*own, iterations=ITERATIONS, tolerance=None, variance_floor=floor)
        scores[:, k] = model.score_sequences(frames, lengths) / lengths
    least = np.nanmin(scores, axis=1, keepdims=True)
    return np.where(np.isnan(scores), least - _IMPOSSIBLE, scores)
