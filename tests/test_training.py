"""The parts of the recipe, on small cases with known answers."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

import facsfast
from facsfast.layouts import head_in_layout
from facsfast.model import SHIPPED_FILE, SHIPPED_LAYOUTS
from facsfast.synthesis.acting import ACTIONS, SIDED
from facsfast.synthesis.expression import pulse
from facsfast.training import detectors, dynamics, sources
from facsfast.training.calibration import HeldOut, calibrate
from facsfast.training.examples import Examples
from facsfast.training.features import FeatureMap, feature_settings
from facsfast.training.heads import TexturedHead
from facsfast.training.units import UNITS

MODEL = facsfast.Model.shipped()


@pytest.mark.parametrize("landmarks", SHIPPED_LAYOUTS)
def test_the_shipped_model_was_made_with_todays_settings(landmarks):
    model = facsfast.Model.shipped(landmarks)
    assert (model.units, model.sided) == (tuple(UNITS), SIDED)
    for name, value in feature_settings(head_in_layout(MODEL.head, landmarks)).items():
        np.testing.assert_array_equal(model.arrays[name], value)
    for name, unit in UNITS.items():
        for field in (
            "rest_quantile",
            "rest_seconds",
            "shortest_seconds",
            "wait_seconds",
            "least_peak",
        ):
            assert model.arrays[f"{name}/{field}"] == getattr(unit, field)


def test_the_shipped_files_stay_under_ten_megabytes():
    assert 0 < sum(file.stat().st_size for file in SHIPPED_FILE.parent.glob("*.facsfast")) < 10e6


def test_codes_are_read_with_their_side_intensity_and_doubt():
    labels = dict(zip(ACTIONS, sources.read_codes("6C L12E 7? 43A glasses").tolist(), strict=True))
    expected = {"AU06": [0.65] * 2, "AU12": [0, 1.05], "AU07": [np.nan] * 2}
    expected |= dict.fromkeys(["AU43", "AU45"], (0.3, 0.3))
    for name, sides in labels.items():
        np.testing.assert_allclose(sides, expected.get(name, 0), rtol=1e-6)


def test_with_plain_targets_the_svm_is_liblinears():
    rng = np.random.default_rng(0)
    signs = np.tile([1, -1], 150)
    samples = (rng.normal(size=(300, 6)) + 0.4 * signs[:, None] + 0.3).astype(np.float32)
    weights, intercept = detectors.fit_svm(samples, signs * 1.0, signs == 0, penalty=0.01)
    peer = LinearSVC(C=1 / (2 * 0.01 * 300), intercept_scaling=10, tol=1e-8).fit(samples, signs)
    np.testing.assert_allclose([*weights, intercept], [*peer.coef_[0], *peer.intercept_], atol=1e-3)


def examples_of(features, labels, covered):
    people, clear = np.arange(len(labels)) // 20, ~covered.any(axis=(1, 2))
    return Examples(
        features, labels, covered, people.astype(str), people, clear, np.zeros(len(labels))
    )


@pytest.mark.whole_program
def test_detectors_learn_units_sides_and_covers_from_the_chosen_rows():
    rng, layout = np.random.default_rng(0), FeatureMap(head_in_layout(MODEL.head, 8))
    (x, y), count = layout.places.T, 600
    boxes = [unit.zone.core for unit in UNITS.values()] + [zone.core for zone in detectors.ZONES]
    left = np.zeros((len(boxes), layout.width), np.float32)
    for effect, box in zip(left, boxes, strict=True):
        inside = (x > box.inner + 5) & (x < box.outer) & (y > box.top) & (y < box.bottom)
        effect[:-5] = inside * rng.normal(size=len(x))
    effects = np.stack([layout.signs * left[:, layout.partners], left], axis=1)
    truth = np.repeat(rng.random((count, len(boxes), 1)) < 0.15, 2, axis=2).astype(np.float32)
    truth[np.arange(count) % 20 < 4] = 0
    for index in [*map(ACTIONS.index, SIDED), *range(20, 24)]:
        truth[::2, index, 0], truth[1::4, index, 1] = 0, 0
    features = np.tensordot(truth, effects, 2) + rng.normal(0, 0.1, (count, layout.width))
    chosen = np.arange(count) < 500
    told = np.where(chosen[:, None, None], truth, 1 - truth)
    examples = examples_of(features.astype(np.float32), told[:, :20], told[:, 20:])

    margins = detectors.Detectors(examples, layout).fit(chosen).margins(features[~chosen])
    truth = truth[~chosen]
    for index, name in enumerate(ACTIONS):
        lean = margins[:, 20 + SIDED.index(name)] if name in SIDED else 0
        sides = np.column_stack([margins[:, index] - lean, margins[:, index] + lean])
        assert sides[truth[:, index] == 1].min() > sides[truth[:, index] == 0].max(), name
    np.testing.assert_array_equal(margins[:, 24:] > 0, truth[:, 20:].reshape(-1, 8) == 1)


def test_calibration_puts_rest_at_zero_and_lets_one_real_face_in_a_hundred_through():
    rng, count = np.random.default_rng(0), 6000
    labels = np.zeros((count, 20, 2), np.float32)
    labels[::4] = 1
    features = np.zeros((count, 5), np.float32)
    features[::7, -3] = 2
    examples = examples_of(features, labels, np.zeros((count, 4, 2)))
    margins = rng.normal(3, 0.1, (count, 32)) + 0.5 * labels[:, :1, 0]
    held_out = HeldOut.of(examples, margins)
    arrays = calibrate(held_out, held_out)
    levels = arrays["AU01/gain"] * margins[labels[:, 0, 0] == 0, 0] + arrays["AU01/offset"]
    assert levels.mean() == pytest.approx(0, abs=0.01)
    assert np.mean(levels >= 1) == pytest.approx(0.009, abs=0.004)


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
    blinks = sum(np.nansum(clip.labels[:, -1, 0]) for clip in sources.clips(data))
    assert blinks == pytest.approx(25)


def test_a_textured_head_turns_and_winks_as_asked(data):
    head = TexturedHead(data / "open/valid_heads/White_M_1.npz")
    planes = head.render({"LeyeClose": 1}, (0, 0.3, 0))
    (face,) = facsfast.analyze_image(planes.transpose(1, 2, 0))
    assert face.pose.yaw == pytest.approx(0.3, abs=0.1)
    assert (face.left.present["AU45"], face.right.present["AU45"]) == (True, False)
