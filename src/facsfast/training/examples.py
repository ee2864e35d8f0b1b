"""Shots turned into feature vectors, by the product's own extractor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from facsfast.factor_analyser import FactorAnalyser
from facsfast.head import Head
from facsfast.layouts import MESH, from_mesh
from facsfast.pipeline import FeatureExtractor
from facsfast.training.features import VIEW_GAIN, FeatureMap, Floats, feature_settings
from facsfast.training.shots import Shot
from facsfast.training.sources import Labels
from facsfast.training.units import UNITS, ZONES

_FACTORS, _MOST_FACES = 48, 4000
_WIDEST_TURN = np.sin(np.radians(50)) ** 2
FRONTAL = np.sin(np.radians(15)) ** 2
_OTHER_TRACKERS = 0.012  # of the eye distance: how differently they place a point
_ZONE_OF = np.array([ZONES.index(unit.zone) for unit in UNITS.values()])


@dataclass(frozen=True)
class Examples:
    """One row for each shot whose face could be measured, and a second for one with a mask."""

    features: Floats
    labels: Labels
    covered: Floats
    """(n, zones, 2): 1 where an unmasked thing covers a side, 0 where none does, else NaN."""
    people: NDArray[np.str_]
    looks: NDArray[np.intp]
    """The same number for rows that share a resting face."""
    clear: NDArray[np.bool_]
    """Nothing is in front of the face."""
    times: NDArray[np.float64]

    @property
    def at_rest(self) -> NDArray[np.bool_]:
        return np.asarray(self.clear & (np.nansum(self.labels, axis=(1, 2)) == 0))

    @property
    def turns(self) -> Floats:
        """The squared sine of each head's angle from the line of sight."""
        return _turns(self.features)


def _turns(features: Floats) -> Floats:
    return np.asarray(features[..., -3:-1].sum(axis=-1) / VIEW_GAIN)


def occlusion_settings(head: Head, shots: Sequence[Shot]) -> dict[str, Any]:
    """With a factor analyser of the clear, frontal faces among the shots."""
    extractor, rng, faces = FeatureExtractor(feature_settings(head)), np.random.default_rng(0), []
    for shot in shots[:: len(shots) // _MOST_FACES + 1]:
        if shot.mask is None and shot.landmarks is not None:
            extractor.reset()
            vector = extractor.extract(shot.image, from_mesh(shot.landmarks, len(head.points)))
            if vector is not None and _turns(vector) < FRONTAL:
                face = extractor.frontal_face(normalized=False)[::2, ::2]
                faces += [face.ravel(), face[:, ::-1].ravel()]
    samples = np.array(faces) - np.mean(faces, axis=1, keepdims=True)
    # In use, a face is standardised by the part that shows, which errs a little.
    gains, offsets = rng.normal(0, 0.12, (2, len(samples), 1))
    standard = samples / samples.std(axis=1, keepdims=True) * (1 + gains) + offsets
    analyser = FactorAnalyser.fit(standard, _FACTORS)
    return {
        "occlusion/mean": analyser.mean,
        "occlusion/loadings": analyser.loadings,
        "occlusion/variances": analyser.variances,
        "occlusion/zones": np.array([zone.core for zone in ZONES], float),
        "occlusion/widest_turn": _WIDEST_TURN,
    }


def measure(
    shots: Sequence[Shot], head: Head, settings: dict[str, Any], in_sequence: bool = False
) -> Examples:
    extractor, rows = FeatureExtractor(settings), list[tuple[Any, ...]]()
    most = len(shots) + sum(shot.mask is not None for shot in shots)
    features = np.empty((most, FeatureMap(head).width), np.float32)

    def hidden_in(shot: Shot, mask: NDArray[np.bool_] | None) -> NDArray[np.float64] | None:
        if not in_sequence:
            extractor.reset()
        points = _points(shot, len(head.points))
        if (
            points is None
            or extractor.extract(shot.image, points, features[len(rows)], mask) is None
        ):
            return None
        return extractor.hidden_shares()

    def add(shot: Shot, unknown: NDArray[np.bool_], covered: NDArray[np.float64]) -> None:
        labels = np.where(unknown[_ZONE_OF], np.nan, shot.labels)
        look = crc32((shot.person + shot.look).encode())
        rows.append((labels, covered, shot.person, look, shot.mask is None, shot.time))

    for shot in shots:
        hidden = hidden_in(shot, shot.mask)
        if hidden is None:
            continue
        add(shot, hidden > 0.5, np.where((hidden > 0.1) | (shot.mask is not None), np.nan, 0))
        if shot.mask is not None and (turned := hidden_in(shot, None)) is not None:
            touched = np.broadcast_to((hidden > 0.2).any(axis=1, keepdims=True), hidden.shape)
            add(shot, touched, np.select([hidden - turned > 0.6, hidden < 0.2], [1, 0], np.nan))
    return Examples(features[: len(rows)], *(np.array(each) for each in zip(*rows, strict=True)))


def _points(shot: Shot, count: int) -> NDArray[np.float64] | None:
    """A smaller layout comes from the caller's tracker, so rendered shots vary its points."""
    if shot.landmarks is None:
        return None
    points = from_mesh(shot.landmarks, count)
    if count == MESH or not shot.filmed:
        return points
    eye_distance = np.linalg.norm(shot.landmarks[33] - shot.landmarks[362])
    rng = np.random.default_rng(crc32((shot.person + shot.look).encode()))
    return np.asarray(points + rng.normal(0, _OTHER_TRACKERS * eye_distance, points.shape))
