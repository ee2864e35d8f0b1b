import inspect
import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.signal import convolve2d
from skimage import filters

import facsfast
from facsfast import _core
from facsfast.compat import gabor

PADDINGS = {
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "nearest": "edge",
    "constant": "constant",
}
TOLERANCES = {"f": 1e-6, "d": 1e-14}
both_types = pytest.mark.parametrize("dtype", [np.float32, np.float64])
every_mode = pytest.mark.parametrize("mode", PADDINGS)
OBLIQUE = {"frequency": 0.1, "theta": 0.6, "sigma_x": 4, "sigma_y": 7}


@pytest.fixture(params=["auto", "direct", "fft"])
def method(request, monkeypatch):
    native = _core.gabor_response
    monkeypatch.setattr(_core, "gabor_response", lambda *args: native(*args, request.param))


def noise(shape, dtype=np.float64, seed=0):
    return np.random.default_rng(seed).uniform(-100, 155, shape).astype(dtype)


def convolved(image, mode="reflect", cval=0, **options):
    """The definition, in float64."""
    kernel = filters.gabor_kernel(**options)
    fill = {"constant_values": cval} if mode == "constant" else {}
    margins = [(side // 2,) * 2 for side in kernel.shape]
    padded = np.pad(image.astype(np.float64), margins, PADDINGS[mode], **fill)
    return [convolve2d(padded, part, "valid") for part in (kernel.real, kernel.imag)]


def assert_parts_close(actual, expected, scale):
    """NaN and infinity must be in the same places, with the same signs."""
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 0, TOLERANCES[ours.dtype.char.lower()] * scale)


def assert_as_upstream(image, scale=255, **options):
    actual, expected = gabor(image, **options), filters.gabor(image, **options)
    assert type(actual) is tuple
    assert [part.dtype for part in actual] == [part.dtype for part in expected]
    assert all(part.flags.c_contiguous and part.flags.owndata for part in actual)
    assert_parts_close(actual, expected, scale)


def random_options(rng):
    optional = {
        "theta": rng.choice([rng.uniform(-7, 7), np.pi / 4 * rng.integers(8)]),
        "bandwidth": rng.uniform(0.7, 3),
        "sigma_x": rng.uniform(0.5, 5),
        "sigma_y": rng.uniform(0.5, 5),
        "n_stds": rng.uniform(0, 4),
        "offset": rng.uniform(-4, 4),
        "mode": str(rng.choice([*PADDINGS, "grid-wrap", "grid-constant", "grid-mirror"])),
        "cval": rng.uniform(-200, 200),
    }
    chosen = {name: value for name, value in optional.items() if rng.random() < 0.6}
    return {"frequency": rng.choice([rng.uniform(0.12, 0.7), 0.25, 0.5, -0.2]), **chosen}


def test_signature_and_pickling():
    def described(function):
        return [
            (p.name, p.default, p.kind) for p in inspect.signature(function).parameters.values()
        ]

    assert described(gabor) == described(filters.gabor)
    assert pickle.loads(pickle.dumps(gabor)) is gabor


@both_types
def test_random_options(method, dtype):
    rng = np.random.default_rng(1)
    for seed in range(60):
        assert_as_upstream(noise(rng.integers(8, 50, 2), dtype, seed), **random_options(rng))


@both_types
@pytest.mark.parametrize("sigma_y", [1.3, 2.1], ids=["separable", "dense"])
def test_sizes_around_the_vector_width(instruction_set, method, dtype, sigma_y):
    options = {"frequency": 0.2, "theta": 2, "sigma_x": 1.3, "sigma_y": sigma_y, "offset": 1}
    sides = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33]
    for shape in [*zip(sides, sides[::-1], strict=True), (5, 1201), (1201, 5)]:
        image = noise(shape, dtype)
        assert_parts_close(gabor(image, **options), convolved(image, **options), 255)


