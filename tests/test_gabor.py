import functools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.signal import fftconvolve
from skimage.data import astronaut

import facsfast
from facsfast.gabor import GaborBank

both_methods = pytest.mark.parametrize("method", ["fft", "separable"])


def noise(shape, seed=0):
    return np.random.default_rng(seed).uniform(0, 255, shape).astype(np.float32)


def convolved(bank, image, stride=1):
    """The bank's maps in float64, from nothing but its kernels."""
    maps = np.empty(bank.output_shape)
    image = image.astype(np.float64)
    for index in np.ndindex(maps.shape[:2]):
        kernel = bank.kernel(*index)
        padded = np.pad(image - image.mean(), len(kernel) // 2, mode="symmetric")
        maps[index] = np.abs(fftconvolve(padded, kernel, mode="valid"))[::stride, ::stride]
    return maps


def assert_close(actual, expected, tolerance=1e-3, floor=0.0):
    """Each map against its own peak. `floor` is for maps that are zero but for rounding."""
    assert actual.dtype == np.float32
    assert actual.shape == expected.shape
    error = np.abs(actual - expected).max(axis=(-2, -1))
    assert np.all(error <= np.maximum(tolerance * expected.max(axis=(-2, -1)), floor))


@functools.cache
def noise_case(shape, wavelengths, orientations, stride):
    image = noise(shape)
    return image, convolved(GaborBank(shape, wavelengths, orientations, stride), image, stride)


@both_methods
@pytest.mark.parametrize(
    ("shape", "wavelengths", "orientations", "stride"),
    [
        ((120, 96), (4, 5.66, 8, 11.3, 16), 8, 4),
        ((132, 192), (8, 32), 8, 1),
        *[(shape, (3, 9), 4, 1) for shape in [(1, 1), (1, 37), (37, 1), (2, 3), (17, 23)]],
        *[((side, side + 1), (5,), 4, 1) for side in (3, 4, 7, 8, 15, 16, 31, 32)],
        *[((37, 53), (9, 2), 3, stride) for stride in (2, 3, 5, 16, 40, 1000)],
        *[((19, 21), (6,), count, 2) for count in (1, 2, 5, 6, 7, 9, 10, 17, 18)],
        ((5, 7), (100,), 4, 1),  # mirrored many times over
        *[((1031, 41), (4, 21), 3, stride) for stride in (1, 3)],  # several tiles
        *[((41, 1031), (4, 21), 3, stride) for stride in (1, 3, 70)],
    ],
)
def test_matches_convolution(instruction_set, method, shape, wavelengths, orientations, stride):
    image, expected = noise_case(shape, wavelengths, orientations, stride)
    bank = GaborBank(shape, wavelengths, orientations, stride, method=method)
    assert set(bank.methods) == {method}
    out = np.full(bank.output_shape, np.nan, np.float32)
    assert bank.energy(image, out=out) is out
    assert_close(out, expected, tolerance=2e-5, floor=3e-5)


@functools.cache
def picture_case(name):
    y, x = np.mgrid[:90, :600].astype(np.float64)
    image = {
        "face": astronaut()[40:200, 150:300, 1],
        "ramp": 0.37 * x + 0.11 * y,
        "bowl": ((x - 200) ** 2 + 3 * y**2).astype(np.float32),
        "checks": (x + y) % 2,
        "offset": noise((50, 60)) / 16 + np.float32(1e6),
        "offset in float64": noise((50, 60)).astype(np.float64) + 1e12,
        "offset in int32": noise((50, 60)).astype(np.int32) + 2**30,
        "huge": noise((50, 60)) * np.float32(1e30),
        "tiny": noise((50, 60)) * np.float32(1e-30),
    }[name]
    return image, convolved(GaborBank(image.shape, [4, 16]), image)


@both_methods
@pytest.mark.parametrize(
    "name",
    [
        *["face", "ramp", "bowl", "checks", "huge", "tiny"],
        *["offset", "offset in float64", "offset in int32"],
    ],
)
def test_accurate_on_any_picture(instruction_set, method, name):
    image, expected = picture_case(name)
    assert_close(GaborBank(image.shape, [4, 16], method=method).energy(image), expected)


@both_methods
@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (3, 3), (5, 7)])
def test_accurate_when_the_kernel_dwarfs_the_image(instruction_set, method, shape):
    image, expected = noise_case(shape, (16, 32, 64), 8, 1)
    assert_close(GaborBank(shape, (16, 32, 64), method=method).energy(image), expected)


@both_methods
def test_flat_image_has_no_energy(method):
    assert not GaborBank((20, 30), [6], method=method).energy(np.full((20, 30), 77, "u1")).any()


@both_methods
def test_scratch_does_not_grow_with_the_image(method):
    for shape in [(2160, 3840), (65536, 65536)]:
        assert GaborBank(shape, [8, 32], method=method).scratch_bytes < 8 << 20


