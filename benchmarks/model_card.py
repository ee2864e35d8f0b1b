"""The shipped model's action units on real faces that it did not learn from."""

from pathlib import Path

import numpy as np
from coded_faces import LABELS, CodedFace, Codes, code, development, held_out, lightness, picture
from report import Report, data_folder

import facsfast
from facsfast.learning.machines import auc
from facsfast.synthesis.acting import ACTIONS
from facsfast.training.sources import read_rows

POSES = [
    ("AU01", 0.92, "surprise", "neutral", "anger", "disgust"),
    ("AU02", 0.92, "surprise", "neutral", "anger", "disgust"),
    ("AU04", 0.85, "anger", "neutral", "surprise", "happy"),
    ("AU09", 0.80, "disgust", "neutral", "surprise", "sad"),
]


def coded_units(data: Path, report: Report) -> None:
    faces = held_out(data)
    stills, frames = ([f for f in faces if bool(f.neutral) == still] for still in (True, False))
    relative, alone = code(stills, True), code(stills, False)
    print("| Unit | Present in | AUC | F1 | Intensity r | AUC alone | F1 alone |")
    for index, unit in enumerate(ACTIONS):
        known = ~np.isnan(relative.truth[:, index])
        if count := (relative.truth[:, index] > 0).sum():
            r = np.corrcoef(relative.intensity[known, index], relative.truth[known, index])[0, 1]
            figures = relative.auc(unit), relative.f1(unit), r, alone.auc(unit), alone.f1(unit)
            print(f"| {unit} | {count} |", *(f"{figure:.2f} |" for figure in figures))
    report.figure(f"{len(stills)} stills: mean AUC", relative.mean_auc(), least=0.92)
    report.figure("  agreement", relative.agreement(), least=0.7)
    report.figure("  agreement, with doubtful codes as absent", relative.agreement(0))
    report.figure("  without a neutral picture: mean AUC", alone.mean_auc(), least=0.89)
    report.figure("  without a neutral picture: agreement", alone.agreement())
    report.figure("  share of units left empty", relative.empty.mean())
    for landmarks in (68, 8):
        relative, alone = (
            code(stills, n, facsfast.Model.shipped(landmarks)) for n in (True, False)
        )
        report.figure(f"  {landmarks} landmarks: mean AUC", relative.mean_auc())
        report.figure(f"  {landmarks} landmarks: agreement", relative.agreement())
        report.figure(f"  {landmarks} landmarks, no neutral picture: mean AUC", alone.mean_auc())
    report.figure(
        f"{len(frames)} clip frames, as stills: agreement", code(frames, False).agreement()
    )


def poses(data: Path, report: Report) -> None:
    folder = data / "test_only/stirling"
    rows = [row for row in read_rows(folder / "labels.csv") if row["expression"] != "side_view"]
    labelled = {id(face.image): face for face in development(data) + held_out(data)}
    faces = [labelled[id(picture(folder / row["file"]))] for row in rows]
    codes, posed = code(faces, True), np.array([row["expression"] for row in rows])
    for unit, target, wanted, *others in POSES:
        truth = np.select([posed == wanted, np.isin(posed, others)], [1, 0], np.nan)
        scores, seen = (each[:, ACTIONS.index(unit)] for each in (codes.scores, codes.truth))
        report.figure(
            f"{unit}, {wanted} against {', '.join(others)}: AUC", auc(scores, truth), target
        )
        report.figure("  the same for the labels: the pictures' ceiling", _ceiling(seen, truth))
        for name, side, sign in ((wanted, 1, 0), ("the others", 0, 1)):
            share = np.mean(np.sign(seen[truth == side]) == sign)
            report.figure(f"  share of {name} labelled {'with' if sign else 'without'} it", share)
    resting = code(
        [face for face, pose in zip(faces, posed, strict=True) if pose == "neutral"], False
    )
    report_resting("Stirling", resting, report)


def _ceiling(strengths: np.ndarray, truth: np.ndarray) -> float:
    """A doubtful code ranks between absent and present."""
    return auc(np.nan_to_num(np.sign(strengths), nan=0.5), truth)


def report_resting(title: str, codes: Codes, report: Report) -> None:
    shares = codes.present.mean(axis=0)
    worst = f"{len(codes.present)} neutral faces: commonest unit ({ACTIONS[shares.argmax()]})"
    report.figure(f"{title}, {worst}", shares.max(), most=0.05)
    report.figure("  share with any unit", codes.present.any(axis=1).mean())


def smiles(data: Path, report: Report) -> None:
    folder = data / "test_only/genki"
    rows = read_rows(folder / "labels.csv")
    images = [picture(folder / row["file"]) for row in rows]
    # A picture with no face found, or a covered mouth, counts as no smile.
    codes = code([CodedFace(image, None, np.zeros(len(ACTIONS))) for image in images], False)
    scores, said, empty = (
        each[:, ACTIONS.index("AU12")] for each in (codes.scores, codes.present, codes.empty)
    )
    truth = np.array([row["smile"] == "1" for row in rows])
    right = said == truth
    report.figure("GENKI: smile accuracy at the default threshold", right.mean(), least=0.92)
    report.figure("  AUC", auc(scores, truth), least=0.96)
    report.figure(f"  pictures without a score, of {len(rows)}", empty.sum())
    yaws = np.degrees([abs(float(row["yaw"])) for row in rows])
    tones = np.array([lightness(image) for image in images])
    glasses = {row["file"]: row["glasses"] for row in read_rows(LABELS / "genki_glasses.csv")}
    worn = np.array([glasses.get(row["file"], "none") for row in rows[:400]] + [""] * 600)
    groups = {f"yaw {a} to {b}": (yaws >= a) & (yaws < b) for a, b in ((0, 10), (10, 20), (20, 90))}
    groups |= {
        f"L* {a} to {b}": (tones >= a) & (tones < b) for a, b in ((0, 45), (45, 65), (65, 101))
    }
    groups |= {f"smiling, glasses: {kind}": worn == kind for kind in ("none", "clear", "dark")}
    for name, group in groups.items():
        report.figure(f"  accuracy, {name} ({group.sum()})", right[group].mean())


if __name__ == "__main__":
    results = Report()
    for measure in (coded_units, poses, smiles):
        measure(data_folder(), results)
    results.finish()
