import copy
import inspect
import pickle
import warnings

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator as Upstream
from scipy.linalg import LinAlgWarning
from scipy.spatial import KDTree
from scipy.special import xlogy

import facsfast
from facsfast import _core
from facsfast.compat import RBFInterpolator

# Each as a function of r^2.
KERNELS = {
    "linear": lambda s: -np.sqrt(s),
    "thin_plate_spline": lambda s: xlogy(s, s) / 2,
    "cubic": lambda s: s * np.sqrt(s),
    "quintic": lambda s: -s * s * np.sqrt(s),
    "multiquadric": lambda s: -np.sqrt(1 + s),
    "inverse_multiquadric": lambda s: 1 / np.sqrt(1 + s),
    "inverse_quadratic": lambda s: 1 / (1 + s),
    "gaussian": lambda s: np.exp(-s),
}
SQUARE = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])
low_degrees_allowed = pytest.mark.filterwarnings("ignore:`degree` should not be below")


def problem(count, dimensions, outputs=(), queries=30):
    """Points about 1 apart, so that every kernel is well conditioned."""
    rng = np.random.default_rng([count, dimensions])
    side = int(np.ceil(count ** (1 / dimensions)))
    cells = np.unravel_index(rng.choice(side**dimensions, count, False), [side] * dimensions)
    y = np.transpose(cells) + rng.uniform(0, 0.5, (count, dimensions))
    return y, rng.normal(size=(count, *outputs)), rng.uniform(0, side - 0.5, (queries, dimensions))


def assert_same(y, d, x, tolerance=1e-8, **options):
    ours, theirs = RBFInterpolator(y, d, **options), Upstream(y, d, **options)
    expected = theirs(x)
    assert_allclose(ours(x), expected, rtol=0, atol=tolerance * abs(expected).max(), strict=True)
    return ours, theirs


def wave(points):
    return np.sin(4 * points.sum(1))


