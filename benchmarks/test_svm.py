"""`compat.SVC` against scikit-learn's and scikit-learn-intelex's, and the two solvers."""

from functools import cache
from unittest import mock

import numpy as np
import pytest
from machine import Work
from scipy import sparse
from sklearn.svm import SVC as Upstream

import facsfast
from facsfast import _svm_route
from facsfast.compat import SVC
from facsfast.svm import Svm

pytestmark = pytest.mark.filterwarnings("ignore:The `probability` parameter:FutureWarning")

FRAMES, PIXELS = 368, 25_344
FLOORS = {
    "scikit-learn-intelex": {"fit": 2, "batch": 2, "frame": 2},
    "scikit-learn": {"fit": 30, "batch": 60, "frame": 6},
}


def problem(count, features, classes=2, gap=3, dtype="f8", queries=50):
    """Unit Gaussians whose centres lie `gap` from the origin: X, y and new samples."""
    rng = np.random.default_rng(count)
    centres = rng.standard_normal((classes, features))
    centres *= gap / np.linalg.norm(centres, axis=1, keepdims=True)
    y = np.arange(count + queries) % classes
    X = rng.standard_normal((len(y), features), dtype) + centres.astype(dtype)[y]
    return X[:count], y[:count], X[count:]


def margins_agree(ours, theirs):
    # Each solver stops within its tolerance, 1e-3, of the optimum.
    np.testing.assert_allclose(ours, theirs, atol=5e-3)


def machines_agree_on(X):
    def agree(ours, theirs):
        margins_agree(ours.decision_function(X), theirs.decision_function(X))

    return agree


def sums(pairs, X, reads=0):
    """A multiply-add for each feature of each pair of rows, and one reading of `reads` rows."""
    if X.shape[1] == PIXELS and pairs > FRAMES:
        pairs /= 2  # a lane holds two 16-bit products
    return Work(**{X.dtype.name: pairs * X.shape[1]}, bytes=reads * X[0].nbytes)


def describe(X, classes, options):
    named = "".join(f", {name}={value}" for name, value in options.items())
    return f"{X.shape[0]:,} x {X.shape[1]:,} {X.dtype}, {classes} classes{named}"


@cache
def frames():
    return problem(FRAMES, PIXELS, dtype="f4", queries=FRAMES)


def peer_machine(peer):
    if peer == "scikit-learn":
        return Upstream()
    return pytest.importorskip("sklearnex.svm").SVC(n_jobs=facsfast.get_num_threads())


@pytest.mark.parametrize("peer", FLOORS)
def test_fit_frames(race, peer):
    X, y, new = frames()
    race(
        f"SVC fit, 368 x 25,344 float32, against {peer}",
        lambda: SVC().fit(X, y),
        {peer: lambda: peer_machine(peer).fit(X, y)},
        machines_agree_on(new[:8]),
        floor=FLOORS[peer]["fit"],
        large=True,
        work=sums(FRAMES * (FRAMES + 1) / 2, X, FRAMES),
    )


@pytest.mark.parametrize("peer", FLOORS)
@pytest.mark.parametrize(("job", "count"), [("batch", FRAMES), ("frame", 1)])
def test_decide_frames(race, peer, job, count):
    X, y, new = frames()
    new, ours, theirs = new[:count], SVC().fit(X, y), peer_machine(peer).fit(X, y)

    def by_peer():
        if hasattr(theirs, "n_jobs"):
            theirs.n_jobs = facsfast.get_num_threads()
        return theirs.decision_function(new)

    vectors = len(ours.support_)
    race(
        f"SVC decide {count} x 25,344 float32, against {peer}",
        lambda: ours.decision_function(new),
        {peer: by_peer},
        margins_agree,
        floor=FLOORS[peer][job],
        large=job == "batch",
        work=sums(count * vectors, X, count + vectors),
    )


