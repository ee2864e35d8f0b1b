"""libsvm's solver on a precomputed kernel, without its element-by-element conversion of input."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from libsvm import svm
from numpy.typing import NDArray

from facsfast._svm_route import Floats
from facsfast.runtime import get_num_threads

_CACHE_MEGABYTES = 400  # per output being solved


def _precomputed_nodes(matrix: Floats) -> NDArray[np.void]:
    """A row per sample: its serial number from 1, its kernel values, and an end mark."""
    count = len(matrix)
    nodes = np.empty((count, count + 2), np.dtype(svm.svm_node))
    nodes["index"] = np.append(np.arange(count + 1), -1)
    nodes["value"][:, 0] = np.arange(1, count + 1)
    nodes["value"][:, 1:-1] = matrix
    return nodes


def solve(matrix: Floats, labels: Floats, costs: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Coefficients (outputs, n) and intercepts, for labels (outputs, n) of -1, +1 and 0."""
    nodes = _precomputed_nodes(matrix)
    coefficients, intercepts = np.zeros(labels.shape), np.zeros(len(labels))

    def solve_output(output: int) -> None:
        # Kernel values are found by serial number, so a subset of the rows is a problem too.
        known = np.flatnonzero(labels[output])
        signs = labels[output, known].astype(np.float64)
        rows = (nodes.ctypes.data + known * nodes.strides[0]).astype(np.uintp)
        problem = svm.svm_problem([], [])
        problem.l = len(known)
        problem.y = signs.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
        problem.x = rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
        absent, present = costs[output]
        options = svm.svm_parameter(
            f"-q -t 4 -m {_CACHE_MEGABYTES} -e {tolerance} -w-1 {absent} -w1 {present}"
        )
        model = svm.libsvm.svm_train(problem, options)
        try:
            solution = model.contents
            support = known[np.array(solution.sv_indices[: solution.l], np.intp) - 1]
            coefficients[output, support] = solution.sv_coef[0][: solution.l]
            intercepts[output] = -solution.rho[0]
        finally:
            svm.libsvm.svm_free_and_destroy_model(ctypes.pointer(model))

    with ThreadPoolExecutor(get_num_threads(), initializer=_stay_serial) as pool:
        list(pool.map(solve_output, range(len(labels))))
    return coefficients, intercepts


def _stay_serial() -> None:
    """libsvm's OpenMP team would hang a later fork. The limit ends with this worker thread."""
    if hasattr(svm.libsvm, "omp_set_num_threads"):
        svm.libsvm.omp_set_num_threads(1)
