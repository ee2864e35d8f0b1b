"""`facsfast evaluate` and `facsfast train` as a user runs them: accuracy, time and memory."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from command import repeated, run
from manifests import REAL, write_manifest
from PIL import Image
from report import Report, data_folder

from facsfast import demo

SUBJECTS, FRAMES_EACH = 20, 5000
_FIGURES = (
    "accuracy",
    "threshold_accuracy",
    "mean_auc",
    "agreement",
    "pooled_agreement",
    "mean_event_f1",
)


def accuracy(data: Path, folder: Path, report: Report) -> None:
    sets = {name: rows(data) for name, rows in REAL.items()}
    sets["stirling-units, no neutrals"] = [row | {"neutral": ""} for row in sets["stirling-units"]]
    for name, rows in sets.items():
        manifest = write_manifest(folder / f"{name}.csv", rows)
        folds = ["--folds", 4] if name == "genki" else []
        seconds, _ = run(["evaluate", manifest, "-o", folder, "--no-cache", *folds])
        metrics = json.loads((folder / "metrics.json").read_text())
        report.figure(f"{name}: seconds", seconds)
        for key in _FIGURES:
            if interval := metrics["intervals"].get(key):
                least = 0.93 if (name, key) == ("genki", "accuracy") else None
                title = "{}: {} ({:.3f} to {:.3f})".format(name, key, *interval)
                report.figure(title, metrics[key], least=least)


def large_stills(data: Path, folder: Path, report: Report) -> None:
    """For the time alone: 210 pictures of 2 megapixels, as 30 subjects."""
    rows = REAL["stirling-units"](data)
    rows = [row for index, row in enumerate(rows * 2) if index % 8 < 7][:210]
    for index, row in enumerate(rows):
        with Image.open(row["file"]) as image:
            image.resize((1600 + index, 1280)).save(folder / f"{index}.jpg", quality=95)
        first = index - index % 7
        rows[index] = row | {"file": f"{index}.jpg", "subject": first, "neutral": f"{first}.jpg"}
    command = "evaluate", write_manifest(folder / "large.csv", rows), "-o", folder
    for title, cache in (("", "a"), (", cached", "a"), (", one thread", "b")):
        threads = ["--threads", 1] if cache == "b" else []
        seconds, _ = run([*command, "--cache", folder / cache, *threads])
        report.figure(f"210 large stills{title}: seconds", seconds, most=30)


def many_frames(folder: Path, report: Report) -> None:
    """The demonstration clip, repeated: every frame is decoded, measured and cached."""
    demo.write_clip(folder / "demo.mp4", demo.frames())
    times = np.arange(FRAMES_EACH) / demo.FRAME_RATE % demo.SECONDS
    blinks, raises = (
        sum(demo.pulse(times, *span) for span in spans) for spans in (demo.BLINKS, demo.BROW_RAISES)
    )
    rng, rows = np.random.default_rng(0), []
    for subject in range(SUBJECTS):
        # Each copy has its own identifier, so none is served from another's cache entry.
        repeated(folder / "demo.mp4", FRAMES_EACH // 250, folder / f"{subject}.mkv")
        curves = {"AU45": blinks} | {f"AU{unit:02}": raises for unit in range(1, 12)}
        codes = {
            unit: (5 * curve + rng.normal(0, 0.3, FRAMES_EACH)).round().clip(0, 5).astype(int)
            for unit, curve in curves.items()
        }
        rows += [
            {"file": f"{subject}.mkv", "subject": subject, "frame": frame + 1}
            | {unit: own[frame] for unit, own in codes.items()}
            for frame in range(FRAMES_EACH)
        ]
    manifest, cache = write_manifest(folder / "frames.csv", rows), folder / "frames"
    for title, command in (
        ("train", ("train", manifest, "-o", folder / "model")),
        ("train, cached", ("train", manifest, "-o", folder / "model")),
        ("evaluate, cached", ("evaluate", manifest, "-o", folder)),
    ):
        seconds, peak = run([*command, "--cache", cache])
        report.figure(f"100,000 frames, {title}: seconds", seconds)
        report.figure(f"100,000 frames, {title}: peak MB", peak, most=4000)
    report.figure("100,000 frames: cache, GB", sum(f.stat().st_size for f in cache.iterdir()) / 1e9)


if __name__ == "__main__":
    report, parts = Report(), sys.argv[1:] or ["accuracy", "stills", "frames"]
    with tempfile.TemporaryDirectory() as name:
        if "accuracy" in parts:
            accuracy(data_folder(), Path(name), report)
        if "stills" in parts:
            large_stills(data_folder(), Path(name), report)
        if "frames" in parts:
            many_frames(Path(name), report)
    report.finish()