@pytest.mark.parametrize(
    ("count", "features", "classes", "gap", "dtype", "options"),
    [
        (50, 10, 2, 1, "f8", {}),
        (151, 4, 3, 3, "f8", {"kernel": "linear"}),
        (251, 10, 2, 3, "f8", {}),
        (499, 10, 2, 3, "f8", {}),
        (499, 1_009, 2, 3, "f8", {}),
        (601, 31, 3, 2, "f8", {"probability": True, "random_state": 0}),
        (1_009, 2, 2, 1, "f8", {"C": 100}),
        (1_009, 2_003, 2, 3, "f8", {}),
        (1_801, 64, 10, 4, "f8", {"class_weight": "balanced"}),
        (1_201, 17, 60, 5, "f4", {}),
        *[(2_003, 53, 2, 2, "f8", {"kernel": kernel}) for kernel in ("linear", "poly", "sigmoid")],
        (3_001, 20, 2, 3, "f8", {}),
        (3_001, 200, 2, 3, "f8", {}),
        (3_001, 200, 2, 3, "f4", {}),
        (20_000, 10, 2, 3, "f8", {}),
        (20_000, 500, 2, 5, "f4", {}),
    ],
)
def test_fit(race, count, features, classes, gap, dtype, options):
    X, y, new = problem(count, features, classes, gap, dtype)
    job = f"SVC fit, {describe(X, classes, options)}"
    options = options | {"decision_function_shape": "ovo"}  # a vote may turn on the last digit
    vectors = len(SVC(**options).fit(X, y).support_)
    race(
        job,
        lambda: SVC(**options).fit(X, y),
        {"scikit-learn": lambda: Upstream(**options).fit(X, y)},
        machines_agree_on(new),
        large=X.size >= 10**7,
        work=sums(vectors * (count - vectors / 2), X, count),
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fit_with_few_vectors(race, dtype):
    X, y, new = problem(1_009, 3)
    spread = np.random.default_rng(0).standard_normal((3, 2_003))
    X, new = (X @ spread).astype(dtype), (new @ spread).astype(dtype)
    vectors = len(SVC().fit(X, y).support_)
    race(
        f"SVC fit, {describe(X, 2, {})}, of rank 3",
        lambda: SVC().fit(X, y),
        {"scikit-learn": lambda: Upstream().fit(X, y)},
        machines_agree_on(new),
        work=sums(vectors * len(X), X, len(X)),
    )


def test_fit_precomputed(race):
    X, y, new = problem(2_003, 53)
    matrix, rows = X @ X.T / 53, new @ X.T / 53
    race(
        "SVC fit, 2,003 x 2,003 precomputed",
        lambda: SVC(kernel="precomputed").fit(matrix, y),
        {"scikit-learn": lambda: Upstream(kernel="precomputed").fit(matrix, y)},
        machines_agree_on(rows),
        work=Work(bytes=matrix.nbytes),
    )


def test_fit_sparse(race):
    X, y, new = problem(1_009, 211)
    X = sparse.csr_array(X * (X > 1.2))
    race(
        "SVC fit, 1,009 x 211 sparse, an eighth filled",
        lambda: SVC().fit(X, y),
        {"scikit-learn": lambda: Upstream().fit(X, y)},
        machines_agree_on(new),
    )


@pytest.mark.parametrize(
    ("count", "features", "classes", "dtype", "queries", "options"),
    [
        (50, 10, 2, "f8", 1, {}),
        (50, 10, 2, "f8", 100_003, {}),
        (1_801, 64, 10, "f8", 1, {}),
        (1_801, 64, 10, "f8", 1_009, {}),
        (1_201, 17, 60, "f4", 211, {}),
        (601, 31, 3, "f8", 2_003, {"probability": True}),
        *[(2_003, 53, 2, "f8", 1_009, {"kernel": k}) for k in ("linear", "poly", "sigmoid")],
        *[(1_009, 2_003, 2, "f8", queries, {}) for queries in (1, 3, 5, 101)],
        (1_009, 2_003, 2, "f8", 1, {"kernel": "poly"}),
        *[(20_000, 500, 2, "f4", queries, {}) for queries in (1, 5, 2_003)],
    ],
)
def test_decide(race, count, features, classes, dtype, queries, options):
    X, y, new = problem(count, features, classes, 3, dtype, queries)
    ours, theirs = SVC(decision_function_shape="ovo", **options).fit(X, y), Upstream()
    # The same machine, without waiting for scikit-learn to train it.
    vars(theirs).update(vars(ours), support_vectors_=ours.support_vectors_.copy())
    method = "predict_proba" if "probability" in options else "decision_function"
    vectors = 1 if options.get("kernel") == "linear" else len(ours.support_)
    race(
        f"SVC decide {queries:,} by {describe(X, classes, options)}",
        lambda: getattr(ours, method)(new),
        {"scikit-learn": lambda: getattr(theirs, method)(new)},
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-4),
        large=queries * vectors * features > 10**9,
        work=sums(queries * vectors, X, queries + vectors),
    )


@pytest.mark.parametrize(("count", "features"), [(499, 10), (3_001, 20), (3_001, 200)])
def test_the_cores_solver_is_needed(race, count, features):
    """Set the peer's time here against scikit-learn's in `test_fit`: it does not gain 2."""
    X, y, new = problem(count, features)

    def by_libsvm():
        with mock.patch.object(_svm_route, "suits_libsvm", return_value=True):
            return SVC().fit(X, y)

    race(
        f"SVC fit by the core's solver, {describe(X, 2, {})}",
        lambda: SVC().fit(X, y),
        {"libsvm on the core's kernel matrix": by_libsvm},
        machines_agree_on(new),
    )


def test_native_fit_of_many_outputs(race):
    X, _, new = problem(1_009, 503, dtype="f4")
    y = X[:, :12] > 0.5

    def agree(ours, theirs):
        margins = [machine.decision_function(new) for machine in theirs]
        margins_agree(ours.decision_function(new), np.transpose(margins))

    race(
        "Svm.fit, 1,009 x 503 to 12 outputs",
        lambda: Svm.fit(X, y, "gaussian", gamma=1 / 503),
        {"scikit-learn": lambda: [Upstream(gamma=1 / 503).fit(X, column) for column in y.T]},
        agree,
        work=sums(len(X) ** 2 / 2, X, len(X)),
    )


@pytest.mark.parametrize(
    ("count", "features", "more", "factor"),
    [(2_000, 20, "samples", 100), (368, 2_500, "features", 10)],
)
def test_growth_of_fit(growth, count, features, more, factor):
    def make(scale):
        shape = (count * scale, features) if more == "samples" else (count, features * scale)
        X, y, _ = problem(*shape, gap=2, dtype="f4")
        return lambda: SVC(cache_size=20).fit(X, y)

    growth(f"SVC fit, {count:,} x {features:,}, more {more}", make, time=factor, memory=10)


def test_growth_with_queries(growth):
    def make(scale):
        X, y, new = problem(500, 20, 3, queries=20_000 * scale)
        machine = SVC().fit(X, y)
        return lambda: machine.predict(new)

    growth("SVC predict, 20,000 samples", make, time=10, memory=10)
