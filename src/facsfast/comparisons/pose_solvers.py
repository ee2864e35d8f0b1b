"""Figure 6: the particle filter against solvers that take each frame alone.

All see the same eight points of a known head, with the same noise, and know the camera. Only the
filter remembers earlier frames, so SQPnP also runs on points smoothed over time.
"""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from facsfast.comparisons.trials import Trials, cell
from facsfast.corpus.measuring import Corpus, Describe, Points
from facsfast.evaluation.bootstrap import Bootstrap, Draws
from facsfast.layouts import from_mesh, head_in_layout
from facsfast.model import Model
from facsfast.pose import ParticleFilter, orthogonal_iteration
from facsfast.video.picture import Picture

Doubles = NDArray[np.float64]
"""A track is (frames, 3, 4) of [R | t]."""

CAMERA = np.array([[800.0, 0, 320], [0, 800, 240], [0, 0, 1]])
DISTANCE = 480  # mm, which puts the report's 105 pixels between the eyes
NOISES = (0, 0.5, 1, 2, 4, 8)  # pixels, standard deviation
PARTICLES = (2, 10, 30, 100, 1000)

_SMOOTHINGS = (0, 0.3, 0.5, 0.7, 0.85)  # the weight of the past
_MOST_TRACKS, _FRAMES, _LEAST_FRAMES = 30, 100, 10
_FILTER, _ITERATION, _SMOOTHED = "particle filter", "orthogonal iteration", "SQPnP, smoothed"


def by_particles(head: Doubles, seen: Doubles, camera: Doubles, count: int = 100) -> Doubles:
    tracker = ParticleFilter(head, camera, count)
    return np.array([tracker.step(points).matrix for points in seen])


def by_iteration(head: Doubles, seen: Doubles, camera: Doubles) -> Doubles:
    return np.array([orthogonal_iteration(head, points, camera).matrix for points in seen])


def by_sqpnp(head: Doubles, seen: Doubles, camera: Doubles, past: float = 0) -> Doubles:
    smoothed = np.ascontiguousarray(seen[0] + lfilter([1 - past], [1, -past], seen - seen[0], 0))
    poses = (cv2.solvePnP(head, p, camera, None, flags=cv2.SOLVEPNP_SQPNP) for p in smoothed)
    return np.array([np.hstack([cv2.Rodrigues(turn)[0], shift]) for _, turn, shift in poses])


SOLVERS: dict[str, Callable[[Doubles, Doubles, Doubles], Doubles]] = {
    _FILTER: by_particles,
    _ITERATION: by_iteration,
    "SQPnP": by_sqpnp,
}


def project(head: Doubles, track: Doubles) -> Doubles:
    seen = (head @ track[:, :, :3].swapaxes(1, 2) + track[:, None, :, 3]) @ CAMERA.T
    return np.asarray(seen[..., :2] / seen[..., 2:])


def swaying_tracks() -> list[Doubles]:
    """Heads that turn by up to 25 degrees and shift by up to 4 cm, at 25 frames a second."""
    rng, times = np.random.default_rng(0), np.arange(_FRAMES)[:, None] / 25
    tracks = []
    for _ in range(_MOST_TRACKS):
        waves = np.sin(times * rng.uniform(0.5, 4, 6) + rng.uniform(0, 7, 6)) * rng.random(6)
        rotations = Rotation.from_euler("XYZ", waves[:, :3] * [0.3, 0.44, 0.15]).as_matrix()
        tracks.append(np.dstack([rotations, 40 * waves[:, 3:] + [0, 0, DISTANCE]]))
    return tracks


class RigidLandmarks:
    """A `Describer` of the head's rigid points."""

    dtype: type[np.generic] = np.float32

    def __init__(self, points: int) -> None:
        self.head, self.points = head_in_layout(Model.shipped().head, points), points
        self.settings, self.width = b"rigid" + self.head.rigid.tobytes(), 2 * len(self.head.rigid)

    def start(self, one_person: bool = False) -> Describe:
        def describe(_: Picture, points: Points | None, __: float) -> tuple[Points, int] | None:
            usable = points is not None and np.isfinite(points).all() and np.ptp(points, 0).all()
            return (points[self.head.rigid], 0) if usable and points is not None else None

        return describe


def seen_tracks(corpus: Corpus, describer: RigidLandmarks) -> list[Doubles]:
    """The motion of the heads in the videos, brought to the report's scale. Its jitter is kept."""
    head, tracks = describer.head.points[describer.head.rigid], []
    videos = [each for each in corpus.measured.values() if each.found.sum() >= _LEAST_FRAMES]
    for measured in videos[:: len(videos) // _MOST_TRACKS + 1]:
        frames = np.flatnonzero(measured.found)[:_FRAMES]
        seen = measured.read(frames).reshape(len(frames), -1, 2).astype(float)
        scale = CAMERA[0, 0] / DISTANCE * head[:, :2].std(axis=0).sum() / seen[0].std(axis=0).sum()
        tracks.append(
            by_iteration(head, (seen - seen.mean((0, 1))) * scale + CAMERA[:2, 2], CAMERA)
        )
    return tracks


def compare_solvers(trials: Trials, motion: str, tracks: Sequence[Doubles]) -> None:
    """The error is the report's: the mean distance of the projected points from the true ones."""
    head = from_mesh(Model.shipped().head.points, 8)
    truths = [project(head, track) for track in tracks]
    rng, draw = np.random.default_rng(0), Bootstrap(np.arange(len(tracks)))
    noises = [rng.standard_normal(truth.shape) for truth in truths]

    def error(solve: Callable[[Doubles, Doubles, Doubles], Doubles], level: float) -> Draws:
        distances = [
            np.linalg.norm(
                project(head, solve(head, truth + level * noise, CAMERA)) - truth, axis=2
            )
            for truth, noise in zip(truths, noises, strict=True)
        ]
        return draw.mean(np.array([each.mean() for each in distances]))

    errors = {name: [error(solve, level) for level in NOISES] for name, solve in SOLVERS.items()}
    # The best smoothing is picked with the truth in hand, which favours it.
    errors[_SMOOTHED] = [
        min(
            (error(partial(by_sqpnp, past=past), level) for past in _SMOOTHINGS), key=lambda e: e[0]
        )
        for level in NOISES
    ]
    trials.table(
        f"Figure 6: error in pixels by pixels of noise, {motion}",
        {
            name: dict(zip(map(str, NOISES), map(cell, own), strict=True))
            for name, own in errors.items()
        },
        ".2f",
    )
    by_count = {str(n): cell(error(partial(by_particles, count=n), 2)) for n in PARTICLES}
    title = f"Figure 6: error in pixels by particles, at 2 pixels of noise, {motion}"
    trials.table(title, {_FILTER: by_count}, ".2f")
    low, high = NOISES.index(1), NOISES.index(4)
    for claim, better, worse, level in (
        ("Orthogonal iteration beats the filter at 1 pixel", _ITERATION, _FILTER, low),
        ("The filter beats orthogonal iteration at 4 pixels", _FILTER, _ITERATION, high),
    ):
        trials.finding(claim, motion, errors[worse][level] - errors[better][level])
