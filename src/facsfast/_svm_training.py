"""The native SVM's training: checks, defaults, and the machine made from the solution."""

import warnings
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core, _svm_route
from facsfast._arrays import real_array
from facsfast._svm_route import Floats

_CACHE_BYTES = 400 << 20  # of kernel rows
_TABLE_BYTES = 1600 << 20  # the kernel matrix of 20,000 samples, for outputs to share
_BLOCK = 2**18  # elements of a temporary that should stay in cache


def checked_samples(X: ArrayLike) -> NDArray[np.float32]:
    samples = real_array(X, "X")
    if samples.ndim != 2 or samples.size == 0:
        raise ValueError(f"X must have shape (n, features) and not be empty, not {samples.shape}")
    # Squares must fit float32. NaN fails both comparisons.
    if not (float(samples.min()) >= -1e15 and float(samples.max()) <= 1e15):
        raise ValueError("X contains NaN, infinity or a value beyond 1e15")
    return np.ascontiguousarray(samples, np.float32)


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
) -> tuple[_core.SvmKernel, Floats, Floats, Floats]:
    """The kernel with its defaults filled in, vectors, coefficients and intercepts."""
    if not 0 < tolerance < 1:
        raise ValueError("tolerance must be between 0 and 1")
    means, variances = _core.feature_moments(samples)
    spread = float(variances.sum() + (means @ means if kind == "polynomial" else 0)) or 1.0
    kernel = _scaled_kernel(kind, gamma, constant, degree, spread)
    try:
        coefficients, intercepts = _svm_route.solve(
            _kernel_function(kernel, spread),
            samples,
            len(labels),
            lambda: _signed_costs(labels[0], costs[0]),
            partial(_by_libsvm, labels, costs, tolerance),
            partial(_by_core, labels, costs, tolerance),
        )
    except OverflowError:
        raise ValueError("the kernel overflows float32: lower gamma, constant or degree") from None

    if kind == "linear":
        weights, shifts = _linear_machine(samples, means, coefficients)
        return kernel, weights, np.eye(len(labels)), intercepts + shifts
    if kind == "inverse_quadratic":
        coefficients *= kernel.constant
    support = coefficients.any(axis=0)
    return (
        kernel,
        samples if support.all() else samples[support],
        coefficients[:, support],
        intercepts,
    )


def _scaled_kernel(
    kind: str, gamma: float | None, constant: float | None, degree: int, spread: float
) -> _core.SvmKernel:
    if gamma is None:
        gamma = 1 / spread if kind in ("gaussian", "polynomial") else 1.0
    if constant is None:
        defaults = {"inverse_quadratic": 2 * spread, "polynomial": 1.0}
        constant = defaults.get(kind, 0.0)
    return _core.SvmKernel(kind, gamma, constant, degree)


def _kernel_function(kernel: _core.SvmKernel, spread: float) -> _core.KernelFunction:
    fits = _svm_route.fits_float32
    match kernel.type:
        case "linear":
            # -d^2 / 2 gives the coefficients that x . v does, and no offset reaches its digits.
            return _core.KernelFunction("distance", 0.5, 0, 0, fits(spread))
        case "gaussian":
            return _core.KernelFunction("gaussian", kernel.gamma, 0, 0, fits(1 / kernel.gamma))
        case "inverse_quadratic":
            return _core.KernelFunction(kernel.type, 0, kernel.constant, 0, fits(kernel.constant))
    return _core.KernelFunction("polynomial", kernel.gamma, kernel.constant, kernel.degree, False)


def _signed_costs(signs: Floats, class_costs: Floats) -> Floats:
    absent, present = class_costs
    return np.asarray(signs * np.where(signs > 0, present, absent))


def _by_libsvm(
    labels: Floats, costs: Floats, tolerance: float, matrix: Floats
) -> tuple[Floats, Floats] | None:
    try:
        from facsfast import _libsvm
    except ImportError:
        return None
    return _libsvm.solve(matrix, labels, costs, tolerance)


def _by_core(
    labels: Floats, costs: Floats, tolerance: float, kernel: _core.KernelFunction, samples: Floats
) -> tuple[Floats, Floats]:
    known = [np.flatnonzero(signs) for signs in labels]
    problems = [
        (members, _signed_costs(signs[members], pair), members[:0])
        for members, signs, pair in zip(known, labels, costs, strict=True)
    ]
    most_steps = max(10_000_000, 100 * len(samples))  # libsvm's own limit
    settings = _core.SvmSolverSettings(tolerance, most_steps, True, _CACHE_BYTES, _TABLE_BYTES)
    coefficients, intercepts = np.zeros(labels.shape), np.zeros(len(labels))
    for output, solution in enumerate(_core.solve_svms(kernel, samples, problems, settings)):
        coefficients[output, known[output]], intercepts[output], _, converged, _ = solution
        if not converged:
            message = f"output {output} did not converge: lower C, or scale X"
            warnings.warn(message, RuntimeWarning, stacklevel=5)
    return coefficients, intercepts


def _linear_machine(samples: Floats, centre: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
    """The weights and constants of sum(coefficients * -d^2 / 2), whose terms in x . x cancel."""
    support = np.flatnonzero(coefficients.any(axis=0))
    weights = np.zeros((len(coefficients), samples.shape[1]))
    constants = np.zeros(len(coefficients))
    step = max(len(coefficients), _BLOCK // samples.shape[1])
    for start in range(0, len(support), step):
        rows = support[start : start + step]
        centred = samples[rows] - centre
        weights += coefficients[:, rows] @ centred
        constants -= coefficients[:, rows] @ np.einsum("ij,ij->i", centred, centred) / 2
    stored = weights.astype(np.float32)  # rounded now, so that the constants fit what is stored
    return stored, constants - stored @ centre