@low_degrees_allowed
@pytest.mark.parametrize("seed", range(120))
def test_random_options_match_scipy(instruction_set, seed):
    rng = np.random.default_rng(seed)
    dimensions = rng.integers(1, 5)
    count = rng.integers(12, 30) if dimensions == 1 else rng.integers(60, 220)
    shape = [(), (1,), (3,), (2, 4), (27,)][rng.integers(5)]
    y, d, x = problem(count, dimensions, shape, rng.integers(1, 60))
    assert_same(
        y,
        d + 1j * d[::-1] if rng.random() < 0.3 else d,
        x,
        tolerance=1e-6,
        neighbors=[None, None, np.inf, 11 * dimensions][rng.integers(4)],
        smoothing=[0, 0.3, rng.random(count) * rng.integers(2, size=count)][rng.integers(3)],
        kernel=rng.choice(list(KERNELS)),
        epsilon=rng.uniform(0.7, 2) * rng.choice([-1, 1]),
        degree=[None, -1, 0, 1, 2, 3][rng.integers(6)],
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_are_right_to_the_last_digits(instruction_set, kernel):
    alone = RBFInterpolator([[0.0]], [1.0], kernel="gaussian", epsilon=1, degree=-1)
    alone.kernel = kernel  # one term, with a weight of 1
    r = np.r_[0, 1, np.geomspace(1e-50, 1e50, 5001), np.linspace(0, 17, 5001)]
    floor = 1e-129 if kernel == "gaussian" else 0
    assert_allclose(alone(r[:, None]), KERNELS[kernel](r * r), rtol=9e-16, atol=floor)


@pytest.mark.parametrize("count", [1, 2, 7, 8, 9, 23, 24, 25, 49, 95, 96, 97, 145, 171, 401])
def test_every_number_of_points_around_a_block(instruction_set, count):
    y, d, x = problem(count, 2)
    for degree in (-1, 0):
        assert_same(y, d, x, 1e-12, kernel="gaussian", epsilon=1.5, degree=degree)


@pytest.mark.parametrize("outputs", [1, 2, 3, 4, 5, 7, 8, 9, 16, 23, 24, 25, 49, 128])
def test_every_number_of_outputs_and_queries_around_a_vector(instruction_set, outputs):
    y, d, x = problem(94, 3, [outputs], 49)
    ours, theirs = assert_same(y, d, x, 1e-11)
    for queries in (1, 2, 3, 4, 5, 8, 9, 17, 24, 25):
        assert_allclose(ours(x[:queries]), theirs(x[:queries]), atol=1e-11)


@pytest.mark.parametrize("dimensions", [5, 8, 33])
@pytest.mark.parametrize("neighbors", [None, 40])
def test_many_dimensions(instruction_set, dimensions, neighbors):
    y, x = np.random.default_rng(0).normal(size=(2, 60, dimensions))
    assert_same(y, wave(y), x, neighbors=neighbors)
    assert_same(y, wave(y), x[:1], neighbors=neighbors, kernel="quintic", degree=-1)


@low_degrees_allowed
@pytest.mark.parametrize("kernel", ["linear", "thin_plate_spline", "cubic", "quintic"])
@pytest.mark.parametrize("count", [3, 5, 40, 200])
def test_degrees_below_the_least(instruction_set, kernel, count):
    y, d, x = problem(count, 2, [2])
    for degree in (-1, 0, 1):
        assert_same(y, d, x, 1e-7, kernel=kernel, degree=degree)
    line = np.outer(np.arange(20.0), [1, 2]) / 7
    assert_same(line, wave(line), x, 1e-7, kernel=kernel, degree=0)


@pytest.mark.parametrize("count", [5, 9, 30, 230])
def test_negative_smoothing(instruction_set, count):
    assert_same(*problem(count, 2, [3]), smoothing=-1.37)


def test_smoothing_that_spans_many_magnitudes():
    y, d, x = problem(50, 2)
    edge = (y.min(1) < 0.5) | (y.max(1) > 6)
    assert_same(y, d, x, smoothing=np.where(edge, 1e18, 0))


@pytest.mark.parametrize(("unit", "offset"), [(1e-40, 0), (1e40, 0), (1, 1e9)])
@pytest.mark.parametrize("size", [1e-250, 1, 1e250])
def test_units_and_offsets(unit, offset, size):
    y, d, x = problem(60, 2)
    for options in {"kernel": "linear"}, {"kernel": "gaussian", "epsilon": 1 / unit}:
        assert_same(y * unit + offset, d * size, x * unit + offset, **options)


@pytest.mark.parametrize("dimensions", [1, 2, 3, 6])
@pytest.mark.parametrize("k", [1, 2, 9, 70, 699])
def test_nearest_points_match_scipys_tree(instruction_set, dimensions, k):
    rng = np.random.default_rng(k)
    y, x = rng.normal(size=(2, 700, dimensions)) ** 3
    rows, ties = _core.NearestPoints(y).find(x, k)
    assert ties == 0
    assert_array_equal(np.sort(rows), np.sort(KDTree(y).query(x, k)[1].reshape(700, k)))


@pytest.mark.parametrize("neighbors", [1, 2, 6, 7])
def test_equally_near_points_are_chosen_as_scipy_does(neighbors):
    y, x = np.mgrid[:12, :12].reshape(2, -1).T / 10, np.mgrid[:23, :23].reshape(2, -1).T / 20
    assert_same(y, wave(y), x, kernel="linear", neighbors=neighbors)
    assert_same(
        y.repeat(40, 0)[:400], np.arange(400), x, neighbors=neighbors, smoothing=1, degree=-1
    )


@pytest.mark.parametrize("neighbors", [None, 20])
def test_thread_count_changes_nothing(neighbors):
    y, d, x = problem(700, 2, [30], 1500)
    results = []
    for threads in (1, 3):
        facsfast.set_num_threads(threads)
        results.append(RBFInterpolator(y, d, neighbors)(x))
    assert_array_equal(*results)


@low_degrees_allowed
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("options", [{}, {"degree": -1}, {"neighbors": 12}, {"neighbors": 999}])
def test_a_repeated_point_is_always_named(kernel, options):
    for count in (*range(13, 30), 200):
        y, d, _ = problem(count, 2)
        y[-1] = y[2]
        d[-1] = d[2] + count % 2
        with pytest.raises(LinAlgError, match=f"centres 2 and {count - 1} are the same"):
            RBFInterpolator(y, d, kernel=kernel, epsilon=1, **options)(y[2:3])


def test_a_repeated_point_is_fine_if_smoothed_or_not_used():
    y, d, x = problem(40, 2)
    y[7] = y[3]
    assert_same(y, d, x, smoothing=(np.arange(40) == 7) * 0.1)
    assert_same(y, d, x[np.linalg.norm(x - y[3], axis=1) > 3], neighbors=6)


@pytest.mark.parametrize(
    ("y", "degree", "rank"),
    [
        (np.outer([0, 1, 2, 3], [1, 1]), 1, "2/3"),
        (np.outer([0.1, 0.7, 2.3, 3.1], [0.3, 0.7]) + 100, 1, "2/3"),
        (np.column_stack([SQUARE, np.full(4, 0.1)]), 1, "3/4"),
        (np.mgrid[:5, :2].reshape(2, -1).T, 2, "5/6"),
    ],
)
@pytest.mark.parametrize("neighbors", [None, 99])
def test_points_must_determine_the_polynomial(y, degree, rank, neighbors):
    with pytest.raises(LinAlgError, match=rf"does not have full column rank \({rank}\)"):
        RBFInterpolator(y, np.arange(len(y)), neighbors, degree=degree)(y)


def test_points_on_a_sphere_give_values_on_it_and_a_warning():
    y, x = np.random.default_rng(0).normal(size=(2, 200, 3))
    y, x = (points / np.linalg.norm(points, axis=1, keepdims=True) for points in (y, x))
    with pytest.warns(LinAlgWarning, match="curve or surface"):
        assert_same(y, wave(y), x, 1e-6, kernel="quintic")


@pytest.mark.parametrize("neighbors", [None, 15, 20])
@pytest.mark.parametrize("size", [1e-200, 1])
def test_a_flat_gaussian_says_that_it_is_ill_conditioned(instruction_set, neighbors, size):
    rng = np.random.default_rng(0)
    y, d = rng.random((20, 1)), rng.normal(size=20)
    with pytest.warns(LinAlgWarning, match="ill-conditioned") as caught:
        fitted = RBFInterpolator(y, d * size, neighbors, kernel="gaussian", epsilon=0.5)(y)
    assert [warning.filename for warning in caught] == [__file__]
    assert abs(fitted / size - d).max() < 3


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("outputs", [1, 30])
def test_no_fit_misses_its_values_in_silence(kernel, outputs):
    rng = np.random.default_rng(1)
    for count, epsilon in zip([20, 70, 200] * 8, np.geomspace(0.1, 300, 24), strict=True):
        y, d = rng.random((count, 1)), rng.normal(size=(count, outputs))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            fitted = RBFInterpolator(y, d, kernel=kernel, epsilon=epsilon)(y)
        assert bool(caught) == (abs(fitted - d).max(0) / abs(d).max(0) > 1e-6).any()


@pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")
@pytest.mark.parametrize("kernel", list(KERNELS)[2:])
def test_ill_conditioned_fits_are_as_good_as_scipys(instruction_set, kernel):
    rng = np.random.default_rng(0)
    ratios = []
    for count, dimensions in [(30, 1), (100, 1), (400, 1), (100, 2), (400, 2)]:
        y, x = rng.random((count, dimensions)), rng.uniform(0.1, 0.9, (99, dimensions))
        for epsilon in (0.5, 2):
            ours, theirs = (
                abs(make(y, wave(y), kernel=kernel, epsilon=epsilon)(x) - wave(x)).max()
                for make in (RBFInterpolator, Upstream)
            )
            ratios.append(ours / theirs)
    assert np.median(ratios) < 1.01
    assert max(ratios) < 5


@pytest.mark.parametrize("neighbors", [None, 9, 30])
def test_complex_nd_values_empty_queries_and_pickling(neighbors):
    y, d, x = problem(30, 2, [2, 3])
    ours, theirs = assert_same(y, (d + 1j * d[::-1]).astype(np.complex64), x, neighbors=neighbors)
    assert_array_equal(ours(x[:0]), np.empty((0, 2, 3), complex), strict=True)
    for clone in pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours):
        assert type(clone) is RBFInterpolator
        assert_array_equal(clone(x), ours(x))
    # Either class can take over the other's state.
    own_state, their_state = ours.__getstate__(), theirs.__getstate__()
    ours.__setstate__(their_state)
    theirs.__setstate__(own_state)
    assert_allclose(ours(x), theirs(x), atol=1e-9)


