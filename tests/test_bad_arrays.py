"""Every array argument of every kernel, spoilt in each of the usual ways."""

import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import facsfast
from facsfast import GaussianMixtureHMM as Hmm

RNG = np.random.default_rng(0)
CAMERA = np.array([[60.0, 0, 20], [0, 60, 16], [0, 0, 1]])
HEAD = facsfast.Model.shipped().head
RIGID = HEAD.points[HEAD.rigid]
PLACED = RIGID + np.array([0, 0, 500])
SEEN = 60 * PLACED[:, :2] / PLACED[:, 2:] + CAMERA[:2, 2]
POSE = facsfast.orthogonal_iteration(RIGID, SEEN, CAMERA)
IMAGE, X, LABELS = RNG.random((32, 40)), RNG.normal(size=(12, 3)), np.arange(12.0) % 2
RBF, SVM, HMM = facsfast.Rbf(X, X), facsfast.Svm.fit(X, LABELS), Hmm.from_data(X, states=2)
SEQUENCES = {"X": X, "lengths": np.array([5, 7])}


def attributes(model, *names):
    return {name: getattr(model, name) for name in names}


def flowed(points=RIGID, modes=RIGID[None] / 50, image=IMAGE, seen=SEEN):
    flow = facsfast.FlexibleFlow(points, modes, range(8))
    flow.start(image, seen)
    return flow.follow(IMAGE)[0]


# Each gives an array that depends on all its arguments.
CALLS = {
    "GaborBank": (
        lambda wavelengths: facsfast.GaborBank(IMAGE.shape, wavelengths).energy(IMAGE),
        {"wavelengths": np.array([4.0, 8.0])},
    ),
    "GaborBank.energy": (facsfast.GaborBank(IMAGE.shape, [4]).energy, {"image": IMAGE}),
    "ParticleFilter": (
        lambda **given: facsfast.ParticleFilter(**given).step(SEEN).matrix,
        {"points_3d": RIGID, "camera_matrix": CAMERA},
    ),
    "ParticleFilter.step": (
        lambda points_2d, out=None: (
            facsfast.ParticleFilter(RIGID, CAMERA).step(points_2d, out).matrix
        ),
        {"points_2d": SEEN},
    ),
    "ImageParticleFilter": (
        lambda **given: facsfast.ImageParticleFilter(**given).step_points(SEEN, np.eye(2)).matrix,
        {"points_3d": RIGID, "camera_matrix": CAMERA},
    ),
    "ImageParticleFilter.step_points": (
        lambda **given: facsfast.ImageParticleFilter(RIGID, CAMERA).step_points(**given).matrix,
        {"points_2d": SEEN, "covariances": np.tile(np.eye(2), (len(SEEN), 1, 1))},
    ),
    "ImageParticleFilter.step": (
        lambda maps: facsfast.ImageParticleFilter(RIGID, CAMERA).step(maps).matrix,
        {"maps": RNG.random((len(RIGID), 6, 7))},
    ),
    "FlexibleFlow": (flowed, {"points": RIGID, "modes": RNG.normal(size=(2, *RIGID.shape))}),
    "FlexibleFlow.start": (
        lambda image, points: flowed(image=image, seen=points),
        {"image": IMAGE, "points": SEEN},
    ),
    "SnowDetector.responses": (
        lambda image: facsfast.SnowDetector.shipped().responses(image, 32).values,
        {"image": IMAGE},
    ),
    "orthogonal_iteration": (
        lambda out=None, **given: facsfast.orthogonal_iteration(**given, out=out).matrix,
        {"points_3d": RIGID, "points_2d": SEEN, "camera_matrix": CAMERA},
    ),
    "fit_head": (
        lambda out=None, **given: facsfast.fit_head(HEAD, **given, out=out),
        {"views": SEEN[None], "camera_matrix": CAMERA},
    ),
    "FrontalWarp": (
        lambda **given: facsfast.FrontalWarp(HEAD)(pose=POSE, **given)[0],
        {"image": IMAGE, "camera_matrix": CAMERA, "shape": HEAD.points, "points_2d": SEEN},
    ),
    "align_2d": (
        facsfast.align_2d,
        {
            "image": IMAGE,
            "right_eye": np.array([10.0, 9]),
            "left_eye": np.array([30.0, 9]),
            "mouth": np.array([20.0, 25]),
        },
    ),
    "normalize": (facsfast.normalize, {"image": IMAGE, "neutral": IMAGE**2}),
    "difference_image": (facsfast.difference_image, {"image": IMAGE, "neutral": IMAGE**2}),
    "remap": (facsfast.remap, {"image": IMAGE, "xs": 40 * IMAGE, "ys": 32 * IMAGE[::-1]}),
    "Rbf": (lambda **given: facsfast.Rbf(**given)(X), {"centres": X, "values": X**2}),
    "Rbf call": (RBF, {"queries": X}),
    "Svm": (
        lambda **given: facsfast.Svm(**given).decision_function(X),
        attributes(SVM, "vectors", "coefficients", "intercepts"),
    ),
    "Svm.fit": (lambda **given: facsfast.Svm.fit(**given).intercepts, {"X": X, "y": LABELS}),
    "Svm.decision_function": (SVM.decision_function, {"X": X}),
    "Hmm": (
        lambda **given: Hmm(**given).posteriors(X),
        attributes(HMM, "start", "transitions", "weights", "means", "variances"),
    ),
    "Hmm.from_data": (lambda **given: Hmm.from_data(**given, states=2).means, SEQUENCES),
    "Hmm.fit": (lambda **given: HMM.fit(**given, iterations=2).means, SEQUENCES),
    "Hmm.score": (HMM.score, SEQUENCES),
    "Hmm.score_sequences": (HMM.score_sequences, SEQUENCES),
    "Hmm.posteriors": (HMM.posteriors, SEQUENCES),
    "Hmm.viterbi": (lambda out=None, **given: HMM.viterbi(**given, out=out)[1], SEQUENCES),
    "Hmm.filter": (
        lambda out=None, **given: HMM.filter().step(**given, out=out),
        {"observation": X[0]},
    ),
}
ARGUMENTS = [(call, name) for call, (_, given) in CALLS.items() for name in given]


