"""The drop-in HMM classes against hmmlearn, and the native model against compiled dynamax."""

import copy
from functools import partial

import numpy as np
import pytest
from hmmlearn import hmm as upstream
from machine import Work
from numpy.testing import assert_allclose

from facsfast import compat
from facsfast.hmm import GaussianMixtureHMM

STATES, MIXTURES, SEQUENCES, FRAMES, STEPS = 5, 3, 368, 15, 10
LENGTHS = [FRAMES] * SEQUENCES


def parameters(states, mixtures, features, kind="diag", band=False):
    """Attributes of a GMMHMM, or with no mixtures of a GaussianHMM, whose states overlap."""
    rng = np.random.default_rng(states * features)
    shape = (states, mixtures) if mixtures else (states,)
    start, moves = np.full(states, 1 / states), rng.random((states, states))
    moves += states * np.eye(states)
    if band:
        start, moves = np.eye(states)[0], 25 * np.eye(states) + np.eye(states, k=1)
    if kind in ("diag", "spherical"):
        covars = rng.uniform(0.5, 2, shape + (features,) * (kind == "diag"))
    else:
        roots = rng.normal(size=(*(shape if kind == "full" else shape[:-1]), features, features))
        covars = roots @ roots.mT / features + 0.5 * np.eye(features)
    return {
        "n_features": features,
        "startprob_": start,
        "transmat_": moves / moves.sum(axis=1, keepdims=True),
        "means_": rng.normal(size=(*shape, features)) * 4 / features**0.5,
        "covars_": covars,
    } | ({"weights_": np.full(shape, 1 / mixtures)} if mixtures else {})


def make(package, states, mixtures, features, kind="diag", band=False, **options):
    """A model with those parameters, unless `init_params` says to find its own."""
    options = {"init_params": "", "random_state": 0, "n_iter": STEPS, "tol": -np.inf} | options
    if mixtures:
        model = package.GMMHMM(states, mixtures, covariance_type=kind, **options)
    else:
        model = package.GaussianHMM(states, kind, **options)
    if not options["init_params"]:
        for name, value in parameters(states, mixtures, features, kind, band).items():
            setattr(model, name, value)
    return model


def frames(count, *model):
    return make(compat, *model).sample(count)[0]


def race_hmmlearn(race, job, model, call, options=None, **targets):
    """`call(model)` gives arrays or numbers. hmmlearn runs both of its implementations."""

    def contender(package, implementation):
        made = make(package, *model, implementation=implementation, **options or {})
        return partial(call, made)

    def agree(ours, theirs):
        for own, their in zip(ours, theirs, strict=True):
            assert_allclose(own, their, rtol=1e-4, atol=1e-5)

    names = targets.pop("implementations", ("log", "scaling"))
    peers = {f"hmmlearn, {name}": contender(upstream, name) for name in names}
    race(job, contender(compat, "log"), peers, agree, **targets)


def fit(model, X, lengths):
    fitted = copy.deepcopy(model).fit(X, lengths)
    return fitted.monitor_.history, fitted.transmat_, fitted.means_, fitted.covars_


def work(count, features, passes, moments=False):
    """For each component, 3 operations a feature and 18 for its exponential, and 4 a feature for
    its moments; for each pass, a product with the transitions."""
    component = 3 * features + 18 + moments * 4 * features
    return Work(float64=count * (STATES * MIXTURES * component + passes * STATES * (STATES + 3)))


def em_work(features):
    return work(STEPS * SEQUENCES * FRAMES, features, 3, moments=True)


@pytest.mark.parametrize("start", ["given parameters", "k-means"])
@pytest.mark.parametrize(("features", "floor"), [(3, 30), (100, 15)])
def test_fit(race, features, floor, start):
    model = (STATES, MIXTURES, features)
    race_hmmlearn(
        race,
        f"GMMHMM.fit, 368 x 15 frames, {features} features, from {start}",
        model,
        partial(fit, X=frames(SEQUENCES * FRAMES, *model), lengths=LENGTHS),
        {"init_params": "stmcw" if start == "k-means" else ""},
        implementations=["scaling"],
        floor=floor,
        work=em_work(features),
    )


def test_score_samples(race):
    model = (STATES, MIXTURES, 3)
    X = frames(99_000, *model)
    job = "GMMHMM.score_samples, 99,000 frames"
    race_hmmlearn(
        race, job, model, lambda m: m.score_samples(X), floor=8, large=True, work=work(len(X), 3, 2)
    )


def test_score(race):
    model = (STATES, MIXTURES, 3)
    X = frames(FRAMES, *model)
    job = "GMMHMM.score, 15 frames"
    race_hmmlearn(race, job, model, lambda m: [m.score(X)], floor=10, work=work(FRAMES, 3, 1))


def native_and_dynamax(features):
    """Our model; then theirs, its parameters and their properties."""
    from dynamax.hidden_markov_model import DiagonalGaussianMixtureHMM
    from jax import numpy as jnp

    given = parameters(STATES, MIXTURES, features)
    arrays = [given[name] for name in ("startprob_", "transmat_", "weights_", "means_", "covars_")]
    theirs = DiagonalGaussianMixtureHMM(STATES, MIXTURES, features)
    start, transitions, weights, means, variances = map(jnp.float32, arrays)
    state = theirs.initialize(
        initial_probs=start,
        transition_matrix=transitions,
        emission_weights=weights,
        emission_means=means,
        emission_scale_diags=variances**0.5,
    )
    return GaussianMixtureHMM(*arrays), theirs, *state


