"""A take is one file of one subject, with its rows: what the product would code in one go."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.coded import Coded
from facsfast.corpus.cache import Measured
from facsfast.corpus.measuring import Corpus
from facsfast.learning.features import as_features
from facsfast.model import Model
from facsfast.pipeline import Pipeline

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Take:
    measured: Measured
    neutral: Measured | None
    is_still: bool
    subject: int
    rows: NDArray[np.intp]
    spans: NDArray[np.intp]

    def peaks(self, values: Floats) -> Floats:
        """From (frames, units) to the highest in each row's span."""
        peaks = values[self.spans[:, 1]]
        for index in np.flatnonzero(self.spans[:, 0] < self.spans[:, 2]):
            peaks[index] = np.nanmax(values[self.spans[index, 0] : self.spans[index, 2] + 1], 0)
        return peaks

    def truth(self, present: Floats) -> NDArray[np.float32]:
        """Each frame's codes, from the manifest's. Where rows overlap, presence prevails.

        A sequence says that a unit is there at its apex, and leaves its other frames unknown.
        """
        truth = np.full((len(self.measured), present.shape[1]), np.nan, np.float32)
        codes, long = present[self.rows], self.spans[:, 0] < self.spans[:, 2]
        for value, written in ((0, 0), (1, np.nan)):
            for (onset, _, offset), row in zip(self.spans[long], codes[long], strict=True):
                truth[onset : offset + 1, row == value] = written
        for value in (0, 1):
            rows, units = np.nonzero((codes == value) & (~long[:, None] | (value == 1)))
            truth[self.spans[rows, 1], units] = value
        truth[~self.measured.found] = np.nan
        return truth


def takes_of(corpus: Corpus) -> list[Take]:
    manifest = corpus.manifest
    keys = np.column_stack([manifest.subject, manifest.source, manifest.neutral])
    distinct, groups, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    parts = np.split(np.argsort(groups.ravel(), kind="stable"), np.cumsum(counts)[:-1])
    return [
        Take(
            corpus.measured[source],
            corpus.measured.get(neutral),
            manifest.sources[source].is_still,
            subject,
            rows,
            manifest.spans[rows],
        )
        for (subject, source, neutral), rows in zip(distinct.tolist(), parts, strict=True)
    ]


@dataclass(frozen=True)
class Margins:
    take: Take
    frames: Floats
    """(frames, units), NaN without a face."""
    neutral: Floats | None


def margins_of(take: Take, weights: Floats, intercepts: Floats) -> Margins:
    def apply(measured: Measured) -> Floats:
        margins = np.full((len(measured), len(weights)), np.nan, np.float32)
        for frames, vectors in measured.blocks():
            margins[frames] = as_features(vectors) @ weights.T + intercepts
        return margins

    neutral = None if take.neutral is None else apply(take.neutral)[0]
    return Margins(take, apply(take.measured), neutral)


@dataclass(frozen=True)
class Codes:
    """(frames, units) each, NaN without a face."""

    scores: Floats
    changes: Floats
    present: Floats


class Coder:
    """Gives margins the codes that `analyze` or `analyze_image` would give them."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._gains, self._offsets, self._rests = (
            np.array([model.arrays[f"{unit}/{field}"] for unit in model.units])
            for field in ("gain", "offset", "rest_default")
        )

    def __call__(self, margins: Margins) -> Codes:
        neutral = None if margins.neutral is None else self._levels(margins.neutral)
        if margins.take.is_still:  # a pipeline for each would take longer than all else
            scores = self._levels(margins.frames) - (self._rests if neutral is None else neutral)
            return Codes(scores, np.zeros_like(scores), (scores >= 1).astype(float))
        measured = margins.take.measured
        pipeline = Pipeline(self._model, look_ahead=True, neutral_levels=neutral, one_person=True)
        cuts = np.flatnonzero(np.diff(np.maximum.accumulate(measured.people.clip(0)))) + 1
        runs: list[Coded] = []
        for frames in np.split(np.arange(len(measured)), cuts):
            pipeline.push_margins(margins.frames[frames], measured.times[frames], bool(runs))
            runs.append(pipeline.take(finish=frames[-1] == len(measured) - 1))
        fields = ("scores", "changes", "present")
        return Codes(*(np.concatenate([getattr(run, name) for run in runs]) for name in fields))

    def _levels(self, margins: Floats) -> Floats:
        return np.asarray(self._gains * margins + self._offsets)


def row_scores(margins: list[Margins], codes: list[Codes]) -> Floats:
    pairs = zip(margins, codes, strict=True)
    return np.concatenate([each.take.peaks(coded.scores) for each, coded in pairs])
