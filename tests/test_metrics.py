"""The figures and their intervals, against scikit-learn, SciPy and cases worked by hand."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn import metrics as reference

from facsfast.corpus.manifest import Manifest
from facsfast.evaluation.bootstrap import Bootstrap, interval_of
from facsfast.evaluation.events import count_events
from facsfast.evaluation.metrics import a_prime, compute_metrics
from facsfast.evaluation.predictions import Predictions, highest


def coded(intensity, subjects, exclusive=False):
    intensity, subjects = np.array(intensity, np.float32), np.array(subjects)
    names = tuple(map(str, range(max(subjects.max() + 1, intensity.shape[1]))))
    rows, units = np.arange(len(subjects)), names[: intensity.shape[1]]
    arrays = rows, rows, subjects, rows, rows, np.sign(intensity), intensity
    return Manifest(Path(), (), names, units, exclusive, *arrays)


@pytest.mark.parametrize("seed", range(5))
def test_each_unit_matches_the_references(seed):
    rng = np.random.default_rng(seed)
    grades = rng.integers(1, 6, (300, 3)) * (rng.random((300, 3)) < 0.3)
    scores = (0.4 * grades + rng.normal(size=grades.shape)).round(1)  # with ties
    known, said = rng.random(grades.shape) < 0.9, scores > 0.8
    known[:, 0] = True
    manifest = coded(np.where(known, grades, np.nan), rng.integers(0, 12, 300))
    found = compute_metrics(manifest, Predictions(scores, said))
    for index, unit in enumerate(found["per_au"].values()):
        grade, score, answer = (values[known[:, index], index] for values in (grades, scores, said))
        truth = grade > 0
        assert unit["confusion"] == reference.confusion_matrix(truth, answer).tolist()
        expected = {
            "auc": reference.roc_auc_score(truth, score),
            "f1": reference.f1_score(truth, answer),
            "accuracy": reference.accuracy_score(truth, answer),
            "precision": reference.precision_score(truth, answer),
            "recall": reference.recall_score(truth, answer),
            "intensity_correlation": pearsonr(score, grade)[0],
            "intensity_correlation_when_present": pearsonr(score[truth], grade[truth])[0],
        }
        for name, value in expected.items():
            assert unit[name] == pytest.approx(value)
            assert unit["intervals"][name][0] < value < unit["intervals"][name][1]
        assert unit["event_f1"] is None
    assert found["mean_auc"] == pytest.approx(np.mean([u["auc"] for u in found["per_au"].values()]))


def test_classes_match_the_references():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 4, 200)
    scores = np.eye(4)[classes] + rng.normal(0, 0.6, (200, 4))
    manifest = coded(np.eye(4)[classes], np.arange(200) % 7, exclusive=True)
    found, said = compute_metrics(manifest, Predictions(scores, highest(scores))), scores.argmax(1)
    assert found["confusion"]["matrix"] == reference.confusion_matrix(classes, said).tolist()
    assert found["accuracy"] == pytest.approx(reference.accuracy_score(classes, said))
    assert found["per_subject"]["0"]["accuracy"] == pytest.approx((classes == said)[::7].mean())
    assert found["mean_intensity_correlation"] is None


def test_the_agreement_index_by_hand():
    truth = [[1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0], [1, np.nan, 0, 0]]
    said = np.array([[1, 1, 0, 1], [0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]], bool)
    found = compute_metrics(coded(truth, [0, 0, 1, 1]), Predictions(said * 1.0, said))
    # The row in which neither side codes anything does not count, and nor does the unknown unit.
    assert found["agreement"] == pytest.approx((4 / 6 + 0 + 1) / 3)
    assert found["pooled_agreement"] == pytest.approx(6 / 9)
    assert found["joint_accuracy"] == 0.5


def test_a_prime_by_hand():
    found = a_prime(np.array([0.8, 0.2, 0.5, 1, 1, 0]), np.array([0.2, 0.8, 0.5, 0, 1, 0]))
    np.testing.assert_allclose(found, [0.875, 0.125, 0.5, 1, 0.5, 0.5])


def test_intervals_are_over_subjects_and_not_rows():
    rng = np.random.default_rng(0)
    subjects = np.arange(10).repeat(100)
    truth = rng.random(1000) < 0.5
    scores = rng.normal(size=1000) + truth * np.linspace(0, 3, 10)[subjects]
    draws = [
        np.concatenate([np.flatnonzero(subjects == s) for s in rng.integers(0, 10, 10)])
        for _ in range(400)
    ]
    expected = np.quantile(
        [reference.roc_auc_score(truth[r], scores[r]) for r in draws], [0.025, 0.975]
    )
    found = interval_of(Bootstrap(subjects).auc(scores, truth))
    np.testing.assert_allclose(found, expected, atol=0.02)
    assert np.ptp(found) > 3 * np.ptp(interval_of(Bootstrap(np.arange(1000)).auc(scores, truth)))


@pytest.mark.parametrize(
    ("truth", "said", "counts"),
    [
        ("0110011", "0011001", [2, 0, 0]),
        ("0110110", "0111110", [1, 1, 0]),
        ("0111110", "0110110", [1, 0, 1]),
        ("0110000", "0001100", [0, 1, 1]),
        ("??00??1", "1101110", [0, 1, 1]),
        ("0?1?1?1?0?1", "00011110001", [2, 0, 0]),
        ("1??????????1?0?0", "1000000000010000", [2, 0, 0]),
    ],
)
def test_events_are_matched_one_to_one(truth, said, counts):
    codes = np.array([np.nan if c == "?" else int(c) for c in truth])
    spans = np.arange(len(truth)).repeat(3).reshape(-1, 3)
    assert list(count_events(spans, codes, np.array([c == "1" for c in said]))) == counts


def test_sequences_that_overlap_are_two_events():
    spans, said = np.array([[0, 2, 5], [3, 6, 8], [9, 10, 11]]), np.zeros(14, bool)
    said[[2, 6, 10, 13]] = True
    assert count_events(spans, np.array([1.0, 1, 0]), said) == (2, 0, 1)


def test_too_few_subjects_give_no_interval():
    values = np.arange(20) % 3
    assert interval_of(Bootstrap(np.arange(20) % 4).mean(values)) is None
    assert interval_of(Bootstrap(np.arange(20) % 5).mean(values)) is not None
