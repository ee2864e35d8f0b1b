"""SVM training: checks, the Gram matrix by BLAS, and the machine made from libsvm's solution."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast._arrays import real_array
from facsfast._core import SvmKernel

MOST_SAMPLES = 20_000
_GRAM_BLOCK = 2**26  # elements of X centred at a time: few passes over the Gram matrix
_CACHE_BLOCK = 2**19  # elements of a temporary that should stay in cache

Floats = NDArray[np.floating[Any]]


def checked_samples(X: ArrayLike) -> NDArray[np.float32]:
    samples = real_array(X, "X")
    if samples.ndim != 2 or samples.size == 0:
        raise ValueError(f"X must have shape (n, features) and not be empty, not {samples.shape}")
    if len(samples) > MOST_SAMPLES:
        raise ValueError(f"X must have at most {MOST_SAMPLES} samples, not {len(samples)}")
    # Squares must fit float32. NaN fails both comparisons.
    if not (float(samples.min()) >= -1e15 and float(samples.max()) <= 1e15):
        raise ValueError("X contains NaN, infinity or a value beyond 1e15")
    return samples.astype(np.float32, copy=False)


def signed_labels(y: ArrayLike, count: int) -> NDArray[np.float64]:
    """(outputs, n) of +1, -1, and 0 for unknown."""
    given = real_array(y, "y")
    if given.ndim not in (1, 2) or len(given) != count or given.size == 0:
        raise ValueError(f"y must have shape ({count},) or ({count}, outputs), not {given.shape}")
    columns = given.reshape(count, -1).T
    present, absent = columns == 1, (columns == 0) | (columns == -1)
    if not (present | absent | np.isnan(columns)).all():
        raise ValueError("y must hold only booleans, 0, 1, -1 or NaN")
    if (columns == 0).any() and (columns == -1).any():
        raise ValueError("y must mark absence by 0 or by -1, not both; NaN marks unknown")
    lacking = np.flatnonzero(~(present.any(axis=1) & absent.any(axis=1)))
    if lacking.size:
        raise ValueError(f"y must hold both classes, and does not in outputs {lacking.tolist()}")
    return np.asarray(present, np.float64) - np.asarray(absent, np.float64)


def class_costs(labels: Floats, C: ArrayLike, class_weight: str | None) -> Floats:
    """(outputs, 2): the cost of a violation by an absent and by a present sample."""
    cost = real_array(C, "C").astype(np.float64)
    if cost.shape not in ((), (len(labels),)) or not (np.isfinite(cost) & (cost > 0)).all():
        raise ValueError("C must be positive and finite: one value, or one per output")
    if class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be None or 'balanced', not {class_weight!r}")
    counts = np.stack([(labels < 0).sum(axis=1), (labels > 0).sum(axis=1)], axis=1)
    weights = counts.mean(axis=1, keepdims=True) / counts if class_weight else np.ones(counts.shape)
    return cost.reshape(-1, 1) * weights


def train(
    samples: NDArray[np.float32],
    labels: Floats,
    costs: Floats,
    kind: str,
    gamma: float | None,
    constant: float | None,
    degree: int,
    tolerance: float,
) -> tuple[SvmKernel, Floats, Floats, Floats]:
    """The kernel with its defaults filled in, vectors, coefficients and intercepts."""
    from facsfast import _libsvm

    if not 0 < tolerance < 1:
        raise ValueError("tolerance must be between 0 and 1")
    _scaled_kernel(kind, gamma, constant, degree, np.ones(1))  # refuse before the long part
    # Centring keeps an offset out of float32's digits. Only the polynomial's solution feels it.
    centre = np.zeros(samples.shape[1], np.float32)
    if kind != "polynomial":
        centre[:] = samples.mean(axis=0, dtype=np.float64)
    gram = _gram_matrix(samples, centre, np.float32)
    kernel = _scaled_kernel(kind, gamma, constant, degree, gram.diagonal())
    if _needs_float64(kernel, gram.diagonal()):
        del gram
        gram = _gram_matrix(samples, centre, np.float64)
    nodes = _libsvm.precomputed_nodes(len(samples), _kernel_rows(kernel, gram))
    del gram
    coefficients, intercepts = _libsvm.solve(nodes, labels, costs, tolerance)
    del nodes

    if kind == "linear":
        weights = _linear_weights(samples, centre, coefficients)
        return kernel, weights, np.eye(len(labels)), intercepts - weights @ centre.astype(float)
    if kind == "inverse_quadratic":
        coefficients *= kernel.constant
    support = coefficients.any(axis=0)
    return (
        kernel,
        samples if support.all() else samples[support],
        coefficients[:, support],
        intercepts,
    )


def _slices(length: int, across: int, elements: int) -> Iterator[slice]:
    step = max(1, elements // across)
    return (slice(start, start + step) for start in range(0, length, step))


def _gram_matrix(samples: Floats, centre: Floats, dtype: type[np.floating[Any]]) -> Floats:
    def product(columns: slice) -> Floats:
        block: Floats = np.subtract(samples[:, columns], centre[columns], dtype=dtype)
        return block @ block.T  # NumPy sees the symmetry and does half the work

    first, *others = _slices(samples.shape[1], len(samples), _GRAM_BLOCK)
    gram = product(first)
    for columns in others:
        gram += product(columns)
    return gram


def _scaled_kernel(
    kind: str, gamma: float | None, constant: float | None, degree: int, norms: Floats
) -> SvmKernel:
    spread = float(norms.mean(dtype=np.float64)) or 1.0
    if gamma is None:
        gamma = 1 / spread if kind in ("gaussian", "polynomial") else 1.0
    if constant is None:
        defaults = {"inverse_quadratic": 2 * spread, "polynomial": 1.0}
        constant = defaults.get(kind, 0.0)
    return SvmKernel(kind, gamma, constant, degree)


def _needs_float64(kernel: SvmKernel, norms: Floats) -> bool:
    """Whether the kernel is so narrow that it would see the rounding of |x|^2 + |v|^2 - 2 x . v."""
    if kernel.type == "gaussian":
        return float(norms.max()) * kernel.gamma > 100
    if kernel.type == "inverse_quadratic":
        return float(norms.max()) / kernel.constant > 100
    return False


def _kernel_rows(kernel: SvmKernel, gram: Floats) -> Iterator[tuple[slice, Floats]]:
    norms = gram.diagonal().astype(np.float64)
    for rows in _slices(len(gram), len(gram), _CACHE_BLOCK):
        values = gram[rows].astype(np.float64)
        if kernel.type == "polynomial":
            with np.errstate(over="ignore"):
                values = (kernel.gamma * values + kernel.constant) ** kernel.degree
            if np.abs(values).max() > 1e37:
                raise ValueError("the kernel overflows float32: lower gamma, constant or degree")
        elif kernel.type != "linear":
            squared = np.maximum(norms[rows, None] + norms - 2 * values, 0)
            if kernel.type == "gaussian":
                values = np.exp(-kernel.gamma * squared)
            else:
                values = kernel.constant / (kernel.constant + squared)
        yield rows, values


def _linear_weights(samples: Floats, centre: Floats, coefficients: Floats) -> Floats:
    support = np.flatnonzero(coefficients.any(axis=0))
    weights = np.zeros((len(coefficients), samples.shape[1]))
    for part in _slices(len(support), samples.shape[1], 4 * _CACHE_BLOCK):
        rows = support[part]
        weights += coefficients[:, rows] @ np.subtract(samples[rows], centre, dtype=np.float64)
    return weights.astype(np.float32)  # rounded now, so that the intercepts fit what is stored
