"""`compat.SVC` against scikit-learn's, by both solvers."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC as Upstream
from sklearn.svm._base import BaseLibSVM
from sklearn.utils.estimator_checks import check_estimator

import facsfast
from facsfast import _core
from facsfast.compat import SVC

pytestmark = pytest.mark.filterwarnings("ignore:The `probability` parameter:FutureWarning")

KERNELS = ["rbf", "linear", "poly", "sigmoid"]
assert_close = partial(np.testing.assert_allclose, rtol=0, atol=1e-4)


def problem(count=90, features=7, classes=3, dtype="f8"):
    """X, y and new samples, from classes that overlap."""
    rng = np.random.default_rng(count + features)
    y = rng.permutation(count + 37) % classes
    X = rng.normal(size=(len(y), features)) + rng.normal(0, features**-0.5, (classes, features))[y]
    return X[:count].astype(dtype), y[:count], X[count:].astype(dtype)


def both(X, y, sample_weight=None, **options):
    """Ours and upstream's, near enough to the optimum that the way there does not matter."""
    options = {"tol": 1e-7, "decision_function_shape": "ovo"} | options
    return [make(**options).fit(X, y, sample_weight) for make in (SVC, Upstream)]


def upstream_copy(ours):
    theirs = Upstream()
    vars(theirs).update(vars(ours), support_vectors_=ours.support_vectors_.copy())
    return theirs


def assert_same_machine(ours, theirs, new):
    assert vars(ours).keys() == vars(theirs).keys()
    for name in ("classes_", "support_", "n_support_", "class_weight_", "shape_fit_"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    np.testing.assert_array_equal(ours.support_vectors_, theirs.support_vectors_, strict=True)
    assert_close(ours.dual_coef_, theirs.dual_coef_, atol=2e-3, strict=True)
    assert_close(ours.intercept_, theirs.intercept_, strict=True)
    assert_close(ours.decision_function(new), theirs.decision_function(new), strict=True)
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)


@pytest.fixture
def never_handed_back(monkeypatch):
    """Fails a test in which one of our machines reaches upstream's fit or prediction."""

    def guard(name):
        method = getattr(BaseLibSVM, name)

        def guarded(self, *args, **kwargs):
            assert not isinstance(self, SVC), f"{name} was left to upstream"
            return method(self, *args, **kwargs)

        monkeypatch.setattr(BaseLibSVM, name, guarded)

    for layout in ("dense", "sparse"):
        for job in ("fit", "predict", "decision_function"):
            guard(f"_{layout}_{job}")


