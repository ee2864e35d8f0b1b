"""Scattered-data interpolation by radial basis functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from facsfast import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Basis = Literal["linear", "thin_plate", "cubic", "exponential", "gaussian"]


class Rbf:
    """The function ``sum_i w_i phi(|x - c_i| / scale) + A x + b`` through given values.

    Parameters
    ----------
    centres : (n, dimensions) array
        At most 20,000 points that span their space.
    values : (n, ...) array
        What the function is to be at each centre.
    basis : str
        ``phi(r)``: ``linear`` is -r, ``thin_plate`` r^2 log r, ``cubic`` r^3, ``exponential``
        exp(-r) and ``gaussian`` exp(-r^2).
    scale : float
        A length in the units of `centres`; 1 / ``epsilon`` in SciPy's ``RBFInterpolator``.
    smoothing : float
        As in SciPy: 0 passes through the values, and a large one tends to the affine fit.

    Raises
    ------
    numpy.linalg.LinAlgError
        If centres repeat without smoothing, do not span their space, or give a system too
        ill-conditioned to solve.

    References
    ----------
    Bartlett et al., Automatic Analysis of Spontaneous Facial Behavior (2001), section 5.1.1.

    Examples
    --------
    >>> saddle = Rbf([[0, 0], [1, 0], [0, 1], [1, 1]], [0, 2, 2, 1])
    >>> saddle([[1, 0], [0.5, 0.5]]).round(6)
    array([2.  , 1.25])
    """

    def __init__(
        self,
        centres: ArrayLike,
        values: ArrayLike,
        basis: Basis = "thin_plate",
        scale: float = 1.0,
        smoothing: float = 0.0,
    ) -> None:
        self._fitted = _core.Rbf(centres, values, basis, scale, smoothing)
        self._arguments = (np.array(centres), np.array(values), basis, scale, smoothing)

    def __call__(
        self, queries: ArrayLike, out: NDArray[np.float64] | None = None
    ) -> NDArray[np.float64]:
        """The function at (m, dimensions) `queries`, as float64 of shape (m, ...)."""
        return self._fitted.evaluate(queries, out)

    def __reduce__(self) -> tuple[type[Rbf], tuple[object, ...]]:
        return type(self), self._arguments
