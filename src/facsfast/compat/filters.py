"""A stand-in for `skimage.filters.gabor`."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import filters

from facsfast import _core

__all__ = ["gabor"]

_Parts = tuple[NDArray[Any], NDArray[Any]]
# What `_core.gabor_response` takes after the image, its border and its fill.
_Filter = tuple[float, float, float, float, float, float, int, int]

_BORDERS = {
    "reflect": "symmetric",
    "grid-mirror": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "grid-wrap": "wrap",
    "nearest": "edge",
    "constant": "constant",
    "grid-constant": "constant",
}
_OCTAVE_TO_DEVIATION = 1.0 / math.pi * math.sqrt(math.log(2) / 2.0)
_LEAST_WEIGHT = float(np.finfo(np.float64).eps)  # ndimage skips weights up to this
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_MOST_TAPS = 2**30


def gabor(
    image: NDArray[Any],
    frequency: float,
    theta: float = 0,
    bandwidth: float = 1,
    sigma_x: float | None = None,
    sigma_y: float | None = None,
    n_stds: float = 3,
    offset: float = 0,
    mode: str = "reflect",
    cval: float = 0,
) -> _Parts:
    """Convolve an image with the kernel that `skimage.filters.gabor_kernel` gives.

    Parameters
    ----------
    image
        (rows, columns). Values are taken as they are: uint8 runs from 0 to 255.
    frequency
        Cycles per pixel of the carrier.
    theta
        The carrier's direction, in radians from rightwards towards downwards.
    bandwidth
        In octaves. It sets whichever of `sigma_x` and `sigma_y` is not given.
    sigma_x, sigma_y
        The envelope's standard deviations along and across the carrier's direction, in pixels.
    n_stds
        Where the envelope is cut, in standard deviations.
    offset
        The carrier's phase at the centre, in radians.
    mode, cval
        What lies beyond the borders, as in `scipy.ndimage.convolve`.

    Returns
    -------
    real, imag
        The responses to the kernel's two parts: float32 for float16 and float32 images, complex for
        complex ones, and otherwise float64. scikit-image would wrap them into an integer type.

    Examples
    --------
    >>> stripes = np.tile(np.uint8([200, 100, 0, 100]), (32, 8))
    >>> real, imag = gabor(stripes, frequency=0.25)
    >>> real[16, 16:19].round().tolist()
    [50.0, 0.0, -50.0]
    """
    shape = (frequency, theta, bandwidth, sigma_x, sigma_y, n_stds, offset)
    pixels = np.asarray(image) if hasattr(image, "dtype") else None
    try:
        described = _remembered(*shape)
    except TypeError:  # an array cannot be a key
        described = _described(*shape)
    border = _BORDERS.get(mode) if isinstance(mode, str) else None
    if pixels is None or described is None or border is None or not _can_filter(pixels, cval):
        return filters.gabor(image, *shape, mode, cval)  # type: ignore[no-any-return]
    if pixels.dtype.kind != "c":
        return _filtered(pixels, border, cval, described, shape)
    of_real = _filtered(pixels.real, border, float(np.real(cval)), described, shape)
    of_imag = _filtered(pixels.imag, border, float(np.imag(cval)), described, shape)
    return _joined(of_real[0], of_imag[0]), _joined(of_real[1], of_imag[1])


def _described(
    frequency: float,
    theta: float,
    bandwidth: float,
    sigma_x: float | None,
    sigma_y: float | None,
    n_stds: float,
    offset: float,
) -> _Filter | None:
    """The kernel for the core, or None if the arguments give no usable one.

    The arguments keep their own types for as long as upstream's do, since a float32 among them can
    change the kernel's size.
    """
    try:
        if sigma_x is None or sigma_y is None:
            ratio = 2.0**bandwidth
            usual = _OCTAVE_TO_DEVIATION * (ratio + 1) / (ratio - 1) / frequency
            sigma_x = usual if sigma_x is None else sigma_x
            sigma_y = usual if sigma_y is None else sigma_y
        cos, sin = math.cos(theta), math.sin(theta)
        along, across = n_stds * sigma_x, n_stds * sigma_y
        columns = math.ceil(max(abs(along * cos), abs(across * sin), 1))
        rows = math.ceil(max(abs(across * cos), abs(along * sin), 1))
        radians, gain = math.tau * frequency, 1 / (math.tau * sigma_x * sigma_y)
        variances = sigma_x**2, sigma_y**2
        usable = (
            not isinstance(radians + offset + gain, np.complexfloating)
            and math.isfinite(radians + offset)
            and 1e-12 < abs(gain) < 1e12
            and 1e-30 < float(min(variances)) <= float(max(variances)) < 1e30
            and 4 * rows * columns < _MOST_TAPS
            and max(rows, columns) <= 2**24
        )
    except ArithmeticError, TypeError, ValueError:
        return None
    return (radians, theta, offset, gain, *variances, rows, columns) if usable else None


# Describing a kernel takes as long as filtering a small patch with it.
_remembered = functools.lru_cache(maxsize=256, typed=True)(_described)


def _can_filter(pixels: NDArray[Any], cval: Any) -> bool:
    kind = pixels.dtype.kind
    if pixels.ndim != 2 or pixels.size == 0 or kind not in "biufc":
        return False
    if isinstance(cval, (int, float)):
        return True
    fill = np.asarray(cval)
    return fill.ndim == 0 and fill.dtype.kind in ("biufc" if kind == "c" else "biuf")


def _filtered(
    pixels: NDArray[Any], border: str, cval: float, described: _Filter, shape: tuple[Any, ...]
) -> _Parts:
    fill = float(cval)
    single = pixels.dtype.char in "ef"
    if single:
        fits = border != "constant" or not _LARGEST_FLOAT32 < abs(fill) < math.inf
        pixels = pixels.astype(np.float32 if fits else np.float64, copy=False)
    real, imag, finite = _core.gabor_response(pixels, border, fill, *described)
    if not finite:
        # Which weights are skipped hangs on their last bits, so these are upstream's own.
        kernel = filters.gabor_kernel(*shape, dtype=np.complex64 if single else np.complex128)
        for weights, part in (kernel.real, real), (kernel.imag, imag):
            kept = np.where(np.abs(weights) > _LEAST_WEIGHT, weights, 0)
            _core.spread_non_finite(pixels, border, fill, kept, part)
    if single and not fits:
        with np.errstate(over="ignore"):
            return real.astype(np.float32), imag.astype(np.float32)
    return real, imag


def _joined(real: NDArray[Any], imag: NDArray[Any]) -> NDArray[Any]:
    """``real + 1j * imag``, in which a NaN stays in its own part."""
    joined = np.empty(real.shape, np.result_type(real, np.complex64))
    joined.real, joined.imag = real, imag
    return joined
