from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import facsfast.pose
from facsfast.pose import ParticleFilter, Pose, orthogonal_iteration

CAMERA = np.array([[800.0, 0, 320], [0, 760, 240], [0, 0, 1]])
# Millimetres: ear lobes, eye corners, nose tip and upper teeth.
HEAD = np.array(
    [
        [-72, 72, -45, 45, -16, 16, 0, 0],
        [25, 25, -20, -20, -20, -20, 18, 48],
        [75, 75, 8, 8, 0, 0, -25, -2],
    ],
    float,
).T


def face(count):
    return (
        HEAD if count == 8 else np.random.default_rng(1).uniform(-1, 1, (count, 3)) * [70, 70, 35]
    )


def matrices(degrees, translation):
    rotation = Rotation.from_euler("XYZ", degrees, degrees=True).as_matrix()
    return np.concatenate([rotation, np.asarray(translation, float)[..., None]], axis=-1)


def posed(points, matrix):
    return points @ np.swapaxes(matrix[..., :3], -1, -2) + matrix[..., None, :, 3]


def project(points, matrix, camera=CAMERA):
    seen = posed(points, matrix) @ camera.T
    return seen[..., :2] / seen[..., 2:]


def sway(frames, degrees_a_frame=2.0, distance=600):
    phase = (
        np.arange(frames)[:, None] * degrees_a_frame / 35 * np.array([0.8, 1, 0.6, 0.5, 0.7, 0.4])
    )
    motion = [15, 35, 10, 40, 25, 60] * np.sin(phase + np.arange(6))
    return matrices(motion[:, :3], motion[:, 3:] + [0, 0, distance])


def track(tracker, frames):
    results = [(tracker.step(frame).matrix, tracker.state) for frame in frames]
    return np.array([matrix for matrix, _ in results]), [state for _, state in results]


def pixel_errors(points, found, truth, camera=CAMERA):
    offsets = project(points, found, camera) - project(points, truth, camera)
    return np.linalg.norm(offsets, axis=-1).mean(axis=-1)


def noisy(pixels, sigma, seed=0):
    return pixels + np.random.default_rng(seed).normal(0, sigma, pixels.shape)


def polish(residuals, matrix):
    """The local minimum near a pose, and SciPy's account of it."""

    def moved(x):
        rotation = Rotation.from_rotvec(x[:3]).as_matrix() @ matrix[:, :3]
        return np.column_stack([rotation, matrix[:, 3] + 100 * x[3:]])

    result = least_squares(lambda x: residuals(moved(x)).ravel(), np.zeros(6), method="lm")
    return moved(result.x), result


@pytest.mark.parametrize("degrees", [(10, -20, 30), (-170, 80, 100), (25, 90, 0), (25, -90, 0)])
def test_angles(degrees):
    pose = Pose(matrices(degrees, [1, 2, 3]))
    assert_allclose(np.degrees([pose.pitch, pose.yaw, pose.roll]), degrees, atol=1e-9)
    assert repr(pose).endswith("translation=(1, 2, 3))")


@pytest.mark.parametrize("count", [4, 5, 8, 41])
@pytest.mark.parametrize("thickness", [0, 0.02, 1])
@pytest.mark.parametrize("distance", [2.5, 10, 300])
def test_orthogonal_iteration_recovers_any_pose(count, thickness, distance):
    rng = np.random.default_rng(count)
    for rotation in Rotation.random(100, random_state=count).as_matrix():
        points = rng.uniform(-1, 1, (count, 3)) * [1, 1, thickness]
        truth = np.column_stack([rotation, distance * np.append(rng.uniform(-0.5, 0.5, 2), 1)])
        pose = orthogonal_iteration(points, project(points, truth), CAMERA)
        assert_allclose(pose.rotation, rotation, atol=1e-5)
        assert_allclose(pose.translation, truth[:, 3], atol=1e-5 * distance)


