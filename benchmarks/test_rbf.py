"""`compat.RBFInterpolator` against SciPy's."""

import numpy as np
import pytest
from machine import Work
from scipy.interpolate import RBFInterpolator as Upstream

from facsfast.compat import RBFInterpolator

pytestmark = pytest.mark.filterwarnings("ignore::scipy.linalg.LinAlgWarning")

# Multiplications and multiply-adds in one value of each kernel.
KERNELS = {
    "linear": 12,
    "thin_plate_spline": 11,
    "cubic": 13,
    "quintic": 14,
    "multiquadric": 12,
    "inverse_multiquadric": 12,
    "inverse_quadratic": 1,
    "gaussian": 16,
}


def problem(count, dimensions, queries, outputs=1):
    rng = np.random.default_rng(count)
    y = rng.random((count, dimensions))
    d = np.sin(y @ rng.normal(0, 3, (dimensions, outputs)))
    return y, d, rng.uniform(0.1, 0.9, (queries, dimensions))


def agree(ours, theirs):
    # The ill-conditioned fits differ by SciPy's own error.
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def sum_operations(count, dimensions, queries, outputs, kernel="thin_plate_spline"):
    return count * queries * (dimensions + KERNELS[kernel] + outputs)


def fit_operations(count, dimensions, outputs, kernel="thin_plate_spline"):
    matrix = sum_operations(count, dimensions, count, 0, kernel) / 2
    return matrix + count**3 / 6 + count**2 * outputs


def describe(options):
    return "".join(f", {name}={value}" for name, value in options.items())


def test_landmarks_to_pixels(race):
    rng = np.random.default_rng(0)
    y = rng.uniform(0, [132, 192], (68, 2))
    d = y + rng.normal(0, 2, y.shape)
    x = np.mgrid[:132.0, :192.0].reshape(2, -1).T.copy()
    race(
        "RBF, 68 points to 25,344",
        lambda: RBFInterpolator(y, d)(x),
        {"SciPy": lambda: Upstream(y, d)(x)},
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-8),
        floor=8,
        work=Work(float64=fit_operations(68, 2, 2) + sum_operations(68, 2, len(x), 2)),
    )


@pytest.mark.parametrize(
    ("count", "dimensions", "outputs", "options"),
    [
        (3, 1, 1, {}),
        (68, 2, 2, {}),
        (397, 3, 3, {}),
        (1_009, 2, 300, {}),
        (1_009, 2, 1, {"degree": -1}),
        (1_009, 4, 1, {"degree": 3, "smoothing": 0.01}),
        *[
            (1_201, 1 + index % 4, 1, {"kernel": kernel, "epsilon": 3})
            for index, kernel in enumerate(KERNELS)
        ],
        (3_000, 2, 1, {}),
        (5_000, 4, 1, {}),
        (5_000, 3, 1, {"neighbors": 20}),
    ],
)
def test_construction(race, count, dimensions, outputs, options):
    y, d, x = problem(count, dimensions, 50, outputs)
    kernel = options.get("kernel", "thin_plate_spline")
    race(
        f"RBF fit, {count:,} x {dimensions} to {outputs}{describe(options)}",
        lambda: RBFInterpolator(y, d, **options),
        {"SciPy": lambda: Upstream(y, d, **options)},
        lambda ours, theirs: agree(ours(x), theirs(x)),
        large=count >= 3_000 and "neighbors" not in options,
        work=Work(bytes=2 * (y.nbytes + d.nbytes))
        if "neighbors" in options
        else Work(float64=fit_operations(count, dimensions, outputs, kernel)),
    )


@pytest.mark.parametrize(
    ("count", "dimensions", "queries", "outputs", "kernel"),
    [
        (3, 1, 1, 1, "thin_plate_spline"),
        (3, 2, 1_000_000, 2, "thin_plate_spline"),
        (68, 2, 1_000_000, 2, "thin_plate_spline"),
        (5_000, 2, 1, 1, "linear"),
        (5_000, 4, 3_001, 1, "thin_plate_spline"),
        (499, 3, 2_003, 61, "cubic"),
        *[(211, 4 - index % 4, 10_007, 1, kernel) for index, kernel in enumerate(KERNELS)],
    ],
)
def test_evaluation(race, count, dimensions, queries, outputs, kernel):
    y, d, x = problem(count, dimensions, queries, outputs)
    ours, theirs = (make(y, d, kernel=kernel, epsilon=3) for make in (RBFInterpolator, Upstream))
    race(
        f"RBF call, {count:,} x {dimensions} to {queries:,} x {outputs}, {kernel}",
        lambda: ours(x),
        {"SciPy": lambda: theirs(x)},
        agree,
        large=count * queries > 10**7,
        work=Work(
            float64=sum_operations(count, dimensions, queries, outputs, kernel),
            bytes=8 * queries * (dimensions + outputs),
        ),
    )


@pytest.mark.parametrize(
    ("count", "dimensions", "queries", "options"),
    [
        (5, 1, 1, {"neighbors": 3}),
        (5_000, 4, 30, {"neighbors": 20}),
        (68, 2, 200_000, {"neighbors": 10}),
        (5_000, 2, 10_007, {"neighbors": 20}),
        (5_000, 3, 1_009, {"neighbors": 100, "kernel": "quintic"}),
        (5_000, 2, 1_009, {"neighbors": 50, "kernel": "gaussian", "epsilon": 3}),
        (5_000, 1, 10_007, {"neighbors": 1, "kernel": "linear"}),
    ],
)
def test_neighbours(race, count, dimensions, queries, options):
    """With construction, since facsfast builds its tree at the first call."""
    y, d, x = problem(count, dimensions, queries)
    race(
        f"RBF, {count:,} x {dimensions} to {queries:,}{describe(options)}",
        lambda: RBFInterpolator(y, d, **options)(x),
        {"SciPy": lambda: Upstream(y, d, **options)(x)},
        agree,
        large=queries * options["neighbors"] > 200_000,
    )


def test_growth_with_points(growth):
    def make(factor):
        y, d, _ = problem(400 * factor, 3, 0)
        return lambda: RBFInterpolator(y, d)

    growth("RBF fit, 400 points", make, time=1000, memory=100)


@pytest.mark.parametrize(("queries", "neighbors"), [(100_000, None), (10_000, 20)])
def test_growth_with_queries(growth, queries, neighbors):
    def make(factor):
        y, d, x = problem(500, 2, queries * factor)
        return lambda: RBFInterpolator(y, d, neighbors)(x)

    growth(f"RBF, {queries:,} queries, neighbors={neighbors}", make, time=10, memory=10)
