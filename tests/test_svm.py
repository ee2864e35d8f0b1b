import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import facsfast
import facsfast.svm
from facsfast import _core, _svm_training
from facsfast.svm import Svm

KERNELS = ["linear", "gaussian", "polynomial", "inverse_quadratic"]


@pytest.fixture
def svmutil():
    return pytest.importorskip("libsvm.svmutil")


def kernel_matrix(svm, X, vectors):
    X, vectors = np.asarray(X, float), np.asarray(vectors, float)
    if svm.kernel == "linear":
        return X @ vectors.T
    if svm.kernel == "polynomial":
        return (svm.gamma * X @ vectors.T + svm.constant) ** svm.degree
    squared = cdist(X, vectors, "sqeuclidean")
    return (
        np.exp(-svm.gamma * squared) if svm.kernel == "gaussian" else 1 / (svm.constant + squared)
    )


def random_arrays(*shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(np.float32) for shape in shapes]


def two_classes(count=90, features=7):
    X, noise = random_arrays((count, features), count)
    return X, X[:, 0] + X[:, 1] ** 2 + 0.5 * noise > 1.5


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("n", "m", "features", "outputs"),
    [(1, 1, 1, 1), (3, 5, 15, 2), (4, 64, 16, 4), (67, 131, 17, 5), (5, 7, 4099, 67)],
)
def test_margins_match_numpy(instruction_set, kernel, n, m, features, outputs):
    X, vectors, coefficients, intercepts = random_arrays(
        (n, features), (m, features), (outputs, m), outputs
    )
    svm = Svm(vectors, coefficients, intercepts, kernel, gamma=1 / features, constant=0.7)
    expected = kernel_matrix(svm, X, vectors) @ coefficients.T + intercepts
    margins = svm.decision_function(X)
    np.testing.assert_allclose(margins, expected, atol=3e-6 * np.abs(expected).max(), rtol=0)
    np.testing.assert_array_equal([svm.decision_function(x) for x in X], margins)


@pytest.mark.parametrize("kernel", ["gaussian", "inverse_quadratic"])
def test_an_offset_costs_distances_no_precision(instruction_set, kernel):
    X, vectors, coefficients = random_arrays((9, 33), (20, 33), (1, 20))
    X, vectors = X + 1e5, vectors + 1e5
    svm = Svm(vectors, coefficients, [0], kernel, gamma=0.02, constant=1)
    expected = kernel_matrix(svm, X, vectors) @ coefficients.T
    np.testing.assert_allclose(svm.decision_function(X), expected, atol=2e-6)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_fit_matches_libsvm(svmutil, svm_solver, kernel, class_weight):
    X, y = two_classes()
    svm = Svm.fit(X, y, kernel, 2.0, class_weight, tolerance=1e-6)
    kind = {"linear": 0, "polynomial": 1, "gaussian": 2, "inverse_quadratic": 4}[kernel]
    options = f"-q -c 2 -e 1e-6 -t {kind} -g {svm.gamma} -r {svm.constant}"
    if class_weight:
        options += f" -w1 {0.5 / y.mean()} -w-1 {0.5 / (1 - y.mean())}"
    rows = X.tolist()
    if kind == 4:
        gram = svm.constant * kernel_matrix(svm, X, X)
        rows = np.column_stack([np.arange(1, len(X) + 1), gram]).tolist()
    model = svmutil.svm_train(np.where(y, 1, -1), rows, options)
    expected = svmutil.svm_predict([], rows, model, "-q")[2]
    np.testing.assert_allclose(svm.decision_function(X), expected, atol=1e-3)