def test_orthogonal_iteration_recovers_four_points_that_are_nearly_on_a_line():
    rng = np.random.default_rng(0)
    for rotation in Rotation.random(3000, random_state=0).as_matrix():
        points = rng.uniform(-1, 1, (4, 3)) * [1, 0.05, 0]
        pixels = project(points, np.column_stack([rotation, [0.5, -0.5, 2]]))
        if abs(rotation[:, 2] @ [0.5, -0.5, 2]) > 0.1:  # seen edge-on, they would be refused
            found = orthogonal_iteration(points, pixels, CAMERA).rotation
            assert np.abs(found - rotation).max() < 1e-3


@pytest.mark.parametrize("count", [4, 8, 23])
def test_orthogonal_iteration_minimises_the_object_space_error(count):
    points = face(count)
    for seed, truth in enumerate(sway(10, 20)):
        pixels = noisy(project(points, truth), 3, seed)
        rays = np.column_stack([pixels, np.ones(count)]) @ np.linalg.inv(CAMERA).T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)

        def residuals(matrix, rays=rays):
            return np.cross(posed(points, matrix), rays)

        found = orthogonal_iteration(points, pixels, CAMERA).matrix
        assert np.sum(residuals(found) ** 2) / 2 <= polish(residuals, truth)[1].cost * (1 + 1e-8)


def test_missing_points_strides_and_out():
    truth = matrices([5, 40, -10], [30, -20, 500])
    pixels = np.asfortranarray(project(HEAD, truth))
    pixels[0] = pixels[3, 0] = pixels[5, 1] = np.nan
    points = HEAD.astype(np.int8)
    out = np.empty((3, 4))
    assert orthogonal_iteration(points, pixels, CAMERA.tolist(), out=out).rotation.base is out
    assert_allclose(out, truth, atol=1e-7)
    out[:] = 0
    assert ParticleFilter(points, CAMERA).step(pixels, out=out).translation.base is out
    assert pixel_errors(HEAD, out, truth) < 0.1


@pytest.mark.parametrize("count", [4, 8])
def test_senseless_points_still_give_a_rotation_in_front_of_the_camera(instruction_set, count):
    rng = np.random.default_rng(0)
    points = face(count)
    frames = rng.normal(size=(400, count, 2)) * 10 ** rng.uniform(-2, 5, (400, 1, 1))
    tracked, _ = track(ParticleFilter(points, CAMERA), frames)
    solved = np.array([orthogonal_iteration(points, frame, CAMERA).matrix for frame in frames])
    for found in (tracked, solved):
        assert (posed(points, found)[..., 2] > 0).all()
        assert_allclose(np.linalg.svdvals(found[..., :3]), 1, atol=1e-9)
        assert_allclose(np.linalg.det(found[..., :3]), 1, atol=1e-9)


@pytest.mark.parametrize("count", [4, 8, 40])
@pytest.mark.parametrize("particles", [1, 15, 16, 17, 100, 513])
def test_the_filter_follows_clean_points_at_five_degrees_a_frame(instruction_set, count, particles):
    points, truth = face(count), sway(150, 5)
    found, states = track(ParticleFilter(points, CAMERA, particles), project(points, truth))
    assert pixel_errors(points, found, truth).max() < (0.1 if particles >= 100 else 0.5)
    assert states == ["started"] + ["tracking"] * 149


def test_the_first_pose_is_the_posterior_mean(instruction_set):
    """Against importance sampling in NumPy, with noise enough to part the mean from the mode."""
    pixels = noisy(project(HEAD, matrices([10, 25, 5], [50, 0, 600])), 8)
    start = orthogonal_iteration(HEAD, pixels, CAMERA).matrix
    mode, fit = polish(lambda matrix: project(HEAD, matrix) - pixels, start)
    variance = 2 * fit.cost / (pixels.size - 6)
    normal = np.random.default_rng(0).normal(size=(30_000, 6))
    normal = np.vstack([normal, -normal])
    x = normal @ np.linalg.cholesky(variance * np.linalg.inv(fit.jac.T @ fit.jac)).T
    samples = np.dstack(
        [Rotation.from_rotvec(x[:, :3]).as_matrix() @ mode[:, :3], mode[:, 3] + 100 * x[:, 3:]]
    )
    cost = np.sum((project(HEAD, samples) - pixels) ** 2, axis=(1, 2)) / variance
    weights = np.exp((np.sum(normal**2, axis=1) - cost) / 2)
    depth = np.average(samples[:, 2, 3], weights=weights)
    found = ParticleFilter(HEAD, CAMERA, 200_000).step(pixels).translation[2]
    assert abs(found - depth) < 0.25 * abs(mode[2, 3] - depth)


