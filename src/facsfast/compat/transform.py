"""scikit-image's ``ThinPlateSplineTransform`` and ``warp`` on the native core."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from skimage import transform

from facsfast import _core
from facsfast.compat._warp import warp

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["ThinPlateSplineTransform", "warp"]

_AFFINE = np.array([[0, 0], [1, 0], [0, 1]])
_NO_SHIFT, _NO_SCALE = np.zeros(2), np.ones(2)


class ThinPlateSplineTransform(transform.ThinPlateSplineTransform):
    """The thin-plate spline from one set of 2-D points to another, fitted in float64.

    An estimate fails if the points lie on one line, or if one has two destinations.

    Examples
    --------
    >>> square = np.array([[0, 0], [0, 4], [4, 4], [4, 0]])
    >>> ThinPlateSplineTransform.from_estimate(square, 2 * square + 1)([[1, 2]]).round(6)
    array([[3., 5.]])
    """

    def __call__(self, coords: ArrayLike) -> NDArray[np.float64]:
        """Where the (n, 2) points `coords` go."""
        points = np.asarray(coords)
        if self._spline_mappings is None or points.shape[1:] != (2,):
            return super().__call__(coords)  # type: ignore[no-any-return]
        coefficients = self._spline_mappings.copy()
        coefficients[:-3] *= 2  # upstream's basis, r^2 log r^2, is twice the core's
        try:
            return _core.rbf_evaluate(
                points,
                self.src,
                "thin_plate_spline",
                1,
                _AFFINE,
                _NO_SHIFT,
                _NO_SCALE,
                coefficients,
            )
        except ValueError:
            _require_finite(points, "coords")
            raise

    def _estimate(self, src: Any, dst: Any) -> str | None:
        """None on success, or else the reason."""
        if np.shape(src) != np.shape(dst) or np.ndim(src) != 2 or len(src) < 3:
            return super()._estimate(src, dst)  # type: ignore[no-any-return]
        source, target = np.array(src), np.asarray(dst)
        if source.shape[1] != 2:
            raise ValueError(f"src and dst must have shape (n, 2), not {source.shape}")
        _require_finite(source, "src")
        _require_finite(target, "dst")
        try:
            mappings = _mappings(source, target)
        except np.linalg.LinAlgError:
            try:
                mappings = _mappings_without_repeats(source, target)
            except np.linalg.LinAlgError as error:
                return f"Unable to solve for spline mappings: {error}"
        self.src, self._spline_mappings = source, mappings
        return None


def _require_finite(points: NDArray[Any], name: str) -> None:
    if not np.isfinite(points).all():
        raise ValueError(f"{name} must not hold NaN or infinity")


def _mappings(src: NDArray[Any], dst: NDArray[Any]) -> NDArray[np.float64]:
    """Upstream's coefficients: the weights of r^2 log r^2, then those of 1, x and y."""
    shift, scale, mappings, (miss, _) = _core.rbf_fit(
        src, dst, np.zeros(len(src)), "thin_plate_spline", 1, _AFFINE
    )
    if miss:
        raise np.linalg.LinAlgError("points of src nearly coincide, or nearly lie on one line")
    mappings[:-3] /= 2
    mappings[-2:] /= scale[:, None]
    mappings[-3] -= shift @ mappings[-2:]
    return mappings


def _mappings_without_repeats(src: NDArray[Any], dst: NDArray[Any]) -> NDArray[np.float64]:
    """A pair that is given twice, as at the corner of closed lips, says nothing new."""
    _, first, group = np.unique(src, axis=0, return_index=True, return_inverse=True)
    for point in np.flatnonzero((dst != dst[first[group]]).any(axis=1)):
        raise np.linalg.LinAlgError(
            f"points {first[group[point]]} and {point} are the same in src but not in dst"
        )
    if len(first) < 3:
        raise np.linalg.LinAlgError("src has fewer than 3 different points")
    mappings = np.zeros((len(src) + 3, 2))
    mappings[[*first, -3, -2, -1]] = _mappings(src[first], dst[first])
    return mappings
