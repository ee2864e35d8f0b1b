import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import transform

import facsfast
from facsfast.compat import warp

pytestmark = pytest.mark.filterwarnings("ignore:Bi-quadratic")

MODES = ["constant", "edge", "symmetric", "reflect", "wrap"]
TYPES = ["u1", "u2", "f4", "f8", "i1", "i2", "u4", "i8", ">f8", ">u2"]
SIDES = [1, 2, 3, 7, 8, 9, 16, 17, 23, 31, 131]


def random_image(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        image = rng.normal(3, 1, shape).astype(dtype)
    else:
        image = rng.integers(-20 if dtype.kind == "i" else 20, 120, shape).astype(dtype)
    layout = rng.integers(4)
    if layout == 1:
        image = np.asfortranarray(image)
    elif layout == 2:
        image = np.repeat(image, 2, axis=-1)[::-1, ..., ::-2] if image.ndim > 1 else image[::-1]
    image.flags.writeable = False
    return image


def random_matrix(rng):
    matrix = transform.AffineTransform(
        scale=rng.uniform(0.4, 2, 2), rotation=rng.normal(0, 0.5), translation=rng.normal(0, 4, 2)
    ).params
    matrix[2, :2] = rng.uniform(0, 0.003, 2) * rng.integers(2)
    return matrix


def random_map(rng, kind, shape):
    if kind == "matrix":
        return random_matrix(rng)
    if kind == "projective":
        return transform.ProjectiveTransform(random_matrix(rng))
    if kind == "polynomial":
        return transform.PolynomialTransform(np.eye(2, 10, 1) + rng.normal(0, 1e-4, (2, 10)))
    if kind == "piecewise":
        corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]], shape[1::-1]])
        points = np.vstack([rng.uniform(0, shape[1::-1], (8, 2)), corners[: rng.integers(5)]])
        return transform.PiecewiseAffineTransform.from_estimate(
            points, points + rng.normal(0, 1, points.shape)
        )
    return lambda xy: xy + 3 * np.sin(xy[:, ::-1] + np.arange(len(xy))[:, None])


def upstream(image, inverse_map, **options):
    image = image.astype(image.dtype.name)  # upstream needs it writable, in native byte order
    if options["order"] < 2 or options["mode"] != "symmetric":
        return transform.warp(image, inverse_map, **options)
    # Upstream's symmetric spline misses the samples of a short line; its periodic one is exact.
    axes = len(inverse_map) if np.shape(inverse_map) not in ((), (3, 3)) else 2
    period = np.pad(
        image, [(0, n * (axis < axes)) for axis, n in enumerate(image.shape)], "symmetric"
    )
    size = options.get("output_shape") or image.shape
    return transform.warp(period, inverse_map, **options | {"mode": "wrap", "output_shape": size})


def assert_as_upstream(image, inverse_map, **options):
    expected = upstream(image, inverse_map, **options)
    result = warp(image, inverse_map, **options)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    if options["order"] == 0:
        assert_array_equal(result, expected, err_msg=str(options))
        return
    share = 1e-4 if expected.dtype == np.float32 else 1e-9  # upstream's positions are float32 too
    scale = max(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1e-15)
    assert_allclose(result, expected, rtol=0, atol=share * scale, err_msg=str(options))


def random_options(rng, order):
    return {
        "order": order,
        "mode": str(rng.choice(MODES)),
        "cval": float(rng.choice([0, 0.25, 3, -7.5, 300])),
        "clip": bool(rng.integers(4)),
        "preserve_range": bool(rng.integers(2)),
    }


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("kind", ["matrix", "projective", "polynomial", "piecewise", "callable"])
def test_maps_of_pixels_agree_with_upstream(instruction_set, kind, order):
    rng = np.random.default_rng([order, len(kind)])
    for _ in range(12):
        shape = (*rng.choice(SIDES[:-1], 2), *[(), (), (1,), (3,), (4,)][rng.integers(5)])
        image = random_image(rng, shape, rng.choice(TYPES))
        size = [None, (rng.choice(SIDES[:-1]), rng.choice(SIDES)), (5.0, 9.0)][rng.integers(3)]
        inverse_map = random_map(rng, kind, shape)
        assert_as_upstream(image, inverse_map, output_shape=size, **random_options(rng, order))


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_listed_coordinates_agree_with_upstream(instruction_set, axes, order):
    rng = np.random.default_rng([order, axes])
    for _ in range(15):
        image = random_image(rng, rng.choice(SIDES[:-2], axes), rng.choice(TYPES))
        size = [(37,), (5, 70), (4, 3, 2)][rng.integers(3)]
        reach = rng.choice([0, 2, 60])
        coordinates = np.array([rng.uniform(-reach, n - 1 + reach, size) for n in image.shape])
        coordinates = coordinates.astype(rng.choice(["f8", "f4"]))
        assert_as_upstream(image, coordinates, **random_options(rng, order))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_position_halfway_between_pixels_rounds_as_upstream(instruction_set, mode, length):
    halves = np.arange(-60, 60)[None] / 2
    assert_as_upstream(np.arange(1, length + 1), halves, order=0, mode=mode)


