"""The shipped model on real people whom it never saw. The figures are in benchmarks/."""

import csv

import av
import numpy as np
import pytest
from PIL import Image
from videos import write_video

import facsfast

pytestmark = pytest.mark.whole_program


def test_smiles_are_told_from_other_faces(data):
    with (data / "test_only/genki/labels.csv").open() as file:
        rows = list(csv.DictReader(file))[::5]
    right = 0
    for row in rows:
        picture = Image.open(data / "test_only/genki" / row["file"]).convert("RGB")
        faces = facsfast.analyze_image(picture)
        right += bool(faces and faces[0].present["AU12"]) == (row["smile"] == "1")
    assert right / len(rows) > 0.88


def test_a_frown_held_throughout_and_one_blink(data):
    result = facsfast.analyze(data / "test_only/openface/clip.mp4")
    assert result.frames["AU04_c"].mean() > 0.9
    assert not result.frames["AU02_c"].any()
    assert result.events["apex_frame"][result.events["au"] == "AU45"] == pytest.approx([5], abs=1)


def test_a_frown_gives_way_to_a_smile(data):
    frames = facsfast.analyze(data / "test_only/clips/expressions.mp4").frames
    assert frames["AU04_c"][25:90].mean() > 0.9
    assert not frames["AU04_c"][230:].any()
    assert frames["AU12_c"][255:].all()


def test_a_smile_with_no_neutral_frame_is_reported(data, tmp_path):
    with av.open(data / "test_only/clips/smile.mp4") as container:
        smiling = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][26:-2]
    assert facsfast.analyze(write_video(tmp_path / "a.mp4", smiling)).frames["AU12_c"].all()


def test_pose_moves_with_openfaces(data):
    theirs = np.genfromtxt(data / "test_only/openface/clip.csv", delimiter=",", names=True)
    ours = facsfast.analyze(data / "test_only/openface/clip.mp4").frames
    for name in ("pose_Rx", "pose_Ry", "pose_Rz"):
        assert np.corrcoef(ours[name], theirs[name])[0, 1] > 0.3
        assert np.ptp(ours[name] - theirs[name]) < np.radians(4)
    assert ours["pose_Tz"].mean() == pytest.approx(theirs["pose_Tz"].mean(), rel=0.15)


@pytest.mark.parametrize(
    ("name", "pitch", "yaw"), [("+0+30", 0, 1), ("+0-30", 0, -1), ("-30+0", 1, 0), ("+30+0", -1, 0)]
)
def test_the_signs_of_pitch_and_yaw(data, name, pitch, yaw):
    poses = [
        facsfast.analyze_image(Image.open(path))[0].pose
        for path in (data / "open/pointing04").glob(f"*/person*[0-9]{name}.jpg")
    ]
    angles = np.mean([(pose.pitch, pose.yaw) for pose in poses], axis=0)
    assert (np.sign(angles) * (np.abs(angles) > 0.15)).tolist() == [pitch, yaw]


@pytest.mark.parametrize("name", ["rotate90.mp4", "rotate180.mov", "vfr.mp4"])
def test_awkward_copies_give_the_events_of_the_reference(data, name):
    expected, found = (
        facsfast.analyze(data / "test_only/awkward" / n) for n in ("reference.mp4", name)
    )
    assert "AU26" in expected.events["au"]
    assert found.events["au"].tolist() == expected.events["au"].tolist()
    same_time = np.round(found.frames["timestamp"] * 25).astype(int)
    for column in (f"{unit}_c" for unit in found.scores):
        assert np.mean(found.frames[column] == expected.frames[column][same_time]) > 0.9
    gaps = [found.scores[unit] - expected.scores[unit][same_time] for unit in found.scores]
    assert np.abs(gaps).mean() < 0.15
    np.testing.assert_allclose(
        found.frames["pose_Rz"], expected.frames["pose_Rz"][same_time], atol=0.02
    )
    assert np.corrcoef(found.scores["AU12"], expected.scores["AU12"][same_time])[0, 1] > 0.9


def test_a_variable_rate_keeps_its_times(data):
    path = data / "test_only/awkward/vfr.mp4"
    with av.open(path) as container:
        stamps = [frame.time for frame in container.decode(video=0)]
    assert np.ptp(np.diff(stamps)) > 0.03
    np.testing.assert_allclose(facsfast.analyze(path).frames["timestamp"], stamps)


def test_scenery_has_no_face(data):
    result = facsfast.analyze(data / "test_only/awkward/no_face.mp4")
    assert result.frames["success"].tolist() == [0] * 95
    assert len(result.events["au"]) == 0


def test_a_cut_to_another_resting_face_in_the_same_place_makes_no_event(data, tmp_path):
    first, second = (
        np.asarray(Image.open(data / f"open/london/images/{name}_03.jpg").resize((360, 360)))
        for name in ("002", "003")
    )
    result = facsfast.analyze(write_video(tmp_path / "a.mp4", [first] * 100 + [second] * 50))
    assert result.frames["success"].all()
    assert result.events["au"].tolist() == []


@pytest.mark.parametrize("turn", [90, 180])
def test_a_rotated_copy_keeps_a_real_smile_and_blink(data, tmp_path, turn):
    with av.open(data / "test_only/clips/smile.mp4") as container:
        frames = [f.to_ndarray(format="rgb24") for f in container.decode(video=0)]
    path = write_video(tmp_path / "a.mp4", [np.rot90(f, -turn // 90) for f in frames], turn=turn)
    events = facsfast.analyze(path).events
    onsets = dict(zip(events["au"], events["onset_frame"], strict=True))
    assert (onsets["AU12"], onsets["AU45"]) == pytest.approx((19, 26), abs=1)


def test_a_blink_during_a_fast_turn_is_not_taken_for_a_cut(data):
    events = facsfast.analyze(data / "open/hdtf/speaker_b.mp4").events
    around = (
        (events["au"] == "AU45") & (events["onset_frame"] <= 33) & (events["offset_frame"] >= 34)
    )
    assert around.sum() == 1
