"""`GaborBank` against FFT libraries and matrix products, and `compat.gabor` against its peers."""

import numpy as np
import pytest
from gabor_peers import (
    FFT_LIBRARIES,
    bank_by_fft,
    bank_by_products,
    filter_by_fftconvolve,
    filter_by_opencv,
)
from machine import Work
from skimage import data, filters

from facsfast import GaborBank
from facsfast.compat import gabor

CROP, FULL_HD, UHD = (132, 192), (1080, 1920), (2160, 3840)
WAVELENGTHS = [8, 11.3, 16, 22.6, 32]
OBLIQUE = {"frequency": 0.1, "theta": 0.6, "sigma_x": 4, "sigma_y": 7}


def picture(shape, dtype=np.float32):
    tile = data.camera()[60:, 140:]
    image = np.pad(tile, [(0, side) for side in shape], "wrap")[: shape[0], : shape[1]]
    return image.astype(dtype)


def size_of(shape):
    return f"{shape[1]}x{shape[0]}"


def maps_agree(ours, theirs):
    for index in np.ndindex(ours.shape[:-2]):
        assert np.abs(ours[index] - theirs[index]).max() <= 1e-3 * theirs[index].max()


def parts_agree(ours, theirs):
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, other, 0, 1e-9 if other.dtype == np.float64 else 1e-3)


def fft_operations(length):
    """For each sample: a complex FFT with fused multiply-adds, and the product with a spectrum."""
    return 3 * np.log2(length) + 2


def bank_work(bank):
    """For each wavelength, the cheaper of two passes and of inverse FFTs without any margins.

    Mirrored orientations share their horizontal factor, and opposite taps their product.
    """
    _, count, rows, columns = bank.output_shape
    height, width = bank.shape
    operations = 0
    for scale in range(len(bank.wavelengths)):
        radius = len(bank.kernel(scale, 0)) // 2
        across = min(radius, width) * (count + 3) * height * columns
        down = min(radius, height) * (4 * count - 3) * rows * columns
        transforms = (count + 1) / 2 * fft_operations(width) * height * width
        transforms += (count + 0.5) * fft_operations(height) * height * columns
        operations += min(across + down, transforms) + 4 * count * rows * columns
    return Work(float32=operations, bytes=4 * (height * width + np.prod(bank.output_shape)))


