"""First guesses at an HMM's parameters, from data."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast._arrays import real_array

RELATIVE_FLOOR = 1e-6
_MOST_CLUSTERED = 20_000  # frames; a sample this large places the centres well enough
_LLOYD_STEPS = 20

Doubles = NDArray[np.float64]
Indices = NDArray[np.intp]


def checked_frames(X: ArrayLike) -> Doubles:
    frames = real_array(X, "X")
    if frames.ndim != 2 or frames.size == 0:
        raise ValueError(f"X must have shape (frames, features) and not be empty: {frames.shape}")
    if not (float(frames.min()) >= -1e50 and float(frames.max()) <= 1e50):
        raise ValueError("X contains NaN, infinity or a value beyond 1e50")
    return np.ascontiguousarray(frames, np.float64)


def feature_variances(frames: Doubles) -> Doubles:
    """Each feature's variance, or 1 if it is constant."""
    offsets = frames - frames[0]  # exactly 0 for a constant, which x - mean need not be
    variances = np.einsum("tf,tf->f", offsets, offsets) / len(frames) - offsets.mean(axis=0) ** 2
    return np.asarray(np.where(variances > 1e-110, variances, 1.0))


def parameters(
    X: ArrayLike, lengths: ArrayLike | None, states: int, mixtures: int, topology: str, seed: int
) -> tuple[Doubles, Doubles, Doubles, Doubles, Doubles]:
    """Start, transitions, weights, means and variances."""
    frames = checked_frames(X)
    sizes = checked_lengths(lengths, len(frames))
    if not (1 <= states <= 1024 and 1 <= mixtures <= 1024):
        raise ValueError("states and mixtures must be from 1 to 1024")
    rng = np.random.default_rng(seed)
    spread = feature_variances(frames)
    points = (frames - frames.mean(axis=0)) / np.sqrt(spread)
    position = np.arange(len(frames)) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    if topology == "ergodic":
        path = _k_means(points, states, rng)
        start, allowed = np.full(states, 1 / states), np.ones((states, states))
    elif topology == "left-to-right":
        path = np.minimum(position * states // np.repeat(sizes, sizes), position)
        start, allowed = np.eye(states)[0], np.eye(states) + np.eye(states, k=1)
    else:
        raise ValueError(f"topology must be 'ergodic' or 'left-to-right', not {topology!r}")
    # One imagined count for each allowed move, since training cannot undo a zero.
    moves = (path[:-1] * states + path[1:])[position[1:] > 0]
    counts = allowed + np.bincount(moves, minlength=states**2).reshape(states, states)

    weights = np.empty((states, mixtures))
    means, variances = np.empty((2, states, mixtures, frames.shape[1]))
    for state in range(states):
        own = _members(path, state)
        clusters = _k_means(points[own], mixtures, rng)
        weights[state] = np.bincount(clusters, minlength=mixtures) + 1
        means[state] = [frames[own[_members(clusters, m)]].mean(axis=0) for m in range(mixtures)]
        # The whole state's spread, and one imagined frame: no component starts as a spike.
        variances[state] = frames[own].var(axis=0) + spread / (len(own) + 1)
    return start, _row_shares(counts), _row_shares(weights), means, variances


def checked_lengths(lengths: ArrayLike | None, total: int) -> Indices:
    sizes = real_array([total] if lengths is None else lengths, "lengths")
    if sizes.size and sizes.dtype.kind not in "iu":
        raise TypeError("lengths must be integers")
    if sizes.ndim != 1 or sizes.sum() != total or sizes.min() < 1 or sizes.max() > total:
        raise ValueError("lengths must be positive and sum to the number of frames")
    return sizes.astype(np.intp)


def _row_shares(counts: Doubles) -> Doubles:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _members(labels: Indices, label: int) -> Indices:
    """Where the label is, or everywhere if nowhere."""
    found = np.flatnonzero(labels == label)
    return found if found.size else np.arange(len(labels))


def _k_means(points: Doubles, count: int, rng: np.random.Generator) -> Indices:
    """A cluster per point, by Lloyd's steps from k-means++ seeds. A cluster may be empty."""
    sample = points
    if len(points) > _MOST_CLUSTERED:
        sample = points[rng.choice(len(points), _MOST_CLUSTERED, replace=False)]
    centres = sample[rng.integers(len(sample), size=count)]
    gaps = np.full(len(sample), np.inf)
    for index in range(1, count):
        gaps = np.minimum(gaps, ((sample - centres[index - 1]) ** 2).sum(axis=1))
        if gaps.any():
            centres[index] = sample[rng.choice(len(sample), p=gaps / gaps.sum())]
    labels = np.full(len(sample), -1)
    for _ in range(_LLOYD_STEPS):
        labels, before = _nearest(sample, centres), labels
        if np.array_equal(labels, before):
            break
        for label in np.unique(labels):
            centres[label] = sample[labels == label].mean(axis=0)
    return _nearest(points, centres)


def _nearest(points: Doubles, centres: Doubles) -> Indices:
    return np.asarray((points @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1))
