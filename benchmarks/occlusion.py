"""What filling and emptying do for real faces with a patch over an eye or the mouth."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from coded_faces import code, held_out, never_empty
from report import Report, data_folder

import facsfast
from facsfast.synthesis.acting import ACTIONS, LOWER_FACE
from facsfast.video.landmarks import landmark_finder
from facsfast.video.picture import Picture

UPPER = ["AU01", "AU02", "AU04", "AU05", "AU06", "AU07"]
RIGHT_EYE_AND_BROW, MOUTH = [70, 105, 107, 245, 230, 143], [164, 57, 287, 200]


def patch(points: list[int], masked: bool) -> Callable[[np.ndarray], tuple]:
    def change(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        corners = landmark_finder().find(Picture.from_array(rgb))[0].points[points].astype(int)
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        mask = np.zeros(rgb.shape[:2], bool)
        mask[top:bottom, left:right] = True
        return np.where(mask[..., None], 20, rgb), mask if masked else None

    return change


def patches(data: Path, report: Report) -> None:
    faces, plain = (
        [face for face in held_out(data) if face.neutral],
        never_empty(facsfast.Model.shipped(), fill=False),
    )
    for title, codes in {
        "no patch": code(faces, True),
        "eye patch, untreated": code(faces, True, plain, patch(RIGHT_EYE_AND_BROW, False)),
        "eye patch, found and filled": code(faces, True, None, patch(RIGHT_EYE_AND_BROW, False)),
        "eye patch, masked and filled": code(faces, True, None, patch(RIGHT_EYE_AND_BROW, True)),
    }.items():
        report.figure(f"{title}: upper face, mean AUC", codes.mean_auc(UPPER))
        report.figure(f"{title}: upper face, mean F1", np.mean([codes.f1(unit) for unit in UPPER]))
    mouth = [ACTIONS.index(unit) for unit in LOWER_FACE if unit != "AU09"]
    empty = code(faces, True, None, patch(MOUTH, False)).empty
    report.figure(
        "mouth patch, no mask: share of its units left empty", empty[:, mouth].mean(), 0.9
    )


def hand(data: Path, report: Report) -> None:
    """By a model's look at every tenth frame, a hand is on the mouth from 70 to 220."""
    empty = np.isnan(facsfast.analyze(data / "test_only/clips/expressions.mp4").scores["AU12"])
    report.figure("a real hand on the mouth: share of frames left empty", empty[69:220].mean(), 0.9)
    report.figure("  of frames without it", np.r_[empty[:45], empty[235:]].mean(), most=0.02)


if __name__ == "__main__":
    results = Report()
    for measure in (patches, hand):
        measure(data_folder(), results)
    results.finish()