@pytest.mark.usefixtures("svm_solver", "never_handed_back")
class TestFit:
    @pytest.mark.parametrize("kernel", KERNELS)
    @pytest.mark.parametrize("classes", [2, 4])
    def test_kernels(self, instruction_set, kernel, classes):
        X, y, new = problem(classes=classes)
        ours, theirs = both(X, y, kernel=kernel, gamma=0.05, coef0=0.1)
        assert_same_machine(ours, theirs, new)
        if kernel == "linear":
            assert_close(ours.coef_, theirs.coef_)

    @pytest.mark.parametrize(
        ("count", "features", "dtype"),
        [(5, 1, "f8"), (63, 33, "f4"), (65, 129, "f8"), (131, 521, "f4"), (801, 3, "f8")],
    )
    def test_sizes(self, instruction_set, count, features, dtype):
        X, y, new = problem(count, features, 2, dtype)
        assert_same_machine(*both(X, y), new)

    @pytest.mark.parametrize(
        "options",
        [
            {"gamma": "auto"},
            {"C": 50, "shrinking": False},
            {"C": 50, "cache_size": 1e-4},
            {"C": np.inf, "gamma": 1},
            {"C": 1e-3},
            {"kernel": "poly", "degree": 1},
            {"kernel": "poly", "degree": 6, "coef0": 1},
            {"class_weight": "balanced"},
            {"class_weight": {0: 3, 2: 0.2}},
            {"decision_function_shape": "ovr"},
        ],
        ids=str,
    )
    def test_options(self, options):
        X, y, new = problem()
        assert_same_machine(*both(X + 0.5, y, **options), new)

    @pytest.mark.parametrize("lowest", [0.1, -0.5])
    @pytest.mark.parametrize("class_weight", [None, "balanced"])
    def test_sample_weights_of_any_sign(self, lowest, class_weight):
        X, y, new = problem()
        weights = np.linspace(lowest, 2, len(y)).round(1)
        assert_same_machine(*both(X, y, weights, class_weight=class_weight), new)

    @pytest.mark.parametrize(
        "names", [["b", "c", "a"], [-7, 9, 2], [3.0, 1e6, -1.0], np.array(["y", "x", "z"], object)]
    )
    def test_labels(self, names):
        X, y, new = problem()
        assert_same_machine(*both(X, np.asarray(names)[y]), new)

    @pytest.mark.parametrize(
        "form",
        [
            np.ndarray.tolist,
            np.asfortranarray,
            lambda X: X[:, ::-2],
            lambda X: X.astype(">f4"),
            lambda X: X.astype("f2"),
            lambda X: X.astype(object),
            lambda X: (X * 50).astype(np.int16),
            lambda X: np.broadcast_to(X, X.shape),  # read-only
        ],
    )
    def test_forms_of_input(self, form):
        X, y, new = problem()
        assert_same_machine(*both(form(X), y.tolist()), form(new))

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_precomputed(self, instruction_set, dtype):
        X, y, new = problem(dtype=dtype, features=100)
        assert_same_machine(*both(X @ X.T / 100, y, kernel="precomputed"), new @ X.T / 100)

    def test_a_weight_of_zero_drops_a_sample_of_a_precomputed_kernel(self):
        X, y, new = problem()
        kept = np.arange(len(y)) % 4 > 0
        ours = SVC(kernel="precomputed", tol=1e-7).fit(X @ X.T, y, kept)
        expected = Upstream(kernel="linear", tol=1e-7).fit(X[kept], y[kept])
        assert_close(ours.decision_function(new @ X.T), expected.decision_function(new))

    @pytest.mark.parametrize("kernel", KERNELS)
    @pytest.mark.parametrize("classes", [2, 3])
    def test_well_filled_sparse_input(self, kernel, classes):
        X, y, new = problem(classes=classes)
        X = sparse.csr_array(X * (X > 0))
        ours, theirs = both(X, y, kernel=kernel, gamma=0.05)
        assert type(ours.support_vectors_) is type(theirs.support_vectors_)
        assert_close(ours.support_vectors_.toarray(), theirs.support_vectors_.toarray())
        assert_close(ours.dual_coef_.toarray(), theirs.dual_coef_.toarray(), atol=2e-3)
        for samples in new, sparse.csc_array(new):
            assert_close(ours.decision_function(samples), theirs.decision_function(samples))

    @pytest.mark.parametrize(("count", "classes"), [(90, 2), (90, 4), (7, 2)])
    def test_probabilities(self, count, classes):
        X, y, new = problem(count, classes=classes)
        ours, theirs = both(X, y, probability=True, random_state=3)
        assert_close(ours.predict_proba(new), theirs.predict_proba(new))
        assert_close(ours.predict_log_proba(new), theirs.predict_log_proba(new), atol=1e-3)

    def test_stops_where_upstream_stops(self):
        X, y, new = problem()
        with pytest.warns(ConvergenceWarning) as caught:
            ours, theirs = both(X, y, max_iter=9)
        assert (len(caught), ours.fit_status_, ours.n_iter_.tolist()) == (2, 1, [9, 9, 9])
        assert_same_machine(ours, theirs, new)

    def test_a_long_solve_that_shrinks_and_overflows_its_cache(self, instruction_set):
        X, y, new = problem(300, 33, 2)
        ours, theirs = both(X, y, kernel="linear", C=0.5, cache_size=0.02)
        assert theirs.n_iter_[0] > 3_000
        assert_same_machine(ours, theirs, new)

    @pytest.mark.parametrize(("offset", "scale"), [(1e4, 1), (0, 1e-20), (0, 1e20)])
    def test_float32_loses_nothing_to_an_offset_or_to_units(self, offset, scale):
        X, y, new = problem(131, 521, 2, "f4")
        assert_same_machine(*both(X * scale + offset, y), new * scale + offset)

    def test_a_second_fit_forgets_the_first(self):
        X, y, new = problem()
        ours = SVC(tol=1e-7, decision_function_shape="ovo").fit(*problem(70, 4_001, 2, "f4")[:2])
        assert_same_machine(ours.fit(X, y), both(X, y)[1], new)


