"""The feature detectors against NumPy, and the particle filter that takes their maps."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter, sobel, uniform_filter
from scipy.spatial.transform import Rotation
from skimage.data import astronaut

import facsfast
from facsfast import ImageParticleFilter, JetDetector, ResponseMaps, SnowDetector
from facsfast.detectors import IRIS_WIDTHS

SIZES = [(1, 1), (3, 15), (5, 16), (18, 17), (30, 33)]
CAMERA = np.array([[300.0, 0, 80], [0, 320, 60], [0, 0, 1]])
HEAD = facsfast.Model.shipped(8).head.points.copy()


def snow_reference(picture, weights):
    standard = (picture - picture.mean()) / (picture.std() or 1)
    mean, square = (uniform_filter(each, 11, mode="nearest") for each in (standard, standard**2))
    levels = np.clip(2.5 * (standard - mean) / np.sqrt(square - mean**2 + 0.01) + 4, 0, 7)
    slope = sobel(standard, 1, mode="nearest") + 1j * sobel(standard, 0, mode="nearest")
    turned = slope * np.exp(-1j * np.pi / 8)
    directions = (
        4 * (turned.real < 0) + 2 * (turned.imag < 0) + (abs(turned.real) < abs(turned.imag))
    )
    codes = np.pad(np.array([levels, directions], int), [(0, 0), (12, 12), (12, 12)])
    windows = sliding_window_view(codes, (25, 25), (1, 2))[..., ::2, ::2].transpose(1, 2, 0, 3, 4)
    return weights[(slice(None), *np.indices((2, 13, 13)), windows)].sum(axis=(-3, -2, -1))


@pytest.mark.parametrize("size", SIZES)
def test_snow_sums_the_weights_of_its_active_inputs(instruction_set, size):
    rng = np.random.default_rng(size)
    picture, weights = rng.random(size), rng.normal(size=(2, 2, 13, 13, 8)).astype(np.float32)
    found = SnowDetector({"snow/weights": weights}).responses(picture, 32).values
    np.testing.assert_allclose(found, snow_reference(picture, weights), atol=1e-3)


@pytest.mark.parametrize("size", SIZES[1:])
def test_a_jets_response_is_minus_the_distance_to_the_nearest(instruction_set, size):
    rng = np.random.default_rng(size)
    images, picture = rng.random((11, 40, 40)), rng.random(size)
    marks = rng.uniform(5, 35, (11, 2, 2))
    marks[3:, 1] = np.nan
    detector = JetDetector.train(images, marks, 32, [1, 2])
    jets = (
        facsfast.GaborBank(size, np.array([32, 64]) / IRIS_WIDTHS).energy(picture).reshape(16, -1)
    )
    stored = detector.arrays["jets/values"]
    distances = np.linalg.norm(stored[..., None] - jets / np.linalg.norm(jets, axis=0), axis=1)
    expected = -np.array([distances[:11].min(axis=0), distances[11:].min(axis=0)])
    assert len(stored) == 14
    np.testing.assert_allclose(
        detector.responses(picture, 32).values.reshape(2, -1), expected, atol=1e-4
    )


def marked_shapes(count, seed):
    """A dark spot and a bright bar on noise, at twice the detectors' scale."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:120, :160]
    marks = rng.uniform([[30, 30], [100, 30]], [[60, 90], [130, 90]], (count, 2, 2))
    images = [
        gaussian_filter(rng.normal(size=x.shape), 2)
        - np.exp(-(np.hypot(x - a, y - b) ** 2) / 72)
        + np.exp(-((x - c) ** 2) / 200 - (y - d) ** 2 / 18)
        for (a, b), (c, d) in marks
    ]
    return images, marks


@pytest.mark.parametrize("kind", [JetDetector, SnowDetector])
def test_a_trained_detector_finds_its_features_in_new_pictures_and_after_saving(kind, tmp_path):
    kind.train(*marked_shapes(30, 0), 64).save(tmp_path / "own")
    images, marks = marked_shapes(5, 1)
    found = [kind.load(tmp_path / "own").responses(9 * each + 4, 64).peaks() for each in images]
    assert np.abs(found - marks).mean() < (1.5 if kind is SnowDetector else 4)
    with pytest.raises(ValueError, match="own: not a usable"):
        ({JetDetector, SnowDetector} - {kind}).pop().load(tmp_path / "own")


@pytest.mark.parametrize("kind", [JetDetector, SnowDetector])
def test_the_shipped_detectors_find_the_pupils_and_philtrum_of_someone_new(kind):
    image = astronaut()[:256, 96:352]
    mesh = facsfast.analyze_image(astronaut())[0].landmarks - [96, 0]
    wanted = np.array([mesh[each].mean(axis=0) for each in ([159, 145], [386, 374], [2, 0])])
    maps = kind.shipped().responses(image, np.linalg.norm(wanted[1] - wanted[0]))
    for own, place in zip(
        maps.values, np.rint(wanted / maps.places[0, 0]).astype(int), strict=True
    ):
        assert np.mean(own > own[place[1], place[0]]) < (0.003 if kind is SnowDetector else 0.05)


