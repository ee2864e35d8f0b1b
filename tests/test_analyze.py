"""Videos, streams and stills of the rendered demonstration face, whose actions are known."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from videos import write_video

import facsfast
from facsfast import demo


def spans(events, unit):
    chosen = events["au"] == unit
    return list(zip(events["onset_s"][chosen], events["offset_s"][chosen], strict=True))


def assert_within(found, known):
    assert len(found) == len(known)
    for (onset, offset), (start, length) in zip(found, known, strict=True):
        assert start - 0.05 <= onset <= start + length / 2 <= offset + 0.05 <= start + length + 0.1


def test_the_demonstration_gives_its_known_events_and_turns(demo_clip):
    result = facsfast.analyze(demo_clip)
    assert_within(spans(result.events, "AU45"), demo.BLINKS)
    assert_within(spans(result.events, "AU01"), demo.BROW_RAISES)
    assert_within(spans(result.events, "AU02"), demo.BROW_RAISES)
    assert spans(result.events, "AU04") == []
    assert spans(result.events, "AU12") == [(0, 9.96)]
    yaw = result.frames["pose_Ry"] - result.frames["pose_Ry"][0]
    assert yaw[120] == pytest.approx(demo.TURN, abs=0.09)
    assert yaw[165] == pytest.approx(-demo.TURN, abs=0.09)


def test_the_thread_count_changes_nothing(demo_clip):
    results = []
    for threads in (1, 2):
        facsfast.set_num_threads(threads)
        results.append(facsfast.analyze(demo_clip).frames)
    np.testing.assert_equal(*results)


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda f: np.rot90(f, -1), {"turn": 90}),
        (lambda f: np.rot90(f, 1), {"turn": -90}),
        (lambda f: np.rot90(f, 2), {"turn": 180}),
        (lambda f: f[:, ::2], {"aspect": Fraction(2)}),
        (lambda f: f, {"pixels": "yuv420p10le"}),
        (lambda f: f[:-1, :-1], {"pixels": "yuv444p"}),
        (lambda f: f, {"pixels": "gray"}),
        (lambda f: f.repeat(4, axis=0).repeat(4, axis=1), {}),
    ],
)
def test_how_a_video_is_stored_does_not_change_its_blink(demo_frames, tmp_path, change, options):
    path = write_video(tmp_path / "a.mp4", [change(f) for f in demo_frames[:36]], **options)
    result = facsfast.analyze(path)
    assert_within(spans(result.events, "AU45"), demo.BLINKS[:1])
    assert np.abs(result.frames["pose_Rz"]).max() < 0.1


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_every_display_matrix_gives_the_picture_that_a_player_shows(
    demo_frames, tmp_path, turn, mirror
):
    shown = demo_frames[120][:, 40:]
    stored = np.rot90(shown[:, ::-1] if mirror else shown, -turn // 90)
    frames = facsfast.analyze(
        write_video(tmp_path / "a.mp4", [stored], turn=turn, mirror=mirror)
    ).frames
    pose = facsfast.analyze_image(shown)[0].pose
    assert (frames["pose_Ry"][0], frames["pose_Rz"][0]) == pytest.approx(
        (pose.yaw, pose.roll), abs=0.04
    )


def test_a_face_that_is_upside_down_is_read_that_way(demo_frames):
    upright, inverted = (facsfast.analyze_image(np.rot90(demo_frames[0], k))[0] for k in (0, 2))
    assert np.cos(inverted.pose.roll - upright.pose.roll) < -0.99
    assert inverted.scores == pytest.approx(upright.scores, abs=0.3)


def test_reordered_frames_in_avi_keep_even_times(demo_frames, tmp_path):
    with av.open(tmp_path / "a.avi", "w") as container:
        stream = container.add_stream("h264", 25, {"bf": "3"})
        stream.cctx.width = stream.cctx.height = 320
        for rgb in [*demo_frames[:30], None]:
            frame = None if rgb is None else av.VideoFrame.from_ndarray(rgb, format="rgb24")
            container.mux(stream.encode(frame))
    times = facsfast.analyze(tmp_path / "a.avi").frames["timestamp"]
    np.testing.assert_allclose(times, np.arange(30) / 25, atol=1e-6)


def test_tags_in_an_old_encoding_do_not_matter(demo_frames, tmp_path):
    clip = write_video(tmp_path / "a.avi", demo_frames[:5], title="Andre")
    assert b"Andre" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Andre", "André".encode("latin-1")))
    assert facsfast.analyze(clip).frames["success"].tolist() == [1] * 5


def test_concealed_damage_is_not_measured(demo_frames, tmp_path):
    whole = write_video(tmp_path / "a.ts", demo_frames[:150]).read_bytes()
    start = len(whole) // 188 // 8 * 188  # inside the first picture
    (tmp_path / "b.ts").write_bytes(whole[:start] + whole[start + 10 * 188 :] + whole)
    with pytest.warns(UserWarning, match="damaged from 0.00 s; 150 frames"):
        success = facsfast.analyze(tmp_path / "b.ts").frames["success"]
    assert not success[:150].any()
    assert success[-140:].all()


@pytest.mark.parametrize(("step", "message"), [(0, "must advance"), (33, "must be in seconds")])
def test_a_stopped_clock_or_one_in_milliseconds_is_refused(demo_frames, step, message):
    analyzer = facsfast.Analyzer()
    for index in range(10):
        analyzer.process(demo_frames[0], step * index)
    with pytest.raises(ValueError, match=message):
        analyzer.process(demo_frames[0], step * 10)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "LA"])
def test_a_pillow_image_is_read_by_its_colours(demo_frames, mode):
    image = Image.fromarray(demo_frames[0]).convert(mode)
    expected = facsfast.analyze_image(np.asarray(image.convert("RGB")))[0].scores
    assert facsfast.analyze_image(image)[0].scores == expected


def test_times_come_from_the_container_and_start_at_zero(demo_frames, tmp_path):
    stamps = 700 + np.cumsum([0, 40, 40, 130, 17, 500, 40])
    path = write_video(tmp_path / "a.mkv", demo_frames[:7], stamps)
    np.testing.assert_allclose(facsfast.analyze(path).frames["timestamp"], (stamps - 700) / 1000)


@pytest.mark.parametrize("count", [10, 50])
def test_time_carries_on_through_joined_recordings(demo_frames, tmp_path, count):
    part = write_video(tmp_path / "a.ts", demo_frames[:count]).read_bytes()
    (tmp_path / "b.ts").write_bytes(part + part)
    times = facsfast.analyze(tmp_path / "b.ts").frames["timestamp"]
    np.testing.assert_allclose(times, np.arange(2 * count) / 25, atol=1e-6)


def test_a_lost_face_is_found_again(demo_frames, tmp_path):
    frames = [np.pad(f, [(0, 0), (0, 320), (0, 0)]) for f in demo_frames[:15]]
    frames[5:10] = [np.zeros_like(frames[0])] * 5
    frames[10:] = [np.roll(f, 320, axis=1) for f in frames[10:]]
    table = facsfast.analyze(write_video(tmp_path / "a.mp4", frames)).frames
    assert table["success"].tolist() == [1] * 5 + [0] * 5 + [1] * 5
    assert np.isnan(table["AU12_r"][5:10]).all()
    assert table["pose_Tx"][0] < -100 < 100 < table["pose_Tx"][-1]


def test_streaming_gives_the_events_as_they_end(demo_frames):
    analyzer, blinks = facsfast.Analyzer(), []
    for index, frame in enumerate(demo_frames):
        (face,) = analyzer.process(frame, index / 25)
        assert face.present == {unit: value >= 1 for unit, value in face.intensity.items()}
        for event in analyzer.take_events():
            assert event.offset_frame == index
            blinks += [(event.onset_s, event.offset_s)] * (event.au == "AU45")
    assert_within(blinks, demo.BLINKS)
    assert [event.au for event in analyzer.take_events(finish=True)] == ["AU12", "AU25"]
    assert analyzer.process(np.zeros((9, 9, 3), np.uint8), 11) == []


def test_a_still_is_scored_against_its_neutral_picture(demo_frames):
    resting, raised, blinking = (demo_frames[index] for index in (0, 58, 23))
    (face,) = facsfast.analyze_image(resting, neutral=resting)
    assert face.scores == dict.fromkeys(face.scores, 0)
    for picture, units in ((raised, ["AU01", "AU02"]), (blinking, ["AU43", "AU45"])):
        (face,) = facsfast.analyze_image(picture, neutral=resting)
        assert [unit for unit, present in face.present.items() if present] == units
    with pytest.raises(ValueError, match="neutral shows no face"):
        facsfast.analyze_image(resting, neutral=0 * resting)


def test_one_neutral_serves_files_streams_and_stills(demo_clip, demo_frames):
    neutral = facsfast.measure_neutral(demo_clip, (1.2, 1.7))
    events = facsfast.analyze(demo_clip, neutral=neutral).events
    assert set(events["au"]) == {"AU01", "AU02", "AU45"}
    np.testing.assert_equal(facsfast.analyze(demo_clip, neutral=(1.2, 1.7)).events, events)
    (still,) = facsfast.analyze_image(demo_frames[58], neutral)
    (streamed,) = facsfast.Analyzer(neutral=neutral).process(demo_frames[58], 0)
    assert still.present == streamed.present == {u: u in ("AU01", "AU02") for u in still.present}
    with pytest.raises(ValueError, match="another model"):
        facsfast.Analyzer(facsfast.Model.shipped(8), neutral=neutral)
    with pytest.raises(ValueError, match="needs its video"):
        facsfast.Analyzer(neutral=(0, 1))


@pytest.mark.parametrize("span", [(0, None), ("0", "1"), "0-1", (2, 1), (-1, 1), (0, np.nan), 3])
def test_a_bad_neutral_span_is_named(demo_clip, span):
    with pytest.raises(ValueError, match="a neutral span is"):
        facsfast.measure_neutral(demo_clip, span)


def test_a_still_gives_every_face_the_largest_first(demo_frames):
    picture = np.zeros((320, 480, 3), np.uint8)
    picture[:160, :160], picture[:, 160:] = demo_frames[0][::2, ::2], demo_frames[0]
    large, small = facsfast.analyze_image(picture)
    assert (large.face_id, small.face_id) == (0, 1)
    assert small.pose.translation[2] == pytest.approx(2 * large.pose.translation[2], rel=0.06)


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f / 255,
        lambda f: f.astype(np.float32),
        lambda f: f.astype(np.uint16) * 257,
        lambda f: np.dstack([f, np.full(f.shape[:2], 255, np.uint8)]),
        lambda f: f[..., ::-1].copy()[..., ::-1],
        np.asfortranarray,
    ],
)
def test_the_pixel_type_does_not_change_the_scores(demo_frames, convert):
    expected = facsfast.analyze_image(demo_frames[0])[0].scores
    assert facsfast.analyze_image(convert(demo_frames[0]))[0].scores == pytest.approx(
        expected, abs=0.01
    )


def test_a_known_camera_gives_the_depth(demo_frames):
    near, far = (
        facsfast.analyze_image(demo_frames[0], camera_matrix=[[f, 0, 160], [0, f, 160], [0, 0, 1]])
        for f in (800, 1600)
    )
    eyes = near[0].landmarks[[33, 133, 362, 263]].reshape(2, 2, 2).mean(axis=1)
    expected = 800 * 63 / np.linalg.norm(eyes[0] - eyes[1])
    assert near[0].pose.translation[2] == pytest.approx(expected, rel=0.08)
    assert far[0].pose.translation[2] == pytest.approx(2 * expected, rel=0.08)


@pytest.mark.parametrize(
    ("picture", "kind", "message"),
    [
        ("face.jpg", TypeError, "not str"),
        (np.zeros((3, 50, 50)), ValueError, "must have shape"),
        (np.zeros((0, 0, 3)), ValueError, "must have shape"),
        (np.full((9, 9, 3), np.nan), ValueError, "rgb contains NaN"),
        (np.full((9, 9, 3), -1.0), ValueError, "must lie in"),
    ],
)
def test_a_bad_picture_is_named(picture, kind, message):
    with pytest.raises(kind, match=message):
        facsfast.analyze_image(picture)