@pytest.mark.parametrize(("count", "sigma"), [(8, 2), (8, 6), (40, 2), (40, 6)])
@pytest.mark.parametrize(("speed", "share"), [(0, 0.6), (2, 0.8), (5, 0.95)])
def test_the_filter_beats_orthogonal_iteration_in_noise(
    instruction_set, count, sigma, speed, share
):
    points, truth = face(count), sway(300, speed)
    frames = noisy(project(points, truth), sigma)
    tracked, states = track(ParticleFilter(points, CAMERA), frames)
    solved = np.array([orthogonal_iteration(points, frame, CAMERA).matrix for frame in frames])
    errors = [pixel_errors(points, found, truth).mean() for found in (tracked, solved)]
    assert errors[0] < share * errors[1]
    assert states.count("started") == 1


@pytest.mark.parametrize(
    ("unit", "focal", "distance"),
    [(1e-3, 800, 600), (1e6, 800, 600), (1, 1, 600), (1, 200, 220), (1, 1e5, 1e5)],
)
def test_units_camera_and_distance_need_no_tuning(instruction_set, unit, focal, distance):
    camera, truth = np.diag([focal, focal, 1.0]), sway(200, 2, distance)
    sigma = 2 * focal / distance
    frames = noisy(project(HEAD, truth, camera), sigma)
    points = (HEAD + np.array([900, -300, 200])) * unit
    found, states = track(ParticleFilter(points, camera), frames)
    offsets = project(points, found, camera) - project(HEAD, truth, camera)
    assert np.linalg.norm(offsets, axis=2).mean() < 0.65 * sigma
    assert states.count("started") == 1


def test_a_mismatched_shape_causes_neither_restarts_nor_lag():
    frames = project(noisy(HEAD, 4), sway(200, 5))
    found, states = track(ParticleFilter(HEAD, CAMERA), noisy(frames, 0.2))
    assert states.count("started") == 1
    for matrix, pixels in zip(found[5::10], frames[5::10], strict=True):
        best, _ = polish(lambda m, pixels=pixels: project(HEAD, m) - pixels, matrix)
        assert pixel_errors(HEAD, matrix, best) < 0.4


@pytest.mark.parametrize("sigma", [0, 2])
def test_jumps_of_any_size_are_followed_within_the_step(sigma):
    rng = np.random.default_rng(0)
    sizes = np.geomspace(0.01, 1, 60)[:, None]
    moves = sizes * rng.uniform(-1, 1, (60, 6)) * [180, 180, 180, 300, 300, 300]
    moves[::2] = 0
    truth = np.repeat(matrices(moves[:, :3], moves[:, 3:] + [0, 0, 600]), 10, axis=0)
    found, states = track(ParticleFilter(HEAD, CAMERA), noisy(project(HEAD, truth), sigma))
    assert pixel_errors(HEAD, found, truth).max() < 0.2 + 3 * sigma
    assert states[-10:] == ["started"] + ["tracking"] * 9


def test_a_senseless_frame_does_not_spoil_the_next():
    truth = sway(400, 3)
    frames = project(HEAD, truth)
    frames[::10] = noisy(frames[::10], np.geomspace(1, 300, 40)[:, None, None])
    found, _ = track(ParticleFilter(HEAD, CAMERA), frames)
    assert pixel_errors(HEAD, found, truth)[np.arange(400) % 10 > 0].max() < 0.5


def test_coasting_and_recovery():
    truth = sway(100)
    frames = project(HEAD, truth)
    frames[20, 3:] = frames[40:70] = frames[80:90, ::2] = np.nan
    frames[30] = 5
    found, states = track(ParticleFilter(HEAD, CAMERA), frames)
    errors, coasted = pixel_errors(HEAD, found, truth), np.array(states) == "coasting"
    assert list(np.flatnonzero(coasted)) == [20, 30, *range(40, 70)]
    assert (states[21], states[70]) == ("tracking", "started")
    assert errors[~coasted].max() < 0.2
    assert errors[20] < 0.5 * pixel_errors(HEAD, truth[19], truth[20])
    assert_allclose(found[68], found[69], atol=1e-2)


