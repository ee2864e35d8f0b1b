import copy
import gc
import inspect
import pickle

import numpy as np
import pytest
from hmm_pairs import COVARIANCE_TYPES, FITTED, assert_same_fit, unfitted, with_parameters
from hmmlearn import hmm as upstream
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.cluster import KMeans

import facsfast
from facsfast import _core
from facsfast.compat import GMMHMM, GaussianHMM, _hmm_cache, _k_means
from facsfast.hmm import UnvisitedStateWarning

COLUMN = np.random.default_rng(0).normal(size=(30, 1))

each_type = pytest.mark.parametrize("kind", COVARIANCE_TYPES)
each_class = pytest.mark.parametrize("mixtures", [0, 2])


def unit_model(means, mixtures=0, kind="diag", start=None, transitions=None, **options):
    count = len(means)
    model = with_parameters(count, mixtures, 1, kind, **options)[0]
    model.startprob_ = start or np.full(count, 1 / count)
    model.transmat_ = transitions or np.full((count, count), 1 / count)
    model.means_ = np.repeat(means, mixtures or 1).reshape(model.means_.shape)
    model.covars_ = np.ones_like(model.covars_ if mixtures else model._covars_)
    if mixtures:
        model.weights_ = np.full((count, mixtures), 1 / mixtures)
    return model


def assert_same_inference(ours, theirs, X, lengths=None):
    (score, posteriors), expected = ours.score_samples(X, lengths), theirs.score_samples(X, lengths)
    assert_allclose([score, ours.score(X, lengths)], expected[0], rtol=1e-11)
    assert_allclose(posteriors, expected[1], atol=1e-7)
    (score, path), expected = ours.decode(X, lengths), theirs.decode(X, lengths)
    assert_allclose(score, expected[0], rtol=1e-9)
    assert_array_equal(path, expected[1], strict=True)


def assert_same_statistics(ours, theirs, X, lengths):
    ours._check()
    theirs._check()
    found, expected = ours._do_estep(X, lengths)[0], theirs._do_estep(X, lengths)[0]
    assert found.keys() == expected.keys()
    for name in expected:
        scale = np.abs(expected[name]).max()
        assert_allclose(found[name], expected[name], rtol=0, atol=1e-7 * scale, err_msg=name)


@pytest.mark.usefixtures("instruction_set")
class TestKernels:
    @pytest.mark.parametrize("kind", ["diag", "tied", "full"])
    @pytest.mark.parametrize(
        "size",
        [(1, 0, 1), (2, 3, 3), (3, 0, 7), (4, 2, 8), (6, 0, 2), (8, 0, 9), (9, 2, 4), (35, 0, 37)],
    )
    def test_sizes_around_the_vector_width(self, size, kind):
        ours, theirs = with_parameters(*size, kind)
        lengths = [1, 2, 33, 70]
        X = ours.sample(sum(lengths), 0)[0]
        assert_same_inference(ours, theirs, X, lengths)
        assert_same_statistics(ours, theirs, X, lengths)

    # Far means on a left-to-right chain make the scaled passes give up.
    @pytest.mark.parametrize(("spread", "band"), [(1, False), (30, False), (0.1, True), (30, True)])
    @pytest.mark.parametrize("lengths", [[601], [1, 590, 10]])
    @pytest.mark.parametrize("size", [(3, 2, 2, "diag"), (19, 0, 2, "diag"), (7, 0, 20, "full")])
    def test_sequences_of_several_blocks(self, size, lengths, spread, band):
        ours, theirs = with_parameters(*size, spread=spread, band=band)
        X = spread * np.random.default_rng(0).normal(size=(601, size[2]))
        assert_same_inference(ours, theirs, X, lengths)
        assert_same_statistics(ours, theirs, X, lengths)

    @each_class
    def test_a_shared_covariance_with_far_means(self, mixtures):
        ours, theirs = with_parameters(5, mixtures, 3, "tied")
        for model in (ours, theirs):
            model.means_.reshape(-1, 3)[1:3] += 1e9
        assert_same_inference(ours, theirs, ours.sample(200, 0)[0])

    def test_one_of_many_short_sequences_needs_wide_arithmetic(self):
        ours, theirs = with_parameters(4, 2, 2, band=True)
        X = np.random.default_rng(0).normal(size=(60, 2))
        X[30:33] = [[900, 0], [0, -900], [-900, 0]]
        assert_same_inference(ours, theirs, X, [10] * 6)
        assert_same_statistics(ours, theirs, X, [10] * 6)

    @pytest.mark.parametrize("place", [0, 299, 300, 301, 599])
    def test_a_path_returns_wherever_it_was_lost(self, place):
        options = {"start": [0.5, 0.5], "transitions": [[1, 0], [0, 1]]}
        X = np.full((600, 1), 28.0)
        X[place] = 300
        expected = 600 * -0.5 * np.log(2 * np.pi) + np.log(0.5) - 0.5 * (X**2).sum()
        score, posteriors = unit_model([0, 60], **options).score_samples(X)
        assert_allclose(score, expected, rtol=1e-12)
        assert_allclose(posteriors, [[1, 0]] * 600, atol=1e-12)

    @pytest.mark.parametrize(
        ("count", "features", "clusters"), [(31, 1, 1), (32, 2, 2), (333, 3, 5), (700, 17, 9)]
    )
    def test_k_means(self, count, features, clusters):
        X = 1e3 + np.random.default_rng(count).normal(size=(count, features))
        _, centres, labels = _core.k_means(X, clusters, _k_means._seeded_draws(3, clusters))
        expected = KMeans(clusters, n_init=10, random_state=3).fit(X)
        assert_array_equal(labels, expected.labels_)
        assert_allclose(centres, expected.cluster_centers_, rtol=1e-13)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("seed", range(30))
