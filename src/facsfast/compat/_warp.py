"""scikit-image's ``warp``: its arguments and conventions, around the native interpolation."""

from __future__ import annotations

import math
import warnings
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage
from skimage import transform
from skimage._shared.utils import convert_to_float, safe_as_int
from skimage.transform._warps import _clip_warp_output

from facsfast import _core
from facsfast.compat._position_maps import Size, is_matrix, listed_map, pixel_map

if TYPE_CHECKING:
    from numpy.typing import NDArray

SPLINE_TOLERANCE = 0.01  # pixels
_MODES = ("constant", "edge", "symmetric", "reflect", "wrap")
_GAINS = {"B": 1 / 255, "H": 1 / 65535, "f": 1.0, "d": 1.0}  # the types that need no copy
# ndimage pads by this much where a spline has no exact border, and mirrors beyond it.
_MARGIN = 12
_BEYOND_MARGIN = {"constant": "reflect", "edge": "symmetric"}


def warp(
    image: NDArray[Any],
    inverse_map: Any,
    map_args: dict[str, Any] | None = None,
    output_shape: Any = None,
    order: int | None = None,
    mode: str = "constant",
    cval: float = 0.0,
    clip: bool = True,
    preserve_range: bool = False,
) -> NDArray[Any]:
    """The image seen through `inverse_map`, with the arguments of ``skimage.transform.warp``.

    Positions from a thin-plate spline are within 0.01 pixels, and exact at order 0.

    Examples
    --------
    >>> half_a_pixel_left = np.array([[1, 0, 0.5], [0, 1, 0], [0, 0, 1]])
    >>> warp(np.array([[0.0, 2.0, 4.0]]), half_a_pixel_left, mode="edge")
    array([[1., 3., 4.]])
    """
    degree = int(image.dtype != bool) if order is None else order
    listed = isinstance(inverse_map, np.ndarray) and not is_matrix(inverse_map)
    size = None
    if _is_ordinary(image, degree, mode, cval):
        size = _listed_size(image, inverse_map) if listed else _size(image, output_shape)
    if size is None or (map_args and is_matrix(inverse_map)):
        return transform.warp(  # type: ignore[no-any-return]
            image, inverse_map, map_args, output_shape, order, mode, cval, clip, preserve_range
        )
    if degree == 2:
        warnings.warn(
            "Bi-quadratic interpolation is SciPy's spline, which scikit-image has not verified. "
            "Prefer order 1 or 3.",
            stacklevel=2,
        )

    pixels = np.asarray(image, image.dtype.newbyteorder("="))
    if degree > 0 and pixels.dtype.char not in _GAINS:
        pixels = convert_to_float(pixels, preserve_range)
    if not pixels.flags.aligned:
        pixels = pixels.copy()

    interpolant = "linear" if degree == 1 else f"spline{degree}"
    if listed:
        positions, shape = listed_map(inverse_map), inverse_map.shape[1:]
    else:
        projective = isinstance(inverse_map, transform.ProjectiveTransform)
        matrix = inverse_map.params if projective else inverse_map
        if degree in (1, 3) and not map_args and is_matrix(matrix):
            # Upstream has a route of its own for these, in the image's precision.
            inverse_map = matrix.astype(np.float32) if pixels.dtype == np.float32 else matrix
            interpolant = "linear" if degree == 1 else "catmull_rom"
        tolerance = SPLINE_TOLERANCE if degree > 0 else 0.0
        positions = pixel_map(inverse_map, map_args or {}, size, tolerance)
        shape = size + image.shape[2:]

    # The core takes (z, y, x, channel).
    axes = image.ndim if listed else 2
    grid = pixels[(None,) * (3 - axes) + (...,) + (None,) * (1 + axes - image.ndim)]
    if degree == 0:
        return _nearest(grid, positions, mode, cval, clip).reshape(shape)
    gain = 1.0 if preserve_range else _GAINS[pixels.dtype.char]
    return _interpolated(grid, axes, positions, interpolant, mode, cval, clip, gain).reshape(shape)


def _is_ordinary(image: Any, order: Any, mode: Any, cval: Any) -> bool:
    """Whether the core takes these. The others are rare, or upstream refuses them."""
    return (
        type(image) in (np.ndarray, np.memmap)
        and image.size > 0
        and 1 <= image.ndim <= 3
        and isinstance(order, int | Integral)
        and 0 <= int(order) <= 5
        and image.dtype.char in "bBhHiIlLqQfd" + ("e" if order else "?")
        and mode in _MODES
        and isinstance(cval, float | Real)
    )


