"""Gaussian kernel values from 16-bit integers: how close they are, and when they are not used."""

import platform

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

import facsfast
from facsfast import _core
from facsfast.compat import SVC

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 rounds")

COUNT, FEATURES, TOLERANCE = 131, 8_209, 2e-5
SHAPE = COUNT, FEATURES
KINDS = {
    "noise": lambda rng: rng.normal(size=SHAPE),
    "an offset": lambda rng: rng.normal(1e6, 1, SHAPE),
    "tiny": lambda rng: rng.normal(0, 1e-13, SHAPE),
    "huge": lambda rng: rng.normal(0, 1e10, SHAPE),
    "binary": lambda rng: rng.random(SHAPE) < 0.2,
    "flat rows": lambda rng: np.tile(rng.random((COUNT, 1)), FEATURES),
    "repeated rows": lambda rng: rng.normal(size=SHAPE)[np.arange(COUNT) % 9],
    "a black margin": lambda rng: rng.random(SHAPE) * (np.arange(FEATURES) > 1_000),
}


def samples(kind="noise"):
    X = KINDS[kind](np.random.default_rng(0)).astype(np.float32)
    return X, 1 / (FEATURES * X.var(dtype=np.float64))


def matrix(X, gamma, tolerance=TOLERANCE):
    return _core.kernel_matrix(_core.KernelFunction("gaussian", gamma, 0, 0, True, tolerance), X)


@pytest.mark.parametrize("kind", KINDS)
def test_errors_are_far_below_the_tolerance(instruction_set, kind):
    X, gamma = samples(kind)
    rounded = matrix(X, gamma)
    assert not np.array_equal(rounded, matrix(X, gamma, 0))
    assert_array_equal(rounded, rounded.T)
    errors = rounded[:20] - np.exp(-gamma * cdist(X[:20], X, "sqeuclidean"))
    assert errors.std() < TOLERANCE / 10
    assert np.abs(errors).max() < TOLERANCE


@pytest.mark.parametrize("flatness", [1e-3, 1e-6, 1e-9])
def test_a_nearly_flat_kernel_keeps_its_shape(flatness):
    X, gamma = samples()
    squares = -np.log(matrix(X, gamma * flatness)[0]) / flatness
    assert np.abs(squares - gamma * cdist(X[:1], X, "sqeuclidean")).max() < 1e-4


@pytest.mark.parametrize("outlier", [1e3, 1e15])
@pytest.mark.parametrize("place", [(0, 0), (COUNT - 1, FEATURES - 1)])
def test_one_coarse_pass_sends_the_whole_job_to_floats(instruction_set, place, outlier):
    X, gamma = samples()
    X[place] = outlier
    assert_array_equal(matrix(X, gamma), matrix(X, gamma, 0))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_sample_is_still_refused(instruction_set, value):
    X, _ = samples()
    machine = SVC().fit(X, np.arange(COUNT) % 2)
    X[77, 5_000] = value
    with pytest.raises(ValueError, match="X contains"):
        machine.predict(X)


@pytest.mark.parametrize(("tol", "least", "most"), [(1e-3, 1e-6, 1e-4), (1e-6, 0, 1e-6)])
@pytest.mark.parametrize("classes", [2, 3])
def test_margins_move_by_a_small_part_of_tol(instruction_set, classes, tol, least, most):
    X, _ = samples()
    machine = SVC(tol=tol, decision_function_shape="ovo").fit(X, np.arange(COUNT) % classes)
    new = X + np.roll(X, 1, axis=1) / 2
    exact = machine.decision_function(new.astype(np.float64))
    assert least <= np.abs(machine.decision_function(new) - exact).max() < most


@pytest.mark.parametrize("count", [263, 1_201])
def test_threads_change_no_bit(count):
    X = np.random.default_rng(0).standard_normal((count, 2_049), np.float32)
    results = []
    for threads in 1, 3:
        facsfast.set_num_threads(threads)
        results.append(matrix(X, 1 / 2_049))
    assert_array_equal(*results)
    assert not np.array_equal(results[0], matrix(X, 1 / 2_049, 0))
    assert np.abs(results[0] - matrix(X, 1 / 2_049, 0)).max() < TOLERANCE
