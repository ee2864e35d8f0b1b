import pickle
from concurrent.futures import ThreadPoolExecutor

import hmm_reference as reference
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facsfast
import facsfast.hmm
from facsfast.hmm import PARAMETER_GROUPS, GaussianMixtureHMM, UnvisitedStateWarning

SIZES = [(1, 1, 1), (2, 3, 1), (4, 2, 2), (5, 3, 7), (8, 1, 4), (9, 2, 5), (17, 3, 3)]
COLUMN = np.random.default_rng(0).normal(size=(30, 1))


def random_model(states, mixtures, features, variance=1.0, sparse=False):
    rng = np.random.default_rng(states)
    start, transitions = rng.dirichlet(np.ones(states)), rng.uniform(0.1, 1, (states, states))
    weights = rng.uniform(0.1, 1, (states, mixtures))
    if sparse:
        start, transitions = np.eye(states)[0], np.triu(np.tril(transitions, 1))
        weights[:, 1::2] = 0
    shape = (states, mixtures, features)
    return GaussianMixtureHMM(
        start,
        transitions / transitions.sum(axis=1, keepdims=True),
        weights / weights.sum(axis=1, keepdims=True),
        rng.normal(size=shape),
        variance * rng.uniform(0.5, 2, shape),
    )


def random_frames(count, features):
    return np.random.default_rng(count).normal(size=(count, features))


def unit_model(means, start=None, transitions=None):
    n = len(means)
    return GaussianMixtureHMM(
        np.full(n, 1 / n) if start is None else start,
        np.full((n, n), 1 / n) if transitions is None else transitions,
        np.ones((n, 1)),
        np.reshape(means, (n, 1, 1)),
        np.ones((n, 1, 1)),
    )


def arrays(model):
    return {group: getattr(model, group) for group in PARAMETER_GROUPS}


def every_score(model, X):
    stream = model.filter()
    for frame in X:
        stream.step(frame)
    trained = model.fit(X, iterations=1, update=[])
    return [model.score(X), *model.score_sequences(X), stream.log_likelihood, *trained.history]


@pytest.mark.usefixtures("instruction_set")
class TestAgainstNumPy:
    # Narrow Gaussians on a left-to-right chain put live paths thousands of nats apart.
    @pytest.mark.parametrize(("variance", "sparse"), [(1, False), (1e-3, True)])
    @pytest.mark.parametrize("size", SIZES)
    def test_inference(self, size, variance, sparse):
        model, lengths = random_model(*size, variance, sparse), [1, 2, 37, 8]
        X = random_frames(sum(lengths), size[2])
        parts = np.split(X, np.cumsum(lengths)[:-1])
        scores = [reference.score(model, part) for part in parts]
        assert_allclose(model.score_sequences(X, lengths), scores, rtol=1e-12)
        assert_allclose(model.score(X, lengths), sum(scores), rtol=1e-12)
        expected = np.concatenate([reference.posteriors(model, part) for part in parts])
        assert_allclose(model.posteriors(X, lengths), expected, atol=1e-9)
        best, paths = zip(*(reference.viterbi(model, part) for part in parts), strict=True)
        probability, path = model.viterbi(X, lengths)
        assert_allclose(probability, sum(best), rtol=1e-12)
        assert_array_equal(path, np.concatenate(paths))

    @pytest.mark.parametrize("size", SIZES)
    def test_baum_welch(self, size):
        model, lengths = random_model(*size), [1, 300, 37, 2]
        X = random_frames(sum(lengths), size[2])
        trained = model.fit(X, lengths, iterations=1)
        expected = reference.baum_welch(model, np.split(X, np.cumsum(lengths)[:-1]))
        for group, values in arrays(trained).items():
            assert_allclose(values, expected[group], rtol=1e-8, atol=1e-11, err_msg=group)

    def test_emissions_are_exact_to_rounding(self):
        model, X = random_model(1, 2, 1), np.linspace(-2, 2, 2001)[:, None]
        expected = reference.log_sum(reference.log_components(model, X), axis=2)[:, 0]
        assert_allclose(model.score_sequences(X, [1] * len(X)), expected, rtol=3e-15)

    def test_a_sequence_of_several_blocks(self):
        model, X = random_model(9, 3, 2), random_frames(1201, 2)
        assert_allclose(model.posteriors(X), reference.posteriors(model, X), atol=1e-9)
        probability, path = reference.viterbi(model, X)
        assert_allclose(model.viterbi(X)[0], probability, rtol=1e-12)
        assert_array_equal(model.viterbi(X)[1], path)
        trained = model.fit(X, iterations=1)
        assert_allclose(trained.history[0], reference.score(model, X), rtol=1e-12)
        for group, values in reference.baum_welch(model, [X]).items():
            assert_allclose(getattr(trained, group), values, atol=1e-8, err_msg=group)

    @pytest.mark.parametrize(("variance", "sparse"), [(1, False), (1e-3, True)])
    @pytest.mark.parametrize("size", SIZES)
    def test_filter(self, size, variance, sparse):
        model, X = random_model(*size, variance, sparse), random_frames(40, size[2])
        fractions = np.random.default_rng(1).choice([1, 0.5, 0.13], len(X))
        alpha = reference.lattice(model, X, fractions)[0]
        smoothed = reference.posteriors(model, X, fractions)
        stream = model.filter()
        stream.step(X[5], 0.3)
        stream.reset()
        assert stream.log_likelihood == 0
        filtered, ahead, scores = [], [], []
        for t, frame in enumerate(X):
            filtered.append(stream.step(frame, fractions[t]))
            ahead.append(stream.smoothed(X[t + 1 :], fractions[t + 1 :]))
            scores.append(stream.log_likelihood)
        assert_allclose(filtered, reference.shares(alpha), atol=1e-9)
        assert_allclose(ahead, smoothed, atol=1e-9)
        assert_allclose(scores, reference.log_sum(alpha, axis=1), rtol=1e-12)


