"""The per-frame pipeline and its model file, on the demonstration face."""

import pickle

import numpy as np
import pytest
from faces import pose_of, project
from skimage.data import astronaut

import facsfast
from facsfast.layouts import from_mesh
from facsfast.model import banded_svm_arrays
from facsfast.model_file import write_arrays
from facsfast.pipeline import FeatureExtractor

MODEL = facsfast.Model.shipped()
IMAGE = astronaut()
OPTIONAL = (
    "widest_turn",
    "zone",
    "turn_doubt",
    "wait_seconds",
    "longest_seconds",
    "still_score",
    "least_peak",
    "rival",
    "frontal_turn",
)


@pytest.fixture(scope="module")
def landmarks():
    return facsfast.analyze_image(IMAGE)[0].landmarks


def run(landmarks, model=MODEL, image=IMAGE):
    pipeline = facsfast.Pipeline(model)
    pipeline.push(image, landmarks, 0)
    return pipeline.take()


def test_features_are_the_public_stages_in_turn(instruction_set, landmarks):
    arrays = MODEL.arrays
    extractor = FeatureExtractor(arrays)
    features = extractor.extract(IMAGE, landmarks)

    head, focal = MODEL.head, 20 * 250 * (512 / 640 + 512 / 480)
    camera = [[focal, 0, 255.5], [0, focal, 255.5], [0, 0, 1]]
    seen = landmarks[head.rigid]
    pose = facsfast.ParticleFilter(head.points[head.rigid], camera).step(seen)
    crop = facsfast.Crop(*(arrays[f"crop/{field}"].item() for field in facsfast.Crop._fields))
    face, _ = facsfast.FrontalWarp(head, crop)(IMAGE, pose, camera, points_2d=seen)
    face = facsfast.normalize(face, softness=arrays["normalize/softness"].item())
    bank = facsfast.GaborBank(
        face.shape, arrays["gabor/wavelengths"], stride=arrays["gabor/stride"].item()
    )
    appearance = np.sqrt(bank.energy(face)).ravel()
    np.testing.assert_allclose(extractor.frontal_face(), face, atol=1e-3)
    np.testing.assert_allclose(features[: appearance.size], appearance, atol=1e-3)

    weights = iter(arrays["svm/weights"].astype(float))
    margins = arrays["svm/intercepts"].astype(float)
    for output, first, length in arrays["svm/runs"]:
        margins[output] += features[first : first + length] @ np.fromiter(weights, float, length)
    gain, offset = ([arrays[f"{u}/{k}"] for u in MODEL.units] for k in ("gain", "offset"))
    np.testing.assert_allclose(
        run(landmarks).levels[0, :20], margins[:20] * gain + offset, atol=1e-3
    )


def test_geometry_shows_an_expression_whatever_the_pose():
    points = MODEL.head.points.copy()
    points[105] += [1, -5, 0]
    camera = np.array([[9333, 0, 255.5], [0, 9333, 255.5], [0, 0, 1]])
    for angles in [(0, 0, 0), (15, 30, -40)]:
        seen = project(points, pose_of(*angles, at=(30, -20, 7000)), camera)
        moves = FeatureExtractor(MODEL.arrays).extract(IMAGE, seen)[-941:-5].reshape(-1, 2)
        moves /= MODEL.arrays["features/gains"][1]
        np.testing.assert_allclose(moves, (points - MODEL.head.points)[:, :2], atol=0.1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda p: None,
        lambda p: p * np.nan,
        lambda p: p * 1e300,
        lambda p: p * 0,
        lambda p: p[:, [0, 0]],
        lambda p: p + 2000,
        lambda p: p / 100,
    ],
)
def test_unusable_landmarks_give_no_success_and_the_next_frame_works(landmarks, spoil):
    pipeline = facsfast.Pipeline(MODEL)
    for index, points in enumerate([landmarks, spoil(landmarks), landmarks]):
        pipeline.push(IMAGE, points, index / 25)
    coded = pipeline.take()
    assert coded.success.tolist() == [True, False, True]
    assert np.isnan(coded.poses[1]).all()
    np.testing.assert_allclose(coded.levels[2], coded.levels[0], atol=0.1)


@pytest.mark.parametrize(("other", "time"), [(True, 2.0), (False, 9.0), (False, 0.0)])
def test_a_cut_a_gap_or_a_rewind_starts_a_new_person(landmarks, other, time):
    image, points = np.roll(IMAGE, 9 * other, axis=0), landmarks  # other looks, in the same place
    pipeline = facsfast.Pipeline(MODEL)
    for index in range(50):
        pipeline.push(IMAGE, landmarks, index / 25)
    pipeline.push(image, points, time)
    scores, fresh = pipeline.take().scores, run(points, image=image).scores[0]
    np.testing.assert_array_equal(scores[-1], fresh)
    assert np.abs(scores[-2] - fresh).max() > 0.1


