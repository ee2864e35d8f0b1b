import pickle

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RBFInterpolator
from scipy.special import xlogy

import facsfast.rbf
from facsfast.rbf import Rbf

BASES = {
    "linear": lambda r: -r,
    "thin_plate": lambda r: xlogy(r**2, r),
    "cubic": lambda r: r**3,
    "exponential": lambda r: np.exp(-r),
    "gaussian": lambda r: np.exp(-(r**2)),
}
SQUARE = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])


def reference(centres, values, queries, basis="thin_plate", scale=1.0):
    def terms(points):
        r = np.linalg.norm(points[:, None] - centres, axis=2) / scale
        return np.column_stack([BASES[basis](r), np.ones(len(points)), points])

    top = terms(centres)
    extra = centres.shape[1] + 1
    system = np.vstack([top, np.pad(top[:, -extra:].T, [(0, 0), (0, extra)])])
    return terms(queries) @ np.linalg.solve(system, np.pad(values, [(0, extra), (0, 0)]))


def problem(count, dimensions, outputs, queries):
    """Centres on a jittered grid, so that every basis is well conditioned."""
    rng = np.random.default_rng(count)
    side = int(np.ceil(count ** (1 / dimensions))) + 1
    cells = np.unravel_index(rng.choice(side**dimensions, count, False), [side] * dimensions)
    centres = np.transpose(cells) + rng.uniform(0, 0.4, (count, dimensions))
    return centres, rng.normal(size=(count, outputs)), rng.uniform(0, side, (queries, dimensions))


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize(
    "sizes",
    [
        (2, 1, 1, 1),
        (3, 2, 2, 7),
        (8, 3, 3, 8),
        (9, 1, 5, 9),
        (31, 4, 1, 31),
        (68, 2, 2, 33),
        (78, 3, 2, 32),
        (80, 2, 17, 257),
        (173, 7, 1, 41),
    ],
)
def test_matches_the_reference(instruction_set, basis, sizes):
    centres, values, queries = problem(*sizes)
    rbf = Rbf(centres, values, basis, scale=0.8)
    assert_allclose(rbf(queries), reference(centres, values, queries, basis, 0.8), atol=1e-8)
    assert_allclose(rbf(centres), values, atol=1e-9)


def test_more_dimensions_than_one_block_of_terms(instruction_set):
    centres, queries = np.random.default_rng(0).normal(size=(2, 120, 97))
    values = queries[:, :2]
    assert_allclose(Rbf(centres, values)(queries), reference(centres, values, queries), atol=1e-9)


@pytest.mark.parametrize("basis", ["linear", "thin_plate", "cubic", "gaussian"])
def test_smoothing_and_scale_mean_what_they_do_in_scipy(basis):
    centres, values, queries = problem(40, 2, 2, 50)
    centres[7] = centres[3]
    kernel = basis.replace("plate", "plate_spline")
    peer = RBFInterpolator(centres, values, kernel=kernel, epsilon=0.4, smoothing=0.3, degree=1)
    assert_allclose(Rbf(centres, values, basis, 2.5, 0.3)(queries), peer(queries), atol=1e-10)


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (500, 0), (1e9, 0), (1, 1e6)])
def test_thin_plate_ignores_units_and_origin(instruction_set, unit, offset):
    centres, values, queries = problem(68, 2, 2, 50)
    moved = Rbf(centres * unit + offset, values)(queries * unit + offset)
    assert_allclose(moved, reference(centres, values, queries), atol=1e-7)


def test_values_keep_their_axes_and_queries_may_be_empty():
    centres, values, queries = problem(10, 2, 6, 5)
    flat = Rbf(centres, values)(queries)
    assert_array_equal(Rbf(centres, values[:, 0])(queries), flat[:, 0])
    shaped = Rbf(centres, values.reshape(10, 2, 3))
    assert_array_equal(shaped(queries), flat.reshape(5, 2, 3))
    assert shaped(np.empty((0, 2))).shape == (0, 2, 3)


def test_strides_types_out_and_pickle():
    centres, values, _ = problem(10, 2, 2, 0)
    queries = np.arange(24, dtype=np.uint8).reshape(2, 12).T[::-2]
    rbf = pickle.loads(pickle.dumps(Rbf(np.asfortranarray(centres), values.tolist())))
    out = np.full((6, 2), np.nan)
    assert rbf(queries, out=out) is out
    assert_allclose(out, reference(centres, values, queries), atol=1e-9)


def test_thread_count_changes_nothing():
    centres, values, queries = problem(68, 2, 2, 10_007)
    results = []
    for threads in (1, 3):
        facsfast.set_num_threads(threads)
        results.append(Rbf(centres, values)(queries))
    assert_array_equal(*results)


@pytest.mark.parametrize("basis", BASES)
def test_a_repeated_point_is_always_named(basis):
    for count in range(8, 30):
        centres, values, _ = problem(count, 2, 1, 0)
        centres[-1] = centres[2]
        with pytest.raises(LinAlgError, match=f"centres 2 and {count - 1} are the same"):
            Rbf(centres, values, basis)


@pytest.mark.parametrize(
    "centres",
    [
        np.outer([0, 1, 2, 3], [1, 1]),
        np.outer([0.1, 0.7, 2.3, 3.1], [0.3, 0.7]) + 100,
        np.column_stack([SQUARE, np.full(4, 0.1)]),
        SQUARE[:2],
    ],
)
def test_centres_must_span_their_space(centres):
    with pytest.raises(LinAlgError, match="rank"):
        Rbf(centres, np.arange(len(centres)))


def test_an_ill_conditioned_system_says_so(instruction_set):
    rng = np.random.default_rng(0)
    centres, values = rng.random((20, 1)), rng.normal(size=20)
    refused = []
    for scale in np.geomspace(0.01, 2, 40):
        try:
            assert_allclose(Rbf(centres, values, "gaussian", scale)(centres), values, atol=3e-6)
        except LinAlgError as error:
            refused.append((scale, "ill-conditioned" in str(error)))
    assert refused[0][0] > 0.03
    assert refused[-1][0] == 2
    assert all(explained for _, explained in refused)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("centres", np.arange(4)),
        ("centres", np.empty((4, 0))),
        ("centres", SQUARE + np.nan),
        ("values", np.ones(8)),
        ("values", np.empty((4, 0))),
        ("values", 1.0),
        ("values", [0, 1, 2, np.inf]),
        ("values", np.ones(4, complex)),
        ("basis", "quintic"),
        ("scale", 0),
        ("scale", np.nan),
        ("smoothing", -1),
        ("smoothing", np.inf),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name}"):
        Rbf(**{"centres": SQUARE, "values": np.ones(4), name: value})


def test_size_limits():
    with pytest.raises(ValueError, match="one or more points"):
        Rbf(np.empty((0, 2)), [])
    with pytest.raises(ValueError, match="at most 20,000"):
        Rbf(np.arange(20_001)[:, None], np.ones(20_001))


def test_bad_queries_and_out():
    rbf = Rbf(SQUARE, SQUARE[[0, 1, 3, 2]])
    for queries in ([1, 2], [[1, 2, 3]], [[np.nan, 0]], [[1e200, 0]]):
        with pytest.raises(ValueError, match=r"^queries"):
            rbf(queries)
    queries = SQUARE.copy()
    for out in (np.empty((3, 2)), np.empty((4, 2), np.float32), queries):
        with pytest.raises((ValueError, TypeError), match=r"^out"):
            rbf(queries, out=out)
