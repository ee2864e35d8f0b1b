"""What flow between keyframes changes, against running the network on every frame.

And how near `BoxTracker` comes with no network at all.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from blinks import count_matches
from report import Report, data_folder

import facsfast
from facsfast.coded import Coded
from facsfast.layouts import from_mesh
from facsfast.tables import event_columns
from facsfast.training.sources import clips, read_rows
from facsfast.video.decoding import Video
from facsfast.video.picture import Picture
from facsfast.video.stills import read_picture
from facsfast.video.tracking import KEYFRAME_SECONDS, FaceTracker

CLIPS = [
    "test_only/awkward/reference.mp4",
    "test_only/clips/carphone.mp4",
    "test_only/clips/expressions.mp4",
    "test_only/clips/full_hd.mp4",
    "test_only/clips/smile.mp4",
    "test_only/openface/clip.mp4",
]
BROWS = ("AU01", "AU02", "AU04")
Frames = Iterable[tuple[Picture, float]]


class Run(NamedTuple):
    coded: Coded
    keyframes: np.ndarray
    meshes: np.ndarray


def frames_of(path: Path) -> Frames:
    with Video(path) as video:
        yield from (frame[:2] for frame in video)


def code(frames: Frames, keyframe_seconds: float) -> Run:
    tracker, faces = FaceTracker(1, keyframe_seconds), []
    pipeline = facsfast.Pipeline(facsfast.Model.shipped(), look_ahead=True)
    for picture, time in frames:
        faces += tracker.follow(picture, time)
        pipeline.push(picture.image, faces[-1].points, time)
    keyframes, meshes = zip(*((face.keyframe, face.points) for face in faces), strict=True)
    return Run(pipeline.take(finish=True), np.array(keyframes), np.array(meshes))


def code_from_a_box(frames: Frames, first_mesh: np.ndarray, landmarks: int) -> Run:
    """The box is a square as wide as the mesh."""
    tracker, meshes = facsfast.BoxTracker(468), []
    pipeline = facsfast.Pipeline(facsfast.Model.shipped(landmarks), look_ahead=True)
    side, middle = np.ptp(first_mesh[:, 0]), (first_mesh.min(0) + first_mesh.max(0)) / 2
    box = (*(middle - side / 2), side, side)
    for picture, time in frames:
        mesh = tracker.follow(picture.image) if meshes else tracker.start(picture.image, box)
        pipeline.push(picture.image, None if mesh is None else from_mesh(mesh, landmarks), time)
        meshes.append(first_mesh * np.nan if mesh is None else mesh)
    return Run(pipeline.take(finish=True), np.zeros(0), np.array(meshes))


def compare(runs: list[Run], exact: list[Run]) -> tuple[float, dict[str, float]]:
    """The mean difference of pose in degrees, and each unit's correlation of scores."""
    own, wanted = (Coded.joined([run.coded for run in each]) for each in (runs, exact))
    correlations = {}
    for unit, a, b in zip(
        facsfast.Model.shipped().units, own.scores.T, wanted.scores.T, strict=False
    ):
        seen = np.isfinite(a + b)
        correlations[unit] = np.corrcoef(a[seen], b[seen])[0, 1]
    return np.degrees(np.nanmean(np.abs(own.angles - wanted.angles))), correlations


def agreement(data: Path, report: Report) -> None:
    flowed, exact = ([code(frames_of(data / n), s) for n in CLIPS] for s in (KEYFRAME_SECONDS, 0))
    for name, run in zip(CLIPS, flowed, strict=True):
        report.figure(f"{name}: share of keyframes", run.keyframes.mean())
    pose, correlations = compare(flowed, exact)
    report.figure("mean difference of pose, degrees", pose, most=1.5)
    report.figure(
        "correlation of scores, mean of the units", np.mean([*correlations.values()]), 0.97
    )
    for unit, correlation in correlations.items():
        report.figure(f"  {unit}", correlation, least=0.97)

    brows = [facsfast.Model.shipped().units.index(unit) for unit in BROWS]
    for title, runs in (("with flow", flowed), ("with the network alone", exact)):
        steps = [
            np.abs(np.diff(run.coded.levels[:, brows], axis=0))[keyed.keyframes[1:]]
            for run, keyed in zip(runs, flowed, strict=True)
        ]
        report.figure(
            f"mean step of the brows' scores at keyframes, {title}",
            np.nanmean(np.concatenate(steps)),
        )

    for landmarks in (468, 68, 8):
        boxed = [
            code_from_a_box(frames_of(data / name), run.meshes[0], landmarks)
            for name, run in zip(CLIPS, exact, strict=True)
        ]
        pose, correlations = compare(boxed, exact)
        report.figure(
            f"BoxTracker({landmarks}): mean correlation", np.mean([*correlations.values()])
        )
        report.figure("  mean difference of pose, degrees", pose)
    report.figure(
        "  share of frames tracked", np.concatenate([r.coded.success for r in boxed]).mean()
    )


def blink_f1(data: Path, coder: Callable[[Path], Run]) -> float:
    listed, counts = read_rows(data / "blinks.csv"), Counter[str]()
    for clip in clips(data):
        own = [row for row in listed if data / row["file"] == clip.path]
        counts += count_matches(event_columns(coder(clip.path).coded.events), own, clip.path.name)
    return 2 * counts["found"] / (counts.total() + counts["found"])


def blinks(data: Path, report: Report) -> None:
    def from_a_box(path: Path) -> Run:
        first = code([next(iter(frames_of(path)))], 0).meshes[0]
        return code_from_a_box(frames_of(path), first, 468)

    exact = blink_f1(data, lambda path: code(frames_of(path), 0))
    report.figure("blink F1 with the network alone", exact)
    report.figure(
        "  with flow", blink_f1(data, lambda p: code(frames_of(p), KEYFRAME_SECONDS)), exact
    )
    report.figure("  with BoxTracker", blink_f1(data, from_a_box))


def jitter(data: Path, report: Report) -> None:
    """Of real photographs, filmed with a sensor's noise: the pose's RMS change between frames."""
    rng, changes = np.random.default_rng(0), {KEYFRAME_SECONDS: [], 0: []}
    for path in sorted((data / "test_only/stirling/images").glob("*n1.jpg"))[:10]:
        still = read_picture(path).image
        still = still[:: len(still) // 300, :: len(still) // 300]
        noisy = [(still + rng.normal(0, 3, still.shape)).clip(0, 255) for _ in range(100)]
        frames = [
            (Picture.from_array(each.astype(np.uint8)), i / 25) for i, each in enumerate(noisy)
        ]
        for seconds, own in changes.items():
            own.append(np.diff(code(frames, seconds).coded.angles[10:], axis=0))
    flowed, exact = (np.degrees(np.sqrt(np.mean(np.square(own)))) for own in changes.values())
    report.figure(
        f"jitter of a still face, {flowed:.3f} degrees, as a share of the network's",
        flowed / exact,
        most=0.5,
    )


if __name__ == "__main__":
    results = Report()
    for measure in (agreement, blinks, jitter):
        measure(data_folder(), results)
    results.finish()
