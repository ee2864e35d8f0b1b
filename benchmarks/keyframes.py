"""What flow between keyframes changes, against running the network on every frame."""

from pathlib import Path

import numpy as np
from report import Report, data_folder

import facsfast
from facsfast.pipeline import Coded
from facsfast.video.decoding import Video
from facsfast.video.tracking import KEYFRAME_SECONDS, FaceTracker

CLIPS = [
    "open/hdtf/speaker_a.mp4",
    "open/hdtf/speaker_b.mp4",
    "open/webcam/cap12_edit.mp4",
    "open/webcam/cap13_edit2.mp4",
    "test_only/clips/carphone.mp4",
    "test_only/clips/expressions.mp4",
    "test_only/clips/smile.mp4",
    "test_only/openface/clip.mp4",
]


def code(path: Path, keyframe_seconds: float) -> tuple[Coded, float]:
    """The coded frames, and the share of them on which the network ran."""
    tracker = FaceTracker(keyframe_seconds)
    pipeline = facsfast.Pipeline(facsfast.Model.shipped(), look_ahead=True)
    fresh, depths = [], None
    with Video(path) as video:
        for picture, time, _ in video:
            face = tracker.follow(picture, time)
            pipeline.push(picture.image, face.points, time)
            fresh.append(face.depths is not depths)  # flow passes the keyframe's on
            depths = face.depths
    return pipeline.take(finish=True), np.mean(fresh)


if __name__ == "__main__":
    report, pairs = Report(), []
    for name in CLIPS:
        (flowed, share), (exact, _) = (code(data_folder() / name, s) for s in (KEYFRAME_SECONDS, 0))
        report.figure(f"{name}: share of keyframes", share)
        pairs.append((flowed, exact))
    angles = np.concatenate([a.angles - b.angles for a, b in pairs])
    report.figure("mean difference of pose, degrees", np.degrees(np.abs(angles).mean()), most=1.5)
    flowed, exact = (np.concatenate([pair[i].scores for pair in pairs]) for i in (0, 1))
    for index, unit in enumerate(facsfast.Model.shipped().units):
        seen = np.isfinite(flowed[:, index] + exact[:, index])
        correlation = np.corrcoef(flowed[seen, index], exact[seen, index])[0, 1]
        report.figure(f"{unit}: correlation of scores", correlation, least=0.97)
    report.finish()
