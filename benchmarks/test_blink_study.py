"""The report's blink study (7.1) against the same one on SciPy, scikit-learn and hmmlearn.

Both start from 368 aligned sequences of 10 subjects, leave each subject out, choose the SVM's cost
in five inner folds, and train HMMs of 5 states and 3 Gaussians on the held-out margins. The peer
has one float32 Gram matrix, its fastest Gabor filter, and HMMs that need no k-means of its own.
"""

import numpy as np
import pytest
from gabor_peers import bank_by_products
from hmmlearn.hmm import GMMHMM
from scipy.ndimage import gaussian_filter
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import facsfast
from facsfast.learning.machines import COSTS, LEAST_GAIN
from facsfast.methods.cross_validation import cross_validate
from facsfast.methods.hmm_bank import ITERATIONS, VARIANCE_FLOOR
from facsfast.methods.sequences import Sequences

SEQUENCES, SUBJECTS, FRAMES = 368, 10, 15
CROP = facsfast.Crop()


@pytest.fixture(scope="module")
def blinks():
    """Textures that drift, in half of which two patches darken for a few frames."""
    rng, (y, x) = np.random.default_rng(0), np.mgrid[: CROP.rows, : CROP.columns]
    faces = gaussian_filter(rng.normal(0, 300, (SUBJECTS, *y.shape)), (0, 3, 3))
    lids = np.exp(-(((abs(x - 96) - 52) / 18) ** 2) - ((y - 88) / 7) ** 2)
    subjects, blinking = np.arange(SEQUENCES) // 2 % SUBJECTS, np.arange(SEQUENCES) % 2
    peaks, pictures = rng.integers(4, 11, SEQUENCES), []
    for subject, blink, peak in zip(subjects, blinking, peaks, strict=True):
        times = np.arange(FRAMES)[:, None, None]
        closure = blink * rng.uniform(20, 70) * np.exp(-(((times - peak) / 1.5) ** 2))
        drift = gaussian_filter(rng.normal(0, 4, y.shape), 4) * times
        noise = rng.normal(0, 3, (FRAMES, *y.shape))
        frames = 128 + faces[subject] + drift - closure * lids + noise
        pictures.append(frames.clip(0, 255).astype(np.uint8))
    return Sequences(pictures, [own[0] for own in pictures], peaks, subjects, CROP), blinking


def difference_images(pictures):
    images = pictures.reshape(FRAMES, -1).astype(np.float32)
    images -= images.min(axis=1, keepdims=True)
    images /= images.max(axis=1, keepdims=True)
    images = 255 * expit(
        (images - images[0].mean()) * (np.float32(np.pi / 3**0.5) / images[0].std())
    )
    return images - images[0]


def gabor_amplitudes():
    image = np.zeros((CROP.rows, CROP.columns), np.float32)
    bank = facsfast.GaborBank(image.shape, np.geomspace(8, 32, 5), stride=4)
    energy = bank_by_products(bank, image, 4)

    def amplitudes(pictures):
        rows = np.empty((FRAMES, np.prod(bank.output_shape)), np.float32)
        for row, difference in zip(rows, difference_images(pictures), strict=True):
            image.ravel()[:] = difference
            row[:] = energy().ravel()
        return rows

    return amplitudes


def held_out_margins(kernel, at_peaks, classes, inner):
    """`inner` is each sequence's inner fold, and -1 for the subject left out."""

    def margins(cost, fold, rows):
        taught = (inner >= 0) & (inner != fold)
        svm = SVC(C=cost, kernel="precomputed").fit(at_peaks[taught][:, taught], classes[taught])
        return svm.decision_function(rows[:, taught])

    def merit(cost):
        scores = np.zeros(SEQUENCES)
        for fold in range(5):
            scores[inner == fold] = margins(cost, fold, at_peaks[inner == fold])
        return roc_auc_score(classes[inner >= 0], scores[inner >= 0])

    cost, best = COSTS[0], merit(COSTS[0])
    for lower in COSTS[1:]:
        if (gain := merit(lower) - best) < LEAST_GAIN:
            break
        cost, best = lower, best + gain
    result, folds = np.zeros(len(kernel)), inner.repeat(FRAMES)
    for fold in range(-1, 5):
        result[folds == fold] = margins(cost, fold, kernel[folds == fold])
    return -result.reshape(SEQUENCES, FRAMES, 1)


def fitted_hmm(sequences):
    frames, lengths = sequences.reshape(-1, 1), [FRAMES] * len(sequences)
    start = facsfast.GaussianMixtureHMM.from_data(
        frames, lengths, states=5, mixtures=3, topology="left-to-right"
    )
    hmm = GMMHMM(5, 3, n_iter=ITERATIONS, tol=-np.inf, init_params="")
    hmm.covars_prior, hmm.covars_weight = -1, VARIANCE_FLOOR * frames.var() / 2  # it has no floor
    hmm.startprob_, hmm.transmat_ = start.start.copy(), start.transitions.copy()
    hmm.weights_, hmm.means_ = start.weights.copy(), start.means.copy()
    hmm.covars_ = start.variances.copy()
    return hmm.fit(frames, lengths)


def peer_study(sequences, classes, features):
    every = [features(pictures) for pictures in sequences.pictures]
    peaks = np.array([own[peak] for own, peak in zip(every, sequences.peaks, strict=True)])
    frames = np.concatenate(every)
    squares = np.vecdot(frames, frames)
    at_peak = FRAMES * np.arange(SEQUENCES) + sequences.peaks
    distances = (squares[:, None] + squares[at_peak] - 2 * (frames @ peaks.T)).clip(0)
    said = np.zeros(SEQUENCES, int)
    for subject in range(SUBJECTS):
        taught = sequences.subjects != subject
        kernel = 1 / (1 + distances / distances[at_peak][taught][:, taught].mean())
        inner = np.where(taught, (sequences.subjects - (sequences.subjects > subject)) % 5, -1)
        margins = held_out_margins(kernel, kernel[at_peak], classes, inner)
        bank = [fitted_hmm(margins[taught & (classes == k)]) for k in (0, 1)]
        said[~taught] = [np.argmax([hmm.score(own) for hmm in bank]) for own in margins[~taught]]
    return said


@pytest.mark.parametrize("representation", ["pixels", "gabor"])
def test_blink_study(race, blinks, representation):
    sequences, classes = blinks
    method = facsfast.Method(
        representation,
        "svm-hmm",
        "inverse_quadratic",
        derivatives=False,
        states=(5,),
        mixtures=(3,),
    )
    features = difference_images if representation == "pixels" else gabor_amplitudes()
    codes = np.eye(2)[classes]

    def agree(ours, theirs):
        assert (ours == theirs).mean() >= 0.98
        assert (ours == classes).mean() >= 0.9

    race(
        f"blink study on {representation}",
        lambda: cross_validate(sequences, codes, True, sequences.subjects, method).scores.argmax(1),
        {"SciPy, scikit-learn, hmmlearn": lambda: peer_study(sequences, classes, features)},
        agree,
        floor=15 if representation == "pixels" else None,  # the report's study has no Gabors
    )