def _listed_size(image: NDArray[Any], coordinates: NDArray[Any]) -> Size | None:
    fits = coordinates.ndim > 1 and len(coordinates) == image.ndim and coordinates.size > 0
    return (1, coordinates[0].size) if fits and coordinates.dtype.kind in "buif" else None


def _size(image: NDArray[Any], output_shape: Any) -> Size | None:
    shape = image.shape if output_shape is None else output_shape
    if not (isinstance(shape, tuple | list) and all(type(side) is int for side in shape)):
        shape = np.atleast_1d(safe_as_int(shape)).tolist()
    if image.ndim < 2 or len(shape) < 2 or tuple(shape[2:]) not in ((), image.shape[2:]):
        return None
    return (shape[0], shape[1]) if min(shape) > 0 else None


def _nearest(
    grid: NDArray[Any], positions: _core.PositionMap, mode: str, cval: float, clip: bool
) -> NDArray[Any]:
    fill = np.zeros(1, grid.dtype)
    if cval:  # ndimage has rules of its own for bringing it to the image's type
        fill = ndimage.map_coordinates(fill, [[-1.0]], order=0, cval=cval)
    warped, filled = _core.copy_nearest(grid, positions, mode, fill)
    if filled and fill[0] != cval:
        _clip_warp_output(grid, warped, mode, cval, clip)
    return warped


def _interpolated(
    grid: NDArray[Any],
    axes: int,
    positions: _core.PositionMap,
    interpolant: str,
    mode: str,
    cval: float,
    clip: bool,
    gain: float,
) -> NDArray[Any]:
    """Clipping is to the image's range, widened to `cval` if the result reaches that."""
    single = grid.dtype == np.float32
    fill = float(np.float32(cval) if single else cval)
    # A linear blend stays in range by itself, which usually saves a pass over the image.
    extent = _extent(grid, gain) if clip and interpolant != "linear" else None
    limits = extent or (-math.inf, math.inf)
    if mode == "constant":
        limits = (min(limits[0], fill), max(limits[1], fill))
    source, margin = grid, 0
    if interpolant.startswith("spline"):
        margin = _MARGIN if mode in _BEYOND_MARGIN else 0
        source = _spline_coefficients(grid, axes, int(interpolant[-1]), mode, fill, gain, margin)
    warped, (low, high), filled = _core.interpolate(
        source, positions, interpolant, mode, fill, gain, margin, limits, single
    )
    # A mesh sends the outside to (-1, -1), where a spline gives the fill only to within rounding.
    slack = 1e-14 * (extent[1] - extent[0]) if margin and extent else 0
    reached = low - slack <= fill <= high + slack
    if clip and mode == "constant" and (filled or extent) and not reached:
        least, greatest = extent or _extent(grid, gain)
        if low < least or high > greatest:
            np.clip(warped, least, greatest, out=warped)
    return warped


def _extent(grid: NDArray[Any], gain: float) -> tuple[float, float]:
    low, high = _core.value_range(grid.ravel("K"))
    return (low * gain, high * gain) if low <= high else (-math.inf, math.inf)


def _spline_coefficients(
    grid: NDArray[Any], axes: int, degree: int, mode: str, fill: float, gain: float, margin: int
) -> NDArray[np.float64]:
    # A line is sampled as an image of one row, so that row is padded too.
    sampled = range(0 if axes == 3 else 1, 3)
    inside = tuple(
        slice(margin, -margin or None) if a in sampled else slice(None) for a in range(4)
    )
    values = np.empty([side + 2 * margin * (a in sampled) for a, side in enumerate(grid.shape)])
    np.multiply(grid, gain, out=values[inside], dtype=np.float64)
    for axis in sampled if margin else ():
        lines = values.swapaxes(0, axis)
        repeats = mode == "edge" or (axes == 1 and axis == 1)
        lines[:margin] = lines[margin] if repeats else fill
        lines[-margin:] = lines[-margin - 1] if repeats else fill
    for axis in sampled:
        lines = values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
        _core.spline_prefilter(lines, degree, _BEYOND_MARGIN.get(mode, mode))
    return values
