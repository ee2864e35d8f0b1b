"""Fits a unit's HMM of rest, onset, apex and offset to sequences of held-out scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facsfast.hmm import GaussianMixtureHMM

REST, ONSET, APEX, OFFSET = range(4)
_MIXTURES = 2
_VARIANCE_FLOOR = (0.02, 0.002)
# An event may skip a phase, since a blink can pass in two frames, and may swell again.
_ALLOWED = np.array([[1, 1, 1, 0], [0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1, 1]])
# Longer training lets the states of an event drift down to explain the noise of rest.
_STEPS = 2

Sequences = Sequence[NDArray[np.float64]]


def placeholder() -> GaussianMixtureHMM:
    """Lets a model run before its HMMs exist. Scores do not depend on it."""
    return GaussianMixtureHMM(
        np.full(2, 0.5),
        np.full((2, 2), 0.5),
        np.ones((2, 1)),
        np.zeros((2, 1, 2)),
        np.ones((2, 1, 2)),
    )


def phases(scores: NDArray[np.float64], labels: NDArray[np.float32]) -> NDArray[np.intp]:
    """A first guess at each frame's state; -1 where its label is unknown.

    An event is a rise of the score that holds a frame labelled present.
    """
    states = np.where(labels == 0, REST, -1)
    raised = np.diff(np.concatenate([[0], (scores > 0.6) & (labels != 0), [0]]))
    for start, end in np.flatnonzero(raised).reshape(-1, 2):
        if (labels[start:end] == 1).any():
            high = start + np.flatnonzero(scores[start:end] >= 0.8 * scores[start:end].max())
            states[start:end] = APEX
            states[start : high[0]], states[high[-1] + 1 : end] = ONSET, OFFSET
    return states


def fit_dynamics(
    observations: Sequences, labels: Sequence[NDArray[np.float32]]
) -> GaussianMixtureHMM:
    """`observations` are (frames, 2): the score and its change."""
    paths = [phases(seen[:, 0], known) for seen, known in zip(observations, labels, strict=True)]
    counts = 0.5 * _ALLOWED
    for path in paths:
        known = path[path >= 0]  # every event has unknown frames at its edges, so they are bridged
        np.add.at(counts, (known[:-1], known[1:]), 1)
    counts *= _ALLOWED

    frames, states = np.concatenate(observations), np.concatenate(paths)
    emissions = [
        GaussianMixtureHMM.from_data(frames[states == state], states=1, mixtures=_MIXTURES).fit(
            frames[states == state], variance_floor=_VARIANCE_FLOOR
        )
        for state in range(len(counts))
    ]
    seeded = GaussianMixtureHMM(
        np.full(len(counts), 1 / len(counts)),  # a video may start in mid-event
        counts / counts.sum(axis=1, keepdims=True),
        np.concatenate([each.weights for each in emissions]),
        np.concatenate([each.means for each in emissions]),
        np.concatenate([each.variances for each in emissions]),
    )
    return seeded.fit(
        frames,
        [len(path) for path in paths],
        iterations=_STEPS,
        update=("transitions", "weights", "means", "variances"),
        variance_floor=_VARIANCE_FLOOR,
    )
