"""Following faces through video, on a real photograph that is moved, covered and recoloured."""

from itertools import islice, pairwise

import av
import numpy as np
import pytest
from skimage.data import astronaut
from videos import write_video

import facsfast
from facsfast import demo
from facsfast.cli import main
from facsfast.video.picture import Picture
from facsfast.video.tracking import FaceTracker

IMAGE = astronaut()[:256, 96:352]
HEAD = IMAGE[16:208, 48:208]
OTHER = (HEAD[:, ::-1] * [0.55, 0.7, 1]).astype(np.uint8)


def track(frames, **options):
    tracker = FaceTracker(**options)
    return [tracker.follow(Picture.from_array(f), i / 25) for i, f in enumerate(frames)]


def scene(*heads):
    """Each is a picture and its left edge; later ones are in front."""
    frame = np.full((192, 560, 3), 70, np.uint8)
    for head, left in heads:
        frame[:, left : left + 160] = head
    return frame


def from_the_left(faces):
    return [face.face_id for face in sorted(faces, key=lambda face: face.points[4, 0])]


def test_flow_follows_the_brows(demo_frames):
    faces = [face for (face,) in track(demo_frames[44:53])]
    steps = [
        b.points[[105, 4], 1] - a.points[[105, 4], 1] for a, b in pairwise(faces) if not b.keyframe
    ]
    brow, nose = np.sum(steps, axis=0)
    assert brow < -2
    assert abs(nose) < abs(brow) / 3


def test_the_network_sees_a_blink_but_few_other_frames(demo_frames):
    keyframes = [face.keyframe for (face,) in track(demo_frames)]
    for start, _ in demo.BLINKS:
        assert any(keyframes[round(25 * start) + 1 : round(25 * start) + 4])
    assert np.mean(keyframes) < 0.25


@pytest.mark.parametrize("other", [0 * IMAGE, astronaut()[256:, :256], IMAGE[:20, :20]])
def test_flow_never_reports_a_face_that_has_gone(other):
    assert track([IMAGE, other])[1] == []


@pytest.mark.parametrize("absence", range(7, 13))
def test_a_face_that_enters_a_busy_scene_is_found_within_five_frames(absence):
    flicker = [np.full_like(IMAGE, 255 * (index % 2)) for index in range(absence)]
    faces = track(flicker + [IMAGE] * 6)
    assert faces[:absence] == [[]] * absence
    assert len(faces[-1]) == 1


