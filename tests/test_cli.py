import csv
import socket
import subprocess
import sys
import wave

import numpy as np
import pytest
from videos import write_video

import facsfast
from facsfast.analysis import code_video
from facsfast.tables import write_tables

pytestmark = pytest.mark.whole_program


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
    frames, events = (read(tmp_path / "new/folder" / n) for n in ("demo.csv", "demo.events.csv"))
    assert ",".join(frames) == (
        "frame,face_id,timestamp,confidence,success,pose_Tx,pose_Ty,pose_Tz,pose_Rx,pose_Ry,pose_Rz,"
        "AU01_r,AU02_r,AU04_r,AU12_r,AU45_r,AU01_c,AU02_c,AU04_c,AU12_c,AU45_c"
    )
    assert ",".join(events) == (
        "face_id,au,side,onset_frame,apex_frame,offset_frame,onset_s,apex_s,offset_s,peak"
    )
    result = facsfast.analyze(demo_clip)
    for written, columns in ((frames, result.frames), (events, result.events)):
        for name, column in columns.items():
            if column.dtype.kind == "U":
                assert written[name] == column.tolist()
            else:
                np.testing.assert_allclose(np.array(written[name], float), column, atol=0.0051)


def test_a_clip_with_no_face_has_a_row_for_each_frame(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    clip = write_video(tmp_path / "wall: é 50%d.mp4", [np.full((64, 64, 3), 99, np.uint8)] * 3)
    assert command(clip, "-o", tmp_path).returncode == 0
    lines = clip.with_suffix(".csv").read_text().splitlines()
    assert lines[1:] == [f"{n + 1},0,{n / 25:.6f},0.000,0" + "," * 16 for n in range(3)]
    assert read(clip.with_suffix(".events.csv"))["au"] == []


def test_each_bad_file_gets_one_line_and_no_table_and_the_rest_are_done(demo_clip, tmp_path):
    whole = demo_clip.read_bytes()
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.mp4").write_text("not a video\n" * 99)
    (tmp_path / "notes.txt").write_text("not a video\n" * 999)
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "holed.mp4").write_bytes(whole[:40000] + bytes(20000) + whole[60000:])
    (tmp_path / "folder").mkdir()
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    causes = {
        "missing.mp4": "No such file",
        "empty.mp4": "empty",
        "words.mp4": "not a video",
        "notes.txt": "not a video",
        "cut.mp4": "damaged",
        "holed.mp4": "damaged",
        "folder": "folder",
        "sound.wav": "no video stream",
    }
    run = command(*(tmp_path / name for name in causes), demo_clip, "-o", tmp_path / "out")
    assert run.returncode == 1
    for line, (name, cause) in zip(run.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"facsfast: {tmp_path / name}: ")
        assert cause in line.split(": ", 2)[2]
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == ["demo.csv", "demo.events.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a/x.mp4", "b/x.mov"], "would both write"),
        (["x.mp4", "x.events.mp4"], "would both write"),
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


def test_an_interruption_keeps_the_earlier_table(demo_clip, tmp_path):
    def interrupted():
        yield from code_video(demo_clip, facsfast.Model.shipped())
        raise KeyboardInterrupt

    (tmp_path / "demo.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_tables(interrupted(), facsfast.Model.shipped().units, tmp_path, "demo")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"demo.csv": "earlier"}


def test_a_folder_in_a_tables_place_leaves_no_other_table(demo_clip, tmp_path):
    (tmp_path / "demo.csv").mkdir()
    assert "Is a folder" in command(demo_clip, "-o", tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["demo.csv"]


def test_no_input_opens_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / "list.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        )
        assert len(command(playlist, address, "-o", tmp_path).stderr.splitlines()) == 2
        with pytest.raises(BlockingIOError):
            server.accept()