def test_k_means_at_ties_is_still_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.choice([3, 9, 99]), (rng.integers(5, 80), seed % 2 + 1))
    X = X.astype([int, float, np.float32][seed % 3])
    own, their = np.random.RandomState(seed), np.random.RandomState(seed)
    expected = KMeans(4, n_init=10, random_state=their).fit(X).cluster_centers_
    rounding = 1e-4 if X.dtype == np.float32 else 1e-12
    assert_allclose(_k_means.k_means(X, 4, own)[0], expected, atol=rounding, strict=True)
    assert own.rand() == their.rand()


@each_type
@each_class
@pytest.mark.parametrize("seed", range(4))
def test_fits_match_under_random_options(mixtures, kind, seed):
    rng = np.random.default_rng([seed, mixtures, len(kind)])
    states, features = rng.integers(2, 4), rng.integers(1, 5)
    X = with_parameters(states, mixtures, features, kind, spread=2)[0].sample(400, seed)[0]
    lengths = [None, [150, 1, 249]][seed % 2]
    options = {
        "n_iter": 4,
        "params": rng.choice(["stmcw", "mc", "tmw", "sm"] if mixtures else ["stmc", "mc", "st"]),
        "implementation": rng.choice(["log", "scaling"]),
        "algorithm": rng.choice(["viterbi", "map"]),
    }
    if seed >= 2:
        options |= {"transmat_prior": 2, "startprob_prior": 1.5, "means_prior": 0.3}
        options |= {"means_weight": 0.7, "covars_weight": 9}
    ours, theirs = unfitted(states, mixtures, kind, **options)
    for model in (ours, theirs):
        model.random_state = seed if seed % 3 else np.random.RandomState(seed)
        model.fit(X, lengths)
    assert_same_fit(ours, theirs)
    assert list(vars(ours)) == list(vars(theirs))
    assert_same_inference(ours, theirs, X, lengths)
    assert_allclose([ours.aic(X), ours.bic(X)], [theirs.aic(X), theirs.bic(X)])
    assert_allclose(ours.sample(5)[0], theirs.sample(5)[0], atol=1e-6)


@each_type
@pytest.mark.parametrize("means_weight", [0.7, np.array([[0.5], [2]])])
def test_priors_that_are_arrays(kind, means_weight):
    scatter = [0.1, 3] if kind in ("diag", "spherical") else [[3, 0.2], [0.2, 1]]
    options = {"startprob_prior": np.array([3, 0.5]), "transmat_prior": np.array([[9, 1], [0, 4]])}
    options |= {"means_prior": np.array([1, -2]), "covars_prior": np.array(scatter)}
    if np.ndim(means_weight) and kind in ("tied", "full"):
        options["params"] = "stm"  # hmmlearn's matrices would not be symmetric
    ours, theirs = with_parameters(2, 0, 2, kind, means_weight=means_weight, **options)
    X = ours.sample(90, 0)[0]
    assert_same_fit(ours.fit(X, [30, 60]), theirs.fit(X, [30, 60]), 1e-9)


@each_type
def test_an_ordinary_fit_takes_every_step_in_the_core(kind, monkeypatch):
    monkeypatch.setattr(_core.Hmm, "expect", None)
    assert with_parameters(2, 0, 1, kind, n_iter=3, tol=-np.inf)[0].fit(COLUMN).monitor_.iter == 3


