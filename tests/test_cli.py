import csv
import socket
import subprocess
import sys
import wave

import numpy as np
import pytest
from videos import repeated, write_video

import facsfast
from facsfast.cli import main

pytestmark = pytest.mark.whole_program
TABLES = ("demo.csv", "demo.events.csv", "demo.blinks.csv")
SUMMARY = {"summary.csv", "summary.facsfast.json"}


def command(*arguments):
    call = [sys.executable, "-m", "facsfast", "analyze", *arguments]
    return subprocess.run(call, capture_output=True, text=True, timeout=120)


def read(path):
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def test_the_tables_hold_what_analyze_returns(demo_clip, tmp_path):
    run = command(demo_clip, "-o", tmp_path / "new" / "folder", "--threads", "1")
    assert (run.returncode, run.stderr) == (0, "")
    frames, events, blinks = (read(tmp_path / "new/folder" / name) for name in TABLES)
    units = [f"AU{n:02}" for n in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 18, 20, 23, 24, 25, 26)]
    sides = [f"AU{n:02}{side}" for n in (2, 12, 14, 45) for side in "LR"]
    groups = ([*units, "AU43", "AU45"], sides)
    assert ",".join(frames) == (
        "frame,face_id,timestamp,confidence,success,pose_Tx,pose_Ty,pose_Tz,pose_Rx,pose_Ry,pose_Rz,"
    ) + ",".join(f"{name}_{ending}" for names in groups for ending in "rc" for name in names)
    assert ",".join(events) == (
        "face_id,au,side,onset_frame,apex_frame,offset_frame,onset_s,apex_s,offset_s,peak,duchenne"
    )
    result = facsfast.analyze(demo_clip)
    for written, columns in (
        (frames, result.frames),
        (events, result.events),
        (blinks, result.blinks),
    ):
        for name, column in columns.items():
            if column.dtype.kind == "U":
                assert written[name] == column.tolist()
            else:
                assert "nan" not in written[name]
                cells = np.array([cell or "nan" for cell in written[name]], float)
                np.testing.assert_allclose(cells, column, atol=0.0051)
    assert [bool(cell) for cell in events["duchenne"]] == [au == "AU12" for au in events["au"]]
    assert (blinks["blinks"], blinks["per_minute"]) == (["4"], ["24.00"])


def test_a_clip_with_no_face_has_a_row_for_each_frame(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    clip = write_video(tmp_path / "wall: é 50%d.mp4", [np.full((64, 64, 3), 99, np.uint8)] * 3)
    assert command(clip, "-o", tmp_path).returncode == 0
    lines = clip.with_suffix(".csv").read_text().splitlines()
    assert lines[1:] == [f"{n + 1},0,{n / 25:.6f},0.000,0" + "," * 62 for n in range(3)]
    assert read(clip.with_suffix(".events.csv"))["au"] == []
    assert read(clip.with_suffix(".blinks.csv"))["blinks"] == []


def test_each_bad_file_gets_one_line_and_no_table_and_the_rest_are_done(demo_clip, tmp_path):
    whole = demo_clip.read_bytes()
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.mp4").write_text("not a video\n" * 99)
    (tmp_path / "notes.txt").write_text("not a video\n" * 999)
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "folder").mkdir()
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {
        "missing.mp4": "No such file",
        "empty.mp4": "empty",
        "words.mp4": "not a video",
        "notes.txt": "not a video",
        "cut.mp4": "cut short",
        "folder": "folder",
        "sound.wav": "no video stream",
    }
    run = command(*(tmp_path / name for name in causes), demo_clip, "-o", tmp_path / "out")
    assert run.returncode == 1
    for line, (name, cause) in zip(run.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"facsfast: {tmp_path / name}: ")
        assert cause in line.split(": ", 2)[2]
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == sorted(
        [*TABLES, "demo.facsfast.json", *SUMMARY]
    )
    summary = read(tmp_path / "out/summary.csv")
    assert summary["status"] == ["failed"] * len(causes) + ["coded"] * 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x.mp4", "--export", "eaf,pdf"], "there is no export 'pdf'"),
        (["x.mp4", "--scheduler", "tpc://127.0.0.1:1"], "unknown address scheme"),
        (["x.mp4", "--fps", "0"], "not a frame rate"),
        (["x.mp4", "--fps", "30", "--stills"], "not both"),
        (["x.mp4", "--model", __file__], "model file"),
        (["x.mp4", "--threads", "0"], "threads"),
        (["x.mp4", "--threads", "9" * 30], "threads"),
    ],
)
def test_bad_options_stop_before_any_work(tmp_path, arguments, message):
    run = command(*arguments, "-o", tmp_path / "out")
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("neutral", ["0-0.6", "0:00-0:00.6", " 0s - .6s", "{}@0-0.6", "{}"])
def test_a_neutral_span_makes_the_held_smile_the_resting_face(demo_clip, tmp_path, neutral):
    assert (
        main(
            ["analyze", str(demo_clip), "-o", str(tmp_path), "--neutral", neutral.format(demo_clip)]
        )
        == 0
    )
    assert set(read(tmp_path / "demo.events.csv")["au"]) == {"AU01", "AU02", "AU45"}


