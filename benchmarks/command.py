"""Runs the command on long videos, for its time and memory."""

import os
import subprocess
import sys
import time
from pathlib import Path

from report import data_folder

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from videos import repeated

CLIP, CLIP_SECONDS = "test_only/awkward/reference.mp4", 3


def run(*commands: list[object]) -> tuple[float, float]:
    """Side by side. Returns the seconds, and the last one's peak in MB."""
    start = time.perf_counter()
    calls = [[sys.executable, "-m", "facsfast", *map(str, each)] for each in commands]
    for process in [subprocess.Popen(call, stdout=subprocess.DEVNULL) for call in calls]:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("facsfast failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def lengthened(minutes: float, folder: Path) -> Path:
    times = round(60 * minutes / CLIP_SECONDS)
    return repeated(data_folder() / CLIP, times, folder / f"{minutes:g}.mp4")
