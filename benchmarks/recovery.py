"""Tracking through long videos, covers, cuts and crossings, on real faces."""

from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from report import Report, data_folder

import facsfast
from facsfast.video.landmarks import landmark_finder, same_face, square_around
from facsfast.video.picture import Picture
from facsfast.video.tracking import FaceTracker

RATE = 25
SURE_LOGIT = 10  # a face that a search of the frame alone finds so surely is clear
INTERRUPTED = [
    "test_only/clips/foreman.mp4",
    "test_only/clips/shot_cuts.mp4",
    "test_only/awkward/face_noface.mov",
]
PAIR = ["open/grid/swiz3n.mpg", "open/grid/lwbsza.mpg"]  # left and right in two_faces.mp4


def pictures(path: Path) -> list[np.ndarray]:
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def longest_run(flags: Iterable[bool]) -> int:
    return max(map(len, "".join("x" if flag else " " for flag in flags).split()), default=0)


def drift(data: Path, report: Report) -> None:
    """One clip, forwards and backwards for half an hour."""
    clip = pictures(data / "test_only/clips/carphone.mp4")
    loop, analyzer, rows = clip + clip[-2:0:-1], facsfast.Analyzer(), []
    for index, rgb in enumerate(islice(cycle(loop), 30 * 60 * RATE // len(loop) * len(loop))):
        (face,) = analyzer.process(rgb, index / RATE)
        angles = np.degrees([face.pose.pitch, face.pose.yaw, face.pose.roll])
        rows.append([face.face_id, *face.landmarks.mean(axis=0), *angles, *face.scores.values()])
    rounds = np.reshape(rows, (-1, len(loop), len(rows[0])))
    # From the third minute, when the resting face has been learnt, to the last.
    gaps = np.nanmean(rounds[-6:] - rounds[13:19], axis=(0, 1))
    report.figure("30 minutes: changes of face_id", rounds[..., 0].max(), most=0)
    report.figure("  drift of the landmarks, pixels", np.hypot(*gaps[1:3]), most=0.5)
    report.figure("  of the pose, degrees", np.abs(gaps[3:6]).max(), most=0.5)
    report.figure("  of any score", np.abs(gaps[6:]).max(), most=0.1)


def recovery(title: str, frames: list[np.ndarray], report: Report) -> None:
    """Against a search of each frame by itself."""
    tracker, late, phantom = FaceTracker(), [], []
    for index, picture in enumerate(map(Picture.from_array, frames)):
        followed = [square_around(face.points) for face in tracker.follow(picture, index / RATE)]
        clear = [face.square for face in landmark_finder().find(picture) if face.logit > SURE_LOGIT]
        late.append(any(not any(same_face(a, b) for b in followed) for a in clear))
        phantom.append(any(landmark_finder().refine(picture, each) is None for each in followed))
    report.figure(
        f"{title}: most frames in a row with a clear face untracked", longest_run(late), most=5
    )
    report.figure("  with a track where the network sees no face", longest_run(phantom))


def covered(frames: list[np.ndarray]) -> list[np.ndarray]:
    """A board passes in front of the face, stops, and goes on."""
    width, result = frames[0].shape[1], [frame.copy() for frame in frames]
    for index, frame in enumerate(result):
        left = int(np.interp(index, [10, 25, 40, 55], [-0.6, 0.2, 0.2, 1]) * width)
        frame[:, max(left, 0) : max(left + int(0.6 * width), 0)] = (150, 120, 90)
    return result


def crossings(data: Path, report: Report) -> None:
    """Each two of six speakers swap places, one behind the other."""
    clips = [pictures(path) for path in sorted((data / "open/grid").glob("[bls]*.mpg"))[:6]]
    kept = []
    for front, back in ((a, b) for a in clips for b in clips if a is not b):
        analyzer, faces = facsfast.Analyzer(), []
        for index, shift in enumerate(np.linspace(0, 440, 75).astype(int)):
            frame = np.full((288, 640, 3), 90, np.uint8)
            frame[:, 440 - shift : 640 - shift] = back[index][:, 80:280]
            frame[:, shift : shift + 200] = front[index][:, 80:280]
            found = sorted(analyzer.process(frame, index / RATE), key=lambda f: f.landmarks[4, 0])
            faces.append([face.face_id for face in found])
        kept.append(faces[-1] == faces[0][::-1] and {*np.concatenate(faces)} == {0, 1})
    report.figure(
        f"{len(kept)} crossings: share in which both keep their face_id", np.mean(kept), 1
    )


def side_by_side(data: Path, report: Report) -> None:
    both = facsfast.analyze(data / "test_only/awkward/two_faces.mp4")
    face_ids = both.frames["face_id"][np.argsort(both.frames["pose_Tx"][:2])]
    for face_id, name in zip(face_ids, PAIR, strict=True):
        alone, rows = facsfast.analyze(data / name), both.frames["face_id"] == face_id
        shared, own = (
            {
                unit: events["au"][chosen].tolist().count(unit)
                for unit in events["au"][chosen].tolist()
            }
            for events, chosen in (
                (both.events, both.events["face_id"] == face_id),
                (alone.events, ...),
            )
        )
        print(f"{name}: {own}; beside the other: {shared}")
        report.figure(
            "  units whose number of events differs",
            len({unit for unit, _ in own.items() ^ shared.items()}),
            most=0,
        )
        same = [
            both.frames[f"{unit}_c"][rows] == alone.frames[f"{unit}_c"] for unit in alone.scores
        ]
        report.figure("  share of presence codes that agree", np.mean(same))


if __name__ == "__main__":
    results, folder = Report(), data_folder()
    for file in [
        *(folder / name for name in INTERRUPTED),
        *sorted((folder / "open/intel").rglob("*.*")),
    ]:
        recovery(file.name[-28:], pictures(file), results)
    recovery("a passing board", covered(pictures(folder / PAIR[0])), results)
    for measure in (crossings, side_by_side, drift):
        measure(folder, results)
    results.finish()
