"""Flexible flow and the box tracker, on pictures that move by known amounts."""

import subprocess

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import affine_transform, gaussian_filter, map_coordinates
from scipy.spatial.transform import Rotation
from skimage.data import astronaut

import facsfast
from facsfast import demo
from facsfast.layouts import from_mesh
from facsfast.model import SHIPPED_FILE

IMAGE = astronaut()[:256, 96:352]
BOX = (82, 72, 95, 95)
Y, X = np.mgrid[-40:41:10, -40:41:10].reshape(2, -1)
DOME = np.c_[X, Y, (X**2 + Y**2) / 60]
RIGID, FLEXIBLE = np.flatnonzero(Y <= 0), np.flatnonzero(Y > 0)


def sheet(modes, seed):
    """A textured dome whose lower half bends, and a camera for it."""
    rng = np.random.default_rng(seed)
    texture = gaussian_filter(rng.normal(size=(200, 200)), 3)
    bends = rng.normal(0, 1, (modes, 3, 3)) * [1, 1, 0] / np.sqrt(max(modes, 1))
    basis = np.einsum(
        "np,kpc->knc", np.c_[np.ones(81), X / 40, Y / 40] * Y.clip(0)[:, None] / 20, bends
    )

    def film(turn=(0, 0, 0), scale=1.0, shift=(0, 0), weights=0.0):
        bent = DOME + np.tensordot(weights * np.ones(modes), basis, 1)
        seen = scale * Rotation.from_rotvec(turn).apply(bent) + [*np.add(shift, 100), 0]
        nodes = np.mgrid[40:161, 40:161].reshape(2, -1).T
        source = RBFInterpolator(seen[:, 1::-1], DOME[:, 1::-1] + 100)(nodes)
        image = np.zeros((200, 200))
        image[40:161, 40:161] = map_coordinates(texture, source.T).reshape(121, 121)
        return image, seen

    return facsfast.FlexibleFlow(DOME, basis, RIGID, FLEXIBLE), film


@pytest.mark.parametrize("modes", [0, 1, 9, 10, 26, 57])
def test_flow_recovers_translation_rotation_and_bending(instruction_set, modes):
    (flow, film), rng = sheet(modes, modes), np.random.default_rng(modes)
    turn, shift, weights = (
        rng.uniform(-0.03, 0.03, 3),
        rng.uniform(-1, 1, 2),
        rng.normal(0, 0.2, modes),
    )
    flow.start(*film())
    for step in (1, 2, 3):
        image, expected = film(step * turn, 1.01**step, step * shift, step * weights)
        points, confidence = flow.follow(image + 0.1 * step)
    assert confidence > 0.5
    assert np.abs(points - expected[:, :2]).mean() < 0.12
    assert Rotation.from_matrix(flow.pose.rotation).as_rotvec() == pytest.approx(
        3 * turn, abs=0.015
    )
    assert flow.pose.scale == pytest.approx(1.01**3, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_a_keyframe_without_depths_gives_the_same_pose(seed):
    flow, film = sheet(2, seed)
    turn = np.random.default_rng(seed).uniform(-0.4, 0.4, 3)
    image, seen = film(turn, 0.9)
    flow.start(image, seen[:, :2])
    assert Rotation.from_matrix(flow.pose.rotation).as_rotvec() == pytest.approx(turn, abs=0.01)


def test_a_small_correction_comes_gradually_and_a_large_one_at_once():
    flow, film = sheet(2, 0)
    image, seen = film()
    for error, least, most in ((0.2, 0.35, 0.6), (6, 0.99, 1)):
        flow.start(image, seen)
        flow.follow(image)
        corrected = flow.correct(image, np.add(seen, [0, error, 0]))
        assert least < np.mean(corrected[:, 1] - seen[:, 1]) / error < most
        for _ in range(12):
            points, _ = flow.follow(image)
        assert np.mean(points[:, 1] - seen[:, 1]) == pytest.approx(error, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_confidence_stays_at_0_once_the_picture_has_changed(seed):
    flow, film = sheet(3, seed)
    assert flow.follow(film()[0])[1] == 0
    flow.correct(*film())
    assert flow.follow(film()[0])[1] > 0.9
    points, confidence = flow.follow(sheet(3, seed + 9)[1]()[0])
    assert confidence == 0
    assert np.isfinite(points).all()
    assert flow.follow(film()[0])[1] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((DOME, np.zeros((58, 81, 3)), RIGID), "at most 57"),
        ((DOME, np.zeros((1, 81, 3)), [0, 1, 2]), "at least 4 rigid"),
        ((DOME, np.zeros((1, 81, 3)), [0, 1, 2, 81]), "not one of the shape's points"),
        ((DOME, np.zeros((1, 81, 3)), [5] * 4), "one place"),
    ],
)
def test_a_senseless_shape_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        facsfast.FlexibleFlow(*arguments)


@pytest.mark.parametrize("seed", range(3))
def test_the_box_tracker_finds_the_networks_points_from_a_rough_box(instruction_set, seed):
    rng, mesh = np.random.default_rng(seed), facsfast.analyze_image(IMAGE)[0].landmarks
    points = facsfast.BoxTracker(68).start(IMAGE, BOX + rng.uniform(-7, 7, 4))
    assert np.linalg.norm(points - from_mesh(mesh, 68), axis=1)[17:].mean() < 2


def test_the_box_tracker_follows_loses_and_regains_a_face():
    def moved(step):
        return affine_transform(IMAGE, np.eye(3), [-step, -2 * step, 0], order=1)

    tracker = facsfast.BoxTracker(8)
    first = tracker.start(IMAGE, BOX)
    for step in range(1, 20):
        points = tracker.follow(moved(step))
    assert (points - first).mean(axis=0) == pytest.approx([38, 19], abs=0.7)
    for other in (astronaut()[256:, :256], 0 * IMAGE, IMAGE[:2, :2]):
        assert tracker.follow(other) is None
    assert tracker.follow(moved(22)).mean(axis=0) == pytest.approx(
        np.add(first.mean(axis=0), [44, 22]), abs=1.5
    )


@pytest.mark.whole_program
def test_a_cpp_program_gets_blinks_and_brow_raises_from_frames_and_a_box(demo_frames, cpp_program):
    mesh, grey = facsfast.analyze_image(demo_frames[0])[0].landmarks, np.array(demo_frames)[..., 1]
    numbers = map(str, [*grey.shape[1:], *mesh.min(axis=0), *np.ptp(mesh, axis=0)])
    call = [cpp_program("track_box"), SHIPPED_FILE.parent, *numbers]
    events = subprocess.check_output(call, input=grey.tobytes()).decode().splitlines()
    for unit, acted in (("AU45", demo.BLINKS), ("AU02", demo.BROW_RAISES)):
        onsets = [int(event[5:]) / demo.FRAME_RATE for event in events if event.startswith(unit)]
        assert onsets == pytest.approx([start + 0.15 for start, _ in acted], abs=0.25)


@pytest.mark.parametrize(
    "box", [(0, 0, 0, 10), (0, 0, 10, -1), (np.nan, 0, 9, 9), (0, 0, 1e9, 9), None, (1, 2, 3)]
)
def test_a_senseless_box_is_refused(box):
    with pytest.raises(ValueError, match="box must"):
        facsfast.BoxTracker().start(IMAGE, box)


def test_the_box_tracker_needs_a_box_and_a_known_layout():
    with pytest.raises(ValueError, match="needs a face box"):
        facsfast.BoxTracker().follow(IMAGE)
    with pytest.raises(ValueError, match="no layout"):
        facsfast.BoxTracker(5)
