"""Each of the report's methods, against a reference or a case with a known answer."""

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy import ndimage
from scipy.linalg import eigh, subspace_angles
from scipy.signal import fftconvolve
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import facsfast
from facsfast import Method
from facsfast.methods import coarticulation, hmm_bank, subspaces
from facsfast.methods.cross_validation import cross_validate
from facsfast.methods.explicit_features import explicit_features
from facsfast.methods.infomax import infomax
from facsfast.methods.method import CHOICES, COARTICULATION, UNLEARNT
from facsfast.methods.nearest_neighbour import nearest_neighbour
from facsfast.methods.optic_flow import correlation_flow
from facsfast.methods.pairwise_svms import FoldKernel, PairwiseSvms
from facsfast.methods.representations import representation
from facsfast.methods.sequences import AlignedFaces, Sequences
from facsfast.methods.spaces import Space
from facsfast.video.picture import Picture

pytestmark = pytest.mark.whole_program

SMALL = facsfast.Crop(32, 48, 26.0, 0.67)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def texture(rng, shape, blur=2):
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), blur)
    return (128 + 35 * noise / noise.std()).clip(0, 255).astype(np.float32)


def test_gabors_of_a_difference_image_match_scipy(rng):
    neutral, picture = (texture(rng, (32, 48)).astype(np.uint8) for _ in range(2))
    scaled = [(image - image.min()) / np.ptp(image) for image in (picture, neutral)]
    gain = np.pi / 3**0.5 / scaled[1].std()
    soft = [255 / (1 + np.exp(-gain * (image - scaled[1].mean()))) for image in scaled]
    difference = soft[0] - soft[1]
    found = representation(Method("pixels"), SMALL)(picture[None], neutral)
    np.testing.assert_allclose(found[0], difference.ravel(), atol=0.01)
    plain = representation(Method("pixels", difference=False), SMALL)(neutral[None], picture)
    np.testing.assert_allclose(plain[0], soft[1].ravel() - 127.5, atol=0.01)

    found = representation(Method(frequencies=(3, 12)), SMALL)(picture[None], neutral)
    bank = facsfast.GaborBank((32, 48), [48 / 12, 48 / 6, 48 / 3])
    for scale, maps in enumerate(found.reshape(5, 8, 8, 12)[::2]):
        kernel = bank.kernel(scale, 3)
        padded = np.pad(difference, len(kernel) // 2, "symmetric")
        expected = abs(fftconvolve(padded, kernel, "valid"))[::4, ::4]
        np.testing.assert_allclose(maps[3], expected, atol=0.02)


def test_both_alignments_undo_roll_and_only_3d_undoes_a_turn(demo_frames):
    def aligned(rgb, alignment):
        describe = AlignedFaces(468, Method(alignment=alignment, crop="upper")).start()
        points = facsfast.analyze_image(rgb)[0].landmarks
        return describe(Picture.from_array(rgb), points, 0)[0].ravel()

    front, turned = demo_frames[0], demo_frames[118]
    rolled = ndimage.rotate(front, 20, reshape=False, order=1)
    likeness = {
        way: [np.corrcoef(aligned(front, way), aligned(rgb, way))[0, 1] for rgb in (rolled, turned)]
        for way in ("2d", "3d")
    }
    assert min(likeness["2d"][0], *likeness["3d"]) > 0.95
    assert 1 - likeness["2d"][1] > 1.5 * (1 - likeness["3d"][1])


def test_pca_matches_the_svd_and_takes_each_frequency_alone(rng):
    pictures = rng.normal(size=(60, 50)) * np.tile(0.6 ** np.arange(10), 5)
    found = subspaces.gabor_pca(pictures, None, 3)(pictures)
    for part, own in zip(np.hsplit(pictures, 5), np.hsplit(found, 5), strict=True):
        left, lengths, _ = np.linalg.svd(part - part.mean(axis=0), full_matrices=False)
        np.testing.assert_allclose(abs(own), abs(left * lengths)[:, :3], atol=1e-8)


def test_lfa_is_the_whitened_picture_at_one_pixel_of_each_independent_patch(rng):
    patches = np.kron(np.eye(4), [0.2, 0.6, 1, 0.5, 0.1])
    pictures = rng.normal(size=(400, 4)) * [1, 2, 3, 4] @ patches
    found = subspaces.lfa(pictures, None, 4)(pictures)
    variances, axes = np.linalg.eigh(np.cov(pictures.T))
    kernel = axes[:, -4:] / np.sqrt(variances[-4:]) @ axes[:, -4:].T
    expected = (pictures - pictures.mean(axis=0)) @ kernel[:, 2::5]
    assert cdist(found.T, expected.T).min(axis=0).max() < 1e-6


def test_fisher_spans_the_generalised_eigenvectors(rng):
    classes = np.arange(150) % 3
    pictures = (
        rng.normal(size=(150, 6)) @ rng.normal(size=(6, 6)) + rng.normal(size=(3, 6))[classes]
    )
    means = np.array([pictures[classes == k].mean(axis=0) for k in range(3)])[classes]
    directions = eigh(np.cov(means.T), np.cov((pictures - means).T))[1][:, -2:]
    found = subspaces.fisher(pictures, classes)(pictures)
    assert subspace_angles(found, (pictures - pictures.mean(0)) @ directions).max() < 1e-6


@pytest.mark.parametrize("count", [2, 40, 100])
@pytest.mark.parametrize("power", [1, 3])
def test_infomax_unmixes_known_sources(rng, count, power):
    mixing = rng.normal(size=(count, count))
    sources = rng.laplace(size=(count, 4000 + 100 * count)) ** power
    recovered = abs(infomax(mixing @ sources) @ mixing)
    assert sorted(recovered.argmax(axis=1)) == list(range(count))
    assert (recovered.max(axis=1) / np.linalg.norm(recovered, axis=1)).min() > 0.98


def test_ica_puts_first_the_weak_source_that_tells_the_classes_apart(rng, monkeypatch):
    monkeypatch.setattr(subspaces, "_ICA_SOURCES", 6)
    classes, amounts = np.arange(120) % 2, rng.normal(size=(120, 6))
    amounts[:, 4] = 0.3 * classes + rng.normal(0, 0.05, 120)
    pictures = amounts @ rng.laplace(size=(6, 40_000))
    first = subspaces.ica(pictures, classes, 1)(pictures)[:, 0]
    assert abs(np.corrcoef(first, amounts[:, 4])[0, 1]) > 0.97


@pytest.mark.parametrize("shift", [(0, 0), (0.3, -0.25), (-2.6, 1.2), (3, -4)])
def test_flow_recovers_a_known_shift_to_a_tenth_of_a_pixel(rng, shift):
    first = texture(rng, (50, 60), 1.5)
    second = ndimage.shift(first, shift[::-1], mode="nearest")
    errors = correlation_flow(first, second)[:, 10:-10, 10:-10] - np.reshape(shift, (2, 1, 1))
    assert abs(np.median(errors, axis=(1, 2))).max() < 0.1
    assert np.median(abs(errors)) < 0.15


def test_flow_follows_each_part_and_leaves_blank_skin_still(rng):
    first = texture(rng, (40, 90), 1.5)
    first[:, 60:] = 100
    second = first.copy()
    second[:, :30] = np.roll(first[:, :30], -2, axis=0)
    down = correlation_flow(first, second)[1, 8:-8]
    assert [np.unique(down[:, at : at + 15]).tolist() for at in (5, 38, 72)] == [[-2], [0], [0]]


def test_each_explicit_measure_answers_to_its_own_place():
    y, x = np.mgrid[:132, :192]
    y, x = (y + 0.5 - 0.67 * 132) / 105, abs(x + 0.5 - 96) / 105
    rows, columns = 30 * np.sin(100 * y), 30 * np.sin(100 * x)
    face = (
        140
        - 100.0 * (np.hypot(x - 0.5, y) < 0.08)
        + 100 * ((abs(x - 0.35) < 0.05) & (abs(y) < 0.04))
    )
    changes = [
        rows * ((x < 0.2) & (y < -0.5)),
        rows * ((x > 0.35) & (y < -0.5)),
        columns * ((x < 0.12) & (abs(y + 0.3) < 0.1)),
        rows * ((x > 0.78) & (abs(y) < 0.1)),
        100 * ((abs(x - 0.66) < 0.05) & (abs(y) < 0.04)),
        columns * (y < -0.43),
    ]
    pictures = np.array([face, *(face + change for change in changes)]).astype(np.uint8)
    measures = explicit_features(pictures, facsfast.Crop())
    np.testing.assert_array_equal(measures[1:] - measures[0] > 0.1, np.eye(6, 5))


@pytest.mark.parametrize("cosine", [False, True])
def test_nearest_neighbour_matches_scikit_learn(rng, cosine):
    features, classes = rng.normal(size=(90, 7)), np.r_[rng.integers(0, 3, 60), [-1] * 30]
    reference = KNeighborsClassifier(1, metric="cosine" if cosine else "euclidean")
    expected = reference.fit(features[:60], classes[:60]).predict(features[60:])
    found = nearest_neighbour(features @ features.T, classes, 4, cosine)
    np.testing.assert_array_equal(found[60:].argmax(axis=1), expected)


@pytest.mark.parametrize("kernel", CHOICES["kernel"])
def test_pairwise_svms_and_their_held_out_margins_match_scikit_learn(rng, kernel):
    classes, subjects = np.arange(120) % 3, np.arange(120) // 24
    features = (3 + rng.normal(size=(120, 8)) + rng.normal(size=(3, 8))[classes]).astype("f4")
    training = subjects != 4
    centred = features - features[training].mean(axis=0)
    spread = (centred[training] ** 2).sum(axis=1).mean()
    products, squares = centred @ centred.T / spread, cdist(centred, centred) ** 2 / spread
    values = {
        "linear": products,
        "polynomial": (1 + products) ** 3 / 8,
        "gaussian": np.exp(-squares),
        "inverse_quadratic": 1 / (1 + squares / 2),
    }[kernel]
    own = FoldKernel(Space(features, [lambda: features]), kernel, training)
    svms = PairwiseSvms(own, np.where(training, classes, -1), 3, subjects)
    margins = svms.trajectories(np.ones(120, int))
    for subject in range(5):
        taught, tested = training & (subjects != subject), subjects == subject
        reference = SVC(C=svms.cost, kernel="precomputed", decision_function_shape="ovo")
        reference.fit(values[taught][:, taught], classes[taught])
        expected = reference.decision_function(values[tested][:, taught])
        np.testing.assert_allclose(margins[tested], expected, atol=0.01)
    expected = reference.predict(values[tested][:, taught])
    np.testing.assert_array_equal(svms.scores()[tested].argmax(axis=1), expected)


def test_derivatives_stay_within_their_sequence():
    found = hmm_bank.with_derivatives(
        np.array([[0.0], [2], [8], [100], [50], [60]]), np.r_[3, 1, 2]
    )
    assert found[:, 1].tolist() == [1, 4, 3, 0, 5, 5]


def ramps(rng):
    """Two classes with the same values in opposite order, so one state cannot tell them apart."""
    classes = np.arange(60) % 2
    curves = np.where(classes[:, None], np.linspace(0, 3, 9), np.linspace(3, 0, 9))
    return (curves + rng.normal(0, 0.4, curves.shape)).reshape(-1, 1), np.full(60, 9), classes


def test_the_bank_scores_as_hmmlearn_does(rng):
    frames, lengths, classes = ramps(rng)
    own = frames[classes.repeat(9) == 1], lengths[:30]
    start = facsfast.GaussianMixtureHMM.from_data(*own, states=3, topology="left-to-right")
    reference = GaussianHMM(3, n_iter=hmm_bank.ITERATIONS, tol=-1, init_params="", covars_prior=0)
    reference.startprob_, reference.transmat_ = start.start.copy(), start.transitions.copy()
    reference.means_, reference.covars_ = start.means[:, 0].copy(), start.variances[:, 0].copy()
    expected = [reference.fit(*own).score(frames[:9]) / 9]
    np.testing.assert_allclose(
        hmm_bank.bank_scores(frames, lengths, classes, 2, 3, 1)[0, 1], expected
    )


@pytest.mark.parametrize(("derivatives", "states"), [(False, 2), (True, 1)])
def test_the_search_takes_the_least_bank_that_sees_order(rng, derivatives, states):
    frames, lengths, classes = ramps(rng)
    subjects, method = np.arange(60) // 10, Method(derivatives=derivatives, states=(1, 2, 4))
    told = np.where(subjects < 5, classes, -1)
    scores, size = hmm_bank.search_bank(frames, lengths, told, 2, subjects, method)
    assert size == {"states": states, "mixtures": 1}
    np.testing.assert_array_equal(scores.argmax(axis=1), classes)


def combined(rng, count, units, interaction):
    codes = rng.random((count, units)) < 0.5
    features = codes @ (3 * np.eye(units, 12)) + rng.normal(0, 0.7, (count, 12))
    features[:, :2] -= interaction * (codes[:, :1] & codes[:, 1:2])
    return features, codes


def test_context_wins_where_units_change_each_other(rng):
    (features, codes), (new, truth) = (combined(rng, 400, 2, 6) for _ in range(2))
    models = coarticulation.CombinationModels(features, codes)
    free, dependent = (((models.log_odds(new, w) > 0) == truth).all(axis=1).mean() for w in (1, 0))
    assert free < 0.85 < 0.95 < dependent
    assert coarticulation.choose_weight(features, codes, np.arange(400) % 10) <= 0.3
    assert ((coarticulation.network_log_odds(features, codes, new) > 0) == truth).mean() > 0.95


def test_context_free_models_win_where_units_add_up_and_examples_are_few(rng):
    (features, codes), (new, truth) = combined(rng, 80, 6, 0), combined(rng, 400, 6, 0)
    models = coarticulation.CombinationModels(features, codes)
    free, dependent = (((models.log_odds(new, w) > 0) == truth).all(axis=1).mean() for w in (1, 0))
    assert free > max(0.8, dependent + 0.05)
    assert coarticulation.choose_weight(features, codes, np.arange(80) % 10) >= 0.7


@pytest.fixture(scope="module")
def actions():
    """Four subjects, in whom one unit ripples the forehead and another the corners of the eyes."""
    rng, (y, x) = np.random.default_rng(1), np.mgrid[:32, :48]
    effects = np.array(
        [(y < 9) * np.sin(1.1 * y), (abs(x - 23.5) > 17) * (y > 16) * np.sin(1.3 * y)]
    )
    codes, subjects = np.tile([[0, 0], [1, 0], [0, 1], [1, 1]], (8, 1)), np.arange(32) // 8
    base, pictures = texture(rng, (32, 48)), []
    faces = [0.8 * base + 0.2 * texture(rng, (32, 48)) for _ in range(4)]
    for row, subject in zip(codes, subjects, strict=True):
        change = np.r_[0, 0.5, 1, 0.5][:, None, None] * 45 * np.tensordot(row, effects, 1)
        frames = faces[subject] + change + rng.normal(0, 1, change.shape)
        pictures.append(frames.clip(0, 255).astype(np.uint8))
    neutrals = [own[0] for own in pictures]
    return Sequences(pictures, neutrals, np.full(32, 2), subjects, SMALL), codes.astype(float)


@pytest.mark.parametrize(
    "method",
    [
        *(Method(name, "nearest") for name in (*UNLEARNT, "explicit")),
        *(
            Method(name, "nearest", components=4)
            for name in ("pca", "gabor-pca", "lfa", "fisher", "ica")
        ),
        *(Method("pixels", name) for name in ("svm", "svm-hmm", *COARTICULATION)),
        Method("gabor-pca", "hmm", components=2, states=(1, 2), mixtures=(1,)),
    ],
    ids=lambda method: f"{method.representation} {method.classifier}",
)
def test_every_method_learns_and_is_blind_to_the_subject_left_out(actions, method, monkeypatch):
    monkeypatch.setattr(subspaces, "_ICA_SOURCES", 6)
    sequences, codes = actions
    found = cross_validate(sequences, codes, False, sequences.subjects, method)
    assert (found.present == codes).mean() >= 0.85

    # Neither the subject's codes nor their other pictures may reach the first row's score.
    pictures = [255 - own if 0 < row < 8 else own for row, own in enumerate(sequences.pictures)]
    altered = Sequences(pictures, sequences.neutrals, sequences.peaks, sequences.subjects, SMALL)
    flipped = np.where(sequences.subjects[:, None] == 0, 1 - codes, codes)
    again = cross_validate(altered, flipped, False, sequences.subjects, method)
    np.testing.assert_allclose(again.scores[0], found.scores[0], rtol=1e-3, atol=1e-4)
    assert not np.allclose(again.scores[8:], found.scores[8:], rtol=1e-3, atol=1e-4)


def test_three_classes_from_pairwise_svms_and_hmms(actions):
    sequences, codes = actions
    rows = np.flatnonzero(codes.sum(axis=1) < 2)
    classes, few = np.eye(3)[rows % 4], sequences.with_rows(rows)
    found = cross_validate(few, classes, True, few.subjects, Method(classifier="svm-hmm"))
    np.testing.assert_array_equal(found.present, classes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"representation": "hog"}, "representation must be one of gabor, pixels"),
        ({"classifier": "hmm"}, "too many features for an HMM"),
        ({"frequencies": (24, 6)}, "frequencies must be"),
        ({"components": 3}, "gabor has no components"),
        ({"states": ()}, "states must list"),
    ],
)
def test_a_bad_method_is_refused_by_name(settings, message):
    with pytest.raises(ValueError, match=message):
        Method(**settings)