@pytest.mark.parametrize(
    ("images", "marks", "eye_distances", "message"),
    [
        (2, [[[5, 5]]], 32, "2 images for 1"),
        (0, [[[5, 5]]], 32, "0 images for 1"),
        (1, [[5, 5]], 32, "marks must have the shape"),
        (1, [[[5, 30]]], 32, "outside image 0"),
        (1, [[[5, np.inf]]], 32, "marks"),
        (1, [[[5, 5], [np.nan, 5]]], 32, "each feature must be marked"),
        (1, [[[5, 5]]], [32, 32], "2 eye distances"),
        (1, [[[5, 5]]], np.nan, "eye distance must be"),
    ],
)
def test_training_data_that_does_not_fit_is_refused(images, marks, eye_distances, message):
    with pytest.raises(ValueError, match=message):
        SnowDetector.train(np.ones((images, 20, 40)), marks, eye_distances)


def swaying(frames, seed):
    phases = np.random.default_rng(seed).uniform(0, 7, 6)
    for index in range(frames):
        wave = np.sin(0.15 * index + phases)
        rotation = Rotation.from_rotvec(0.25 * wave[:3])
        placed = (rotation.apply(HEAD) + [0, -20, 600] + 20 * wave[3:]) @ CAMERA.T
        yield rotation, placed[:, :2] / placed[:, 2:]


def degrees_off(pose, rotation):
    return np.degrees((Rotation.from_matrix(pose.rotation) * rotation.inv()).magnitude())


def peaks_at(pixels, places):
    y, x = np.mgrid[:60, :80]
    spots = np.tensordot(places, [x, y, np.ones_like(x)], 1) - pixels[..., None, None]
    return 12 * np.exp(-(spots**2).sum(axis=1) / 18)


@pytest.mark.parametrize("seed", range(3))
def test_the_filter_follows_peaks_past_higher_false_ones(instruction_set, seed):
    rng, places = np.random.default_rng(seed), np.array([[2, 0.2, -6], [-0.1, 2, 4]])
    tracker, errors = ImageParticleFilter(HEAD, CAMERA, seed=seed), []
    for index, (rotation, pixels) in enumerate(swaying(25, seed)):
        decoys = 1.3 * peaks_at(rng.uniform(0, 120, (8, 2)), places) * (index > 0)
        maps = np.maximum(peaks_at(pixels, places), decoys)
        maps[index % 8] = 0
        errors.append(degrees_off(tracker.step(ResponseMaps(maps, places)), rotation))
    assert np.mean(errors) < 2


@pytest.mark.parametrize("seed", range(3))
def test_covariances_let_the_filter_ignore_the_directions_in_which_points_err(
    instruction_set, seed
):
    rng, errors = np.random.default_rng(seed), []
    informed, blind = (ImageParticleFilter(HEAD, CAMERA, seed=seed) for _ in range(2))
    for index, (rotation, pixels) in enumerate(swaying(40, seed)):
        angles = rng.uniform(0, np.pi, 8)
        along = 5 * np.c_[np.cos(angles), np.sin(angles)]
        seen = pixels + along * rng.normal(size=(8, 1)) + rng.normal(0, 0.2, (8, 2))
        seen[index % 8] = np.nan
        covariances = along[:, None] * along[..., None] + 0.04 * np.eye(2)
        poses = informed.step_points(seen, covariances), blind.step_points(seen, 12.5 * np.eye(2))
        errors.append([degrees_off(pose, rotation) for pose in poses])
    with_them, without = np.mean(errors[5:], axis=0)
    assert with_them < min(2.5, without / 2)


def test_the_filter_needs_peaks_or_a_guess_and_one_seed_gives_one_pose():
    ((rotation, pixels),) = swaying(1, 0)
    with pytest.raises(ValueError, match="cannot start"):
        ImageParticleFilter(HEAD, CAMERA).step(np.zeros((8, 60, 80)))
    guess, poses = facsfast.orthogonal_iteration(HEAD, pixels, CAMERA), []
    for seed in (1, 1, 2):
        tracker = ImageParticleFilter(HEAD, CAMERA, seed=seed)
        tracker.start(guess, 0.01)
        poses.append(tracker.step(np.zeros((8, 60, 80))))
        assert degrees_off(poses[-1], rotation) < 1
    assert poses[0].matrix.tolist() == poses[1].matrix.tolist() != poses[2].matrix.tolist()