@pytest.mark.parametrize("count", [40, 300, 1500, 4000])
def test_k_means_on_float32(count):
    X = np.random.default_rng(count).normal(size=(count, 3)).astype(np.float32)
    for seed in range(3):
        expected = KMeans(3, n_init=10, random_state=seed).fit(X).cluster_centers_
        assert_allclose(_k_means.k_means(X, 3, seed)[0], expected, atol=1e-5, strict=True)


@each_class
def test_given_means_leave_a_shared_generator_as_hmmlearn_does(mixtures):
    models = with_parameters(2, mixtures, 1, n_iter=1)
    for model in models:
        model.random_state = np.random.RandomState(0)
    assert len({model.fit(COLUMN).random_state.rand() for model in models}) == 1


@each_type
@each_class
@pytest.mark.parametrize(("count", "first"), [(0, None), (60, None), (9, -1)])
def test_samples_match(mixtures, kind, count, first):
    ours, theirs = with_parameters(4, mixtures, 3, kind)
    found, expected = ours.sample(count, 1, first), theirs.sample(count, 1, first)
    assert_allclose(found[0], expected[0], atol=1e-12, strict=True)
    assert_array_equal(found[1], expected[1], strict=True)


@each_class
@pytest.mark.parametrize("implementation", ["log", "scaling"])
class TestUnderflow:
    @pytest.mark.filterwarnings("ignore::facsfast.hmm.UnvisitedStateWarning")
    def test_a_path_returns_from_far_below(self, mixtures, implementation):
        chain = {"start": [1, 0], "transitions": [[0.5, 0.5], [0, 1]]}
        model = unit_model([0, 60], mixtures, **chain, implementation=implementation)
        X = [[0], [60], [0], [0], [0]]
        scores = [model.score(X), model.score_samples(X)[0], model.decode(X)[0]]
        assert_allclose([*scores, model.fit(X).monitor_.history[0]], -1807.37, atol=0.005)

    def test_a_frame_far_from_every_state(self, mixtures, implementation):
        model = unit_model([0, 1], mixtures, implementation=implementation)
        assert_allclose(model.score([[0], [50]]), -1203.25, atol=0.005)


@each_type
@each_class
class TestTooLittleData:
    def test_a_state_never_left_keeps_its_row(self, mixtures, kind):
        model = unit_model([0, 100], mixtures, kind).fit(np.vstack([COLUMN, [100]]))
        assert_allclose(model.transmat_, [[29 / 30, 1 / 30], [0.5, 0.5]])
        assert np.isfinite(model.score(COLUMN))

    def test_an_unvisited_state_stays_as_it_was(self, mixtures, kind):
        model = unit_model([0, 1000], mixtures, kind)
        before = copy.deepcopy(model)
        with pytest.warns(UnvisitedStateWarning, match=r"\[1\]"):
            model.fit(COLUMN)
        for name in FITTED[1 : 5 if mixtures else 3 if kind == "tied" else 4]:
            assert_array_equal(getattr(model, name)[1], getattr(before, name)[1], name)
        assert_allclose(model.means_[0], COLUMN.mean())
        assert np.isfinite(model.score(COLUMN))

    @pytest.mark.parametrize("steps", [1, 2, 20])
    def test_the_variance_floor_holds(self, mixtures, kind, steps):
        X = np.column_stack([COLUMN * (kind != "spherical"), np.full(30, 0.1)])
        options = {} if mixtures else {"covars_prior": 0}
        model = with_parameters(2, mixtures, 2, kind, n_iter=steps, tol=-np.inf, **options)[0]
        model.means_[..., 1] = 0.1
        model.means_[..., 0] *= kind != "spherical"
        covars = model.fit(X).covars_
        least = np.linalg.eigvalsh(covars) if kind in ("tied", "full") or not mixtures else covars
        assert least.min() >= 0.999 * model.min_covar
        assert model.score([[0, 1]]) > -1e4

    def test_zeros_stay_zero(self, mixtures, kind):
        model = with_parameters(3, mixtures, 1, kind, band=True, spread=0.3)[0]
        if mixtures:
            model.weights_[0] = [1, 0]
        before = copy.deepcopy(model)
        model.fit(COLUMN, [10, 20])
        for name in ("startprob_", "transmat_", "weights_")[: 3 if mixtures else 2]:
            assert_array_equal(getattr(model, name) == 0, getattr(before, name) == 0)
        assert np.isfinite(model.score(COLUMN))


