"""`SVC`'s parameters and data, put to the shared training path."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import _libsvm

from facsfast import _core, _svm_route
from facsfast._svm_route import Floats

_FORMS = {"rbf": "gaussian", "poly": "polynomial"}
_LEAST_SINGLE = 2**16  # elements of X; with fewer, float32 sums save too little to be worth a digit
_MOST_MARGIN_ERROR = 1e-4  # the standard deviation that rounding to 16 bits may cause


class Fitted(NamedTuple):
    """In libsvm's signs, and with `support` counting all the rows of X."""

    support: NDArray[np.int32]
    counts: NDArray[np.int32]
    coefficients: Floats
    intercepts: Floats
    slopes: Floats
    offsets: Floats
    converged: bool
    iterations: NDArray[np.int32]


def kernel_function(svc: Any, coefficients: Floats | None) -> _core.KernelFunction:
    """Sums run in float64 without `coefficients`: the dual ones, or their bounds, by rows."""
    gamma = float(svc._gamma)
    if not np.isfinite(gamma):
        raise OverflowError
    described = _FORMS.get(svc.kernel, svc.kernel), gamma, svc.coef0, svc.degree
    if coefficients is None or not (gamma > 0 and _svm_route.fits_float32(1 / gamma)):
        return _core.KernelFunction(*described, False)
    # Errors in the vectors reach a margin by the coefficients' length, and those in the sample by
    # the length of the machine's normal, whose square is at most their sum.
    sizes = np.abs(coefficients)
    with np.errstate(over="ignore"):
        gain = max(1.0, float((sizes * (sizes + 1)).sum(axis=-1).max()) ** 0.5)
    return _core.KernelFunction(*described, True, min(svc.tol / 10, _MOST_MARGIN_ERROR) / gain)


def is_regular(svc: Any, labels: NDArray[np.int64], weights: Floats) -> bool:
    """False if a class has a negative weight or none, which libsvm answers in ways of its own."""
    class_weights = svc.class_weight_
    if not class_weights.min() >= 0:
        return False
    if np.isinf(svc.C) and class_weights.min() == 0:
        return False
    if weights.shape == (0,):
        return True
    if weights.shape != labels.shape or not weights.flags.c_contiguous:
        return False
    return bool(np.bincount(labels[weights > 0], minlength=len(class_weights)).all())


def fit(svc: Any, X: Floats, labels: NDArray[np.int64], weights: Floats, seed: int) -> Fitted:
    """`weights` is empty for equal ones. Raises OverflowError if the kernel is not finite."""
    classes, probability = len(svc.classes_), bool(svc._effective_probability)

    def by_libsvm(matrix: NDArray[np.float64]) -> Fitted | None:
        # Its indices go wrong when it drops samples itself.
        kept = np.flatnonzero(weights > 0) if weights.size else np.arange(len(X))
        if len(kept) < len(X):
            matrix = matrix[np.ix_(kept, kept)]
        if not np.abs(matrix).max() <= np.finfo(np.float32).max:
            raise OverflowError
        # A problem that needs more steps than this spends its time in them, not in the matrix.
        patience = 8 * len(X) + 200
        impatient = not 0 <= svc.max_iter <= patience
        _libsvm.set_verbosity_wrap(0)
        support, _, *solution, status, iterations = _libsvm.fit(
            matrix,
            labels[kept].astype(np.float64),
            kernel="precomputed",
            C=svc.C,
            tol=svc.tol,
            class_weight=svc.class_weight_,
            sample_weight=weights[kept] if weights.size else weights,
            shrinking=svc.shrinking,
            probability=probability,
            cache_size=svc.cache_size,
            max_iter=patience if impatient else svc.max_iter,
            random_seed=seed,
        )
        if status and impatient:
            return None
        return Fitted._make((kept[support].astype(np.int32), *solution, not status, iterations))

    def sample_costs() -> tuple[Floats, NDArray[np.int64]]:
        """Each sample's C and class, which is -1 for a sample without weight."""
        costs = (float(svc.C) * svc.class_weight_)[labels]
        if not weights.size:
            return costs, labels
        return costs * np.where(weights > 0, weights, 1), np.where(weights > 0, labels, -1)

    def first_costs() -> Floats:
        costs, used = sample_costs()
        return np.where(used == 0, costs, np.where(used == 1, -costs, 0))

    def by_core(kernel: _core.KernelFunction, samples: Floats) -> Fitted:
        costs, used = sample_costs()
        memory = int(min(svc.cache_size, 2**30) * 2**20)
        settings = _core.SvmSolverSettings(svc.tol, svc.max_iter, svc.shrinking, memory, memory)
        fold_seed = seed if probability else None
        return Fitted(*_core.fit_pairs(kernel, samples, classes, used, costs, settings, fold_seed))

    rounds = (classes - 1) * (5 if probability else 1)  # a sample is in four of five folds
    kernel = kernel_function(svc, sample_costs()[0] if X.size >= _LEAST_SINGLE else None)
    return _svm_route.solve(kernel, X, rounds, first_costs, by_libsvm, by_core)