@pytest.mark.usefixtures("never_handed_back")
class TestDecide:
    @pytest.mark.parametrize("kernel", KERNELS)
    @pytest.mark.parametrize(
        ("count", "features", "classes", "dtype"),
        [(9, 1, 2, "f8"), (70, 15, 9, "f4"), (830, 65, 2, "f4"), (67, 4_099, 3, "f4")],
    )
    def test_margins(self, instruction_set, kernel, count, features, classes, dtype):
        X, y, new = problem(count, features, classes, dtype)
        ours = SVC(kernel=kernel, C=0.01, decision_function_shape="ovo").fit(X, y)
        margins = [ours.decision_function(new[:size]) for size in (1, 4, 5, 16, 37)]
        expected = upstream_copy(ours).decision_function(new)
        for part in margins:
            assert_close(part, expected[: len(part)], atol=1e-8 if features > 4_000 else 1e-12)

    @pytest.mark.parametrize("break_ties", [False, True])
    def test_tied_votes(self, break_ties):
        X, y, _ = problem(40, 2, 5)
        ours, theirs = both(
            X, y, kernel="linear", decision_function_shape="ovr", break_ties=break_ties
        )
        new = np.random.default_rng(0).normal(0, 2, (2_000, 2))
        predicted = ours.predict(new)
        np.testing.assert_array_equal(predicted, theirs.predict(new))
        assert (predicted == ours.decision_function(new).argmax(axis=1)).all() == break_ties

    @pytest.mark.parametrize("break_ties", [False, True])
    @pytest.mark.parametrize("classes", [2, 3])
    def test_margins_of_exactly_zero(self, break_ties, classes):
        options = {"gamma": 1e4, "decision_function_shape": "ovr", "break_ties": break_ties}
        ours, theirs = both(np.eye(classes), np.arange(classes), **options)
        far = np.full((1, classes), 9.0)
        assert not ours.intercept_.any()
        assert ours.predict(far) == theirs.predict(far)
        np.testing.assert_array_equal(ours.decision_function(far), theirs.decision_function(far))

    def test_more_margins_than_are_held_at_a_time(self):
        X, y, new = problem(200, 3, 64)
        ours = SVC().fit(X, y)
        np.testing.assert_array_equal(
            ours.predict(np.tile(new, (30, 1))), np.tile(upstream_copy(ours).predict(new), 30)
        )

    @pytest.mark.parametrize("kernel", ["rbf", "linear"])
    @pytest.mark.parametrize(("features", "dtype"), [(7, "f8"), (4_099, "f4"), (4_099, "f8")])
    def test_attributes_changed_in_place_take_effect(self, kernel, features, dtype):
        X, y, new = problem(70, features, 3, dtype)
        ours, theirs = both(X, y, kernel=kernel)

        def check_after(change):
            before = theirs.decision_function(new)
            change(ours), change(theirs)
            expected = theirs.decision_function(new)
            assert np.abs(expected - before).max() > 2e-3
            for size in [1] * 12 + [37, 1]:  # long enough for any fast form to return
                assert_close(ours.decision_function(new[:size]), expected[:size])

        def halve(array):
            array *= 0.5

        ours.decision_function(new)
        check_after(lambda svc: halve(svc._dual_coef_))
        check_after(lambda svc: halve(svc._intercept_))
        check_after(lambda svc: halve(svc.support_vectors_[::2]))
        views = {id(svc): svc.support_vectors_[1::2] for svc in (ours, theirs)}
        for _ in range(2):
            check_after(lambda svc: halve(views[id(svc)]))
        check_after(lambda svc: setattr(svc, "support_vectors_", svc.support_vectors_ * 2.1))
        check_after(lambda svc: svc.set_params(kernel="poly"))

    @pytest.mark.parametrize(("features", "dtype"), [(7, "f8"), (4_099, "f4")])
    def test_the_training_data_may_change_afterwards(self, features, dtype):
        X, y, new = problem(70, features, 2, dtype)
        ours = SVC(C=1e-2).fit(X, y)
        expected = ours.decision_function(new)
        X[:] = 0
        np.testing.assert_array_equal(ours.decision_function(new), expected)


