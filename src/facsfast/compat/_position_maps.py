"""Each kind of ``inverse_map`` that scikit-image's ``warp`` takes, as a native map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from skimage import transform

from facsfast import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

Size = tuple[int, int]


def is_matrix(inverse_map: Any) -> bool:
    return isinstance(inverse_map, np.ndarray) and inverse_map.shape == (3, 3)


def listed_map(coordinates: NDArray[Any]) -> _core.PositionMap:
    """From an array of (image axis, ...), in which the image's last axis comes last."""
    wide = coordinates[0, 0].size >= 64
    positions = coordinates.reshape(len(coordinates), coordinates.shape[1] if wide else 1, -1)[::-1]
    if len(positions) == 1:
        positions = np.concatenate([positions, np.zeros_like(positions)])
    return _core.PositionMap.listed(positions)


def pixel_map(
    inverse_map: Any, map_args: dict[str, Any], size: Size, tolerance: float
) -> _core.PositionMap:
    """From a matrix or a callable. A spline's positions may be off by `tolerance` pixels."""
    if is_matrix(inverse_map):
        return _core.PositionMap.homography(inverse_map, size)
    known = None if map_args else _known_map(inverse_map, size, tolerance)
    if known:
        return known
    # A callable may count on upstream's order, which goes down the columns.
    pixels = np.indices(size[::-1], np.float64).reshape(2, -1).T
    positions = inverse_map(pixels, **map_args).T.reshape(-1, *size[::-1])
    return _core.PositionMap.listed(positions[:2].swapaxes(1, 2))


def _known_map(form: Any, size: Size, tolerance: float) -> _core.PositionMap | None:
    if _acts_as(form, transform.ProjectiveTransform) and is_matrix(form.params):
        return _core.PositionMap.homography(form.params, size)
    if _acts_as(form, transform.ThinPlateSplineTransform) and form._spline_mappings is not None:
        return _core.PositionMap.thin_plate(form.src, form._spline_mappings, tolerance, size)
    if _acts_as(form, transform.PolynomialTransform):
        return _core.PositionMap.polynomial(form.params, size)
    if _acts_as(form, transform.PiecewiseAffineTransform) and form.affines is not None:
        mesh = form._tesselation
        matrices = np.array([affine.params for affine in form.affines])[:, :2]
        return _core.PositionMap.piecewise_affine(mesh.points[mesh.simplices], matrices, size)
    return None


def _acts_as(form: Any, kind: type) -> bool:
    """False for anyone else's subclass, whose methods may mean something else."""
    return isinstance(form, kind) and type(form).__module__.startswith(("skimage.", "facsfast."))
