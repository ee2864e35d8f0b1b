"""SciPy's ``RBFInterpolator`` on the native RBF core."""

from __future__ import annotations

import math
import warnings
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.interpolate
from scipy._lib._array_api import array_namespace
from scipy.interpolate._rbfinterp import _AVAILABLE, _NAME_TO_MIN_DEGREE, _SCALE_INVARIANT
from scipy.interpolate._rbfinterp_np import _monomial_powers
from scipy.linalg import LinAlgWarning
from scipy.spatial import KDTree

from facsfast import _core
from facsfast.runtime import get_num_threads

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_NUMPY = array_namespace(np.empty(0))
_powers = lru_cache(maxsize=64)(_monomial_powers)


class RBFInterpolator(scipy.interpolate.RBFInterpolator):
    """Radial basis function interpolation, with the arguments and attributes of SciPy's class.

    Raises
    ------
    numpy.linalg.LinAlgError
        If two points without smoothing are the same, or the points do not determine the
        polynomial. With `neighbors`, this comes from the call that meets such a neighbourhood.
    ValueError
        For NaN or infinity in any argument.

    Warns
    -----
    scipy.linalg.LinAlgWarning
        If the system is so ill-conditioned that the fit misses `d` by over 1e-6 of its largest
        value.

    Examples
    --------
    >>> saddle = RBFInterpolator([[0, 0], [1, 0], [0, 1], [1, 1]], [0, 2, 2, 1])
    >>> saddle([[1, 0], [0.5, 0.5]]).round(6)
    array([2.  , 1.25])
    """

    def __init__(
        self,
        y: ArrayLike,
        d: ArrayLike,
        neighbors: float | None = None,
        smoothing: ArrayLike = 0.0,
        kernel: str = "thin_plate_spline",
        epsilon: float | None = None,
        degree: int | None = None,
    ) -> None:
        arguments = (y, d, neighbors, smoothing, kernel, epsilon, degree)
        for stale in "_points", "_tree":
            self.__dict__.pop(stale, None)
        if not self._accept(*arguments):
            super().__init__(*arguments)
        elif neighbors is None:
            self._shift, self._scale, self._coeffs = self._fit(stacklevel=4)

    def __call__(self, x: ArrayLike) -> NDArray[Any]:
        """The interpolant at the (m, dimensions) points `x`, of shape ``(m, *d_shape)``."""
        if self._is_native():
            x = np.asarray(x, np.float64, order="C")
            if x.shape[1:] == self.y.shape[1:]:
                return self._evaluate(x).view(self.d_dtype).reshape(len(x), *self.d_shape)
        return super().__call__(x)  # type: ignore[no-any-return]

    def _accept(
        self, y: Any, d: Any, neighbors: Any, smoothing: Any, kernel: Any, epsilon: Any, degree: Any
    ) -> bool:
        """Sets the attributes. False if SciPy should take the arguments, usually to refuse them."""
        if array_namespace(y, d, smoothing) is not _NUMPY:
            return False
        y, d = np.array(y, np.float64, order="C"), np.asarray(d)
        if y.ndim != 2 or d.shape[:1] != y.shape[:1] or not (y.size and d.size):
            return False
        count, dimensions = y.shape
        amounts = np.asarray(smoothing, np.float64)
        kernel = kernel.lower()
        if amounts.shape not in ((), (count,)) or kernel not in _AVAILABLE:
            return False
        if epsilon is None and kernel not in _SCALE_INVARIANT:
            return False
        epsilon = 1.0 if epsilon is None else float(epsilon)
        if not math.isfinite(epsilon):
            raise ValueError("epsilon must be finite")
        least_degree = _NAME_TO_MIN_DEGREE.get(kernel, -1)
        degree = max(least_degree, 0) if degree is None else int(degree)
        used = count if neighbors is None else int(min(neighbors, count))
        if degree < -1 or used < max(1, math.comb(degree + dimensions, dimensions)):
            return False

        self.y, self.d_shape = y, d.shape[1:]
        self.d_dtype = np.complex128 if d.dtype.kind == "c" else np.float64
        self.d = np.array(d, self.d_dtype, order="C").reshape(count, -1).view(np.float64)
        self.smoothing = np.empty(count)
        self.smoothing[:] = amounts
        _core.rbf_check(self.y, self.d, self.smoothing)
        self.neighbors = None if neighbors is None else used
        self.kernel, self.epsilon = kernel, epsilon
        self.powers = _powers(dimensions, degree, np).copy()
        self._xp = _NUMPY
        if -1 < degree < least_degree:
            warnings.warn(
                f"`degree` should not be below {least_degree} except -1 when `kernel` is "
                f"'{kernel}'. There may be no unique interpolant, and smoothing may act oddly.",
                UserWarning,
                stacklevel=3,
            )
        return True

    def _problem(self) -> tuple[Any, Any, Any, str, float, Any]:
        return self.y, self.d, self.smoothing, self.kernel, self.epsilon, self.powers

    def _fit(self, stacklevel: int) -> tuple[Any, Any, Any]:
        shift, scale, coefficients, doubts = _core.rbf_fit(*self._problem())
        _warn_about(*doubts, stacklevel)
        return shift, scale, coefficients

    def _chunk_evaluator(
        self, x: Any, y: Any, shift: Any, scale: Any, coeffs: Any, memory_budget: int = 1_000_000
    ) -> NDArray[Any]:
        """The core needs no memory beyond the result, so it has no use for the budget."""
        if not self._is_native():
            return super()._chunk_evaluator(x, y, shift, scale, coeffs, memory_budget)  # type: ignore[no-any-return]
        return _core.rbf_evaluate(
            x, y, self.kernel, self.epsilon, self.powers, shift, scale, coeffs
        )

    def _is_native(self) -> bool:
        return (
            self._xp is _NUMPY
            and self.y.size > 0
            and self.d.size > 0
            and (self.neighbors is None or self.neighbors > 0)
        )

    def _evaluate(self, x: NDArray[np.float64]) -> NDArray[Any]:
        if self.neighbors is None:
            return self._chunk_evaluator(x, self.y, self._shift, self._scale, self._coeffs)
        if self.neighbors == len(self.y) and len(x):
            return self._chunk_evaluator(x, self.y, *self._fit(stacklevel=5))
        out, doubts = _core.rbf_evaluate_locally(
            x, self._nearest(x, self.neighbors), *self._problem()
        )
        _warn_about(*doubts, stacklevel=4)
        return out

    def _nearest(self, x: NDArray[np.float64], count: int) -> NDArray[np.int64]:
        rows, ties = self._points.find(x, count)
        if ties:
            # Which of two equally near points SciPy takes depends on the shape of its tree.
            tied = rows[:, 0] < 0
            workers = get_num_threads() if ties * count > 20_000 else 1
            rows[tied] = self._tree.query(x[tied], count, workers=workers)[1].reshape(ties, -1)
        return rows

    @cached_property
    def _points(self) -> _core.NearestPoints:
        return _core.NearestPoints(self.y)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.y)


def _warn_about(miss: float, dropped_monomials: bool, stacklevel: int) -> None:
    if miss:
        warnings.warn(
            f"The system is ill-conditioned: the interpolant misses `d` by {miss:.2g} of its "
            "largest value. Add `smoothing`, raise `epsilon`, or merge nearly equal points.",
            LinAlgWarning,
            stacklevel=stacklevel,
        )
    if dropped_monomials:
        warnings.warn(
            "The system is ill-conditioned: the points lie on a curve or surface where the "
            "monomials lack full rank, so values away from it are arbitrary. Lower `degree`.",
            LinAlgWarning,
            stacklevel=stacklevel,
        )