def test_a_constant_column_from_the_default_start():
    model = GMMHMM(2, 2, random_state=0).fit(np.column_stack([COLUMN, np.ones(30)]))
    assert model.covars_.min() == model.min_covar


@pytest.mark.parametrize("kind", ["diag", "full", "tied"])
@pytest.mark.parametrize("constants", [0, 1])
@each_class
def test_the_floor_spares_a_feature_with_a_small_unit(mixtures, kind, constants):
    rng, states = np.random.default_rng(0), np.repeat(np.arange(20) % 2, 20)
    units = np.array([5, 1e-6] + [1] * constants)
    X = np.column_stack([rng.normal(size=400), rng.normal(6 * states), np.ones((400, constants))])
    options = {"n_mix": 1} if mixtures else {"covars_prior": 0}
    model = (GMMHMM if mixtures else GaussianHMM)(
        2, covariance_type=kind, init_params="stw", random_state=0, **options
    )
    owners = (2, 1) if mixtures else (2,)
    model.means_ = (X[[0, 20]] * units).reshape(*owners, -1)
    spread = units**2 if kind == "diag" else np.diag(units**2)
    model.covars_ = np.broadcast_to(spread, owners[: -1 if kind == "tied" else None] + spread.shape)
    assert (model.fit(X * units).predict(X * units) == states).mean() > 0.99


class WithItsOwnStep(GMMHMM):
    def _do_mstep(self, stats):
        super()._do_mstep(stats)


@pytest.mark.parametrize("make", [GMMHMM, WithItsOwnStep])
@pytest.mark.parametrize("seed", range(3))
def test_a_new_floor_does_not_end_the_fit(make, seed):
    rng, states = np.random.default_rng(0), np.repeat(np.arange(40) % 3, 25)
    X = np.column_stack([rng.normal(1.5 * states), (states == 0) * rng.exponential(size=1000)])
    gains = np.diff(make(3, random_state=seed, n_iter=200).fit(X).monitor_.history)
    assert gains.min() < -100
    assert abs(gains[-1]) < 0.01


def test_small_variances_that_are_real_are_not_floored():
    X = 1e-6 * with_parameters(2, 2, 2, spread=4)[0].sample(300, 0)[0]
    ours, theirs = (model.fit(X) for model in unfitted(2, 2, random_state=0))
    assert_allclose(ours.covars_, theirs.covars_, rtol=1e-6)


@pytest.mark.filterwarnings("ignore::facsfast.hmm.UnvisitedStateWarning")
def test_the_same_seed_gives_the_same_fit():
    first, second = (GMMHMM(2, 2, random_state=0).fit(np.vstack([COLUMN, [40]])) for _ in range(2))
    assert_same_fit(first, second, 0)


@each_class
def test_viterbi_ties(mixtures):
    assert unit_model([0, 0], mixtures).predict(COLUMN[:4]).tolist() == [1, 1, 1, 0]


def test_gmm_variance_is_about_the_old_mean_as_in_hmmlearn():
    assert_allclose(unit_model([0], 1, n_iter=1).fit([[9], [11]]).covars_, 101)


@each_type
def test_an_offset_costs_no_precision(kind):
    near, far = (
        unit_model([at - 1, at + 1], 0, kind).fit(COLUMN + at).covars_ for at in (0.0, 1e8)
    )
    assert_allclose(far, near, rtol=1e-5)


def test_a_full_covariance_can_be_fitted_about_a_fixed_mean():
    model = unit_model([0], 0, "full", params="c", covars_prior=0).fit([[9], [11]])
    assert_allclose(model.covars_, 101)


@each_class
@pytest.mark.parametrize("name", ["means_", "covars_", "transmat_"])
def test_a_change_in_place_takes_effect(mixtures, name):
    ours, theirs = with_parameters(3, mixtures, 1, "full")
    for model in (ours, theirs):
        model.score(COLUMN)
        model.sample(9)
        getattr(model, name)[0] = getattr(model, name)[1]
    assert_same_inference(ours, theirs, COLUMN)
    assert_allclose(ours.sample(30, 0)[0], theirs.sample(30, 0)[0])
    ours.transmat_[0] = 1
    with pytest.raises(ValueError, match="transmat_ rows must sum to 1"):
        ours.score(COLUMN)