@pytest.mark.parametrize("neighbors", [None, 20.7])
def test_signature_and_attributes_are_scipys(neighbors):
    ours, theirs = assert_same(*problem(40, 3, [2]), kernel="Quintic", neighbors=neighbors)
    own, their = (inspect.signature(type(one)).parameters.values() for one in (ours, theirs))
    assert [(p.name, p.default) for p in own] == [(p.name, p.default) for p in their]
    assert isinstance(ours, Upstream)
    for name, expected in vars(theirs).items():
        value = getattr(ours, name)
        assert type(value) is type(expected)
        if isinstance(value, np.ndarray):
            assert_allclose(value, expected, atol=1e-9, strict=True)
        elif name != "_tree":
            assert value == expected


@pytest.mark.parametrize("neighbors", [None, 9])
def test_inputs_of_any_layout_are_copied(neighbors):
    y, d, x = problem(30, 2, [2])
    smoothing = np.full(30, 0.1)
    expected = Upstream(y, d, neighbors, smoothing)(x.astype(np.float32))
    ours = RBFInterpolator(y, np.asfortranarray(d), neighbors, smoothing)
    y[:] = d[:] = smoothing[:] = 0
    queries = np.asfortranarray(x, np.float32)[::-1]
    queries.flags.writeable = False
    assert_allclose(ours(queries), expected[::-1], atol=1e-10)
    assert_same(SQUARE.astype(np.uint8).tolist(), [True, False, False, True], [[1, 2]])


