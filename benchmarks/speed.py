"""`analyze` beside MediaPipe's refined FaceMesh: one core, the same clips, turn and turn about.

Then two cores against one, and the command's time from start to end.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from report import Report, data_folder

import facsfast
from facsfast.exports.kinds import write_outputs
from facsfast.exports.writer import Task
from facsfast.footage import Footage
from facsfast.settings import Settings
from facsfast.video.decoding import Video

SMALL_CLIPS = [
    "test_only/clips/carphone.mp4",
    "test_only/awkward/reference.mp4",
    "test_only/awkward/rotate90.mp4",
    "test_only/clips/foreman.mp4",
    "open/webcam/cap12_edit.mp4",
    "open/hdtf/speaker_a.mp4",
    "test_only/clips/expressions.mp4",
    "test_only/clips/shot_cuts.mp4",
    "test_only/clips/smile.mp4",
]
LARGE_CLIPS = ["test_only/openface/clip.mp4", "test_only/clips/full_hd.mp4"]
SHORT_CLIP = "test_only/awkward/reference.mp4"
ROUNDS = 3
CORES = sorted(os.sched_getaffinity(0))


def use_cores(count: int) -> None:
    os.sched_setaffinity(0, CORES[:count])  # new threads and the peer inherit it
    facsfast.set_num_threads(count)


def seconds_for(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def decode(path: Path) -> list[tuple[int, int]]:
    with Video(path) as video:
        return [frame.picture.shape for frame in video]


def code_and_write(path: Path, folder: Path) -> None:
    task = Task(Footage(path), facsfast.Model.shipped(), Settings(), folder, folder / "clip")
    write_outputs(task, ["csv"], None, None, print)


@contextmanager
def mediapipe(python: str) -> Iterator[Callable[[Path], list[float]]]:
    """Gives its seconds for a clip, with decoding and without."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [python, Path(__file__).with_name("mediapipe_peer.py")]
    with subprocess.Popen(command, text=True, **pipes) as peer:

        def seconds(path: Path) -> list[float]:
            print(path, file=peer.stdin, flush=True)
            return list(map(float, peer.stdout.readline().split()))

        yield seconds


def against_the_peer(clips: list[Path], python: str, folder: Path, report: Report) -> None:
    use_cores(1)
    totals = [0.0, 0.0]
    print(f"{facsfast.get_instruction_set()}; ms a frame: decoding alone, facsfast, MediaPipe")
    with mediapipe(python) as peer:
        for path in clips:
            shapes, rounds = decode(path), []
            for _ in range(ROUNDS):
                theirs, _ = peer(path)
                ours = seconds_for(code_and_write, path, folder)
                rounds.append((seconds_for(decode, path), ours, theirs))
            best = decoding, ours, theirs = [min(times) for times in zip(*rounds, strict=True)]
            cells = "".join(f"{1000 * each / len(shapes):7.2f}" for each in best)
            rows, columns = shapes[0]
            small = rows * columns <= 640 * 480
            title = f"{path.name:<20}{f'{columns}x{rows}':>10}{cells}; ratio"
            report.figure(title, theirs / ours, least=4 if small else None)
            report.figure("  beyond decoding", (theirs - decoding) / (ours - decoding), least=5)
            totals = [totals[0] + small * ours, totals[1] + small * theirs]
    if totals[0]:
        report.figure("all clips up to 640x480, by total time", totals[1] / totals[0], least=4)


def on_two_cores(clips: list[Path], folder: Path, report: Report) -> None:
    for path in clips:
        times, tables = {1: [], 2: []}, set()
        for count in (1, 2) * ROUNDS:
            use_cores(count)
            times[count].append(seconds_for(code_and_write, path, folder))
            tables.add(tuple(file.read_bytes() for file in sorted(folder.glob("*.partial"))))
        assert len(tables) == 1, f"{path}: the tables depend on the number of threads"
        report.figure(f"{path.name}: two cores against one", min(times[1]) / min(times[2]), 1.6)


def from_start_to_end(folder: Path, report: Report) -> None:
    use_cores(len(CORES))
    call = [sys.executable, "-m", "facsfast", "analyze", data_folder() / SHORT_CLIP, "-o"]
    run = partial(subprocess.run, check=True, capture_output=True)
    times = [seconds_for(run, [*call, folder / str(turn)]) for turn in range(ROUNDS)]
    report.figure("the command on a 3 s clip, s", min(times), most=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="has mediapipe==0.10.21 and av")
    parser.add_argument("clips", nargs="*", type=Path)
    options, results = parser.parse_args(), Report()
    chosen = options.clips or [data_folder() / name for name in SMALL_CLIPS + LARGE_CLIPS]
    with tempfile.TemporaryDirectory() as scratch:
        against_the_peer(chosen, options.peer_python, Path(scratch), results)
        on_two_cores(chosen, Path(scratch), results)
        from_start_to_end(Path(scratch), results)
    results.finish()