@pytest.mark.parametrize(
    ("neutral", "message"),
    [
        ("3-2", "must end after it starts"),
        ("0,5-2,5", "write a span like"),
        ("2", "write a span like"),
        ("a.mp4@2", "write a span like"),
        ("20-30", "no frame from 20 to 30 s"),
        ("missing.jpg", "No such file"),
        ("missing.mp4@0-1", "No such file"),
    ],
)
def test_a_neutral_that_cannot_be_used_is_named(demo_clip, tmp_path, neutral, message):
    run = command(demo_clip, "-o", tmp_path, "--neutral", neutral)
    assert run.returncode
    assert message in run.stderr.splitlines()[-1]
    assert {path.name for path in tmp_path.iterdir()} <= SUMMARY


@pytest.mark.parametrize(
    ("text", "frames"), [("2-4", (51, 100)), ("0:09-", (226, 250)), ("0-0.2s", (1, 5))]
)
def test_a_range_keeps_the_videos_frame_numbers_and_times(demo_clip, tmp_path, text, frames):
    assert main(["analyze", str(demo_clip), "-o", str(tmp_path), "--range", text]) == 0
    table, numbers = read(tmp_path / "demo.csv"), range(frames[0], frames[1] + 1)
    assert table["frame"] == list(map(str, numbers))
    assert table["timestamp"] == [f"{(number - 1) / 25:.6f}" for number in numbers]
    assert set(map(int, read(tmp_path / "demo.events.csv")["apex_frame"])) <= set(numbers)


def test_a_pipe_is_coded_each_time(blink_clip, tmp_path):
    for times in (1, 2):
        stream = repeated(blink_clip, times, tmp_path / "a.ts").read_bytes()
        call = [sys.executable, "-m", "facsfast", "analyze", "/dev/stdin", "-o", tmp_path]
        subprocess.run(call, input=stream, check=True, capture_output=True)
        assert len(read(tmp_path / "stdin.csv")["frame"]) == 36 * times


def test_a_folder_in_a_tables_place_leaves_no_other_table(demo_clip, tmp_path):
    (tmp_path / "demo.csv").mkdir()
    assert "Is a folder" in command(demo_clip, "-o", tmp_path).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"demo.csv", *SUMMARY}


def test_no_input_opens_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "list.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        joined, disguised = tmp_path / "list.ffconcat", tmp_path / "clip.mp4"
        for path in (joined, disguised):
            path.write_text(f"ffconcat version 1.0\nfile '{address}'\n")
        run = command(playlist, joined, disguised, address, "-o", tmp_path)
        assert len(run.stderr.splitlines()) == 4
        with pytest.raises(BlockingIOError):
            server.accept()
