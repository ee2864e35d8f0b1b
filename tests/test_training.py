"""The parts of the recipe, on small cases with known answers."""

import numpy as np
import pytest

import facsfast
from facsfast.synthesis.expression import Expression, pulse
from facsfast.training import dynamics, sources
from facsfast.training.acting import labels_of, random_expression
from facsfast.training.detectors import calibrate, fit_detectors
from facsfast.training.features import Examples, columns_in, feature_settings
from facsfast.training.units import UNITS

MODEL = facsfast.Model.shipped()
FEATURES = MODEL.arrays["svm/vectors"].shape[1]


def test_the_shipped_model_was_made_with_todays_settings():
    assert MODEL.units == tuple(UNITS)
    for name, value in feature_settings(MODEL.head).items():
        np.testing.assert_array_equal(MODEL.arrays[name], value)
    for name, unit in UNITS.items():
        for field in ("rest_quantile", "rest_seconds", "shortest_seconds"):
            assert MODEL.arrays[f"{name}/{field}"] == getattr(unit, field)


def test_labels_follow_what_was_rendered():
    base = np.zeros(5, np.float32)
    expression = Expression({"AU02": 0.9, "AU04": 0.3, "AU06": 1}, closure=0.8)
    np.testing.assert_array_equal(labels_of(expression, base), [np.nan, 1, np.nan, 0, 1])


def test_no_action_is_added_where_the_face_may_have_it_already():
    rng, base = np.random.default_rng(0), np.array([np.nan, 0, 0, 1, np.nan], np.float32)
    for _ in range(200):
        np.testing.assert_array_equal(labels_of(random_expression(base, rng), base), base)


def test_detectors_learn_from_the_chosen_rows_and_ignore_blinks():
    rng = np.random.default_rng(0)
    labels = (rng.random((160, 5)) < 0.3).astype(np.float32)
    effects = np.zeros((5, FEATURES), np.float32)
    for effect, unit in zip(effects, UNITS.values(), strict=True):
        effect[rng.choice(columns_in(unit.region, MODEL.head), 400)] = 1
    features = labels @ effects + 0.1 * rng.standard_normal((160, FEATURES), np.float32)
    people, chosen = (np.arange(160) // 10).astype(str), np.arange(160) < 120
    told = np.where(chosen[:, None], labels, 1 - labels)
    examples = Examples(features, told, people, np.zeros(160, int), np.zeros(160))
    # In this clip a blink also looks half like AU02.
    closure = np.array([0, 0, 0, 1], np.float32)[:, None]
    blink = closure * (effects[4] + 0.5 * effects[1])
    clip = Examples(blink, closure * [0, 0, 0, 0, 1], people[:4], np.zeros(4, int), np.zeros(4))

    svm = fit_detectors(examples, chosen, [clip], MODEL.head)
    margins = svm.decision_function(features[~chosen])
    for unit in (0, 2, 3, 4):
        present = labels[~chosen, unit] == 1
        assert margins[present, unit].min() > margins[~present, unit].max()
    np.testing.assert_allclose(np.ptp(svm.decision_function(blink), axis=0)[:4], 0, atol=1e-4)


def test_calibration_puts_rest_at_zero_and_the_threshold_at_one():
    labels = np.tile([0, 0, 0, 1], 50)
    margins = np.where(labels, 3.0, -1.0)
    numbers = calibrate(UNITS["AU12"], margins, labels, (np.arange(200) // 4).astype(str))
    levels = numbers["gain"] * np.array([-1, 1, 3]) + numbers["offset"]
    np.testing.assert_allclose(levels, [0, 1, 2], atol=1e-12)


def test_the_hmm_learns_rest_onset_apex_and_offset():
    times = np.arange(2000) / 25
    curve = sum(pulse(times, start, 1.5) for start in range(2, 78, 4))
    scores = 3 * curve + np.random.default_rng(0).normal(0, 0.1, len(times))
    seen = np.column_stack([scores, np.diff(scores, prepend=0)])
    labels = np.select([curve > 0.5, curve > 0.1], [1, np.nan], 0)
    path = dynamics.fit_dynamics([seen], [labels]).viterbi(seen[:100])[1]
    assert path[np.diff(path, prepend=-1) != 0].tolist() == [0, 1, 2, 3, 0]


def test_training_reads_only_the_open_data(data):
    found = [*sources.stills(data), *sources.clips(data)]
    assert all(
        source.path.is_relative_to(data / "open") and source.path.exists() for source in found
    )
    blinks = sum(np.nansum(source.labels[:, list(UNITS).index("AU45")]) for source in found)
    assert blinks == pytest.approx(25)
