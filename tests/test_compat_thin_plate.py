import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.interpolate import RBFInterpolator
from skimage import transform

from facsfast.compat import ThinPlateSplineTransform, warp


def landmarks(seed, count=68, side=500, noise=5):
    rng = np.random.default_rng(seed)
    src = rng.uniform(0, side, (count, 2))
    return src, src + rng.normal(0, noise, src.shape)


@pytest.mark.parametrize("count", [3, 4, 9, 68, 131])
def test_it_is_the_thin_plate_spline(instruction_set, count):
    src, dst = landmarks(count, count)
    queries = np.random.default_rng(0).uniform(-100, 600, (37, 2))
    result = ThinPlateSplineTransform.from_estimate(src, dst)(queries)
    assert_allclose(result, RBFInterpolator(src, dst)(queries), rtol=0, atol=1e-6)
    upstream = transform.ThinPlateSplineTransform.from_estimate(src, dst)
    assert_allclose(result, upstream(queries), rtol=0, atol=0.5)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (8, 0), (1e-4, 0), (1, 1e6)])
def test_it_meets_its_landmarks(scale, offset):
    src, dst = (scale * points + offset for points in landmarks(0))
    result = ThinPlateSplineTransform.from_estimate(src, dst)(src)
    assert_allclose(result, dst, rtol=0, atol=1e-6 * scale)


def test_it_stands_in_for_upstreams_class():
    src, dst = (points.astype(int) for points in landmarks(1, 12, 40, 2))
    spline = ThinPlateSplineTransform()
    with pytest.warns(FutureWarning):
        assert spline.estimate(src, dst) is True
    assert_array_equal(spline.src, src, strict=True)
    queries = [[1, 2], [30, 4]]
    expected = spline(queries)
    src += 1  # upstream's would now be wrong
    for twin in spline, copy.deepcopy(spline), pickle.loads(pickle.dumps(spline)):
        assert_array_equal(twin(queries), expected)
    assert_allclose(transform.ThinPlateSplineTransform.__call__(spline, queries), expected)
    assert spline(np.empty((0, 2))).shape == (0, 2)


def test_a_pair_may_repeat():
    src, dst = landmarks(2, 10)
    twice = [0, 1, 2, 1, *range(3, 10), 7]
    once = ThinPlateSplineTransform.from_estimate(src, dst)
    assert_allclose(ThinPlateSplineTransform.from_estimate(src[twice], dst[twice])(dst), once(dst))


@pytest.mark.parametrize(
    ("src", "reason"),
    [
        ([[0, 0], [1, 0], [0, 1], [1, 0]], "points 1 and 3"),
        ([[0, 0], [1, 1], [2, 2], [5, 5]], "rank|line"),
        ([[1, 1]] * 4, "points 0 and 1"),
    ],
)
def test_a_hopeless_estimate_fails_with_its_reason(src, reason):
    failed = ThinPlateSplineTransform.from_estimate(np.array(src), landmarks(0, 4)[1])
    assert not failed
    with pytest.raises(AttributeError, match=reason):
        failed([[0, 0]])


@pytest.mark.parametrize(
    ("src", "dst", "name"),
    [
        (np.ones((2, 2)), np.ones((2, 2)), "src"),
        (np.ones((4, 2)), np.ones((5, 2)), "dst"),
        (np.ones(4), np.ones(4), "src"),
        (np.ones((0, 2)), np.ones((0, 2)), "src"),
        (np.ones((4, 3)), np.ones((4, 3)), "src"),
        (np.full((4, 2), np.nan), np.ones((4, 2)), "src"),
        (np.eye(4, 2), np.full((4, 2), np.inf), "dst"),
    ],
)
def test_bad_points_are_named(src, dst, name):
    with pytest.raises(ValueError, match=name):
        ThinPlateSplineTransform.from_estimate(src, dst)


@pytest.mark.parametrize("coords", [[1, 2], [[1, 2, 3]], [[np.nan, 1]], [[1, np.inf]]])
def test_bad_coords_are_named(coords):
    with pytest.raises(ValueError, match="coords"):
        ThinPlateSplineTransform.from_estimate(*landmarks(0))(coords)


def positions_of(spline, shape):
    """What `warp` samples, read from a picture of the coordinates that repeats every 10,000."""
    ramp = np.arange(-5000.0, 5000).reshape(-1, 1)
    ramp = np.roll(ramp, 5000)
    return np.stack([warp(r, spline, output_shape=shape, mode="wrap") for r in (ramp.T, ramp)], -1)


@pytest.mark.parametrize("seed", range(12))
def test_warp_stays_within_a_hundredth_of_a_pixel(instruction_set, seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (17, 23), (132, 192), (7, 401), (331, 251), (64, 64)][seed % 6]
    src, dst = landmarks(seed, rng.choice([4, 68, 150]), max(*shape, 20), rng.choice([0.1, 3, 10]))
    src[0], src[1] = src[0].round(), src[0] + [0.6, 0]  # on a pixel, and beside a close neighbour
    dst[1] = dst[0] + 4
    spline = ThinPlateSplineTransform.from_estimate(src, dst)
    pixels = np.indices(shape)[::-1].reshape(2, -1).T
    assert_allclose(positions_of(spline, shape).reshape(-1, 2), spline(pixels), rtol=0, atol=0.01)


@pytest.mark.parametrize("seed", range(30))
def test_the_bound_holds_for_one_centre_of_any_weight(seed):
    rng = np.random.default_rng(seed)
    spline = ThinPlateSplineTransform()
    spline.src = rng.uniform(0, 100, (1, 2))
    spline._spline_mappings = np.zeros((4, 2))
    spline._spline_mappings[0] = 10 ** rng.uniform(-4, -1.8)
    pixels = np.indices((100, 100))[::-1].reshape(2, -1).T
    assert_allclose(
        positions_of(spline, (100, 100)).reshape(-1, 2), spline(pixels), rtol=0, atol=0.01
    )


@pytest.mark.parametrize("kind", [ThinPlateSplineTransform, transform.ThinPlateSplineTransform])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_warp_takes_either_class(kind, order):
    image = ndimage.uniform_filter(np.random.default_rng(0).random((60, 70, 3)), (4, 4, 0))
    spline = kind.from_estimate(*landmarks(3, 20, 60, 2))
    expected = transform.warp(image, spline, order=order, mode="edge")
    assert_allclose(
        warp(image, spline, order=order, mode="edge"), expected, rtol=0, atol=0.005 * bool(order)
    )