@pytest.mark.usefixtures("never_handed_back")
class TestAsAnEstimator:
    def test_grid_search_over_a_pipeline(self):
        X, y, _ = problem()
        grid = {"svc__C": [0.1, 10], "svc__kernel": ["rbf", "linear"]}
        ours, theirs = (
            GridSearchCV(make_pipeline(StandardScaler(), make()), grid, cv=3).fit(X, y)
            for make in (SVC, Upstream)
        )
        assert type(ours.best_estimator_[-1]) is SVC
        assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])

    @pytest.mark.parametrize("wrap", [OneVsRestClassifier, CalibratedClassifierCV])
    def test_inside_other_classifiers(self, wrap):
        X, y, new = problem()
        ours, theirs = (wrap(make()).fit(X, y).predict(new) for make in (SVC, Upstream))
        np.testing.assert_array_equal(ours, theirs)

    def test_cross_validation_cuts_a_precomputed_kernel_both_ways(self):
        X, y, _ = problem()
        ours = cross_val_predict(SVC(kernel="precomputed"), X @ X.T, y)
        np.testing.assert_array_equal(ours, cross_val_predict(Upstream(kernel="linear"), X, y))

    def test_clone(self):
        X, y, _ = problem()
        fresh = clone(SVC(C=3).fit(X, y))
        assert (type(fresh), repr(fresh)) == (SVC, "SVC(C=3)")
        assert fresh.get_params() == Upstream(C=3).get_params()
        assert not hasattr(fresh, "support_vectors_")

    @pytest.mark.parametrize("kernel", ["rbf", "linear"])
    @pytest.mark.parametrize(("features", "dtype"), [(7, "f8"), (4_099, "f4"), (4_099, "f8")])
    def test_copies(self, kernel, features, dtype, tmp_path):
        X, y, new = problem(70, features, 3, dtype)
        ours = SVC(kernel=kernel).fit(X, y)
        expected = ours.decision_function(new)
        joblib.dump(ours, tmp_path / "svc")
        mapped = joblib.load(tmp_path / "svc", mmap_mode="r")
        copies = pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), mapped
        ours.support_vectors_[:] = 0
        for other in copies:
            assert_close(other.decision_function(new), expected, atol=1e-12)
            np.testing.assert_array_equal(other.support_vectors_, X[other.support_])
        assert not pickle.loads(pickle.dumps(ours)).support_vectors_.any()

    def test_a_notebook_shows_the_vectors_as_an_array(self):
        X, y, _ = problem(70, 4_099, 2, "f4")
        page = SVC().fit(X, y)._repr_html_()
        assert "support_vectors_" in page
        assert "HeldVectors" not in page

    @pytest.mark.parametrize("shape", [(700, 200, 2, "f4"), (300, 40, 5), (70, 9_001, 2, "f4")])
    def test_threads_change_no_bit(self, shape):
        X, y, new = problem(*shape)
        results = []
        for threads in 1, 3:
            facsfast.set_num_threads(threads)
            ours = SVC().fit(X, y)
            results.append([ours.decision_function(samples) for samples in (X, new[:1])])
        with ThreadPoolExecutor(2) as pool:
            results.append(list(pool.map(ours.decision_function, (X, new[:1]))))
        for result in results[1:]:
            np.testing.assert_equal(result, results[0])


@pytest.mark.parametrize(
    ("count", "features", "gap", "solver"),
    [(50, 10, 0, "libsvm"), (300, 999, 0, "libsvm"), (300, 999, 9, "core"), (500, 10, 0, "core")],
)
def test_libsvm_solves_tiny_problems_and_wide_ones_that_need_most_rows(
    count, features, gap, solver
):
    X, y, _ = problem(count, features, 2)
    X += gap * np.outer(y + np.linspace(0, 0.5, count), np.ones(features))
    with mock.patch.object(_core, "fit_pairs", wraps=_core.fit_pairs) as core:
        SVC().fit(X, y)
    assert core.called == (solver == "core")


@pytest.mark.filterwarnings("ignore")
def test_passes_the_estimator_checks_that_upstream_passes():
    def failures(estimator):
        results = check_estimator(estimator, on_fail=None)
        assert len(results) > 50
        return {result["check_name"] for result in results if result["status"] == "failed"}

    assert failures(SVC()) <= failures(Upstream())


@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({"kernel": lambda a, b: a @ b.T}, np.asarray),
        ({"verbose": True}, np.asarray),
        ({}, lambda X: sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 9_999))])),
    ],
)
def test_calls_that_are_handed_back(options, form):
    X, y, new = problem()
    ours, theirs = both(form(X), y, **options)
    assert_close(ours.decision_function(form(new)), theirs.decision_function(form(new)), atol=1e-12)