def test_plan_chooses_for_each_wavelength():
    bank = GaborBank((100, 110), [40, 3, 30, 4])
    assert bank.methods == ("fft", "separable", "fft", "separable")
    image = noise(bank.shape)
    assert_close(bank.energy(image), convolved(bank, image))


@pytest.mark.parametrize("envelope", [0.25, 0.5, 1.0])
def test_kernel_follows_its_formula(envelope):
    bank = GaborBank((9, 9), [4, 7.3], orientations=6, envelope=envelope)
    deviation, angle = envelope * 7.3, np.pi / 6
    radius = int(np.ceil(3 * deviation))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    gaussian = np.exp(-(x**2 + y**2) / (2 * deviation**2))
    gaussian /= gaussian.sum()
    carrier = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / 7.3)
    expected = gaussian * (carrier - (gaussian * carrier).sum())
    np.testing.assert_allclose(bank.kernel(1, 1), expected, atol=1e-14)
    image = noise(bank.shape)
    assert_close(bank.energy(image), convolved(bank, image))


@both_methods
@pytest.mark.parametrize("count", [1, 2, 5])
def test_batches_and_threads_change_nothing(method, count):
    bank = GaborBank((70, 90), [5, 12, 20], method=method)
    images = noise((count, 70, 90))
    facsfast.set_num_threads(1)
    expected = [bank.energy(image) for image in images]
    for threads in (1, 2, 3):
        facsfast.set_num_threads(threads)
        np.testing.assert_array_equal(bank.energy(images), expected)


def test_python_threads_share_a_bank():
    bank = GaborBank((60, 60), [4, 30])
    images = noise((12, 60, 60))
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(bank.energy, images)), bank.energy(images))


@both_methods
def test_plan_outlives_the_instruction_set(instruction_set, method):
    image, expected = noise_case((17, 23), (3, 9), 4, 1)
    bank = GaborBank((17, 23), (3, 9), 4, method=method)
    for name in facsfast.supported_instruction_sets():
        facsfast.set_instruction_set(name)
        assert_close(bank.energy(image), expected)


def test_takes_any_type_and_strides():
    bank = GaborBank((10, 12), [4])
    image = noise((24, 10)).astype(np.uint8).T[::-1, ::2]
    expected = bank.energy(np.ascontiguousarray(image, np.float32))
    for same in (image, image.tolist(), *map(image.astype, ["f2", ">f4", "f8", "u8", "i2"])):
        assert_close(bank.energy(same), expected, tolerance=1e-6)


def test_survives_pickling():
    bank = GaborBank((10, 12), [4, 6], 3, 2, 0.7, "fft")
    copy = pickle.loads(pickle.dumps(bank))
    assert repr(copy) == repr(bank)
    np.testing.assert_array_equal(copy.energy(noise((10, 12))), bank.energy(noise((10, 12))))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("shape", [(0, 4), (4, -1), (4, 10**30), (4,), (4, 4, 3), 4, (4.5, 4)]),
        ("wavelengths", [[], [1.9], [np.nan], [np.inf], [1e9], [[4]], 4, ["a"]]),
        ("orientations", [0, -1, 257, 2.5]),
        ("stride", [0, -1, 2**62, 1.5]),
        ("envelope", [0, -1, 0.1, np.nan, np.inf]),
        ("method", ["fast"]),
    ],
)
def test_refuses_bad_settings(name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=f"^{name}|[*] {name}"):
            GaborBank(**{"shape": (4, 4), "wavelengths": [4], name: value})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf, 1e37])
def test_refuses_bad_pixels(instruction_set, dtype, value):
    bank = GaborBank((61, 67), [8])
    for place in [(0, 0, 0), (1, 30, 33), (4, 60, 66)]:
        images = np.zeros((5, 61, 67), dtype)
        images[place] = value
        with pytest.raises(ValueError, match=r"^image (contains NaN|must have values)"):
            bank.energy(images)


def test_refuses_bad_arguments():
    bank = GaborBank((4, 5), [4], orientations=1)
    for shape in [(), (20,), (5, 4), (0, 5), (0, 4, 5), (1, 1, 4, 5)]:
        with pytest.raises(ValueError, match=r"^image"):
            bank.energy(np.zeros(shape))
    with pytest.raises(TypeError, match=r"^image"):
        bank.energy(np.zeros((4, 5), complex))
    image = noise((4, 5))
    read_only = np.zeros((1, 1, 4, 5), np.float32)
    read_only.flags.writeable = False
    for out in [np.zeros((1, 1, 4, 5)), image.copy(), image[None, None], read_only]:
        with pytest.raises((ValueError, TypeError), match=r"^out"):
            bank.energy(image, out=out)
    for scale, orientation, name in [(1, 0, "scale"), (-1, 0, "scale"), (0, 1, "orientation")]:
        with pytest.raises(ValueError, match=f"^{name}"):
            bank.kernel(scale, orientation)
