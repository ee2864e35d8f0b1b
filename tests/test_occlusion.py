"""The factor analyser, and faces that are partly hidden."""

import pickle

import numpy as np
import pytest
from faces import pose_of, project

import facsfast
from facsfast.pipeline import FeatureExtractor
from facsfast.synthesis.acting import LOWER_FACE

MODEL = facsfast.Model.shipped()
RIGHT_EYE, MOUTH = [70, 105, 107, 245, 230, 143], [164, 57, 287, 200]


@pytest.mark.parametrize("factors", [1, 7, 16, 17, 24, 25, 49])
@pytest.mark.parametrize("share", [0, 0.2, 0.8, 1])
def test_completion_is_the_gaussians_conditional_mean(instruction_set, factors, share):
    rng, size = np.random.default_rng(factors), 131
    mean, loadings = rng.normal(size=size), rng.normal(size=(size, factors))
    variances, values = rng.uniform(0.3, 2, size), rng.normal(size=(3, size))
    hidden = rng.random((3, size)) < share
    analyser = pickle.loads(pickle.dumps(facsfast.FactorAnalyser(mean, loadings, variances)))
    found = analyser.complete(np.where(hidden, np.nan, values), hidden)
    covariance = loadings @ loadings.T + np.diag(variances)
    for row, unseen, completed in zip(values, hidden, found, strict=True):
        pull = np.linalg.solve(covariance[~unseen][:, ~unseen], (row - mean)[~unseen])
        row[unseen] = mean[unseen] + covariance[unseen][:, ~unseen] @ pull
        np.testing.assert_allclose(completed, row, atol=2e-3)


def test_fitting_recovers_the_covariance_and_each_values_noise():
    rng = np.random.default_rng(0)
    loadings, noise = rng.normal(size=(40, 3)), rng.uniform(0.2, 1, 40)
    samples = 5 + rng.normal(size=(20_000, 3)) @ loadings.T + noise * rng.normal(size=(20_000, 40))
    fitted = facsfast.FactorAnalyser.fit(samples, 3)
    np.testing.assert_allclose(fitted.variances, noise**2, rtol=0.07)
    np.testing.assert_allclose(
        fitted.loadings @ fitted.loadings.T, loadings @ loadings.T, atol=0.25
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a([0, 0], [[1], [1]], [1, 0]), "variances must be positive"),
        (lambda a: a([0, 0], [[1], [np.nan]], [1, 1]), "loadings"),
        (lambda a: a([0, 0], [[1]], [1, 1]), "loadings"),
        (lambda a: a([0, 0], np.ones((2, 257)), [1, 1]), "256 factors"),
        (lambda a: a([0, 0], [[1], [1]], [1, 1]).complete([np.nan, 1], [0, 1]), "visible values"),
        (lambda a: a([0, 0], [[1], [1]], [1, 1]).complete([1, 1], [0]), "hidden"),
        (lambda a: a.fit(np.ones((9, 9)), 2), "must vary"),
        (lambda a: a.fit(np.eye(3), 3), "above factors"),
    ],
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(facsfast.FactorAnalyser)


def patched(rgb, points, grey=15):
    corners = facsfast.analyze_image(rgb)[0].landmarks[points].astype(int)
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    mask = np.zeros(rgb.shape[:2], bool)
    mask[top:bottom, left:right] = True
    return np.where(mask[..., None], grey, rgb).astype(np.uint8), mask


def test_what_a_mask_hides_plays_no_part_and_is_filled_with_an_eye(demo_frames):
    rgb, extractor = demo_frames[0], FeatureExtractor(MODEL.arrays)
    landmarks, faces = facsfast.analyze_image(rgb)[0].landmarks, []
    for image, mask in [(rgb, None), patched(rgb, RIGHT_EYE, 0), patched(rgb, RIGHT_EYE, 255)]:
        extractor.reset()
        extractor.extract(image, landmarks, mask=mask)
        faces.append(extractor.frontal_face(normalized=False))
    assert extractor.hidden_shares()[1].tolist() == [1, 0]
    np.testing.assert_allclose(faces[1], faces[2], atol=0.5)
    eye = np.s_[28:55, 8:38]
    assert np.corrcoef(faces[0][eye].ravel(), faces[1][eye].ravel())[0, 1] > 0.7


@pytest.mark.parametrize("masked", [True, False])
def test_with_one_eye_covered_the_other_side_is_still_coded(demo_frames, masked):
    image, mask = patched(demo_frames[58], RIGHT_EYE)
    (face,) = facsfast.analyze_image(image, demo_frames[0], mask=mask if masked else None)
    assert np.isnan([face.right.scores["AU45"], face.right.intensity["AU02"]]).all()
    assert (face.present["AU02"], face.left.present["AU02"]) == (True, True)
    assert not face.right.present["AU02"]
    assert not face.present["AU45"]


@pytest.mark.parametrize("masked", [True, False])
def test_a_covered_mouth_empties_its_units_and_ends_their_events(demo_frames, masked):
    analyzer, (image, mask) = facsfast.Analyzer(), patched(demo_frames[0], MOUTH)
    for index in range(10):
        analyzer.process(demo_frames[0], index / 25)
    for index in range(10, 16):
        (face,) = analyzer.process(image, index / 25, mask if masked else None)
    empty = {unit for unit, score in face.scores.items() if np.isnan(score)}
    assert empty | {"AU09"} == set(LOWER_FACE)
    assert not any(face.present[unit] for unit in empty)
    assert ("AU12", 10) in [(event.au, event.offset_frame) for event in analyzer.take_events()]


@pytest.mark.parametrize(("yaw", "scored"), [(0, True), (53, False)])
def test_near_profile_there_is_a_pose_and_no_unit(demo_frames, yaw, scored):
    camera = np.array([[9000, 0, 160], [0, 9000, 160], [0, 0, 1]])
    points = project(MODEL.head.points, pose_of(0, yaw, at=(0, -30, 9000)), camera)
    pipeline = facsfast.Pipeline(MODEL)
    pipeline.push(demo_frames[0], points, 0)
    coded = pipeline.take()
    assert np.degrees(coded.angles[0, 1]) == pytest.approx(yaw, abs=2)
    assert np.isfinite(coded.scores).any() == scored


def test_a_blink_beside_a_hidden_eye_is_not_called_a_wink(demo_frames):
    analyzer, (_, mask) = facsfast.Analyzer(), patched(demo_frames[0], RIGHT_EYE)
    for index, frame in enumerate(demo_frames[:35]):
        analyzer.process(frame, index / 25, mask)
    assert [event.side for event in analyzer.take_events() if event.au == "AU45"] == [""]


def test_a_mask_of_chances_counts_from_a_half(demo_frames):
    image, mask = patched(demo_frames[0], MOUTH)
    soft, hard = (facsfast.analyze_image(image, mask=m)[0] for m in (0.01 + 0.98 * mask, mask))
    np.testing.assert_equal(soft.scores, hard.scores)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (np.zeros((9, 9), bool), r"\(20, 30\), not \(9, 9\)"),
        (np.zeros((20, 30, 3), bool), r"not \(20, 30, 3\)"),
        (np.full((20, 30), np.nan), "mask must hold"),
    ],
)
def test_a_bad_mask_is_named_even_without_a_face(mask, message):
    with pytest.raises(ValueError, match=message):
        facsfast.analyze_image(np.zeros((20, 30, 3), np.uint8), mask=mask)