def outcome(call):
    """The error or else the result, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call()
        except (ValueError, TypeError, AttributeError) as error:
            result = type(error), str(error)
    return result, sorted({(warning.category.__name__, str(warning.message)) for warning in caught})


def spoiled(X, value):
    X = X.copy()
    X[-1, -1] = value
    return X


X0, Y0, NEW = problem(30, 4)
BAD_SAMPLES = {
    "NaN": spoiled(X0, np.nan),
    "infinity": spoiled(X0, np.inf),
    "float32 infinity": spoiled(X0, -np.inf).astype("f4"),
    "no rows": X0[:0],
    "no columns": X0[:, :0],
    "one axis": X0[:, 0],
    "three axes": X0[:, :, None],
    "complex": X0 + 1j,
    "text": np.full(X0.shape, "x"),
    "matrix": X0.view(np.matrix),
    "None": None,
}


@pytest.mark.usefixtures("svm_solver")
@pytest.mark.parametrize(
    "change",
    [
        *[{"X": X, "gamma": gamma} for X in BAD_SAMPLES.values() for gamma in ("scale", 1)],
        {"X": X0 * 1e200},
        {"X": X0 * 1e30, "kernel": "poly", "gamma": 1, "max_iter": 50},
        {"X": np.ones_like(X0)},
        {"y": Y0[1:]},
        {"y": Y0 * 0},
        {"y": Y0 > 0},
        {"y": Y0 + 0.5},
        {"y": np.where(Y0, Y0, np.nan)},
        {"y": Y0[:, None]},
        {"y": np.eye(3)[Y0]},
        {"y": np.arange(30)},
        {"y": None},
        {"sample_weight": np.ones(29)},
        {"sample_weight": np.ones((30, 2))},
        {"sample_weight": np.ones(60)[::2]},
        {"sample_weight": np.zeros(30)},
        {"sample_weight": Y0 == 0},
        {"C": 0},
        {"gamma": -1},
        {"gamma": 0},
        {"kernel": "gaussian"},
        {"kernel": "precomputed"},
        {"kernel": "poly", "degree": 0},
        {"max_iter": 0},
        {"class_weight": {7: 1}},
        {"class_weight": {0: 0}},
        {"probability": False},
        {"random_state": "seed"},
        {"break_ties": True, "decision_function_shape": "ovo"},
    ],
)
def test_odd_fits_end_as_upstreams_do(change):
    options = {"X": X0, "y": Y0, "sample_weight": None} | change
    arguments = [options.pop(name) for name in ("X", "y", "sample_weight")]

    def predictions(make):
        return make(**options).fit(*arguments).predict(NEW).tolist()

    assert outcome(partial(predictions, SVC)) == outcome(partial(predictions, Upstream))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("name", [*BAD_SAMPLES, "too few columns", "sparse"])
def test_bad_samples_get_upstreams_error(kernel, name):
    X = (BAD_SAMPLES | {"too few columns": X0[:, 1:], "sparse": sparse.csr_array(X0)})[name]
    machines = both(X0, Y0, kernel=kernel, probability=True, tol=0.1)
    for method in ("predict", "decision_function", "predict_proba"):
        ours, theirs = (outcome(partial(getattr(svc, method), X)) for svc in machines)
        assert ours == theirs
        assert issubclass(ours[0][0], Exception)


@pytest.mark.parametrize("kernel", [*KERNELS, "precomputed"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("count", [1, 37])
def test_no_kernel_or_unused_feature_hides_a_bad_value(instruction_set, kernel, value, count):
    X, y, new = problem(70, 70 if kernel == "precomputed" else 4_099, 2, "f4")
    X[:, -1] = 0
    ours = SVC(kernel=kernel).fit(X @ X.T if kernel == "precomputed" else X, y)
    with pytest.raises(ValueError, match="Input X contains"):
        ours.predict(spoiled(new[:count], value))


@pytest.mark.parametrize("weight", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["sample_weight", "class_weight"])
def test_weights_must_be_finite(name, weight):
    ours = SVC(class_weight={0: weight} if name == "class_weight" else None, max_iter=1_000)
    with pytest.raises(ValueError, match=name):
        ours.fit(X0, Y0, np.where(Y0, 1, weight) if name == "sample_weight" else None)


def test_an_unfitted_or_broken_machine_is_refused():
    for method in (SVC().predict, SVC().decision_function, SVC(probability=True).predict_proba):
        with pytest.raises(NotFittedError):
            method(NEW)
    ours = SVC().fit(X0, Y0)
    ours._n_support[0] += 1_000
    with pytest.raises(ValueError, match="was altered"):
        ours.predict(NEW)


def test_leaves_a_generator_where_upstream_leaves_it():
    ours, theirs = (
        make(random_state=np.random.RandomState(0)).fit(X0, Y0).random_state.rand()
        for make in (SVC, Upstream)
    )
    assert ours == theirs