@pytest.mark.usefixtures("svmutil", "svm_solver")
class TestFit:
    @pytest.mark.parametrize("kernel", KERNELS)
    def test_outputs_are_trained_on_their_known_labels(self, kernel):
        X, y = two_classes()
        labels = np.column_stack([y, X[:, 2] > 0]).astype(float)
        labels[::3, 0] = labels[1::4, 1] = np.nan
        settings = {"class_weight": "balanced", "gamma": 0.1, "constant": 2, "tolerance": 1e-6}
        margins = Svm.fit(X, labels, kernel, [1, 3], **settings).decision_function(X)
        for output, C in enumerate([1, 3]):
            known = ~np.isnan(labels[:, output])
            alone = Svm.fit(X[known], 2 * labels[known, output] - 1, kernel, C, **settings)
            np.testing.assert_allclose(margins[:, [output]], alone.decision_function(X), atol=2e-3)

    @pytest.mark.parametrize(
        ("kernel", "scale"), [("linear", 1), ("gaussian", 64), ("inverse_quadratic", 64)]
    )
    def test_offset_and_units_do_not_matter(self, kernel, scale):
        X, y = two_classes()
        moved = (X + 2000) * scale
        expected = Svm.fit(X, y, kernel, tolerance=1e-6).decision_function(X)
        margins = Svm.fit(moved, y, kernel, tolerance=1e-6).decision_function(moved)
        np.testing.assert_allclose(margins, expected, atol=5e-3)

    def test_a_narrow_kernel_on_distant_clusters(self):
        X, y = two_classes()
        X[::2] += 3000
        svm = Svm.fit(X, y, "gaussian", C=1e4, gamma=0.2, tolerance=1e-6)
        on_margin = np.abs(svm.decision_function(svm.vectors))
        np.testing.assert_allclose(on_margin, 1, atol=1e-4)

    @pytest.mark.parametrize("kernel", KERNELS)
    def test_blocks_do_not_matter(self, kernel, monkeypatch):
        X, y = two_classes()
        expected = Svm.fit(X, y, kernel, tolerance=1e-6).decision_function(X)
        monkeypatch.setattr(_svm_training, "_BLOCK", 50)
        monkeypatch.setattr(_svm_training, "_CACHE_BYTES", 50)
        margins = Svm.fit(X, y, kernel, tolerance=1e-6).decision_function(X)
        np.testing.assert_allclose(margins, expected, atol=1e-3)

    @pytest.mark.whole_program
    def test_is_quiet_lazy_and_survives_a_fork(self):
        script = """
import os, signal, sys
import numpy as np
from facsfast.svm import Svm
assert "libsvm" not in sys.modules
X = np.random.default_rng(0).normal(size=(200, 2000))
Svm.fit(X, X[:, :3] > 0)
assert "libsvm" in sys.modules
if os.fork() == 0:
    signal.alarm(20)
    Svm.fit(X, X[:, :3] > 0)
    Svm.fit(X[:, :3], X[:, :3] > 0)
    os._exit(0)
sys.exit(os.wait()[1] != 0)
"""
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"X": [[0.0], [np.nan]]}, "X contains NaN"),
            ({"X": [[0.0], [1e300]]}, "beyond 1e15"),
            ({"X": [0.0, 1.0]}, "X must have shape"),
            ({"y": [0, 1, 1]}, "y must have shape"),
            ({"y": [0, 2]}, "only booleans"),
            ({"y": [[0, -1], [1, 1]]}, "not both"),
            ({"y": [[0, np.nan], [1, 1]]}, r"both classes.*\[1\]"),
            ({"C": 0}, "C must"),
            ({"C": [1, 2]}, "C must"),
            ({"class_weight": "auto"}, "class_weight"),
            ({"tolerance": 0}, "tolerance"),
            ({"kernel": "rbf"}, "kernel must"),
            ({"kernel": "gaussian", "gamma": np.nan}, "gamma"),
            ({"kernel": "polynomial", "gamma": 1e30}, "overflows"),
        ],
    )
    def test_bad_input(self, change, message):
        with pytest.raises(ValueError, match=message):
            Svm.fit(**{"X": [[0.0], [1.0]], "y": [0, 1]} | change)


@pytest.mark.parametrize("index", [-1, 3])
def test_only_samples_that_exist_are_copied(index):
    with pytest.raises(ValueError, match="indices"):
        _core.copy_samples(np.eye(3), [0, index])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("count", "features"), [(1, 1), (7, 3), (17, 65), (67, 261), (801, 9)])
