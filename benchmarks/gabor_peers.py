"""Gabor filtering with other libraries. Each function prepares all it can, and returns the call."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import ducc0
import numpy as np
import pyfftw
from numpy.typing import NDArray
from race import Call
from scipy import fft, signal

import facsfast
from facsfast import GaborBank

Array = NDArray[Any]
# Given a complex64 plane, returns the calls that transform it in place, forward and back.
Library = Callable[[Array], tuple[Call, Call]]


def _ducc(plane: Array) -> tuple[Call, Call]:
    def transform(forward: bool) -> None:
        ducc0.fft.c2c(plane, forward=forward, out=plane, nthreads=facsfast.get_num_threads())

    return partial(transform, True), partial(transform, False)


def _fftw(plane: Array) -> tuple[Call, Call]:
    def planned(direction: str) -> Call:
        plan = partial(pyfftw.FFTW, plane, plane, (0, 1), direction, planning_timelimit=1)
        plans = {threads: plan(threads=threads) for threads in (1, 2)}
        return lambda: plans[facsfast.get_num_threads()].execute()

    return planned("FFTW_FORWARD"), planned("FFTW_BACKWARD")


def _mkl(plane: Array) -> tuple[Call, Call]:
    import mkl_fft

    return (
        partial(mkl_fft.fft2, plane, out=plane),
        partial(mkl_fft.ifft2, plane, norm="forward", out=plane),
    )


FFT_LIBRARIES: dict[str, Library] = {"ducc0": _ducc, "FFTW": _fftw}
if importlib.util.find_spec("mkl_fft"):
    FFT_LIBRARIES["MKL"] = _mkl


def bank_by_fft(bank: GaborBank, image: Array, library: Library) -> Call:
    """Each wavelength is padded only as far as it needs, and maps go singly to stay in cache."""
    out = np.empty(bank.output_shape, np.float32)
    rows, columns = image.shape

    def prepare(scale: int) -> Call:
        kernels = [bank.kernel(scale, orientation) for orientation in range(out.shape[1])]
        radius = len(kernels[0]) // 2
        shape = [fft.next_fast_len(side + 2 * radius, real=True) for side in image.shape]
        margins = [(radius, shape[0] - rows - radius), (radius, shape[1] - columns - radius)]
        spectra = [fft.fft2(k.astype(np.complex64), shape, norm="forward") for k in kernels]
        plane = pyfftw.empty_aligned(shape, np.complex64)
        kept = plane[2 * radius :, 2 * radius :][:rows, :columns]
        forward, backward = library(plane)

        def run() -> None:
            plane[:] = np.pad(image, margins, "symmetric")
            forward()
            pixels = plane.copy()
            for spectrum, amplitude in zip(spectra, out[scale], strict=True):
                np.multiply(pixels, spectrum, out=plane)
                backward()
                np.abs(kept, out=amplitude)

        return run

    scales = [prepare(scale) for scale in range(len(out))]

    def call() -> Array:
        for run in scales:
            run()
        return out

    return call


def _convolution_matrix(taps: Array, size: int, stride: int) -> Array:
    """(kept pixels, size), with the mirrored border folded in."""
    pixels = np.pad(np.arange(size), len(taps) // 2, "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(pixels, len(taps))[::stride]
    matrix = np.zeros((len(windows), size), np.complex128)
    np.add.at(matrix, (np.arange(len(windows))[:, None], windows), taps[::-1])
    return matrix


def bank_by_products(bank: GaborBank, image: Array, stride: int) -> Call:
    """One real product down the columns and one complex product along the rows, for all filters.

    Each wavelength has one more, its bare envelope, which removes the others' mean response.
    """
    scales, orientations, rows, columns = bank.output_shape
    angles = np.pi * np.arange(orientations) / orientations
    down, across, means = [], [], []
    for scale, wavelength in enumerate(bank.wavelengths):
        radius = len(bank.kernel(scale, 0)) // 2
        steps = np.arange(-radius, radius + 1) / wavelength
        envelope = np.exp(-2 * steps**2) / np.exp(-2 * steps**2).sum()
        vertical, horizontal = (
            envelope * np.exp(2j * np.pi * np.outer([*part(angles), 0], steps))
            for part in (np.sin, np.cos)
        )
        down += [_convolution_matrix(taps, image.shape[0], stride) for taps in vertical]
        across += [_convolution_matrix(taps, image.shape[1], stride) for taps in horizontal]
        means.append((vertical.sum(1) * horizontal.sum(1)).real[:-1, None, None])
    first = np.ascontiguousarray(np.concatenate(down).T, np.complex64).view(np.float32)
    second, mean = np.array(across, np.complex64), np.array(means, np.float32)
    half = np.empty((image.shape[1], first.shape[1]), np.float32)
    planes = half.view(np.complex64).reshape(len(half), -1, rows).transpose(1, 0, 2)
    whole = np.empty((scales, orientations + 1, columns, rows), np.complex64)
    out = np.empty((scales, orientations, columns, rows), np.float32)

    def call() -> Array:
        np.matmul(image.T, first, out=half)
        np.matmul(second, planes, out=whole.reshape(-1, columns, rows))
        whole.real[:, :-1] -= mean * whole.real[:, -1:]
        return np.abs(whole[:, :-1], out=out).swapaxes(2, 3)

    return call


def filter_by_opencv(image: Array, kernel: Array) -> Call:
    """`filter2D` correlates, and its BORDER_REFLECT is ndimage's "reflect"."""
    single = image.dtype != np.float64
    dtype, depth = (np.float32, cv2.CV_32F) if single else (np.float64, cv2.CV_64F)
    parts = [np.ascontiguousarray(part[::-1, ::-1], dtype) for part in (kernel.real, kernel.imag)]

    def call() -> list[Array]:
        if cv2.getNumThreads() != facsfast.get_num_threads():
            cv2.setNumThreads(facsfast.get_num_threads())
        return [cv2.filter2D(image, depth, part, borderType=cv2.BORDER_REFLECT) for part in parts]

    return call


def filter_by_fftconvolve(image: Array, kernel: Array) -> Call:
    kernel = kernel.astype(np.complex128 if image.dtype == np.float64 else np.complex64)
    image = image.astype(kernel.real.dtype)
    margins = [(side // 2, side // 2) for side in kernel.shape]

    def call() -> list[Array]:
        with fft.set_workers(facsfast.get_num_threads()):
            response = signal.fftconvolve(np.pad(image, margins, "symmetric"), kernel, "valid")
        return [response.real, response.imag]

    return call