@pytest.mark.usefixtures("instruction_set")
class TestHardCases:
    @pytest.mark.filterwarnings("ignore::facsfast.hmm.UnvisitedStateWarning")
    def test_a_path_returns_from_far_below_underflow(self):
        model = unit_model([0, 60], [1, 0], [[0.5, 0.5], [0, 1]])
        X = np.array([[0], [60], [0], [0], [0]])
        assert_allclose([*every_score(model, X), model.viterbi(X)[0]], -1807.37, atol=0.005)
        assert_allclose(model.posteriors(X), [[1, 0]] * 5, atol=1e-12)
        stream = model.filter()
        stream.step(X[0])
        assert_allclose(stream.step(X[1]), [0, 1], atol=1e-12)
        assert_allclose(stream.smoothed(X[2:]), [1, 0], atol=1e-12)

    def test_a_frame_far_from_every_state(self):
        assert_allclose(every_score(unit_model([0, 1]), [[0], [50]]), -1203.25, atol=0.005)

    @pytest.mark.parametrize("outlier", [1e9, 1e13, -1e50])
    def test_frames_after_an_outlier_keep_their_precision(self, outlier):
        model = unit_model([0, 1], [1, 0], [[0.7, 0.3], [0.4, 0.6]])
        calm, wild = (np.vstack([[first], COLUMN]) for first in (0, outlier))
        assert_allclose(model.posteriors(wild), model.posteriors(calm), atol=1e-12)
        assert_array_equal(model.viterbi(wild)[1], model.viterbi(calm)[1])
        assert_allclose(model.posteriors(wild[::-1]).sum(axis=1), 1)
        stream = model.filter()
        stream.step(wild[0], 0.3)
        assert_allclose(stream.smoothed(COLUMN), [1, 0])
        assert_allclose(stream.smoothed(wild, 0.3).sum(), 1)

    def test_a_subnormal_transition_counts(self):
        model = unit_model([0, 60], [1, 0], [[1, 1e-320], [0, 1]])
        assert_allclose(every_score(model, [[0], [60]]), np.log(1e-320) - np.log(2 * np.pi))

    def test_a_state_never_left_keeps_its_row(self):
        trained = unit_model([0, 100]).fit(np.vstack([COLUMN, [100]]))
        assert_allclose(trained.transitions, [[29 / 30, 1 / 30], [0.5, 0.5]])

    def test_an_unvisited_state_stays_as_it_was(self):
        model = unit_model([0, 1000])
        with pytest.warns(UnvisitedStateWarning, match=r"\[1\]"):
            trained = model.fit(COLUMN)
        for group in ("transitions", "weights", "means", "variances"):
            assert_array_equal(getattr(trained, group)[1], getattr(model, group)[1])
        assert_allclose(trained.means[0], COLUMN.mean())

    @pytest.mark.parametrize("iterations", [1, 2, 20])
    @pytest.mark.parametrize(("floor", "least"), [(None, 1e-6), (0.01, 0.01), ([1e-3, 2], 2)])
    def test_the_variance_floor_holds(self, iterations, floor, least):
        X = np.column_stack([COLUMN, np.full(30, 0.1)])
        model = GaussianMixtureHMM.from_data(X, states=2, mixtures=2)
        trained = model.fit(X, iterations=iterations, variance_floor=floor)
        assert_array_equal(trained.variances[..., 1], least)

    def test_the_same_seed_gives_the_same_fit(self):
        X = np.vstack([COLUMN, [40]])
        first, second = (
            GaussianMixtureHMM.from_data(X, states=2, mixtures=2, seed=0).fit(X) for _ in range(2)
        )
        np.testing.assert_equal(arrays(first), arrays(second))

    def test_viterbi_ties(self):
        assert unit_model([0, 0]).viterbi(COLUMN[:4])[1].tolist() == [1, 1, 1, 0]
        assert unit_model([0] * 9).viterbi(COLUMN[:4])[1].tolist() == [8, 8, 8, 0]

    def test_zeros_stay_zero(self):
        model = random_model(3, 2, 1, sparse=True)
        trained = model.fit(COLUMN, [10, 20], iterations=3)
        for group in ("start", "transitions", "weights"):
            assert_array_equal(getattr(trained, group) == 0, getattr(model, group) == 0)

    @pytest.mark.parametrize("offset", [0, 1e9])
    def test_variance_is_about_the_new_mean(self, offset):
        model, X = unit_model([offset]), np.array([[9], [11]]) + offset
        assert_allclose(model.fit(X, iterations=1).variances, 1)
        assert_allclose(model.fit(X, iterations=1, update=["variances"]).variances, 101)


