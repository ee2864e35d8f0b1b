"""Many files: what is found, how it is named, the summary, and what a rerun does."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from PIL import Image
from videos import write_video

import facsfast
from facsfast.batch.finding import Finder
from facsfast.batch.naming import assign_names

pytestmark = pytest.mark.whole_program


def analyze(*arguments, **options):
    with ThreadPoolExecutor(1) as executor:
        return facsfast.analyze_files(*arguments, executor=executor, **options)


def copies(clip, folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return [shutil.copy(clip, folder / name) for name in names]


def save_frames(frames, folder, pattern):
    folder.mkdir(parents=True, exist_ok=True)
    for number, rgb in enumerate(frames, 1):
        Image.fromarray(rgb).save(folder / (pattern % number), compress_level=1)


def test_a_folder_gives_its_videos_stills_and_sequences(blink_clip, demo_frames, tmp_path):
    study = tmp_path / "study"
    copies(blink_clip, study, "a.MP4", "day 2/é b.mp4", ".hidden.mp4", "notes.txt", "._a.MP4")
    save_frames(demo_frames[:36], study / "take", "frame%d.png")
    save_frames(demo_frames[:1], study, "photo%d.png")
    (study / "loop").symlink_to(study)
    with pytest.warns(UserWarning, match="take: its pictures are taken as frames, 25 a second"):
        batch = analyze(study, study / "out", exports="overlay,crops")
    tables = {
        str(key.relative_to(study)): str(path.relative_to(study / "out"))
        for key, path in batch.tables.items()
    }
    assert tables == {
        "a.MP4": "a.csv",
        "day 2/é b.mp4": "day 2/é b.csv",
        "take": "take.csv",
        "photo1.png": "photo1.csv",
    }
    video, frames = (pandas.read_csv(study / f"out/{name}.events.csv") for name in ("a", "take"))
    assert list(frames["au"]) == list(video["au"])
    np.testing.assert_allclose(frames["onset_s"], video["onset_s"], atol=0.05)
    (face,) = facsfast.analyze_image(demo_frames[0])
    still = pandas.read_csv(study / "out/photo1.csv").iloc[0]
    assert {unit: still[f"{unit}_r"] for unit in face.intensity} == pytest.approx(
        face.intensity, abs=0.0051
    )
    present = {unit for unit, flag in face.present.items() if flag}
    assert set(pandas.read_csv(study / "out/photo1.events.csv")["au"]) == present != set()
    assert [each.label for each in Finder().find([study])] == list(batch.tables)  # not its outputs


def test_numbered_photographs_are_stills_unless_they_are_given_a_rate(demo_frames, tmp_path):
    def found(path=tmp_path, **options):
        return [
            (str(each.name), len(each.footage.files())) for each in Finder(**options).find([path])
        ]

    save_frames([np.roll(demo_frames[0], 40 * i, 1) for i in range(6)], tmp_path, "IMG_%04d.jpg")
    save_frames(demo_frames[:12], tmp_path, "cam-%d.jpg")
    stills = [(f"IMG_{number:04}", 1) for number in range(1, 7)]
    assert found() == [("cam", 12), *stills]
    assert found(fps=30) == [("cam", 12), ("IMG", 6)]
    assert found(stills=True) == [(f"cam-{number}", 1) for number in range(1, 13)] + stills
    assert found(tmp_path / "IMG_%04d.jpg") == [("IMG", 6)]
    assert "the next 5 are taken as stills" in Finder().find([tmp_path])[1].note


def test_missing_and_damaged_frames_leave_the_rest_on_time(demo_frames, tmp_path):
    save_frames(demo_frames[:9], tmp_path, "%d.jpg")
    (tmp_path / "4.jpg").unlink()
    (tmp_path / "9.jpg").write_bytes((tmp_path / "9.jpg").read_bytes()[:999])
    with pytest.warns(UserWarning, match=r"1 frames go uncoded, from .*9\.jpg"):
        frames = facsfast.analyze(tmp_path, fps=50).frames
    np.testing.assert_allclose(50 * frames["timestamp"], [0, 1, 2, 4, 5, 6, 7, 8])
    assert frames["success"].tolist() == [1] * 7 + [0]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/x.mp4", "b/x.mp4", "b/y.mp4"], ["a-x", "b-x", "y"]),
        (["a/x.mp4", "a/x.mov"], ["x-mp4", "x-mov"]),
        (["a/x.mp4", "b/X.mp4", "c/a-x.mp4"], ["x-mp4", "b-X", "a-x"]),
        (["a/x.mp4", "a/x.events.mp4", "a/summary.mp4"], ["x", "x.events-mp4", "a-summary"]),
        (["a/\xe9.mp4", "b/e\u0301.mp4"], ["a-\xe9", "b-e\u0301"]),
    ],
)
def test_inputs_with_one_stem_get_their_own_names(tmp_path, paths, names):
    found = Finder().find(tmp_path / path for path in paths)
    assert [str(name) for name, _ in assign_names(found, tmp_path)] == names


def test_any_inputs_get_distinct_files_that_fit(tmp_path):
    rng = np.random.default_rng(0)
    parts = ["x", "X", "a-x", "x-mp4", "x.events", "summary", "é" * 120, "é" * 121]
    for _ in range(100):
        paths = [
            tmp_path.joinpath(
                *rng.choice(["a", "A", "b"], 2), rng.choice(parts) + rng.choice([".mp4", ".mov"])
            )
            for _ in range(8)
        ]
        names = [name for name, _ in assign_names(Finder().find(paths), tmp_path)]
        files = [
            f"{name}.{ending}".casefold() for name in names for ending in ("csv", "events.csv")
        ]
        assert len({*files, "summary.csv"}) == 2 * len(set(paths)) + 1
        assert max(len(name.encode()) for name in files) < 240


def test_a_later_run_does_not_take_another_inputs_name(blink_clip, demo_clip, tmp_path):
    (first,), (second,) = (
        copies(blink_clip, tmp_path, "a/x.mp4"),
        copies(demo_clip, tmp_path, "b/x.mp4"),
    )
    out = tmp_path / "out"
    for clip in (first, second):
        analyze(clip, out, span=(0, 2))
    batch = analyze([second, first], out, span=(0, 2))
    assert batch.tables == {second: out / "b-x.csv", first: out / "x.csv"}
    assert batch.skipped == [second, first]
    assert [len(pandas.read_csv(path)) for path in batch.tables.values()] == [50, 36]


def test_a_rerun_redoes_just_what_changed(blink_clip, demo_frames, tmp_path):
    one, two = copies(blink_clip, tmp_path, "in/1.mp4", "in/2.mp4")
    out = tmp_path / "out"

    def redone(folder=tmp_path / "in", **options):
        batch = analyze(folder, out, **options)
        assert not batch.failures
        return [path.stem for path in batch.tables if path not in batch.skipped]

    assert redone() == ["1", "2"]
    summary = (out / "summary.csv").read_bytes()
    os.utime(one, (0, 0))
    assert redone() == []
    assert (out / "summary.csv").read_bytes() == summary
    write_video(two, demo_frames[:5])
    assert redone() == ["2"]
    for ending in ("events.csv", "facsfast.json"):
        (out / f"1.{ending}").unlink()
        assert redone() == ["1"]
    (out / "2.facsfast.json").write_text('{"format": 1, "outputs": 3}')
    assert redone() == ["2"]
    one.unlink()
    for options in (
        {"max_faces": 1},
        {"span": (0, 1)},
        {"neutral": (0, 1)},
        {"neutral": demo_frames[0]},
        {"model": facsfast.Model.shipped(8)},
        {"exports": "landmarks"},
    ):
        assert (redone(**options), redone(**options)) == (["2"], [])
    assert redone((tmp_path / "in").rename(tmp_path / "moved")) == []
    record = json.loads((out / "2.facsfast.json").read_text())
    assert record["input"]["path"] == str(tmp_path / "moved/2.mp4")
    assert record["recipe"]["version"] == facsfast.__version__
    assert record["exports"] == ["landmarks"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(facsfast, "__version__", "99")
        assert redone(tmp_path / "moved") == ["2"]
    assert not [*out.glob("*kept*"), *out.glob(".*")]


def test_what_a_user_wrote_or_edited_is_never_overwritten(blink_clip, tmp_path):
    for name in ("blink.csv", "summary.csv"):
        (tmp_path / name).write_text("mine")
    with pytest.warns(UserWarning, match="was in the way"):
        analyze(blink_clip, tmp_path, exports="eaf")
    (tmp_path / "blink.eaf").write_text("mine")
    assert analyze(blink_clip, tmp_path, exports="eaf").skipped == [blink_clip]
    assert analyze(blink_clip, tmp_path, exports="landmarks").skipped == []
    assert (tmp_path / "blink.eaf").read_text() == "mine"
    with (tmp_path / "summary.csv").open("a") as summary:
        summary.write("a note")
    with pytest.warns(UserWarning, match="was in the way"):
        analyze(blink_clip, tmp_path, span=(0, 1))
    assert (tmp_path / "summary.kept2.csv").rename(tmp_path / "a").read_text().endswith("a note")
    kept = {path.name: path.read_text() for path in tmp_path.glob("*kept*")}
    assert kept == dict.fromkeys(
        ["blink.kept1.csv", "summary.kept1.csv", "blink.kept1.eaf"], "mine"
    )
    assert (tmp_path / "blink.eaf").read_text().startswith("<?xml")


def test_the_summary_follows_from_the_tables(demo_frames, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = demo_frames[:100] + [0 * demo_frames[0]] * 25
    write_video(tmp_path / "=SUM(1,2).mp4", frames)
    write_video(tmp_path / "dark.mp4", frames[-3:])
    analyze(["=SUM(1,2).mp4", "dark.mp4"], "out")
    summary = pandas.read_csv("out/summary.csv")
    table, events = (pandas.read_csv(f"out/=SUM(1,2).{name}") for name in ("csv", "events.csv"))
    assert summary.iloc[0][["file", "table"]].tolist() == ["'=SUM(1,2).mp4", "'=SUM(1,2).csv"]
    assert summary.iloc[-1][["file", "status", "share_tracked"]].tolist() == [
        "dark.mp4",
        "no face",
        0,
    ]
    assert summary["count"].sum() == len(events) > 4
    for row in summary[:-1].itertuples():
        present, count = table[f"{row.au}_c"] == 1, (events["au"] == row.au).sum()
        seconds = table[f"{row.au}_c"].count() / 25
        expected = count, 60 * count / seconds, present.sum() / 25, seconds, table["success"].mean()
        assert (
            row.count,
            row.per_minute,
            row.total_duration_s,
            row.seconds_seen,
            row.share_tracked,
        ) == pytest.approx(expected, abs=1e-3)
        assert row.mean_intensity == pytest.approx(
            table[f"{row.au}_r"][present].mean(), abs=0.005, nan_ok=True
        )
        assert row.mean_duration_s == pytest.approx(
            expected[2] / count if count else np.nan, abs=1e-3, nan_ok=True
        )