def test_a_flash_does_not_hand_the_only_track_to_a_larger_face():
    alone = np.hstack([IMAGE, 0 * IMAGE])
    both = np.hstack([IMAGE, IMAGE[32:160, 64:192].repeat(2, 0).repeat(2, 1)])
    (first,), *_, (last,) = track([alone, alone, alone, both // 2 + 100], max_faces=1)
    np.testing.assert_allclose(last.points.mean(0), first.points.mean(0), atol=3)
    assert track([both], max_faces=1)[0][0].points[:, 0].min() > 256
    assert from_the_left(track([both])[0]) == [1, 0]


def test_two_people_keep_their_ids_through_a_crossing():
    faces = track(scene((OTHER, 400 - x), (HEAD, x)) for x in range(0, 401, 8))
    assert from_the_left(faces[-1]) == from_the_left(faces[0])[::-1]
    assert {(face.face_id, face.take) for each in faces for face in each} == {(0, 0), (1, 1)}


def test_a_face_that_moves_between_keyframes_is_not_found_twice():
    faces = track(scene((HEAD, x)) for x in range(0, 401, 7))
    assert [[face.face_id for face in each] for each in faces] == [[0]] * len(faces)


def test_someone_who_fades_in_late_is_found():
    shares = np.r_[np.zeros(30), np.linspace(0, 1, 15), np.ones(6)]
    faces = track(scene((HEAD, 0), (70 + share * (OTHER - 70.0), 400)) for share in shares)
    assert (from_the_left(faces[29]), from_the_left(faces[-1])) == ([0], [0, 1])


def test_a_cut_to_someone_else_and_back():
    shots = [scene((HEAD, 0)), scene((OTHER, 200)), scene((HEAD, 400))]
    faces = track(shot for shot in shots for _ in range(5))
    assert [face[:2] for (face,) in faces[::5]] == [(0, 0), (1, 1), (0, 2)]


def pictures(path, count):
    with av.open(path) as container:
        return [f.to_ndarray(format="rgb24") for f in islice(container.decode(video=0), count)]


def blended(first, second, shares):
    return [
        (a * x + b * y).astype(np.uint8)
        for x, y, (a, b) in zip(first, second, shares, strict=False)
    ]


RISING = np.r_[np.zeros(8), np.linspace(0, 1, 14), np.ones(10)]
TRANSITIONS = {
    "dissolve": lambda a, b: blended(a, b, np.c_[1 - RISING, RISING]),
    "fade": lambda a, b: blended(a, b, np.c_[1 - 2 * RISING, 2 * RISING - 1].clip(0)),
    "dim cut": lambda a, b: [frame // 3 for frame in a[:9] + b[:5]],
    "cut between bars": lambda a, b: [
        np.pad(f, [(0, 0), (330, 330), (0, 0)]) for f in a[:9] + b[:5]
    ],
}


@pytest.mark.whole_program
@pytest.mark.parametrize("name", TRANSITIONS)
def test_the_next_real_speaker_in_the_same_seat_is_someone_new(data, name):
    first, second = (pictures(data / f"open/grid/{each}.mpg", 32) for each in ("lrwp9a", "lwbsza"))
    (before,), *_, (after,) = track(TRANSITIONS[name](first, second))
    assert before.face_id != after.face_id
    assert before.take != after.take


INTERRUPTIONS = {
    "repeated frames": lambda i, frames: frames[i // 2 * 2],
    "flashes": lambda i, frames: frames[i] | np.uint8(255 * (i % 30 == 29)),
    "blackouts": lambda i, frames: frames[i] * (i % 30 < 25),
    "slides": lambda i, frames: np.hstack([frames[i], np.full_like(frames[i], i // 20 % 2 * 255)]),
}


@pytest.mark.whole_program
@pytest.mark.parametrize("name", INTERRUPTIONS)
def test_one_real_moving_person_stays_one(data, name):
    frames = pictures(data / "test_only/clips/foreman.mp4", 170)
    faces = track(INTERRUPTIONS[name](i, frames) for i in range(170))
    assert {face[:2] for each in faces for face in each} == {(0, 0)}
    assert sum(map(len, faces)) >= 145


def test_a_refused_frame_leaves_the_resting_face_alone():
    analyzer, twin = facsfast.Analyzer(), facsfast.Analyzer()
    for index in range(20):
        with pytest.raises(ValueError, match="timestamp must be finite"):
            analyzer.process(IMAGE, np.nan)
        (own,), (expected,) = (each.process(IMAGE, index / 25) for each in (analyzer, twin))
    assert own.scores == expected.scores


@pytest.mark.whole_program
def test_a_neutral_picture_serves_face_0_or_with_a_limit_of_1_anyone(tmp_path):
    clip = write_video(tmp_path / "a.mp4", [scene((OTHER, 0))] * 5 + [scene((HEAD, 300))] * 15)
    with pytest.warns(UserWarning, match="in 15 frames no face has the face_id"):
        assert facsfast.analyze(clip, neutral=IMAGE).frames["AU12_c"][5:].all()
    assert not facsfast.analyze(clip, neutral=IMAGE, max_faces=1).frames["AU12_c"][5:].any()


@pytest.fixture(scope="module")
def pair(demo_frames, tmp_path_factory):
    """The second person plays the first's clip, from frame 61 to 160."""
    blank = np.full_like(demo_frames[0], 70)
    other = [(frame * [0.6, 0.75, 1]).astype(np.uint8) for frame in demo_frames[:100]]
    frames = map(np.hstack, zip(demo_frames, [blank] * 60 + other + [blank] * 90, strict=True))
    return write_video(tmp_path_factory.mktemp("pair") / "pair.mp4", list(frames))


def blinks_of(result, face_id):
    events = result.events
    return events["apex_s"][(events["au"] == "AU45") & (events["face_id"] == face_id)]


@pytest.mark.whole_program
def test_each_face_has_its_own_rows_events_and_blink_rate(pair):
    result = facsfast.analyze(pair)
    rows = list(zip(result.frames["frame"], result.frames["face_id"], strict=True))
    assert rows == sorted([(f, 0) for f in range(1, 251)] + [(f, 1) for f in range(61, 161)])
    apexes = np.array([start + length / 2 for start, length in demo.BLINKS])
    assert blinks_of(result, 0) == pytest.approx(apexes, abs=0.1)
    assert blinks_of(result, 1) == pytest.approx(apexes[:2] + 2.4, abs=0.1)
    assert result.blinks["face_id"].tolist() == [0, 1]
    assert result.blinks["blinks"].tolist() == [4, 2]
    assert result.blinks["seconds_seen"] == pytest.approx([10, 4], abs=0.1)


@pytest.mark.whole_program
def test_the_tables_do_not_depend_on_the_threads_and_an_option_limits_the_faces(pair, tmp_path):
    def tables(*options):
        folder = tmp_path / "".join(options)
        assert main(["analyze", str(pair), "-o", str(folder), *options]) == 0
        return [file.read_text() for file in sorted(folder.glob(f"{pair.stem}.*csv"))]

    assert tables("--threads", "1") == tables("--threads", "3")
    blinks, frames, _ = tables("--max-faces", "1")
    assert (len(blinks.splitlines()), len(frames.splitlines())) == (2, 251)
    with pytest.raises(ValueError, match="max_faces must be at least 1"):
        facsfast.analyze(pair, max_faces=0)


@pytest.mark.whole_program
def test_a_neutral_span_serves_each_face_in_it(pair):
    """From 4.6 to 5 s the second person's brows are up, and the first's are not."""
    result = facsfast.analyze(pair, neutral=(4.7, 4.9))
    scores, at_rest = result.scores["AU02"], result.frames["frame"] == 95
    assert scores[at_rest][1] < -1 < scores[at_rest][0]


@pytest.mark.parametrize(("absence", "remembered"), [(4, True), (20, False)])
def test_in_a_stream_each_face_keeps_its_neutral_through_a_short_absence(absence, remembered):
    analyzer, both = facsfast.Analyzer(), scene((HEAD, 0), (OTHER, 400))
    frames = [both] * 20 + [scene((HEAD, 0))] * 3
    seen = [analyzer.process(frame, index / 25) for index, frame in enumerate(frames)]
    faces = analyzer.process(both, 1 + absence)
    assert [face.face_id for face in faces] == [0, 1]
    index = int(faces[1].landmarks[4, 0] > 280)
    first, settled, now = (each[index].scores["AU01"] for each in (seen[0], seen[19], faces))
    assert abs(settled - first) > 0.3
    assert now == pytest.approx(settled if remembered else first, abs=0.1)
