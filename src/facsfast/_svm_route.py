"""The way from samples to a solver, which `Svm.fit` and `compat.SVC.fit` both take.

libsvm solves from the whole kernel matrix, computed by the core. That is about as fast as anything
when the matrix is tiny, or when its values are dear and most of them are needed. Elsewhere the
matrix alone, or libsvm's scalar steps alone, would cost about as much as all of an ordinary libsvm
fit; there the core's solver takes the same steps in vector registers, and computes only the rows
that it needs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast import _core

Floats = NDArray[np.floating[Any]]

_SMALLEST_TRIAL = 24  # samples
PRECOMPUTED = _core.KernelFunction("precomputed", 0, 0, 0, False)


def solve[Solved](
    kernel: _core.KernelFunction,
    samples: Floats,
    rounds: int,
    first_costs: Callable[[], Floats],
    by_libsvm: Callable[[NDArray[np.float64]], Solved | None],
    by_core: Callable[[_core.KernelFunction, Floats], Solved],
) -> Solved:
    """Each sample takes part in `rounds` problems.

    `first_costs()` is each sample's C in the first problem, signed by its class, or 0 if it takes
    no part. `by_libsvm` takes the kernel matrix, and may pass the work on by returning None.
    """
    if suits_libsvm(kernel, samples, rounds, first_costs):
        if kernel.form != "precomputed":
            kernel, samples = PRECOMPUTED, _core.kernel_matrix(kernel, samples)
        solved = by_libsvm(np.asarray(samples, np.float64))
        if solved is not None:
            return solved
    return by_core(kernel, samples)


def suits_libsvm(
    kernel: _core.KernelFunction, samples: Floats, rounds: int, first_costs: Callable[[], Floats]
) -> bool:
    count, features = samples.shape
    small = count <= 200 and rounds <= 5
    if kernel.form == "precomputed":
        return small
    if small and (count <= _SMALLEST_TRIAL or count * count * features <= 2_000_000):
        return True
    # In each problem, libsvm spends on a kernel value what the core spends on 256 of its terms.
    wide = features >= 256 * rounds and count <= max(4096, features // 8)
    return (small or wide) and _needs_most_rows(kernel, samples, first_costs())


def _needs_most_rows(kernel: _core.KernelFunction, samples: Floats, costs: Floats) -> bool:
    """Whether nearly all of a twelfth of the samples are support vectors, when trained alone."""
    count = np.count_nonzero(costs)
    step = max(1, min(12, int(count) // _SMALLEST_TRIAL))
    members = np.concatenate([np.flatnonzero(side)[::step] for side in (costs > 0, costs < 0)])
    if not members.size:
        return True
    settings = _core.SvmSolverSettings(0.01, 10 * len(members), False, 1 << 30, 0)
    matrix = _core.kernel_matrix(kernel, samples[members])
    trial = np.arange(len(members)), costs[members] * step, members[:0]  # the same total cost
    coefficients = _core.solve_svms(PRECOMPUTED, matrix, [trial], settings)[0][0]
    return bool(np.count_nonzero(coefficients) >= 0.85 * len(members))


def fits_float32(squared_distance: float) -> bool:
    """Whether float32 has the range for a kernel that varies over this squared distance."""
    return 1e-25 < squared_distance < 1e25
