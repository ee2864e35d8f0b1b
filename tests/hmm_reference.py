"""The textbook HMM recursions, in logarithms and plain NumPy."""

import numpy as np

log_sum = np.logaddexp.reduce


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_components(model, X):
    """(frames, states, mixtures)."""
    squares = (np.asarray(X, float)[:, None, None] - model.means) ** 2 / model.variances
    return log(model.weights) - 0.5 * (squares + np.log(2 * np.pi * model.variances)).sum(axis=3)


def lattice(model, X, fractions=None):
    """Log alpha, log beta, and the log of transition x emission into each frame."""
    fractions = np.ones(len(X)) if fractions is None else np.asarray(fractions)
    emissions = log_sum(log_components(model, X), axis=2) * fractions[:, None]
    f = fractions[:, None, None]
    moves = log((1 - f) * np.eye(len(model.start)) + f * model.transitions) + emissions[:, None]
    alpha, beta = np.zeros((2, *emissions.shape))
    alpha[0] = log(model.start) + emissions[0]
    for t in range(1, len(X)):
        alpha[t] = log_sum(alpha[t - 1][:, None] + moves[t], axis=0)
        beta[-t - 1] = log_sum(moves[-t] + beta[-t], axis=1)
    return alpha, beta, moves


def shares(logarithms):
    return np.exp(logarithms - log_sum(logarithms, axis=-1, keepdims=True))


def score(model, X):
    return log_sum(lattice(model, X)[0][-1])


def posteriors(model, X, fractions=None):
    alpha, beta, _ = lattice(model, X, fractions)
    return shares(alpha + beta)


def viterbi(model, X):
    alpha, _, moves = lattice(model, X)
    best, origins = alpha[0], []
    for move in moves[1:]:
        paths = best[:, None] + move
        best = paths.max(axis=0)
        origins.append(paths.argmax(axis=0))
    path = [best.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return best.max(), path[::-1]


def baum_welch(model, sequences):
    start, counts, responsibilities = 0, 0, []
    for X in sequences:
        alpha, beta, moves = lattice(model, X)
        gamma = shares(alpha + beta)
        start += gamma[0]
        pairs = alpha[:-1, :, None] + moves[1:] + beta[1:, None] - log_sum(alpha[-1])
        counts += np.exp(pairs).sum(axis=0)
        responsibilities.append(gamma[:, :, None] * shares(log_components(model, X)))
    weight = np.concatenate(responsibilities)[..., None]
    X = np.concatenate(sequences)[:, None, None]
    total = weight.sum(axis=0)
    means = (weight * X).sum(axis=0) / total
    return {
        "start": start / start.sum(),
        "transitions": counts / counts.sum(axis=1, keepdims=True),
        "weights": (total / total.sum(axis=1, keepdims=True))[..., 0],
        "means": means,
        "variances": (weight * (X - means) ** 2).sum(axis=0) / total,
    }
