"""Optic flow between keyframes, on a real photograph moved by known amounts."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.ndimage import affine_transform
from skimage.data import astronaut

from facsfast import demo
from facsfast.video.picture import Picture
from facsfast.video.tracking import FaceTracker

IMAGE = astronaut()[:256, 96:352]


def track(frames, **options):
    """Each frame's landmarks, and whether the network ran on it."""
    tracker = FaceTracker(**options)
    faces = [tracker.follow(Picture.from_array(f), i / 25) for i, f in enumerate(frames)]
    depths = [None] + [face and face.depths for face in faces]
    return faces, [after is not before for before, after in pairwise(depths)]


@pytest.mark.parametrize("seed", range(4))
def test_flow_follows_a_known_motion_to_a_fraction_of_a_pixel(instruction_set, seed):
    rng = np.random.default_rng(seed)
    growth, shift = complex(*rng.uniform(-0.008, 0.008, 2)), complex(*rng.uniform(-1.2, 1.2, 2))
    centre = 128 + 120j

    def moved(step):
        back = 1 / (1 + step * growth)
        offset = centre - back * (centre + step * shift)
        matrix = [[back.real, back.imag, 0], [-back.imag, back.real, 0], [0, 0, 1]]
        return affine_transform(IMAGE + 5.0 * step, matrix, [offset.imag, offset.real, 0], order=1)

    faces, keyframes = track([moved(step) for step in range(4)])
    assert keyframes == [True, False, False, False]
    first, last = (faces[i].points @ [1, 1j] for i in (0, 3))
    expected = centre + (first - centre) * (1 + 3 * growth) + 3 * shift
    assert np.abs(expected - first).mean() > 1
    assert np.abs(last - expected).mean() < 0.25


def test_flow_follows_the_brows(demo_frames):
    faces, keyframes = track(demo_frames[44:53], keyframe_seconds=0.1)
    steps = np.diff([face.points[[105, 4], 1] for face in faces], axis=0)[~np.array(keyframes[1:])]
    brow, nose = steps.sum(axis=0)
    assert brow < -2
    assert abs(nose) < 0.4


def test_the_network_sees_a_blink_but_few_other_frames(demo_frames):
    _, keyframes = track(demo_frames)
    for start, _ in demo.BLINKS:
        assert any(keyframes[round(25 * start) + 1 : round(25 * start) + 3])
    assert np.mean(keyframes) < 0.4


@pytest.mark.parametrize("other", [0 * IMAGE, astronaut()[256:, :256], IMAGE[:20, :20]])
def test_flow_never_reports_a_face_that_has_gone(other):
    assert track([IMAGE, other])[0][1] is None


@pytest.mark.parametrize("absence", range(7, 13))
def test_a_face_that_enters_a_busy_scene_is_found_within_three_frames(absence):
    flicker = [np.full_like(IMAGE, 255 * (index % 2)) for index in range(absence)]
    faces, _ = track([*flicker, IMAGE, IMAGE, IMAGE])
    assert faces[:absence] == [None] * absence
    assert faces[-1] is not None


def test_a_flash_does_not_hand_the_track_to_a_larger_face():
    alone = np.hstack([IMAGE, 0 * IMAGE])
    both = np.hstack([IMAGE, IMAGE[32:160, 64:192].repeat(2, 0).repeat(2, 1)])
    faces, _ = track([alone, alone, alone, both // 2 + 100])
    np.testing.assert_allclose(faces[3].points.mean(0), faces[0].points.mean(0), atol=3)
    assert track([both])[0][0].points[:, 0].min() > 256
