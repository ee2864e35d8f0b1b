"""The way from samples to a solver, which `Svm.fit` and `compat.SVC.fit` both take.

libsvm solves from the whole kernel matrix, computed by the core. That is as fast as anything when
the matrix is tiny, or takes most of the time. With more samples the matrix alone, or libsvm's
scalar steps alone, would cost about as much as all of an ordinary libsvm fit; there the core's
solver takes the same steps in vector registers, and computes only the rows that it needs.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from facsfast import _core

Floats = NDArray[np.floating[Any]]
Solved = TypeVar("Solved")


def solve(
    kernel: _core.KernelFunction,
    samples: Floats,
    problems: int,
    by_libsvm: Callable[[NDArray[np.float64]], Solved | None],
    by_core: Callable[[_core.KernelFunction, Floats], Solved],
) -> Solved:
    """`by_libsvm` takes the kernel matrix, and may pass the work on by returning None."""
    count, features = samples.shape
    if suits_libsvm(count, features, problems):
        if kernel.form != "precomputed":
            samples = _core.kernel_matrix(kernel, samples)
            kernel = _core.KernelFunction("precomputed", 0, 0, 0, False)
        solved = by_libsvm(np.asarray(samples, np.float64))
        if solved is not None:
            return solved
    return by_core(kernel, samples)


def suits_libsvm(count: int, features: int, problems: int) -> bool:
    # libsvm's set-up of a problem costs about as much as a million terms of the kernel matrix.
    few_problems = problems <= max(10, count * count * features // 1_000_000)
    return few_problems and count <= max(64, features // 8)


def fits_float32(squared_distance: float) -> bool:
    """Whether float32 has the range for a kernel that varies over this squared distance."""
    return 1e-25 < squared_distance < 1e25