def test_the_shape_and_camera_may_change_on_the_way():
    truth = sway(50)
    tracker = ParticleFilter(noisy(HEAD, 4), CAMERA * [[1.1], [1.1], [1]])
    for index, frame in enumerate(project(HEAD, truth)):
        tracker.set_points(noisy(HEAD, 4 * 0.8**index))
        tracker.set_camera(CAMERA * [[1 + 0.1 * 0.8**index], [1 + 0.1 * 0.8**index], [1]])
        pose = tracker.step(frame)
        assert tracker.state == ("tracking" if index else "started")
    assert pixel_errors(HEAD, pose.matrix, truth[-1]) < 0.1


def test_seeds_reset_and_threads(instruction_set):
    frames = noisy(project(HEAD, sway(8)), 2)
    tracker = ParticleFilter(HEAD, CAMERA, 20_011, seed=7)
    facsfast.set_num_threads(1)
    first, _ = track(tracker, frames)
    tracker.step(frames[0] * np.nan)
    tracker.reset()
    assert tracker.state == "waiting"
    facsfast.set_num_threads(2)
    second, _ = track(tracker, frames)
    assert_array_equal(first, second)
    other, _ = track(ParticleFilter(HEAD, CAMERA, 20_011, seed=8), frames)
    assert 0 < pixel_errors(HEAD, other, first).max() < 0.3


def test_python_threads_may_share_a_filter():
    frames = [project(HEAD, sway(1)[0])] * 200
    expected, _ = track(ParticleFilter(HEAD, CAMERA, 2000), frames)
    with ThreadPoolExecutor(4) as pool:
        poses = pool.map(ParticleFilter(HEAD, CAMERA, 2000).step, frames)
        assert sorted(pose.matrix[2, 3] for pose in poses) == sorted(expected[:, 2, 3])


PIXELS = project(HEAD, sway(1)[0])
LINE = np.outer(np.arange(8), [0.1, 0.2, 0.3]) + 7


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("points_3d", HEAD[:, :2]),
        ("points_3d", HEAD * np.nan),
        ("points_3d", HEAD * 0 + 0.1),
        ("points_3d", HEAD * 1e300),
        ("points_3d", LINE),
        ("points_2d", PIXELS[:7]),
        ("points_2d", PIXELS * np.inf),
        ("points_2d", PIXELS * 1e200),
        ("points_2d", PIXELS * 0 + 0.1),
        ("points_2d", LINE[:, :2]),
        ("points_2d", np.where(np.arange(8)[:, None] < 3, PIXELS, np.nan)),
        ("points_2d", PIXELS * 1j),
        ("camera_matrix", CAMERA.T),
        ("camera_matrix", CAMERA[:2]),
        ("camera_matrix", np.diag([0, 1, 1])),
        ("camera_matrix", np.diag([1, np.nan, 1])),
        ("out", np.empty((4, 4))),
        ("out", np.empty((3, 4), np.float32)),
    ],
)
def test_a_bad_argument_is_named(name, value):
    given = {"points_3d": HEAD, "points_2d": PIXELS, "camera_matrix": CAMERA, name: value}
    with pytest.raises((ValueError, TypeError), match=name):
        orthogonal_iteration(**given)
    with pytest.raises((ValueError, TypeError), match=name):
        ParticleFilter(given.pop("points_3d"), given.pop("camera_matrix")).step(**given)


def test_bad_settings():
    for name, value in [("n_particles", 0), ("n_particles", 10**30), ("seed", -1)]:
        with pytest.raises(ValueError, match=name):
            ParticleFilter(HEAD, CAMERA, **{name: value})
    with pytest.raises(ValueError, match="points_3d"):
        ParticleFilter(HEAD[:3], CAMERA)
    with pytest.raises(ValueError, match="points_3d"):
        ParticleFilter(HEAD, CAMERA).set_points(HEAD[:7])
