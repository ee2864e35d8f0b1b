"""The command on a study: its memory on a long video, and its rate on many short ones."""

import shutil
import tempfile
from pathlib import Path

from command import CLIP, CLIP_SECONDS, lengthened, run
from report import Report, data_folder

SHORT_CLIPS, ROUNDS = 200, 3


def memory(folder: Path, report: Report) -> None:
    peaks = []
    for minutes in (12, 120):
        video = lengthened(minutes, folder)
        seconds, peak = run(["analyze", video, "-o", folder / "long"])
        report.figure(f"{minutes} min, in {seconds:.0f} s: peak MB", peak, most=400)
        peaks.append(peak)
    report.figure("growth", peaks[1] / peaks[0], most=1.2)
    seconds, _ = run(["analyze", video, "-o", folder / "range", "--range", "1:50:00-1:50:10"])
    report.figure("ten seconds near its end, s", seconds)


def many_clips(folder: Path, report: Report) -> None:
    """Both sides code the same frames."""
    (study := folder / "study").mkdir()
    for number in range(SHORT_CLIPS):
        shutil.copy(data_folder() / CLIP, study / f"{number}.mp4")
    half, rounds = lengthened(SHORT_CLIPS * CLIP_SECONDS / 120, folder), []
    for turn in range(ROUNDS):
        long = [["analyze", half, "-o", folder / f"{turn}{c}", "--threads", 1] for c in "ab"]
        short = ["analyze", study, "-o", folder / str(turn), "--threads", 2]
        rounds.append((run(*long)[0], run(short)[0]))
    long_seconds, short_seconds = map(min, zip(*rounds, strict=True))
    title = f"{SHORT_CLIPS} clips, in {short_seconds:.1f} s, against a long one on each core"
    report.figure(title, long_seconds / short_seconds, least=0.8)
    report.figure("a rerun that skips them, s", run(short)[0])


if __name__ == "__main__":
    results = Report()
    with tempfile.TemporaryDirectory() as scratch:
        memory(Path(scratch), results)
        many_clips(Path(scratch), results)
    results.finish()
