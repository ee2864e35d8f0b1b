"""Events and head pose in real clips. The action units of stills are in model_card.py."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image
from report import Report, data_folder

import facsfast

# Model-labelled from contact sheets before any detector ran: (unit, present, first, last frame).
# Frames that are doubtful, or where a hand covers the brows, are left out.
SEEN = {
    "openface/clip.mp4": [("AU04", True, 1, 158), ("AU02", False, 1, 158), ("AU12", False, 1, 158)],
    "clips/expressions.mp4": [
        ("AU04", True, 21, 91),
        ("AU04", False, 231, 472),
        ("AU01", False, 231, 472),
        ("AU02", False, 1, 91),
        ("AU02", False, 231, 472),
        ("AU12", True, 251, 472),
    ],
    "clips/smile.mp4": [("AU12", False, 1, 17), ("AU12", True, 25, 72), ("AU04", False, 1, 72)],
}


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def picture(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def events(data: Path, report: Report) -> None:
    for name, spans in SEEN.items():
        frames = facsfast.analyze(data / "test_only" / name).frames
        for unit, present, first, last in spans:
            agreement = np.mean(frames[f"{unit}_c"][first - 1 : last] == present)
            state = "present" if present else "absent"
            report.figure(f"{name}: {unit} {state} in {first}-{last}", agreement, least=0.9)


def pose_in_video(data: Path, report: Report) -> None:
    theirs = rows_of(data / "test_only/openface/clip.csv")
    ours = facsfast.analyze(data / "test_only/openface/clip.mp4").frames
    for column in ("pose_Rx", "pose_Ry", "pose_Rz", "pose_Tx", "pose_Ty", "pose_Tz"):
        reference = np.array([float(row[column]) for row in theirs])
        correlation = np.corrcoef(ours[column], reference)[0, 1]
        report.figure(f"OpenFace: {column} correlation", correlation, least=0)
        if column.startswith("pose_R"):
            error = np.degrees(ours[column] - reference)
            report.figure(f"OpenFace: {column} offset, degrees", error.mean())
            largest = np.abs(error - error.mean()).max()
            report.figure(f"OpenFace: {column} largest error beyond the offset", largest, most=4)


def pan(data: Path, report: Report) -> None:
    folder = data / "open/pointing04"
    rows = [
        r for r in rows_of(folder / "labels.csv") if r["tilt"] == "0" and abs(int(r["pan"])) <= 45
    ]
    yaws = np.degrees(
        [facsfast.analyze_image(picture(folder / r["file"]))[0].pose.yaw for r in rows]
    )
    errors = yaws - [int(row["pan"]) for row in rows]
    report.figure("Pointing'04: mean pan error, degrees", np.abs(errors).mean(), most=5)
    series = np.array([f"{row['person']}/{row['series']}" for row in rows])
    for name in np.unique(series):
        errors[series == name] -= errors[series == name].mean()
    report.figure(
        "Pointing'04: the same, less each sitting's constant offset", np.abs(errors).mean()
    )


def awkward(data: Path, report: Report) -> None:
    folder = data / "test_only/awkward"
    reference = facsfast.analyze(folder / "reference.mp4")
    report.figure("reference.mp4: events", len(reference.events["au"]))
    for name in ("rotate90.mp4", "rotate180.mov", "vfr.mp4"):
        found = facsfast.analyze(folder / name)
        different = list(found.events["au"]) != list(reference.events["au"])
        report.figure(f"{name}: has other events", different, most=0)
        same_time = np.abs(
            found.frames["timestamp"][:, None] - reference.frames["timestamp"]
        ).argmin(1)
        gaps = [found.scores[unit] - reference.scores[unit][same_time] for unit in found.scores]
        report.figure(f"{name}: mean difference of scores", np.abs(gaps).mean(), most=0.15)


if __name__ == "__main__":
    results = Report()
    for measure in (events, pose_in_video, pan, awkward):
        measure(data_folder(), results)
    results.finish()