def filter_work(image, kernel):
    """The cheaper of direct filtering and of FFTs, the forward ones real, without any margins."""
    separable = np.linalg.matrix_rank(kernel) == 1
    direct = (
        4 * (kernel.shape[1] // 2) + 8 * (kernel.shape[0] // 2) if separable else 2 * kernel.size
    )
    operations = image.size * min(direct, 1.5 * sum(map(fft_operations, kernel.shape)))
    if image.dtype == np.float32:
        return Work(float32=operations, bytes=image.nbytes + 8 * image.size)
    return Work(float64=operations, bytes=image.nbytes + 16 * image.size)


def race_bank(race, shape, wavelengths, orientations, stride, **rules):
    bank, image = GaborBank(shape, wavelengths, orientations, stride), picture(shape)
    out = np.empty(bank.output_shape, np.float32)
    peers = {}
    if stride == 1:
        peers = {name: bank_by_fft(bank, image, each) for name, each in FFT_LIBRARIES.items()}
    if stride > 1 or image.size < 10_000:
        peers["NumPy products"] = bank_by_products(bank, image, stride)
    race(
        f"GaborBank, {len(wavelengths) * orientations} maps of {size_of(shape)}, stride {stride}",
        lambda: bank.energy(image, out),
        peers,
        maps_agree,
        work=bank_work(bank),
        **rules,
    )


@pytest.mark.parametrize(("stride", "floor"), [(1, 8), (4, 4)])
def test_bank_on_the_crop(race, stride, floor):
    race_bank(race, CROP, WAVELENGTHS, 8, stride, floor=floor)


@pytest.mark.parametrize(
    ("shape", "wavelengths", "orientations", "stride"),
    [
        ((23, 17), WAVELENGTHS, 8, 1),
        ((120, 96), 3 * np.sqrt(2) ** np.arange(5), 8, 3),  # as in the shipped model
        ((127, 211), WAVELENGTHS, 8, 1),
        ((251, 241), [4, 13, 40], 5, 2),
        ((480, 640), [4, 16, 64], 6, 1),
        ((1009, 1013), WAVELENGTHS, 8, 7),
        (UHD, [16], 4, 1),
    ],
)
def test_bank_sweep(race, shape, wavelengths, orientations, stride):
    race_bank(race, shape, wavelengths, orientations, stride, large=shape[0] > 1000)


def race_filter(race, image, options, peers, **rules):
    described = "".join(f", {name}={value}" for name, value in options.items())
    shaping = {name: value for name, value in options.items() if name != "mode"}
    race(
        f"gabor, {size_of(image.shape)} {image.dtype}{described}",
        lambda: gabor(image, **options),
        peers,
        parts_agree,
        work=filter_work(image, filters.gabor_kernel(**shaping)),
        **rules,
    )


def fast_peers(image, options):
    kernel = filters.gabor_kernel(**options)
    return {
        "OpenCV": filter_by_opencv(image, kernel),
        "fftconvolve": filter_by_fftconvolve(image, kernel),
    }


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (CROP, {"frequency": 0.1, "theta": 0.6}),
        ((512, 512), {"frequency": 0.4, "theta": 0.6}),
        ((512, 512), {"frequency": 0.1}),
        ((512, 512), {"frequency": 0.03, "theta": 0.6}),
        ((512, 512), OBLIQUE),
    ],
)
def test_one_filter(race, shape, options, dtype):
    image = picture(shape, dtype)
    race_filter(race, image, options, fast_peers(image, options), floor=3)


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((127, 211), np.uint8, {"frequency": 0.05, "theta": 2}),
        ((1009, 1013), np.float64, OBLIQUE),
        (FULL_HD, np.uint8, {"frequency": 0.2, "theta": 1}),
        (UHD, np.float32, {"frequency": 0.05, "theta": 1}),
    ],
)
def test_filter_sweep(race, shape, dtype, options):
    """scikit-image would take up to minutes on these, so they meet the faster peers."""
    image = picture(shape, dtype)
    race_filter(race, image, options, fast_peers(image, options), large=shape[0] > 1000)


@pytest.mark.parametrize(
    ("shape", "options", "missing"),
    [
        ((23, 17), {"frequency": 0.9}, 0),
        ((23, 17), OBLIQUE, 0),
        ((3, 4001), {"frequency": 0.4, "mode": "nearest"}, 0),
        ((4001, 3), {"frequency": 0.4, "mode": "mirror"}, 0),
        ((1009, 1013), {"frequency": 0.9, "n_stds": 1, "mode": "constant"}, 0),
        ((23, 17), {"frequency": 0.4, "mode": "wrap"}, 0.01),
        ((251, 241), {"frequency": 0.3, "mode": "wrap"}, 0.01),
    ],
)
def test_filter_against_upstream(race, shape, options, missing):
    """`missing` is the share of the pixels that are NaN."""
    image = picture(shape, np.float64)
    image[np.random.default_rng(0).random(shape) < missing] = np.nan
    race_filter(race, image, options, {"scikit-image": lambda: filters.gabor(image, **options)})


@pytest.mark.parametrize("stride", [1, 4])
def test_growth_of_the_bank(growth, stride):
    def make(factor):
        image = picture((300 * factor, 400))
        bank = GaborBank(image.shape, WAVELENGTHS, stride=stride)
        return lambda: bank.energy(image)

    growth(f"GaborBank, 400x300, stride {stride}", make, time=10, memory=10)


@pytest.mark.parametrize("options", [{"frequency": 0.3}, OBLIQUE], ids=["direct", "by FFT"])
def test_growth_of_one_filter(growth, options):
    def make(factor):
        image = picture((600 * factor, 800))
        return lambda: gabor(image, **options)

    growth(f"gabor, 800x600, frequency={options['frequency']}", make, time=10, memory=10)