@each_class
@pytest.mark.parametrize(
    "hook",
    [
        *("_compute_log_likelihood", "_compute_posteriors_log", "_decode_viterbi", "_check"),
        *("_accumulate_sufficient_statistics", "_initialize_sufficient_statistics", "_do_mstep"),
        *("_fit_log", "_score_log", "_init", "_generate_sample_from_state", "_estep_begin"),
        *("_do_estep", "_compute_lower_bound"),
    ],
)
def test_a_subclass_gets_its_overrides(mixtures, hook):
    models, calls = with_parameters(2, mixtures, 1, n_iter=2), []
    for model in models:
        parent = type(model)

        def override(self, *arguments, parent=parent, **options):
            calls.append(self)
            return getattr(parent, hook)(self, *arguments, **options)

        model.__class__ = type("Custom", (parent,), {hook: override})
        model.fit(COLUMN).score_samples(COLUMN)
        model.predict(COLUMN)
        model.sample(2)
    assert calls.count(models[0]) == calls.count(models[1]) > 0
    assert_same_fit(*models)


def test_an_override_may_edit_the_statistics():
    models = with_parameters(2, 0, 1, n_iter=2)
    for model in models:

        def doubled(stats, model=model):
            stats["obs**2"] *= 2
            type(model)._do_mstep(model, stats)

        model._do_mstep = doubled
        model.fit(COLUMN)
    assert_same_fit(*models)


@pytest.mark.parametrize("ours", [GaussianHMM, GMMHMM])
def test_signatures_cloning_and_pickling(ours):
    theirs = getattr(upstream, ours.__name__)
    for name in ("__init__", "fit", "decode", "sample"):
        own, their = (inspect.signature(getattr(c, name)).parameters for c in (ours, theirs))
        assert [(p.name, p.default) for p in own.values()] == [
            (p.name, p.default) for p in their.values()
        ]
    model = clone(ours(2, random_state=0)).fit(COLUMN)
    assert isinstance(model, theirs)
    assert model.score(COLUMN) == pickle.loads(pickle.dumps(model)).score(COLUMN)
    key = id(model)
    del model
    gc.collect()
    assert key not in _hmm_cache._PREPARED


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, ">f8", bool, object])
def test_types_layouts_and_read_only_frames(dtype):
    X = np.random.default_rng(0).integers(0, 9, (2, 40)).astype(dtype).T[::-2]
    X.flags.writeable = False
    ours, theirs = with_parameters(2, 2, 2)
    assert_same_inference(ours, theirs, X, np.array([5, 15], np.uint8))
    assert ours.score(X.tolist(), (5, 0, 15)) == ours.score(X, [5, 15])


def test_values_beyond_the_cores_range_go_to_hmmlearn():
    ours, theirs = with_parameters(2, 0, 1, n_iter=1)
    for model in (ours, theirs):
        model.covars_ = [[1e130], [2e130]]
    assert_same_inference(ours, theirs, 1e65 * COLUMN)
    assert_same_fit(ours.fit(1e65 * COLUMN), theirs.fit(1e65 * COLUMN))


@each_class
@pytest.mark.parametrize("method", ["fit", "score", "predict_proba", "decode"])
@pytest.mark.parametrize(
    ("X", "lengths", "message"),
    [
        ([0, 1], None, "2D array"),
        (np.zeros((0, 1)), None, "0 sample"),
        (np.zeros((4, 2)), None, "X has 2 features|got 2"),
        ([[0]] * 700 + [[np.nan]], None, "NaN"),
        ([[np.inf], [0]], None, "infinity"),
        ([[1j], [0]], None, "Complex"),
        ([[0], [1]], [1], "lengths"),
        ([[0], [1]], [3, -1], "lengths"),
        ([[0], [1]], [], "lengths"),
        ([[0], [1]], [1.5, 0.5], "integers"),
    ],
)
def test_bad_frames(mixtures, method, X, lengths, message):
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(unit_model([0, 1], mixtures), method)(X, lengths)


@pytest.mark.parametrize(
    ("name", "value"), [("means_", [[0], [np.nan]]), ("startprob_", [1.5, -0.5])]
)
def test_bad_parameters(name, value):
    model = unit_model([0, 1])
    setattr(model, name, value)
    with pytest.raises(ValueError, match=name):
        model.score(COLUMN)


@pytest.mark.parametrize("kind", ["diag", "full"])
@pytest.mark.parametrize("lengths", [None, [15] * 600])
def test_threads_do_not_change_results(kind, lengths):
    X = with_parameters(4, 2, 3, kind)[0].sample(9000, 0)[0]
    results = []
    for threads in (1, 3):
        facsfast.set_num_threads(threads)
        model = GMMHMM(4, 2, covariance_type=kind, n_iter=2, random_state=0).fit(X, lengths)
        results.append([model.covars_, model.score_samples(X, lengths), model.predict(X)])
    np.testing.assert_equal(*results)