@pytest.mark.parametrize("group", PARAMETER_GROUPS)
def test_only_chosen_groups_change(group):
    model = random_model(3, 2, 1)
    before, after = arrays(model), arrays(model.fit(COLUMN, iterations=2, update=[group]))
    assert [name for name in before if not np.array_equal(before[name], after[name])] == [group]


@pytest.mark.parametrize("topology", ["ergodic", "left-to-right"])
def test_training_recovers_a_model(topology):
    rng = np.random.default_rng(2)
    durations = rng.integers(3, 9, (40, 3))
    path = np.repeat(np.tile([0, 1, 2], 40), durations.ravel())
    X, lengths = 5.0 * path[:, None] + rng.normal(size=(len(path), 2)), durations.sum(axis=1)
    model = GaussianMixtureHMM.from_data(X, lengths, states=3, topology=topology)
    assert (model.transitions > 0).sum() == (9 if topology == "ergodic" else 5)
    trained = model.fit(X, lengths)
    assert_allclose(np.sort(trained.means[:, 0], axis=0), [[0, 0], [5, 5], [10, 10]], atol=0.2)
    assert 2 < len(trained.history) < 50
    assert np.diff(trained.history).min() > -1e-9
    assert trained.history[0] == model.score(X, lengths)
    assert trained.history[-1] == trained.score(X, lengths)
    assert len(model.fit(X, lengths, iterations=60, tolerance=None).history) == 61


@pytest.mark.parametrize("topology", ["ergodic", "left-to-right"])
@pytest.mark.parametrize("X", [[[1.0]], np.zeros((5, 2)), COLUMN[:3]])
def test_starts_from_fewer_frames_than_components(X, topology):
    model = GaussianMixtureHMM.from_data(X, states=4, mixtures=3, topology=topology)
    assert np.isfinite(model.score(X))


def test_threads_do_not_change_results(instruction_set):
    model, X, lengths = random_model(5, 3, 3), random_frames(9000, 3), [15] * 600
    results = []
    for threads in (1, 3):
        facsfast.set_num_threads(threads)
        trained = model.fit(X, lengths, iterations=2)
        inferred = [model.posteriors(X, lengths), model.viterbi(X, lengths)]
        results.append([arrays(trained), trained.history, *inferred])
    np.testing.assert_equal(*results)


