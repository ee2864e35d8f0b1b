"""The margins of `SVC`'s pairs of classes, from its attributes as they are at the call."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast import _core
from facsfast._svm_route import Floats
from facsfast.compat._svc_fit import kernel_function
from facsfast.compat._svc_vectors import HeldVectors

_BLOCK = 2**16  # elements converted to float64 at a time

# Sums in float32 move a kernel value by about 1e-7 at most, and so a margin by about 1e-7 times
# the length of its coefficients. Beyond this length they run in float64.
_LONGEST_SINGLE = 300


def margin_function(
    svc: Any, vectors: Any, dual: Any, count: int
) -> Callable[[Floats], Floats] | None:
    """For `count` samples in all. None if the attributes do not describe a machine."""
    held = vectors if isinstance(vectors, HeldVectors) else None
    many = count > _core.FEW_SVM_SAMPLES
    if held is not None:
        vectors = held.current(worth_a_check=many and svc.kernel == "rbf")
    counts, intercepts = svc._n_support, svc._intercept_
    if not _is_machine(svc, vectors, dual):
        return None
    if svc.kernel == "linear" and len(intercepts) < len(vectors):
        if held is not None and held.trusted:
            key = dual.tobytes(), counts.tobytes()
            known = held.linear_weights
            if known is None or known[0] != key:
                known = held.linear_weights = key, _linear_weights(vectors, counts, dual)
            return partial(_linear_margins, known[1], intercepts)
        if count > 2 * len(counts):
            return partial(_linear_margins, _linear_weights(vectors, counts, dual), intercepts)
    single = many and vectors.dtype == np.float32
    single = single and np.einsum("ij,ij->i", dual, dual).max() <= _LONGEST_SINGLE**2
    kernel = kernel_function(svc, dual if single else None)
    return lambda X: _core.pair_margins(kernel, X, vectors, svc.support_, counts, dual, intercepts)


def _is_machine(svc: Any, vectors: Any, dual: Any) -> bool:
    counts, classes = svc._n_support, len(svc.classes_)
    arrays = vectors, dual, counts, svc._intercept_, svc.support_
    if not all(isinstance(array, np.ndarray) for array in arrays) or counts.shape != (classes,):
        return False
    sizes = counts.tolist()
    total = sum(sizes)
    if svc.kernel == "precomputed":
        fitting = svc.shape_fit_[0] == svc.n_features_in_
    else:
        fitting = vectors.shape == (total, svc.n_features_in_)
    return bool(
        fitting
        and min(sizes) >= 0
        and total > 0
        and dual.shape == (classes - 1, total)
        and svc._intercept_.shape == (classes * (classes - 1) // 2,)
    )


def _linear_weights(vectors: Floats, counts: NDArray[np.int32], dual: Floats) -> Floats:
    """(pairs, features)."""
    classes, features = len(counts), vectors.shape[1]
    parts = np.zeros((classes, classes - 1, features))  # of each class, against each other one
    step, start = max(4 * classes, _BLOCK // features), 0
    for part, end in zip(parts, np.cumsum(counts).tolist(), strict=True):
        for first in range(start, end, step):
            rows = slice(first, min(first + step, end))
            part += dual[:, rows] @ vectors[rows].astype(np.float64, copy=False)
        start = end
    return np.concatenate([parts[i, i:] + parts[i + 1 :, i] for i in range(classes - 1)])


def _linear_margins(weights: Floats, intercepts: Floats, X: Floats) -> Floats:
    margins = np.empty((len(X), len(weights)))
    step = len(X) if X.dtype == np.float64 else max(min(len(weights), 64), _BLOCK // X.shape[1])
    with np.errstate(all="ignore"):
        for first in range(0, len(X), step):
            rows = slice(first, first + step)
            np.matmul(X[rows].astype(np.float64, copy=False), weights.T, out=margins[rows])
        margins += intercepts
    if not np.isfinite(margins).all():
        raise OverflowError
    return margins
