import numpy as np
import pytest
from faces import CAMERA, depth, photograph, pose_of, project, skin, toy_head

import facsfast

HEAD = toy_head()
CROP = facsfast.Crop(rows=70, columns=101, eye_distance=63, eye_height=0.5)
WARP = facsfast.FrontalWarp(HEAD, CROP)
Y, X = np.mgrid[:70, :101] - np.reshape([34.5, 50], (2, 1, 1))


def error(face, hidden):
    return np.abs(face - skin(X, Y))[~hidden].mean()


@pytest.mark.parametrize("angles", [(0, 0, 0), (15, -25, 10), (-20, 20, 170)])
def test_the_warp_undoes_the_pose(instruction_set, angles):
    pose = pose_of(*angles)
    face, hidden = WARP(photograph(pose), pose, CAMERA)
    assert face.shape == (70, 101)
    assert error(face, hidden) < 3
    assert hidden.mean() < (0.1 if any(angles) else 1e-9)


def test_the_warp_undoes_the_persons_shape():
    pose = pose_of(yaw=10)
    image = photograph(pose, stretch=1.15)
    assert error(*WARP(image, pose, CAMERA)) > 10
    assert error(*WARP(image, pose, CAMERA, shape=HEAD.points * [1.15, 1, 1])) < 3


def test_seen_points_correct_a_wrong_pose():
    pose, wrong = pose_of(yaw=10), pose_of(2, 12, 2, at=(4, -23, 620))
    image, points = photograph(pose), project(HEAD.points[HEAD.rigid], pose)
    assert error(*WARP(image, wrong, CAMERA)) > 10
    assert error(*WARP(image, wrong, CAMERA, points_2d=points)) < 4


@pytest.mark.parametrize("yaw", [-50, 50])
def test_the_mask_agrees_with_ray_tracing(yaw):
    pose = pose_of(yaw=yaw, at=(0, 0, 600))
    points = np.stack([X, Y, depth(X, Y)], axis=-1)
    towards = -pose.rotation.T @ pose.translation - points
    along = points + np.linspace(0.002, 0.2, 200)[:, None, None, None] * towards
    blocked = (along[..., 2] > depth(along[..., 0], along[..., 1])).any(axis=0)
    hidden = WARP(np.zeros((480, 640)), pose, CAMERA)[1]
    assert blocked.mean() > 0.05
    assert (hidden & blocked).sum() / (hidden | blocked).sum() > 0.6


def test_pixels_beyond_the_image_are_hidden():
    hidden = WARP(np.zeros((480, 320)), pose_of(), CAMERA)[1]
    assert hidden[:, 51:].all()
    assert not hidden[:, :49].any()


def test_a_large_face_does_not_alias():
    stripes = np.broadcast_to(128 + 100 * np.sin(2.0 * np.arange(3000)), (2400, 3000))
    camera = np.array([[7000, 0, 1500], [0, 7000, 1200], [0, 0, 1]])
    assert np.abs(WARP(stripes, pose_of(5, 5, 5), camera)[0] - 128).max() < 2


@pytest.mark.parametrize("at", [(0, 0, -600), (0, 0, 0), (np.nan, 0, 600)])
def test_an_impossible_pose_is_refused(at):
    with pytest.raises(ValueError, match="in front of the camera"):
        WARP(np.zeros((9, 9)), pose_of(at=at), CAMERA)


@pytest.mark.parametrize("basis", ["linear", "exponential"])
def test_fitting_recovers_a_persons_head_from_thirty_noisy_views(basis):
    rng = np.random.default_rng(0)
    person = HEAD.points * [1.06, 0.94, 1.2]
    poses = [pose_of(*rng.uniform(-30, 30, 3)) for _ in range(30)]
    views = np.array([project(person[HEAD.rigid], pose) for pose in poses])
    views += rng.normal(0, 0.5, views.shape)
    views[rng.random(views.shape[:2]) < 0.1] = np.nan
    views[3] = np.nan

    def distance(points):
        """In mm, apart from size and position, which one camera cannot see."""
        a, b = points - points.mean(axis=0), person - person.mean(axis=0)
        return np.linalg.norm(a * np.linalg.norm(b) / np.linalg.norm(a) - b, axis=1).mean()

    assert distance(HEAD.points) > 3
    assert distance(facsfast.fit_head(HEAD, views, CAMERA, basis)) < 0.5


def test_fitting_needs_a_usable_view():
    with pytest.raises(ValueError, match="at least 4 points"):
        facsfast.fit_head(HEAD, np.full((2, len(HEAD.rigid), 2), np.nan), CAMERA)


@pytest.mark.parametrize(
    ("rigid", "message"), [([0, 1, 2], "from 4"), ([0, 1, 2, -1], "index"), ([0, 1, 2, 2], "twice")]
)
def test_bad_rigid_points_are_named(rigid, message):
    with pytest.raises(ValueError, match=message):
        facsfast.Head(HEAD.points, rigid)


def test_2d_alignment_puts_eyes_and_mouth_where_the_report_does(instruction_set):
    right, left, mouth = np.array([[200.0, 180], [280, 240], [186, 282]])
    y, x = np.mgrid[:480, :640]
    crop = facsfast.Crop(rows=220, columns=192, eye_distance=105, eye_height=0.275)
    aligned = np.stack([facsfast.align_2d(a, right, left, mouth, crop) for a in (x, y)], axis=-1)
    np.testing.assert_allclose(aligned[60, [43, 148]], [right, left], atol=0.01)
    np.testing.assert_allclose(aligned[180, 95:97].mean(axis=0), mouth, atol=0.01)
    with pytest.raises(ValueError, match="subject's own right"):
        facsfast.align_2d(x, left, right, mouth)
    with pytest.raises(ValueError, match="crop's shape"):
        facsfast.align_2d(x, right, left, mouth, facsfast.Crop(rows=-1))
