"""Cholesky factors of covariances, without waking the threads of BLAS.

Those spin for a while after each call, on the cores that the next EM step needs.
"""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

_THREADED_SIDE = 64  # BLAS keeps smaller matrices on one thread anyway
_LIMITING = Lock()  # overlapping limits would restore each other's


def cholesky(matrices: NDArray[Any]) -> NDArray[np.float64]:
    matrices = np.asarray(matrices, np.float64)
    if matrices.ndim < 2 or matrices.shape[-1] < _THREADED_SIDE:
        return np.linalg.cholesky(matrices)
    with _LIMITING, _blas().limit(limits=1):
        return np.linalg.cholesky(matrices)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