def test_a_model_survives_saving_and_pickling(landmarks, tmp_path):
    MODEL.save(tmp_path / "model")
    for copy in (facsfast.Model.load(tmp_path / "model"), pickle.loads(pickle.dumps(MODEL))):
        np.testing.assert_array_equal(run(landmarks, copy).scores, run(landmarks).scores)


def test_a_model_may_have_a_nonlinear_kernel(landmarks):
    vector = FeatureExtractor(MODEL.arrays).extract(IMAGE, landmarks)
    changes = {
        "svm/kernel": "inverse_quadratic",
        "svm/constant": 4.0,
        "svm/gamma": 1.0,
        "svm/degree": 3,
        "svm/vectors": vector[None],
        "svm/coefficients": np.full((32, 1), 8, np.float32),
        "svm/intercepts": np.r_[np.zeros(24), np.full(8, -9)].astype(np.float32),
    }
    expected = 2 * MODEL.arrays["AU01/gain"] + MODEL.arrays["AU01/offset"]
    levels = run(landmarks, facsfast.Model({**MODEL.arrays, **changes})).levels
    assert levels[0, 0] == pytest.approx(expected, abs=1e-4)


def test_a_model_with_any_array_missing_or_spoilt_is_refused(tmp_path):
    names = [name for name in MODEL.arrays if not name.startswith(("AU0", "AU1", "AU2", "AU43"))]
    for name in names:
        value = MODEL.arrays[name]
        spoilt = "=1+1" if isinstance(value, str) else value * value.dtype.type(0) - 1
        if getattr(value, "dtype", np.dtype(int)).kind == "f":
            spoilt = value * value.dtype.type(np.nan)
        rest = {key: each for key, each in MODEL.arrays.items() if key != name}
        for arrays in (rest, {**rest, name: spoilt})[name.endswith(OPTIONAL) :]:
            write_arrays(tmp_path / "bad", arrays)
            with pytest.raises(ValueError, match="bad: not a usable model"):
                facsfast.Model.load(tmp_path / "bad")


def test_a_rejected_frame_does_not_forget_the_person(landmarks):
    pipeline = facsfast.Pipeline(MODEL)
    for index in range(52):
        pipeline.push(IMAGE, landmarks + 2000 * (index == 50), index / 25)
    scores = pipeline.take().scores
    np.testing.assert_allclose(scores[51], scores[49], atol=0.05)


@pytest.mark.parametrize("count", [68, 8])
def test_a_smaller_layout_gives_every_unit(landmarks, count):
    model = facsfast.Model.shipped(count)
    coded = run(from_mesh(landmarks, count), model)
    assert model.columns == MODEL.columns
    assert np.isfinite(coded.scores).all()
    assert {"AU12", "AU25"} <= set(np.compress(coded.present[0], model.columns))
    with pytest.raises(ValueError, match=rf"Model.shipped\({count}\)"):
        run(from_mesh(landmarks, count))


@pytest.mark.parametrize("seed", range(4))
def test_banded_weights_give_the_margins_of_dense_ones(instruction_set, landmarks, seed):
    rng = np.random.default_rng(seed)
    features = FeatureExtractor(MODEL.arrays).extract(IMAGE, landmarks)
    weights = rng.normal(0, 1e-3, (32, len(features))) * (rng.random(len(features)) < 0.3**seed)
    weights[3], weights[4, :-1], weights[5, -17:], weights[24:] = 0, 0, 1e-3, 0
    intercepts = np.r_[rng.normal(size=24), np.full(8, -1)]
    model = facsfast.Model({**MODEL.arrays, **banded_svm_arrays(weights, intercepts)})
    gain, offset = ([MODEL.arrays[f"{u}/{k}"] for u in MODEL.units] for k in ("gain", "offset"))
    expected = (weights @ features + intercepts)[:20] * gain + offset
    shut = expected[MODEL.units.index("AU43")]
    expected[MODEL.units.index("AU07")] -= MODEL.arrays["AU07/rival_gain"] * max(shut - 1, 0)
    np.testing.assert_allclose(run(landmarks, model).levels[0, :20], expected, atol=1e-4)


@pytest.mark.parametrize("run_of", [(32, 0, 1), (0, 25741, 1), (0, 0, 2), (0, 0, 0), (0, -1, 1)])
def test_a_run_that_does_not_fit_is_refused(run_of):
    changes = {"svm/runs": np.array([run_of]), "svm/weights": np.ones(1, np.float32)}
    with pytest.raises(ValueError, match="runs"):
        facsfast.Model({**MODEL.arrays, **changes})
