"""Each export, read back by a library that facsfast did not write."""

import shutil
from urllib.parse import unquote

import av
import numpy as np
import pandas
import pyarrow.parquet
import pympi
import pytest
from matplotlib import pyplot
from PIL import Image
from videos import write_video

import facsfast
from facsfast.corpus.landmark_files import read_landmarks
from facsfast.exports import parquet

pytestmark = pytest.mark.whole_program

NAME = "<b> & \"é\" 'x' #1\x07"


@pytest.fixture(scope="module")
def clip(demo_frames, tmp_path_factory):
    """She enters after five frames."""
    frames = [0 * demo_frames[0]] * 5 + demo_frames[:75]
    return write_video(tmp_path_factory.mktemp("clip") / f"{NAME}.mkv", frames, beep_at=2.0)


@pytest.fixture(scope="module")
def result(clip):
    return facsfast.analyze(clip)


@pytest.fixture(scope="module")
def output(clip):
    facsfast.analyze_files(clip, clip.parent / "out", exports="eaf,parquet,landmarks,crops,overlay")
    return lambda ending: clip.parent / "out" / f"{NAME}.{ending}"


def test_elan_has_a_tier_for_each_face_and_unit(clip, output, result):
    document, events = pympi.Eaf(str(output("eaf"))), result.to_pandas("events")
    assert list(document.get_tier_names()) == [f"face0 {unit}" for unit in result.scores]
    assert len(events) >= 4
    for unit in result.scores:
        expected = [
            (
                round(1000 * e.onset_s),
                round(1000 * e.offset_s) + 40,
                f"{int(unit[2:])}{'ABCDE'[round(e.peak) - 1]}",
            )
            for e in events[events["au"] == unit].itertuples()
        ]
        assert document.get_annotation_data_for_tier(f"face0 {unit}") == expected
    assert unquote(document.get_linked_files()[0]["MEDIA_URL"]) == f"file://{clip}"
    assert document.get_parameters_for_tier("face0 AU01")["PARTICIPANT"].startswith(NAME[:-1])


def test_elan_converts_back_to_the_same_codes(output, result, tmp_path):
    facsfast.convert("elan", output("eaf").parent, tmp_path / "codes.csv")
    codes = pandas.read_csv(tmp_path / "codes.csv")
    for unit in result.scores:
        np.testing.assert_array_equal(codes[unit] > 0, result.frames[f"{unit}_c"] == 1)
    other = shutil.copy(output("eaf"), output("kept1.eaf"))
    with pytest.raises(ValueError, match="of the same video too"):
        facsfast.convert("elan", other.parent, tmp_path / "both.csv")


def test_parquet_holds_the_unrounded_tables(output, result):
    pandas.testing.assert_frame_equal(pandas.read_parquet(output("parquet")), result.to_pandas())
    pandas.testing.assert_frame_equal(
        pandas.read_parquet(output("events.parquet")), result.to_pandas("events")
    )
    assert pyarrow.parquet.read_table(output("parquet"))["AU12_r"].null_count == 5


def test_parquet_of_several_groups_and_of_no_events(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 100)
    clip = write_video(tmp_path / "a.mp4", [np.zeros((16, 16, 3), np.uint8)] * 600)
    facsfast.analyze_files(clip, tmp_path, exports="parquet,eaf")
    assert pandas.read_parquet(tmp_path / "a.parquet")["frame"].tolist() == list(range(1, 601))
    assert (
        pyarrow.parquet.read_table(tmp_path / "a.events.parquet").schema.field("au").type
        == "string"
    )
    assert not pympi.Eaf(str(tmp_path / "a.eaf")).get_tier_names()


def test_landmarks_lie_on_the_face_and_serve_a_manifest(output, demo_frames):
    table = pandas.read_csv(output("landmarks.csv"))
    assert table["frame"].tolist() == list(range(6, 81))
    points = read_landmarks(output("landmarks.csv"))
    assert np.abs(points[5] - facsfast.analyze_image(demo_frames[0])[0].landmarks).mean() < 1


def test_crops_are_the_aligned_faces_of_their_frames(output, result):
    files = sorted(output("crops").iterdir())
    assert [file.name for file in files] == [f"face0_{number:06}.png" for number in range(6, 81)]
    eyes = np.array([np.asarray(Image.open(file), float)[38:52] for file in files])
    (apex,) = result.events["apex_frame"][result.events["au"] == "AU45"]
    assert abs(6 + np.abs(eyes[:35] - eyes[0]).mean(axis=(1, 2)).argmax() - apex) <= 1


def test_the_overlay_draws_a_box_around_the_face_and_only_then(output, demo_frames):
    with av.open(output("overlay.mp4")) as film:
        frames = [(f.time, f.to_ndarray(format="rgb24").astype(int)) for f in film.decode(video=0)]
    np.testing.assert_allclose([time for time, _ in frames], np.arange(80) / 25)
    assert frames[4][1].max() < 8
    change = frames[8][1] - demo_frames[3]
    assert np.abs(np.median(change, axis=(0, 1))).max() < 5  # a wrong range gives twice that
    rows, columns = np.nonzero(change[..., 1] - change[..., 0] > 50)
    face = facsfast.analyze_image(demo_frames[3])[0].landmarks
    corners = [columns.min(), rows.min()], [columns.max(), rows.max()]
    np.testing.assert_allclose(corners, [face.min(axis=0), face.max(axis=0)], atol=35)


@pytest.mark.parametrize("start", [0, 1.2])
def test_sound_stays_in_step(clip, tmp_path, start):
    facsfast.analyze_files(clip, tmp_path, exports="overlay", span=(start, 2.4))
    with av.open(tmp_path / f"{NAME}.overlay.mp4") as film:
        loud = [(f.time, np.abs(f.to_ndarray()[0]) > 0.1) for f in film.decode(audio=0)]
    heard = next(time + flags.argmax() / 32000 for time, flags in loud if flags.any())
    assert heard == pytest.approx(2.0 - start, abs=0.01)


def test_the_plot_shows_the_curves_of_the_units_with_events(result):
    *lanes, head = result.plot().axes
    assert [lane.get_ylabel() for lane in lanes] == sorted(set(result.events["au"]))
    np.testing.assert_array_equal(lanes[-1].lines[0].get_ydata(), result.frames["AU45_r"])
    np.testing.assert_array_equal(head.lines[1].get_ydata(), np.degrees(result.frames["pose_Ry"]))
    assert len(result.plot("AU04").axes) == 2
    pyplot.close("all")
    for call, message in (
        (lambda: result.plot("AU99"), "no unit 'AU99'"),
        (lambda: result.plot(face_id=1), "no face"),
        (lambda: result.to_pandas("scores"), "table must be one of"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