def with_middle(value):
    def spoil(array):
        spoilt = array.astype(float)
        spoilt.flat[spoilt.size // 2] = value
        return spoilt

    return spoil


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


NEVER_RIGHT = {
    "all infinite": lambda array: np.full(array.shape, np.inf),
    "complex": lambda array: array + 1j,
    "text": lambda array: np.full(array.shape, "a"),
    "ragged": lambda array: [[1.0], [1.0, 2.0]],
    "a dict": lambda array: {},
}
# NaN may mark a missing value, a warp reads only some pixels, and some arguments take any shape.
SELDOM_RIGHT = {
    "infinity": with_middle(np.inf),
    "NaN": with_middle(np.nan),
    "all NaN": lambda array: array * np.nan,
    "huge": with_middle(1e308),
    "no rows": lambda array: array[:0],
    "no columns": lambda array: array[..., :0],
    "a row short": lambda array: array[1:],
    "a column short": lambda array: array[..., 1:],
    "more axes": lambda array: array[None, None, ..., None],
    "a scalar": lambda array: array.flat[0],
}
HARMLESS = {
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder()),
    "strided": lambda array: np.stack([array[::-1]] * 2, -1)[::-1, ..., 0],
    "a list": np.ndarray.tolist,
}


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize(("call", "name"), ARGUMENTS)
def test_a_bad_array_is_named_and_never_gives_nan(call, name):
    function, given = CALLS[call]
    faults = []
    for kind, spoil in (NEVER_RIGHT | SELDOM_RIGHT).items():
        try:
            result = function(**given | {name: spoil(given[name])})
        except (ValueError, TypeError) as error:
            # When two arrays do not fit each other, either may be blamed.
            mismatch = kind not in NEVER_RIGHT and re.search(
                "shape|same|as many|one per|sum to the number", str(error)
            )
            if name not in str(error) and not mismatch and kind != "huge":
                faults.append(f"{kind}: {error}")
        else:
            if kind in NEVER_RIGHT or not np.isfinite(result).all():
                faults.append(f"{kind}: accepted")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("call", "name"), ARGUMENTS)
def test_how_an_array_is_stored_does_not_matter(call, name):
    function, given = CALLS[call]
    for kind, store in HARMLESS.items():
        assert_array_equal(function(**given | {name: store(given[name])}), function(**given), kind)


@pytest.mark.parametrize(
    "call", [call for call in CALLS if "out" in inspect.signature(CALLS[call][0]).parameters]
)
def test_out_is_filled_or_refused_untouched(call):
    function, given = CALLS[call]
    expected = function(**given)
    out = np.zeros_like(expected)
    assert function(**given, out=out) is out
    assert_array_equal(out, expected)
    zeros = np.zeros_like(expected)
    wrong = [
        zeros[1:],
        zeros[None],
        zeros.astype(np.float16),
        *(f(zeros) for f in HARMLESS.values()),
    ]
    for out in wrong:
        with pytest.raises((ValueError, TypeError), match=r"\bout\b"):
            function(**given, out=out)
        assert not np.any(out)
