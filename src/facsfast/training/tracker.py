"""The trackers' shapes and detectors, which learn to stand in for the landmark network."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial.transform import Rotation

from facsfast.detectors import SnowDetector
from facsfast.head import Head
from facsfast.layouts import LAYOUTS
from facsfast.training import sources
from facsfast.training.features import twins_in
from facsfast.training.generic_head import EYE_DISTANCE, centred
from facsfast.training.shots import Shot, meshes_in

Meshes = NDArray[np.float64]

# Points of the mesh, on the subject's right and on the midline.
_ANCHORS = {
    "rigid": [168, 197, 4, 2, 8, 64, 244, 35, 230, 100, 117, 174],
    "flexible": [
        *[107, 66, 105, 63, 70, 33],  # brows, and the corner of the eye
        *[61, 40, 37, 0, 81, 13, 178, 14, 91, 84, 17],  # lips
        *[57, 92, 165, 164, 106, 83, 216, 205, 200, 175, 211, 140],  # around them
    ],
    "watched": [159, 145],
}
_DETECTED = [
    33,
    133,
    159,
    145,
    107,
    105,
    70,
    168,
    4,
    2,
    64,
    61,
    39,
    0,
    13,
    14,
    181,
    17,
    152,
    136,
    234,
]
_MODES = 25  # with the pose and the right side of the equations, they fill 32 lanes
_LAGS = (3, 8)  # frames between the meshes of a real change
_RENDERED_CHANGE = 0.25  # of a whole expression, between keyframes
_PICTURES = 6000
_ROLL_ERROR, _SIZE_ERROR = 4, 0.05  # that the detectors should forgive: degrees, and a share


def train_tracker(data: Path, head: Head, shots: Sequence[Shot], seed: int = 0) -> dict[str, Any]:
    """`shots` are varied stills. The clips' people are left out of the detectors."""
    twins, clips = twins_in(head), list(sources.clips(data))
    in_clips = {clip.person for clip in clips}
    shots = [shot for shot in shots if shot.mask is None and shot.person not in in_clips]

    def both_sides(points: list[int]) -> NDArray[np.intp]:
        return np.unique([*points, *twins[points]])

    def with_mirror_images(meshes: Meshes) -> Meshes:
        return np.concatenate([meshes, meshes[:, twins] * [-1, 1, 1]])

    rigid = both_sides(_ANCHORS["rigid"])
    seen = np.array([np.c_[np.asarray(shot.landmarks), np.asarray(shot.depths)] for shot in shots])
    frontal = np.array([_aligned(mesh, head.points, rigid)[0] for mesh in seen])
    mean = centred(with_mirror_images(frontal).mean(axis=0))
    frontal, scales = map(np.array, zip(*(_aligned(m, mean, rigid) for m in seen), strict=True))

    by_look = defaultdict(list)
    for shot, mesh in zip(shots, frontal, strict=True):
        by_look[shot.person, shot.look].append(mesh)
    rendered = np.array([b - a for meshes in by_look.values() for a, b in pairwise(meshes)])
    films = [
        np.array(
            [_aligned(np.c_[f.points, f.depths], mean, rigid)[0] for _, f in meshes_in(c.path)]
        )
        for c in clips
    ]
    real = np.concatenate([film[lag:] - film[:-lag] for film in films for lag in _LAGS])
    changes = [_RENDERED_CHANGE * with_mirror_images(rendered), with_mirror_images(real)]

    detected, rng = both_sides(_DETECTED), np.random.default_rng(seed)
    chosen = rng.permutation(len(shots))[:_PICTURES]
    images, marks = zip(*(_upright(shots[i].image, seen[i], rng) for i in chosen), strict=True)
    sizes = EYE_DISTANCE * scales[chosen] * rng.lognormal(0, _SIZE_ERROR, len(chosen))
    return {
        "shape/points": mean,
        "shape/eye_distance": EYE_DISTANCE,
        "shape/faces": _modes([with_mirror_images(frontal) - mean]),
        "shape/changes": _modes(changes),
        **{f"flow/{group}": both_sides(points) for group, points in _ANCHORS.items()},
        **SnowDetector.train(images, np.array(marks)[:, detected], sizes, seed).arrays,
        "snow/points": detected,
        **{f"layouts/{count}": layout.mesh_points for count, layout in LAYOUTS.items()},
    }


def _aligned(mesh: Meshes, target: Meshes, rigid: NDArray[np.intp]) -> tuple[Meshes, float]:
    """The mesh in the target's frame, and its pixels to the target's unit."""
    own, wanted = mesh - mesh[rigid].mean(axis=0), target[rigid] - target[rigid].mean(axis=0)
    turned = Rotation.align_vectors(wanted, own[rigid])[0].apply(own)
    scale = (turned[rigid] * wanted).sum() / (wanted**2).sum()
    return turned / scale + target[rigid].mean(axis=0), float(scale)


def _modes(groups: Sequence[Meshes]) -> NDArray[np.float32]:
    """The principal axes of the groups' summed second moments, each one deviation long."""
    rows = [group.reshape(len(group), -1) for group in groups]
    variances, axes = np.linalg.eigh(sum(each.T @ each / len(each) for each in rows))
    modes = axes[:, -_MODES:] * np.sqrt(variances[-_MODES:])
    return np.asarray(modes.T[::-1].reshape(_MODES, -1, 3), np.float32)


def _upright(
    image: NDArray[np.uint8], mesh: Meshes, rng: np.random.Generator
) -> tuple[NDArray[np.uint8], Meshes]:
    """The picture with its eyes nearly level, and the points in it; NaN for those outside."""
    points, middle = mesh[:, :2] @ [1, 1j], (len(image) - 1) / 2 * (1 + 1j)
    roll = np.angle(points[263] - points[33], deg=True) + rng.normal(0, _ROLL_ERROR)
    points = middle + (points - middle) * np.exp(-1j * np.radians(roll))
    marks = np.c_[points.real, points.imag]
    turned = Image.fromarray(image).rotate(roll, Image.Resampling.BICUBIC)
    return np.asarray(turned), np.where((marks >= 0) & (marks < len(image)), marks, np.nan)
