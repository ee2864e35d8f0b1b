"""Video as it arrives gives the result of a clean copy."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from videos import repeated, write_video

import facsfast
from facsfast import demo
from facsfast.footage import Footage
from facsfast.synthesis.expression import pulse
from facsfast.video.decoding import Video

pytestmark = pytest.mark.whole_program


def blinks(result):
    chosen = result.events["au"] == "AU45"
    return np.column_stack([result.events[key][chosen] for key in ("onset_s", "offset_s")])


def assert_like(result, clean, tolerance=0.25):
    assert set(result.frames["face_id"]) == {0}
    assert result.frames["success"].all()
    assert sorted(result.events["au"]) == sorted(clean.events["au"])
    np.testing.assert_allclose(blinks(result), blinks(clean), atol=0.045)
    for unit, scores in clean.scores.items():
        assert np.abs(result.scores[unit] - scores).mean() < tolerance, unit


@pytest.fixture(scope="module")
def clean(blink_clip):
    return facsfast.analyze(blink_clip)


def test_interlaced_video_gives_a_row_for_each_frame(demo_frames, clean, tmp_path):
    woven = np.array(demo_frames[:36])
    woven[:, ::2] = np.array(list(demo.frames(np.arange(36) / 25 + 0.02)))[:, ::2]
    result = facsfast.analyze(
        write_video(tmp_path / "a.mkv", woven, options={"x264-params": "bff=1"})
    )
    np.testing.assert_allclose(result.frames["timestamp"], clean.frames["timestamp"])
    assert_like(result, clean)


def test_moving_interlaced_edges_have_no_combing(tmp_path):
    frames = np.zeros((6, 64, 160, 3), np.uint8)
    for index, frame in enumerate(frames):
        frame[::2, 20 * index : 20 * index + 10] = frame[
            1::2, 20 * index + 10 : 20 * index + 20
        ] = 255
    clip = write_video(tmp_path / "a.mkv", frames, options={"x264-params": "tff=1"})
    for frame in list(Footage(clip).frames())[1:-1]:
        assert np.abs(np.diff(frame.picture.image[4:-4].astype(int), axis=0)).max() < 30


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (
            "a.mp4",
            {
                "codec": "libx265",
                "pixels": "yuv420p10le",
                "options": {"preset": "ultrafast", "x265-params": "log-level=0"},
            },
        ),
        ("a.mkv", {"codec": "ffv1", "pixels": "yuv411p"}),
        ("a.mkv", {"codec": "ffv1", "pixels": "bgr0"}),
        ("a.mov", {"codec": "rawvideo", "pixels": "uyvy422"}),
    ],
)
def test_the_pixel_format_does_not_matter(demo_frames, clean, tmp_path, name, options):
    assert_like(facsfast.analyze(write_video(tmp_path / name, demo_frames[:36], **options)), clean)


@pytest.mark.parametrize("pixels", ["gray", "gray16le", "ya8"])
def test_grey_formats_give_what_grey_pictures_in_colour_do(demo_frames, tmp_path, pixels):
    frames = [
        np.asarray(Image.fromarray(rgb).convert("L").convert("RGB")) for rgb in demo_frames[:36]
    ]
    clean = facsfast.analyze(write_video(tmp_path / "a.mp4", frames))
    assert_like(
        facsfast.analyze(write_video(tmp_path / "a.mkv", frames, codec="ffv1", pixels=pixels)),
        clean,
    )


def test_odd_sizes_with_halved_colour(demo_frames, clean, tmp_path):
    frames = [rgb[:-1, :-3] for rgb in demo_frames[:36]]
    assert_like(facsfast.analyze(write_video(tmp_path / "a.mkv", frames, codec="ffv1")), clean)


@pytest.mark.parametrize("rate", [10, 60, 240])
def test_durations_are_in_seconds_at_any_rate(tmp_path, rate):
    frames = list(demo.frames(0.5 + np.arange(int(0.9 * rate)) / rate))
    result = facsfast.analyze(write_video(tmp_path / "a.mp4", frames, rate=rate))
    ((onset, offset),), (start, length) = blinks(result) + 0.5, demo.BLINKS[0]
    assert start <= onset <= start + length / 2 <= offset + 1 / rate <= start + length + 1 / rate
    half_shut = (pulse(np.arange(2000) / 1000, start, length) > 0.5).sum() / 1000
    assert result.blinks["mean_duration_s"] == pytest.approx([half_shut], abs=0.02 + 1 / rate)
    assert "AU43" not in result.events["au"]


@pytest.mark.parametrize(
    ("size", "aspect"), [((640, 640), None), ((200, 200), None), ((160, 320), Fraction(2))]
)
def test_a_change_of_size_is_the_same_person_and_scene(demo_frames, clean, tmp_path, size, aspect):
    later = [np.asarray(Image.fromarray(rgb).resize(size)) for rgb in demo_frames[12:36]]
    parts = (
        write_video(tmp_path / "a.ts", demo_frames[:12]),
        write_video(tmp_path / "b.ts", later, aspect=aspect),
    )
    (tmp_path / "c.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_like(facsfast.analyze(tmp_path / "c.ts"), clean)
    if aspect is None:
        with pytest.raises(ValueError, match="its frames change size"):
            facsfast.analyze(tmp_path / "c.ts", camera_matrix=np.diag([500, 500, 1]))


def test_cover_art_before_the_video_is_passed_over(blink_clip, demo_frames, clean, tmp_path):
    path = tmp_path / "a.mp4"
    with av.open(path, "w") as output, av.open(blink_clip) as source:
        cover = output.add_stream("png", 1, width=320, height=320, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        copy = output.add_stream_from_template(source.streams.video[0])
        output.mux(cover.encode(av.VideoFrame.from_ndarray(demo_frames[58])) + cover.encode(None))
        for packet in source.demux():
            if packet.size:
                packet.stream = copy
                output.mux(packet)
    whole = path.read_bytes()  # the muxer puts the cover's box last, and readers go by order
    track, cover_box = (whole.rindex(name) - 4 for name in (b"trak", b"udta"))
    path.write_bytes(whole[:track] + whole[cover_box:] + whole[track:cover_box])
    with av.open(path) as container:
        assert container.streams[0].cctx.name == "png"
    np.testing.assert_equal(facsfast.analyze(path).frames, clean.frames)


@pytest.mark.parametrize(("tag", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_still_is_turned_as_its_tag_says(demo_frames, tmp_path, tag, turns):
    image = Image.fromarray(np.rot90(demo_frames[120][:, 30:], turns))
    (exif := image.getexif())[0x0112] = tag
    image.save(tmp_path / "é a.jpg", exif=exif, quality=95)
    frames, pose = (
        facsfast.analyze(tmp_path / "é a.jpg").frames,
        facsfast.analyze_image(demo_frames[120])[0].pose,
    )
    assert (frames["pose_Ry"][0], frames["pose_Rz"][0]) == pytest.approx(
        (pose.yaw, pose.roll), abs=0.04
    )


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_file_cut_short_gives_its_good_frames_and_says_where(demo_frames, tmp_path, name):
    frames = [rgb[::2, ::2] for rgb in demo_frames[:60]]
    path = write_video(tmp_path / name, frames, options={"g": "10", "bf": "0"})
    if name == "a.mp4":
        path = repeated(path, 1, tmp_path / "b.mp4", movflags="faststart")
    whole, data = (
        [frame.picture.image.copy() for frame in Footage(path).frames()],
        path.read_bytes(),
    )
    for size in np.random.default_rng(0).integers(0.4 * len(data), 0.5 * len(data), 8):
        path.write_bytes(data[:size])
        notes = []
        left = list(Footage(path).frames(notify=notes.append))
        assert 10 < len(left) < 50
        assert notes == [f"{path}: cut short; it stops at frame {len(left)}, {left[-1].time:.2f} s"]
        for frame in left[:-1]:
            np.testing.assert_array_equal(frame.picture.image, whole[frame.number - 1])


def test_coding_carries_on_after_damage_and_the_record_says_so(blink_clip, tmp_path):
    data = repeated(blink_clip, 3, tmp_path / "a.mp4").read_bytes()
    start = len(data) * 9 // 20
    (tmp_path / "a.mp4").write_bytes(data[:start] + bytes(6000) + data[start + 6000 :])
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"a.mp4: damaged from 1\.\d\d s"):
            batch = facsfast.analyze_files(tmp_path / "a.mp4", tmp_path)
        assert batch.summary["note"][0].startswith("damaged from")
        assert 0.6 < batch.summary["share_tracked"][0] < 1
    facsfast.analyze(tmp_path / "a.mp4", span=(0, 1))
    with pytest.warns(UserWarning, match="damaged from"):
        facsfast.analyze(tmp_path / "a.mp4", span=(1, 3))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "open-gop=1"),
        ("a.mkv", "bframes=3"),
        ("a.ts", "bframes=3"),
        ("b.mp4", "intra-refresh=1"),
    ],
)
def test_skipping_gives_the_frames_that_decoding_from_the_start_would(
    demo_frames, tmp_path, name, options
):
    stamps = np.cumsum(np.random.default_rng(0).integers(20, 60, 60))
    frames = [rgb[::4, ::4] for rgb in demo_frames[:60]]
    clip = write_video(
        tmp_path / name, frames, stamps, options={"x264-params": f"keyint=9:{options}"}
    )

    def read(start):
        return [
            (f.number, f.time, f.picture.image.tobytes())
            for f in Footage(clip).frames((start, np.inf))
        ]

    whole = read(0)
    for start in np.arange(0.05, 3, 0.11):
        assert read(start) == [frame for frame in whole if frame[1] >= start - 1e-6]
    with Video(clip) as video:
        assert (next(video.frames((2, 3))).number > 30) == (name in ("a.mp4", "a.mkv"))


def test_frames_past_the_limit_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 Ip\nFRAME\n" + bytes(999))
    (tmp_path / "b.y4m").write_bytes(b"YUV4MPEG2 W4000 H4000 F25:1 A9:1\nFRAME\n" + bytes(999))
    (tmp_path / "c.bmp").write_bytes(
        b"BM" + struct.pack("<IIIIiiHH", 0, 0, 54, 40, 9000, 9000, 1, 24) + bytes(99)
    )
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="larger than 8192 x 8192"):
            facsfast.analyze(path)
