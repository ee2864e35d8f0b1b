"""The frames that the SVMs learn from, and their one Gram matrix.

A sample is a frame as it is, or a frame less its person's resting face. An SVM that learns from
both works with a neutral picture, with the resting level of a video, and with neither.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facsfast.learning.features import Floats, ModelFeatures, as_features
from facsfast.learning.machines import Machines
from facsfast.learning.takes import Take

MOST_SAMPLES = 6000
_MOST_AT_REST = 32  # frames to average
_BLOCK = 64


class Samples:
    def __init__(
        self, takes: list[Take], present: Floats, features: ModelFeatures, most: int = MOST_SAMPLES
    ) -> None:
        self._features = features
        truths = [take.truth(present) for take in takes]
        chosen = _chosen_frames(takes, truths, most)
        both_forms = 2 * sum(map(len, chosen)) <= most
        rests = _RestingFaces(takes, truths)
        self._vectors = np.empty((sum(map(len, chosen)) * (1 + both_forms), features.width), "f4")
        parts, count = [], 0
        for take, truth, frames in zip(takes, truths, chosen, strict=True):
            rest = rests.of(take) if len(frames) else None
            if rest is not None and both_forms:
                frames = frames.repeat(2)
            relative = (rest is not None) & ((count + np.arange(len(frames))) % 2 == 1)
            for start in range(0, len(frames), _BLOCK):
                vectors = as_features(take.measured.read(frames[start : start + _BLOCK]))
                if rest is not None:
                    vectors[relative[start : start + _BLOCK]] -= rest
                self._vectors[count : count + len(vectors)] = features.weighted(vectors)
                count += len(vectors)
            parts.append((truth[frames], np.full(len(frames), take.subject), ~relative))
        self._vectors = self._vectors[:count]
        self.labels, self.subjects, self._absolute = map(np.concatenate, zip(*parts, strict=True))

        # Only to keep float32's digits. Each fold has its own centre.
        self._origin = self._mean(self._absolute)
        for row in np.flatnonzero(self._absolute):
            self._vectors[row] -= self._origin
        self._gram = self._vectors @ self._vectors.T

    def centred_on(self, training: NDArray[np.bool_]) -> Kernel:
        """Absolute samples are measured from the training people's mean resting face."""
        absolute = training & self._absolute
        active = np.count_nonzero(self.labels == 1, axis=1)
        centre = self._mean(absolute & (active == active[absolute].min(initial=len(active))))
        shares = self._absolute.astype(np.float32)
        shift = np.outer(shares, self._vectors @ centre - shares * (centre @ centre) / 2)
        matrix = self._gram - shift
        matrix -= shift.T
        scale = float(matrix.diagonal()[training].mean()) or 1.0
        matrix /= scale
        return Kernel(matrix, centre, scale)

    def linear(self, kernel: Kernel, machines: Machines) -> tuple[Floats, NDArray[np.float64]]:
        """Weights (sets, outputs, features) and intercepts, for the pipeline's features."""
        coefficients = machines.coefficients.reshape(-1, len(self._vectors)) / kernel.scale
        weights = coefficients @ self._vectors
        weights -= np.outer(coefficients[:, self._absolute].sum(axis=1), kernel.centre)
        shifts = (weights @ (self._origin + kernel.centre)).reshape(machines.intercepts.shape)
        plain = self._features.weighted(weights)
        return plain.reshape(*shifts.shape, -1), machines.intercepts - shifts

    def _mean(self, chosen: NDArray[np.bool_]) -> Floats:
        return np.asarray((chosen / (chosen.sum() or 1)).astype(np.float32) @ self._vectors)


@dataclass(frozen=True)
class Kernel:
    matrix: Floats
    centre: Floats
    scale: float


def _chosen_frames(takes: list[Take], truths: list[Floats], most: int) -> list[NDArray[np.intp]]:
    """Of each take. If there are too many, subjects get equal shares, and within a subject each
    combination of codes gets a share that goes with the square root of its frames.
    """
    frames = [np.flatnonzero(~np.isnan(truth).all(axis=1)) for truth in truths]
    counts = list(map(len, frames))
    if sum(counts) <= most:
        return frames
    subjects = np.repeat([take.subject for take in takes], counts)
    active = np.concatenate([truth[own] == 1 for truth, own in zip(truths, frames, strict=True)])
    turns = np.empty(len(subjects))
    for own in np.split(np.arange(len(subjects)), np.flatnonzero(np.diff(subjects)) + 1):
        _, patterns, sizes = np.unique(
            np.packbits(active[own], axis=1), axis=0, return_inverse=True, return_counts=True
        )
        chances = np.random.default_rng(0).random(len(own)) * np.sqrt(sizes[patterns.ravel()])
        turns[own] = chances.argsort().argsort()
    turns += np.random.default_rng(0).random(subjects.max() + 1)[subjects]
    kept = np.split(turns < np.partition(turns, most)[most], np.cumsum(counts)[:-1])
    return [own[keep] for own, keep in zip(frames, kept, strict=True)]


class _RestingFaces:
    """The neutral picture, or else the mean of the frames in which no unit is present."""

    def __init__(self, takes: list[Take], truths: list[Floats]) -> None:
        self._resting: defaultdict[object, list[tuple[Take, int]]] = defaultdict(list)
        self._sizes: defaultdict[object, int] = defaultdict(int)
        for take, truth in zip(takes, truths, strict=True):
            frames = np.flatnonzero((truth == 0).all(axis=1))
            self._resting[self._key(take)] += [(take, frame) for frame in frames.tolist()]
            self._sizes[self._key(take)] += len(truth)
        self._last: tuple[object, Floats] | None = None

    @staticmethod
    def _key(take: Take) -> object:
        """A subject's stills go together. Light and place may differ between their videos."""
        return take.subject if take.is_still else (take.subject, take.measured)

    def of(self, take: Take) -> Floats | None:
        if take.neutral is not None:
            return as_features(take.neutral.read(np.array([0]))[0])
        key = self._key(take)
        resting = self._resting[key]
        if not resting or self._sizes[key] == 1:
            return None
        if self._last is None or self._last[0] != key:
            few = resting[:: -(-len(resting) // _MOST_AT_REST)]
            vectors = [own.measured.read(np.array([frame]))[0] for own, frame in few]
            self._last = key, as_features(np.array(vectors)).mean(axis=0)
        return self._last[1]