@pytest.mark.parametrize(("theta", "side"), [(0, 19), (np.pi / 4, 13)])
def test_impulse_gives_upstreams_kernel(theta, side):
    impulse = np.pad([[1.0]], 15)
    real, imag = gabor(impulse, 0.2, theta)
    kernel = filters.gabor_kernel(0.2, theta)
    assert kernel.shape == (side, side)
    np.testing.assert_allclose(real + 1j * imag, np.pad(kernel, 15 - side // 2), 1e-13)
    flat = gabor(np.ones((9, 9)), 0.2, theta)[0]
    assert abs(kernel.sum()) > 1e-4
    np.testing.assert_allclose(flat, kernel.real.sum(), 1e-11)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", ">u2", "i2", "i4", "u8", "?"])
def test_integers_give_floats(method, dtype):
    image = np.abs(noise((23, 37))).astype(int).astype(dtype)
    actual = gabor(image, 0.2, 1, mode="constant", cval=-0.5)
    assert actual[0].dtype == actual[1].dtype == np.float64
    assert actual[0].min() < 0
    expected = filters.gabor(image.astype(float), 0.2, 1, mode="constant", cval=-0.5)
    assert_parts_close(actual, expected, 255)


@pytest.mark.parametrize("dtype", ["f2", ">f4", ">f8", np.longdouble])
def test_other_floats(dtype):
    image = noise((20, 21), dtype)
    actual, expected = gabor(image, 0.3), filters.gabor(image, 0.3)
    assert actual[0].dtype == expected[0].dtype
    assert_parts_close(actual, expected, 255)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_images(dtype):
    image = (noise((20, 21)) + 1j * noise((20, 21), seed=1)).astype(dtype)
    assert_as_upstream(image, frequency=0.3, theta=1, mode="constant", cval=3 - 40j)


@both_types
def test_any_layout_is_left_unchanged(method, dtype):
    colour = noise((40, 50, 3), dtype)
    unaligned = np.frombuffer(b"\0" + colour[..., 0].tobytes(), dtype, offset=1).reshape(40, 50)
    records = np.zeros((40, 50), [("pixel", dtype), ("flag", "u1")])
    records["pixel"] = colour[..., 2]
    views = [colour[..., 1], colour[::-1, ::-2, 0], np.asfortranarray(colour[..., 0]), unaligned]
    views += [np.broadcast_to(colour[0, :, 0], (30, 50)), records["pixel"]]
    for image in [*views, np.ma.masked_less(colour[..., 0], 0)]:
        before = np.array(image)
        assert_as_upstream(image, frequency=0.3, theta=1)
        np.testing.assert_array_equal(np.asarray(image), before)


@every_mode
@both_types
@pytest.mark.parametrize("options", [OBLIQUE, {"frequency": 0.07, "theta": 2}])
def test_borders_even_under_a_larger_kernel(method, mode, dtype, options):
    for shape in [(1, 1), (2, 3), (1, 9), (6, 5), (17, 23), (45, 4)]:
        image = noise(shape, dtype)
        expected = convolved(image, mode, 70, **options)
        assert_parts_close(gabor(image, mode=mode, cval=70, **options), expected, 255)
        if mode != "reflect" or min(shape) > 6:  # else ndimage reads outside the image
            assert_as_upstream(image, mode=mode, cval=70, **options)


@both_types
def test_one_nan_spoils_only_its_neighbourhood(method, dtype):
    image = noise((64, 64), dtype)
    image[30, 20] = np.nan
    assert_as_upstream(image, frequency=0.2)
    real, imag = gabor(image, 0.2)
    assert np.isnan(real).sum() == 19 * 19
    assert np.isnan(imag).sum() < 19 * 19  # some columns of its kernel are 0


@both_types
@pytest.mark.parametrize("share", [0.002, 0.3])
def test_nan_and_infinity_spread_as_upstream(instruction_set, method, dtype, share):
    rng = np.random.default_rng(2)
    for seed in range(15):
        image = noise(rng.integers(8, 45, 2), dtype, seed)
        bad = rng.random(image.shape) < share
        image[bad] = rng.choice([np.inf, -np.inf, np.nan][: 1 + seed % 3], bad.sum())
        assert_as_upstream(image, **random_options(rng))


@both_types
@pytest.mark.parametrize("cval", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("mode", ["constant", "nearest"])
def test_cval_that_is_not_finite(method, dtype, cval, mode):
    assert_as_upstream(noise((150, 30), dtype), frequency=0.4, theta=1, mode=mode, cval=cval)


def test_cval_beyond_float32():
    options = {"frequency": 0.4, "theta": 1, "mode": "constant", "cval": 1e39}
    image = noise((30, 30), np.float32)
    for ours, theirs in zip(gabor(image, **options), filters.gabor(image, **options), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)


@both_types
@pytest.mark.parametrize("options", [OBLIQUE, {"frequency": 0.1}])
def test_an_outlier_costs_no_precision_elsewhere(method, dtype, options):
    image = noise((70, 90), dtype)
    image[5, 5] = 1e30
    far = ~ndimage.maximum_filter(image > 1e3, filters.gabor_kernel(**options).shape)
    actual, expected = gabor(image, **options), filters.gabor(image, **options)
    assert_parts_close([part[far] for part in actual], [part[far] for part in expected], 255)
    assert_parts_close(actual, expected, 1e30)


@both_types
@pytest.mark.parametrize("options", [OBLIQUE, {"frequency": 0.1}])
def test_black_background_stays_zero(method, dtype, options):
    image = np.pad(noise((20, 20), dtype), [(0, 70), (0, 90)])
    assert_as_upstream(image, **options)
    for part in gabor(image, **options):
        assert not part[64:].any()
        assert not part[:, 64:].any()


@both_types
@pytest.mark.parametrize("options", [OBLIQUE, {"frequency": 0.3}])
def test_extreme_scales_and_offsets(method, dtype, options):
    image, limits = noise((30, 40), dtype), np.finfo(dtype)
    for scale in limits.max / 160, limits.tiny * 1000:
        assert_as_upstream(image * scale, scale=160 * float(scale), **options)
    # The odd part ignores an offset, so it must keep the precision of the detail.
    bright = image + 1 / limits.eps
    expected = convolved(bright - 1 / limits.eps, **options)[1]
    assert_parts_close(gabor(bright, **options)[1:], [expected], 255)


@pytest.mark.parametrize(
    "options",
    [
        {"frequency": 0, "sigma_x": 2, "sigma_y": 3},
        {"frequency": 0.2, "sigma_x": -2, "theta": 1},
        {"frequency": 0.2, "n_stds": -2},
        {"frequency": 0.4, "n_stds": 20, "theta": 1, "sigma_y": 0.7},
        {"frequency": 0.2, "sigma_x": 0.05, "sigma_y": 6, "theta": np.pi / 4},
        {"frequency": np.float32(0.3), "theta": np.float32(1), "offset": np.float32(0.1)},
        {"frequency": 0.2, "sigma_x": np.float32(2.2), "sigma_y": np.int64(3), "n_stds": 5},
        {"frequency": np.array(0.3), "mode": "constant", "cval": np.uint8(9)},
        {"frequency": 0.2, "offset": np.nan},
        {"frequency": 0.2, "offset": 1j},
    ],
)
def test_unusual_options(options):
    assert_as_upstream(noise((30, 33)), scale=2000, **options)


@pytest.mark.parametrize(
    ("image", "options"),
    [
        *[(np.ones(shape), {}) for shape in [(), (5,), (3, 4, 5), (0, 4)]],
        *[(image, {}) for image in [[[1.0]], None, np.array([["a"]]), np.ones((3, 3), object)]],
        *[(np.ones((4, 4)), {"frequency": value}) for value in [0, np.nan, "a", None, [1, 2]]],
        *[(np.ones((4, 4)), {"mode": value}) for value in ["edge", None, ["wrap", "wrap"]]],
        *[(np.ones((4, 4)), {"cval": value}) for value in ["1", None, 1j, [1, 2]]],
        *[(np.ones((4, 4)), {name: 0}) for name in ["bandwidth", "sigma_x"]],
        *[(np.ones((4, 4)), {name: np.inf}) for name in ["theta", "sigma_y", "n_stds"]],
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_input_raises_upstreams_error(image, options):
    options = {"frequency": 0.2, **options}
    with pytest.raises(Exception) as theirs:  # noqa: PT011
        filters.gabor(image, **options)
    with pytest.raises(theirs.type) as ours:
        gabor(image, **options)
    assert str(ours.value) == str(theirs.value)


@both_types
def test_tiles_and_threads_change_nothing(method, dtype):
    image = noise((1100, 530), dtype)
    image[[3, 300, 700], [500, 264, 0]] = np.nan
    options = {"frequency": 0.4, "theta": 1, "sigma_y": 1, "n_stds": 2, "mode": "wrap"}
    facsfast.set_num_threads(1)
    expected = gabor(image, **options)
    facsfast.set_num_threads(3)
    np.testing.assert_array_equal(gabor(image, **options), expected)
    assert_parts_close(expected, filters.gabor(image, **options), 255)