@pytest.mark.parametrize(("features", "floor"), [(3, 4), (100, 8)])
def test_native_em(race, features, floor):
    import jax

    ours, theirs, start, properties = native_and_dynamax(features)
    X = frames(SEQUENCES * FRAMES, STATES, MIXTURES, features)
    batch = jax.numpy.float32(X.reshape(SEQUENCES, FRAMES, features))
    train = jax.jit(lambda p, x: theirs.fit_em(p, properties, x, num_iters=STEPS, verbose=False)[0])
    jax.block_until_ready(train(start, batch))
    race(
        f"Native EM, 10 steps, 368 x 15 frames, {features} features",
        lambda: ours.fit(X, LENGTHS, iterations=STEPS, tolerance=None),
        {"dynamax": lambda: jax.block_until_ready(train(start, batch))},
        # dynamax always has a prior, which moves its estimates a little.
        lambda own, their: assert_allclose(own.means, their.emissions.means, atol=0.15),
        floor=floor,
        work=em_work(features),
    )


def test_native_posteriors(race):
    import jax

    ours, theirs, start, _ = native_and_dynamax(3)
    X = frames(99_000, STATES, MIXTURES, 3)
    single = jax.numpy.float32(X)
    smooth = jax.jit(lambda p, x: theirs.smoother(p, x).smoothed_probs)
    smooth(start, single).block_until_ready()
    race(
        "Native posteriors, 99,000 frames",
        lambda: ours.posteriors(X),
        {"dynamax": lambda: smooth(start, single).block_until_ready()},
        partial(assert_allclose, atol=1e-3),
        floor=5,
        large=True,
        work=work(len(X), 3, 2),
    )


@pytest.mark.parametrize("lengths", [None, [15] * 4000], ids=["one sequence", "many"])
def test_two_threads_in_training(race, lengths):
    model = (8, 0, 20, "diag")
    call = partial(fit, X=frames(60_000, *model), lengths=lengths)
    job = f"GaussianHMM.fit, 60,000 frames in {len(lengths or [0]):,}"
    race_hmmlearn(race, job, model, call, {"n_iter": 5}, implementations=["scaling"], large=True)


# States, mixtures, features, covariance, left to right; frames; frames of a sequence.
SWEEP = [
    ((2, 0, 1, "diag", False), 50_000, 50_000),
    ((3, 0, 2, "spherical", False), 30_000, 3),
    ((64, 0, 2, "diag", False), 3_000, 3_000),
    ((61, 0, 3, "diag", True), 3_000, 3_000),
    ((13, 0, 13, "tied", False), 5_000, 250),
    ((3, 0, 131, "full", False), 2_000, 2_000),
    ((4, 5, 7, "full", False), 5_000, 500),
    ((2, 2, 300, "diag", False), 2_000, 2_000),
    ((3, 2, 2, "tied", False), 60, 60),
    ((4, 0, 200, "tied", False), 1_000, 1_000),
]


@pytest.mark.parametrize("method", ["fit", "score", "predict_proba", "viterbi", "map", "sample"])
@pytest.mark.parametrize(("model", "count", "length"), SWEEP, ids=str)
def test_sweep(race, model, count, length, method):
    X, lengths = frames(count, *model), [length] * (count // length)
    calls = {
        "fit": partial(fit, X=X, lengths=lengths),
        "score": lambda m: [m.score(X, lengths)],
        "predict_proba": lambda m: [m.predict_proba(X, lengths)],
        "viterbi": lambda m: m.decode(X, lengths),
        "map": lambda m: m.decode(X[: 300 * length], lengths[:300], "map"),
        "sample": lambda m: m.sample(20),
    }
    states, mixtures, features, kind, band = model
    job = f"{'GMMHMM' if mixtures else 'GaussianHMM'} {method}, {states} states"
    job += f"{' in a row' * band}, {features} {kind}, {len(lengths):,} x {length:,}"
    # On a long left-to-right chain, hmmlearn's scaled pass is wrong.
    race_hmmlearn(
        race,
        job,
        model,
        calls[method],
        {"n_iter": 2},
        implementations=["log" if band else "scaling"],
    )


@pytest.mark.parametrize("count", [100, 1_000])
@pytest.mark.parametrize("kind", ["diag", "full"])
def test_short_fit(race, kind, count):
    model = (2, 0, 2, kind)
    call = partial(fit, X=frames(count, *model), lengths=None)
    race_hmmlearn(race, f"GaussianHMM.fit, 2 states, 2 {kind}, {count:,} frames", model, call)


# Whole numbers tie in k-means, and float32 comes near to it.
@pytest.mark.parametrize(
    ("states", "features", "count", "dtype"),
    [
        (2, 1, 10_000, "f8"),
        (32, 4, 3_000, "f8"),
        (6, 60, 10_000, "f8"),
        (4, 3, 10_000, "f4"),
        (3, 2, 300, "f4"),
        (3, 2, 300, "i8"),
    ],
)
def test_fit_from_k_means(race, states, features, count, dtype):
    model = (states, 0, features)
    call = partial(fit, X=frames(count, *model).astype(dtype), lengths=None)
    job = f"GaussianHMM.fit from k-means, {states} states, {count:,} x {features} {np.dtype(dtype)}"
    race_hmmlearn(race, job, model, call, {"init_params": "stmc"})


@pytest.mark.parametrize("method", ["fit", "score_samples", "decode"])
def test_growth(growth, method):
    model = (STATES, MIXTURES, 3, "full")
    X = frames(30_000, *model)

    def sized(factor):
        return partial(getattr(make(compat, *model, n_iter=2), method), np.tile(X, (factor, 1)))

    growth(f"GMMHMM.{method}, 30,000 frames", sized, time=10, memory=10)
