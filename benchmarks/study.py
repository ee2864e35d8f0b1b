"""The report's comparisons on every set at hand. ``study.py [NAME...]`` writes out/study/NAME."""

import sys
from pathlib import Path

import numpy as np
from manifests import REAL, write_manifest
from rendered import DESIGNS, rendered
from report import data_folder
from scipy.spatial.transform import Rotation

import facsfast
from facsfast.comparisons.pose_solvers import SOLVERS
from facsfast.footage import Footage
from facsfast.layouts import from_mesh
from facsfast.pages import estimate
from facsfast.video.tracking import FaceTracker

OUT = Path("out/study").resolve()
_FOLDS = {"genki": 4, "london": 10}  # the others leave one subject out
# The renderer has no perspective, and SQPnP refuses a much longer lens.
_LONG_LENS = np.array([[2500.0, 0, 160], [0, 2500, 160], [0, 0, 1]])


def print_study(name: str, results: dict) -> None:
    print(f"\n# {name}: {results['tasks']}")
    for table in results["tables"]:
        print(f"\n{table['title']} | {' | '.join(next(iter(table['rows'].values())))}")
        for row, cells in table["rows"].items():
            print(
                row, *(f"{cell['value']:{table['format']}}" for cell in cells.values()), sep=" | "
            )
    for found in results["findings"]:
        gain = estimate(found["value"], found["interval"], "+.3f")
        print(f"{found['verdict']:<10}{found['claim']} ({found['task']}): {gain}", flush=True)


def known_turns(clips: list[Path]) -> None:
    """Each solver on landmarks that were found in the pictures, against the rendered turn."""
    head = from_mesh(facsfast.Model.shipped().head.points, 8)
    errors: dict[str, list[float]] = {name: [] for name in SOLVERS}
    for clip in clips:
        tracker = FaceTracker(1)
        faces = [tracker.main_face(picture, time) for picture, time, *_ in Footage(clip).frames()]
        seen = np.array([from_mesh(face, 8) for face in faces])
        truth = Rotation.from_euler("XYZ", np.load(clip / "turns.npy"))
        for name, solve in SOLVERS.items():
            # The photograph's own pose is unknown, and is the same in every frame.
            offsets = truth.inv() * Rotation.from_matrix(solve(head, seen, _LONG_LENS)[:, :, :3])
            errors[name] += list((offsets * offsets.mean().inv()).magnitude())
    for name, angles in errors.items():
        print(f"{name}: {np.degrees(np.mean(angles)):.2f} degrees from the rendered turn")


if __name__ == "__main__":
    data = data_folder()
    for name in sys.argv[1:] or [*REAL, *DESIGNS]:
        rows = REAL[name](data) if name in REAL else rendered(name, data, OUT / name / "frames")
        manifest = write_manifest(OUT / name / f"{name}.csv", rows)
        print_study(name, facsfast.study(manifest, OUT / name, folds=_FOLDS.get(name)))
        if name == "blinks":
            known_turns([row["file"] for row in rows])