@pytest.mark.parametrize("cval", [0, 1, 0.5, -3, np.nan])
def test_a_mask_stays_a_mask(cval):
    mask = np.random.default_rng(0).random((9, 20)) > 0.5
    shift = transform.AffineTransform(translation=(2.5, -1))
    assert_array_equal(
        warp(mask, shift, cval=cval), transform.warp(mask, shift, cval=cval), strict=True
    )


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("shift", [(2, -3), (0.3, 1.6)])
def test_nan_spoils_what_it_spoils_upstream(instruction_set, order, shift):
    image = np.random.default_rng(0).random((20, 30))
    image[0, 0] = image[7, 11] = np.nan
    moved = transform.AffineTransform(translation=shift)
    for cval in 0, np.nan:
        assert_as_upstream(image, moved, order=order, mode="constant", cval=cval)


def test_infinity_stays_infinity(instruction_set):
    row = np.array([[1, np.inf, 3, -np.inf, -np.inf]])
    result = warp(row, transform.AffineTransform(scale=(0.5, 1)), output_shape=(1, 9))
    assert result[0].tolist() == [1, np.inf, np.inf, np.inf, 3, *[-np.inf] * 4]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", [0, 1, 4])
def test_a_position_that_is_not_finite_gives_nan_or_the_fill(instruction_set, mode, order):
    coordinates = np.array([[np.nan, np.inf, -np.inf, 1, 1e300, -1e30], [1, 1, 1, np.nan, 1, 1]])
    result = warp(np.full((4, 5), 7.0), coordinates, order=order, mode=mode, cval=2, clip=False)
    assert_allclose(result, [np.nan if order else 2] * 4 + [2 if mode == "constant" else 7] * 2)


def test_a_linear_blend_never_leaves_the_range_of_its_values(instruction_set):
    rng = np.random.default_rng(0)
    image = rng.choice([0.1, 0.7], (40, 40), p=[0.5, 0.5])
    coordinates = rng.integers(0, 40, (2, 5000)) + rng.choice([-1e-17, -1e-14, 0.3], (2, 5000))
    result = warp(image, coordinates, mode="wrap")
    assert (result.min(), result.max()) == (0.1, 0.7)


def test_map_args_and_subclasses_are_obeyed():
    class Shifted(transform.AffineTransform):
        def __call__(self, coords, by=1):
            return super().__call__(coords) + by

    image = np.random.default_rng(0).random((9, 11))
    for order in 0, 1, 3:
        for map_args in None, {"by": 2.25}:
            assert_as_upstream(image, Shifted(), map_args=map_args, order=order, mode="edge")


@pytest.mark.parametrize("order", [0, 1, 3, 5])
def test_the_number_of_threads_does_not_matter(order):
    rng = np.random.default_rng(0)
    image, matrix = rng.random((300, 400, 2)), random_matrix(rng)
    results = []
    for threads in 1, 3:
        facsfast.set_num_threads(threads)
        results.append(warp(image, matrix, order=order))
    assert_array_equal(*results)


@pytest.mark.parametrize(
    "change",
    [
        {"image": np.empty((0, 3))},
        {"image": np.ones(5)},
        {"image": np.ones((2, 2, 2, 2))},
        {"image": np.ones((4, 4), bool), "order": 1},
        {"image": np.ones((4, 4), "f2"), "order": 0},
        {"order": 6},
        {"order": -1},
        {"mode": "nearest"},
        {"output_shape": (3.5, 4)},
        {"output_shape": (-3, 4)},
        {"inverse_map": np.ones((3, 4, 4))},
        {"inverse_map": None},
        {"inverse_map": lambda xy: xy[:5]},
        {"inverse_map": transform.ThinPlateSplineTransform()},
        {"map_args": {"unknown": 1}},
    ],
)
def test_bad_input_raises_upstreams_error(change):
    arguments = {"image": np.ones((4, 4)), "inverse_map": np.eye(3)} | change
    with pytest.raises((ValueError, TypeError, RuntimeError)) as expected:
        transform.warp(**arguments)
    with pytest.raises(expected.type) as raised:
        warp(**arguments)
    assert str(raised.value) == str(expected.value)


def test_a_matrix_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="inverse_map"):
        warp(np.ones((4, 4)), np.full((3, 3), np.nan))


def test_only_order_two_warns():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for order in range(6):
            warp(np.ones((4, 4)), np.eye(3), order=order)
    assert [str(warning.message)[:12] for warning in caught] == ["Bi-quadratic"]


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "f4", "f8"])
def test_clipping_finds_the_extremes_in_every_lane(instruction_set, dtype):
    for place in range(17 * 19):
        image = np.full((17, 19), 50, dtype)
        image.flat[[place, place - 100]] = 100, 3
        warped = warp(image, np.eye(3), order=3, mode="edge", preserve_range=True)
        assert_allclose(warped, image, atol=1e-3)