def test_kernel_matrices_and_moments_match_numpy(instruction_set, dtype, count, features):
    X = (random_arrays((count, features))[0] + 1).astype(dtype)
    wide, gamma = X.astype(float), 0.5 / features
    products, squared = wide @ wide.T, cdist(wide, wide, "sqeuclidean")
    forms = {
        "linear": products,
        "polynomial": (gamma * products + 0.7) ** 5,
        "sigmoid": np.tanh(gamma * products + 0.7),
        "gaussian": np.exp(-gamma * squared),
        "inverse_quadratic": 0.7 / (0.7 + squared),
        "distance": -gamma * squared,
    }
    for form, expected in forms.items():
        for single, error in (False, 1e-12), (True, 2e-6):
            matrix = _core.kernel_matrix(_core.KernelFunction(form, gamma, 0.7, 5, single), X)
            np.testing.assert_allclose(matrix, expected, rtol=error, atol=1e-13)
    np.testing.assert_allclose(_core.feature_moments(X), [wide.mean(0), wide.var(0)], atol=1e-12)


def test_a_linear_machine_collapses():
    vectors, coefficients = random_arrays((9, 5), (2, 9))
    svm = Svm(vectors, coefficients, [1, 2])
    np.testing.assert_allclose(svm.vectors, coefficients @ vectors, atol=1e-6)
    np.testing.assert_array_equal(svm.coefficients, np.eye(2))


@pytest.mark.parametrize("kernel", KERNELS)
def test_is_immutable_and_pickles(kernel):
    X, vectors, coefficients = random_arrays((3, 5), (9, 5), (2, 9))
    svm = Svm(vectors, coefficients, [1, 2], kernel, gamma=0.3, constant=2, degree=2)
    margins = svm.decision_function(X)
    vectors[:] = 0
    assert not any(a.flags.writeable for a in (svm.vectors, svm.coefficients, svm.intercepts))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(svm)).decision_function(X), margins)


def test_strides_types_out_and_threads():
    vectors, coefficients = random_arrays((70, 40), (3, 70))
    svm = Svm(vectors, coefficients, [0, 1, 2], "inverse_quadratic", constant=9)
    X = np.random.default_rng(1).integers(0, 4, (40, 1001), np.uint8).T
    out = np.empty((1001, 3), np.float32)
    facsfast.set_num_threads(1)
    expected = svm.decision_function(X.astype(np.float32, order="C"))
    facsfast.set_num_threads(3)
    assert svm.decision_function(X, out=out) is out
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vectors": [[np.inf, 0]]}, "vectors contains"),
        ({"vectors": np.zeros((1, 0))}, "vectors must not be empty"),
        ({"coefficients": [[1, 2]]}, "coefficients must have shape"),
        ({"intercepts": [np.nan]}, "intercepts contains"),
        ({"kernel": "inverse_quadratic"}, "constant must"),
        ({"kernel": "gaussian", "gamma": -1}, "gamma must"),
        ({"kernel": "polynomial", "degree": 0}, "degree must"),
    ],
)
def test_bad_machines(change, message):
    with pytest.raises(ValueError, match=message):
        Svm(**{"vectors": [[1, 2]], "coefficients": [[1]], "intercepts": [0]} | change)


@pytest.mark.parametrize(
    ("X", "out", "message"),
    [
        ([[1, 2, 3]], None, "X must have shape"),
        (1.0, None, "X must have shape"),
        (np.zeros((0, 2)), None, "empty"),
        ([[3e38, 3e38]], None, "overflows"),
        ([[1, 2]], np.zeros(2, np.float32), "out must have shape"),
    ],
)
def test_bad_samples(X, out, message):
    with pytest.raises(ValueError, match=message):
        Svm([[1, 2]], [[1]], [0]).decision_function(X, out)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_no_kernel_or_zero_weight_hides_a_bad_value(instruction_set, kernel, value):
    with pytest.raises(ValueError, match="NaN or infinity"):
        Svm([[1, 0]], [[1]], [0], kernel, constant=1).decision_function([1, value])
