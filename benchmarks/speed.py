"""`analyze` beside MediaPipe's refined FaceMesh: one core, the same clips, turn and turn about."""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from report import Report, data_folder

import facsfast
from facsfast.video.decoding import Video

CLIPS = [
    "test_only/clips/carphone.mp4",
    "test_only/awkward/reference.mp4",
    "test_only/awkward/rotate90.mp4",
    "test_only/clips/foreman.mp4",
    "open/webcam/cap12_edit.mp4",
    "open/hdtf/speaker_a.mp4",
    "test_only/clips/expressions.mp4",
    "test_only/clips/shot_cuts.mp4",
    "test_only/clips/smile.mp4",
    "test_only/openface/clip.mp4",
    "test_only/clips/full_hd.mp4",
]
ROUNDS = 3


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def decode(path: Path) -> list[tuple[int, int]]:
    with Video(path) as video:
        return [frame.picture.shape for frame in video]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="has mediapipe==0.10.21 and av")
    parser.add_argument("clips", nargs="*", type=Path)
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the peer inherits it
    facsfast.set_num_threads(1)
    report, totals = Report(), [0.0, 0.0]
    command = [options.peer_python, Path(__file__).with_name("mediapipe_peer.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    print(
        f"{facsfast.get_instruction_set()}; ms a frame: decoding alone, facsfast, MediaPipe; ratio"
    )
    with subprocess.Popen(command, text=True, **pipes) as peer:
        for path in options.clips or [data_folder() / name for name in CLIPS]:
            shapes, rounds = decode(path), []
            for _ in range(ROUNDS):
                print(path, file=peer.stdin, flush=True)
                theirs = float(peer.stdout.readline())
                ours = seconds_for(partial(facsfast.analyze, path))
                rounds.append((seconds_for(partial(decode, path)), ours, theirs))
            best = [min(times) for times in zip(*rounds, strict=True)]
            totals = [totals[0] + best[1], totals[1] + best[2]]
            cells = "".join(f"{1000 * each / len(shapes):8.2f}" for each in best)
            size = "{1}x{0}".format(*shapes[0])
            report.figure(f"{path.name:<20}{size:>10}{cells}", best[2] / best[1], least=2)
    report.figure("all clips", totals[1] / totals[0], least=2)
    report.finish()


if __name__ == "__main__":
    main()