def test_a_filter_survives_changes_of_instruction_set(instruction_set):
    model, X = random_model(5, 3, 2), random_frames(12, 2)
    stream, sets = model.filter(), facsfast.supported_instruction_sets()
    for t, frame in enumerate(X):
        facsfast.set_instruction_set(sets[t % len(sets)])
        stream.step(frame)
    assert_allclose(stream.log_likelihood, reference.score(model, X), rtol=1e-12)


def test_a_shared_filter_loses_no_step():
    model = random_model(4, 2, 1)
    stream = model.filter()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [stream.step([0.5]) for _ in range(500)], range(4)))
    assert_allclose(stream.log_likelihood, model.score(np.full((2000, 1), 0.5)), rtol=1e-12)


def test_strides_types_and_out():
    model = random_model(3, 2, 2)
    X = np.random.default_rng(0).integers(0, 3, (2, 11), np.uint8).T
    probabilities, path = np.empty((11, 3)), np.empty(11, np.int64)
    assert model.posteriors(X, out=probabilities) is probabilities
    assert model.viterbi(X, out=path)[1] is path
    assert_allclose(probabilities, reference.posteriors(model, X), atol=1e-12)
    with pytest.raises(ValueError, match="out must have shape"):
        model.posteriors(X, out=np.empty((11, 2)))


def test_is_immutable_and_pickles():
    model = random_model(2, 2, 1).fit(COLUMN, iterations=2)
    assert not any(values.flags.writeable for values in arrays(model).values())
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.score(COLUMN), copy.history) == (model.score(COLUMN), model.history)


@pytest.mark.parametrize(
    ("group", "values"),
    [
        ("start", [0.5, 0.6]),
        ("start", [1.5, -0.5]),
        ("transitions", [[1, 0], [0, 0]]),
        ("transitions", [[1, 0]]),
        ("weights", [[1], [np.nan]]),
        ("means", [[[0]], [[np.inf]]]),
        ("means", [[0], [1]]),
        ("variances", [[[1]], [[0]]]),
        ("variances", [[[1]], [[np.nan]]]),
    ],
)
def test_bad_parameters(group, values):
    with pytest.raises(ValueError, match=group):
        GaussianMixtureHMM(**arrays(unit_model([0, 1])) | {group: values})


@pytest.mark.parametrize("method", ["score", "posteriors", "viterbi", "fit", "from_data"])
@pytest.mark.parametrize(
    ("X", "lengths", "message"),
    [
        ([0, 1], None, "X must have shape"),
        (np.zeros((0, 1)), None, "empty"),
        ([[np.nan]] + [[0]] * 16, None, "NaN"),
        ([[1e200]], None, "beyond 1e50"),
        ([[0], [1]], [1], "lengths"),
        ([[0], [1]], [2, 0], "lengths"),
        ([[0], [1]], [3, -1], "lengths"),
        ([[0], [1]], [], "lengths"),
        ([[0], [1]], [1.5, 0.5], "lengths"),
    ],
)
def test_bad_observations(method, X, lengths, message):
    extra = {"states": 2} if method == "from_data" else {}
    with pytest.raises((ValueError, TypeError), match=message):
        getattr(unit_model([0, 1]), method)(X, lengths, **extra)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("iterations", 0),
        ("tolerance", np.nan),
        ("update", "means"),
        ("variance_floor", 0),
        ("variance_floor", [1, 1]),
    ],
)
def test_bad_training_options(name, value):
    with pytest.raises(ValueError, match=name):
        unit_model([0, 1]).fit(COLUMN, **{name: value})


def test_a_refused_frame_leaves_the_filter_as_it_was():
    model = unit_model([0, 1])
    stream = model.filter()
    with pytest.raises(ValueError, match="take a step"):
        stream.smoothed(COLUMN)
    stream.step([0])
    for observation, fraction in [([np.nan], 1), ([0, 1], 1), ([0], 0), ([0], 2), ([0], np.nan)]:
        with pytest.raises(ValueError, match=r"observation|fraction"):
            stream.step(observation, fraction)
    with pytest.raises(ValueError, match="fractions"):
        stream.smoothed(COLUMN, [1, 1])
    stream.step([1])
    assert_allclose(stream.log_likelihood, model.score([[0], [1]]))