def test_values_without_columns():
    y, d, x = problem(9, 2, [0])
    assert RBFInterpolator(y, d)(x).shape == (30, 0)


@pytest.mark.parametrize(
    "changes",
    [
        {"y": np.arange(4)},
        {"y": np.empty((0, 2)), "d": []},
        {"y": [["a", "b"]] * 4},
        {"d": np.ones(5)},
        {"d": 1.0},
        {"smoothing": np.ones(3)},
        {"kernel": "exponential"},
        {"kernel": None},
        {"kernel": "gaussian"},
        {"epsilon": "wide"},
        {"degree": -2},
        {"degree": 2},
        {"neighbors": 2},
        {"neighbors": 0, "degree": -1},
        {"neighbors": np.nan},
        {"x": [1, 2]},
        {"x": [[1, 2, 3]]},
        {"x": 1},
    ],
)
def test_errors_are_scipys(changes):
    errors = []
    for make in RBFInterpolator, Upstream:
        arguments = {"y": SQUARE, "d": np.ones(4), "x": SQUARE} | changes
        x = arguments.pop("x")
        with pytest.raises((ValueError, IndexError, AttributeError)) as caught:
            make(**arguments)(x)
        errors.append(repr(caught.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize("name", ["y", "d", "smoothing", "epsilon", "x"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("neighbors", [None, 3])
def test_nan_and_infinity_are_named(name, bad, neighbors):
    arguments = {"y": SQUARE, "d": SQUARE, "smoothing": np.ones(4), "epsilon": 1, "x": SQUARE}
    arguments[name] = np.array(arguments[name], float)
    arguments[name].flat[-1] = bad
    x = arguments.pop("x")
    with pytest.raises(ValueError, match=f"^{name} "):
        RBFInterpolator(kernel="gaussian", neighbors=neighbors, **arguments)(x)


@pytest.mark.parametrize("neighbors", [None, 3])
def test_overflow_is_an_error(neighbors):
    with pytest.raises(ValueError, match=r"^x .* overflow"):
        RBFInterpolator(SQUARE, [0, 1, 3, 2], neighbors)([[1e200, 0]])
    with pytest.raises(LinAlgError):
        RBFInterpolator(problem(9, 2)[0] * 1e120, np.arange(9), kernel="cubic")
