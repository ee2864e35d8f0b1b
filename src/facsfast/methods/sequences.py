"""The report's data: each row as a sequence of aligned pictures, with its peak and its neutral."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.cache import Cache
from facsfast.corpus.checks import learnable, notify
from facsfast.corpus.manifest import Manifest
from facsfast.corpus.measuring import Corpus, Describe, Points, measure
from facsfast.layouts import LAYOUTS, MESH, head_in_layout
from facsfast.methods.method import Method
from facsfast.model import Model
from facsfast.model_file import to_bytes
from facsfast.pipeline import FeatureExtractor
from facsfast.training.features import feature_settings
from facsfast.video.picture import Picture
from facsfast.warp import REPORT_CROP, Crop, align_2d

Pictures = NDArray[np.uint8]

MOST_ROWS, MOST_FRAMES = 5000, 40_000

# The corners of the subject's right eye, left eye and mouth. The report's points have no mouth.
_MESH_CORNERS = [33, 133, 362, 263, 61, 291]
_UPPER_LIP = 0
_EYES_TO_MOUTH = 120 / REPORT_CROP.eye_distance


@dataclass(frozen=True)
class Sequences:
    pictures: list[Pictures]
    """(frames, rows, columns) each. A still has one frame."""
    neutrals: list[Pictures | None]
    peaks: NDArray[np.intp]
    subjects: NDArray[np.intp]
    crop: Crop

    @classmethod
    def of(cls, corpus: Corpus, crop: Crop) -> Self:
        """Without a neutral picture, a sequence's first frame is its neutral, as in the report.

        A single frame of a video takes the video's first.
        """
        manifest, shape = corpus.manifest, (-1, crop.rows, crop.columns)
        pictures, neutrals, peaks = [], list[Pictures | None](), []
        for source, neutral, (onset, apex, offset) in zip(
            manifest.source, manifest.neutral, manifest.spans, strict=True
        ):
            measured = corpus.measured[source]
            frames = onset + np.flatnonzero(measured.found[onset : offset + 1])
            pictures.append(measured.read(frames).reshape(shape))
            peaks.append(frames.searchsorted(apex))
            if neutral < 0 and manifest.sources[source].is_still:
                neutrals.append(None)
            elif neutral < 0 and len(frames) > 1:
                neutrals.append(pictures[-1][0])
            else:
                first = corpus.measured.get(neutral, measured)
                neutrals.append(first.read(np.flatnonzero(first.found)[:1]).reshape(shape)[0])
        return cls(pictures, neutrals, np.array(peaks), manifest.subject, crop)

    @property
    def lengths(self) -> NDArray[np.intp]:
        return np.array([len(frames) for frames in self.pictures])

    def with_rows(self, rows: NDArray[np.intp]) -> Self:
        pictures, neutrals = [self.pictures[i] for i in rows], [self.neutrals[i] for i in rows]
        return type(self)(pictures, neutrals, self.peaks[rows], self.subjects[rows], self.crop)


def measure_faces(
    manifest: Manifest, points: int, method: Method, cache: Cache, notes: list[str], progress: bool
) -> Corpus:
    """The methods hold every picture in memory, so a large manifest is thinned evenly."""
    corpus = measure(manifest, AlignedFaces(points, method), cache, notes, progress)
    manifest = corpus.manifest
    frames = (manifest.spans[:, 2] - manifest.spans[:, 0] + 1).sum()
    share = min(MOST_ROWS / len(manifest), MOST_FRAMES / frames)
    if share >= 1:
        return corpus
    rows = np.linspace(0, len(manifest) - 1, max(int(share * len(manifest)), 2)).astype(np.intp)
    notify(
        notes,
        f"the report's methods take at most {MOST_ROWS:,} rows and about {MOST_FRAMES:,} frames, "
        f"so they use {len(rows):,} evenly spaced rows of {len(manifest):,}",
    )
    return replace(corpus, manifest=learnable(manifest.with_rows(rows), notes))


class AlignedFaces:
    """A `Describer` of the face's picture, rescaled to 0-255 (sections 5.2 and 7.3).

    Both alignments keep the same frames: those in which a head fits the landmarks.
    """

    dtype: type[np.generic] = np.uint8

    def __init__(self, points: int, method: Method) -> None:
        self._crop, self._flat = method.window, method.alignment == "2d"
        self._arrays = feature_settings(head_in_layout(Model.shipped().head, points), self._crop)
        # The softest curve is a straight line, and the least bank costs nothing.
        self._arrays |= {"normalize/softness": 100.0, "gabor/stride": 64}
        self._arrays |= {"gabor/wavelengths": [2.0], "gabor/orientations": 1}
        self.settings = to_bytes(self._arrays | {"alignment": method.alignment})
        self.points, self.width = points, self._crop.rows * self._crop.columns
        layout = list(range(MESH)) if points == MESH else LAYOUTS[points].mesh_points
        self._corners = [layout.index(i if i in layout else _UPPER_LIP) for i in _MESH_CORNERS]

    def start(self, one_person: bool = False) -> Describe:
        extractor = FeatureExtractor(self._arrays)

        def describe(
            picture: Picture, points: Points | None, _: float
        ) -> tuple[NDArray[np.float32], int] | None:
            if points is None or extractor.extract(picture.image, points) is None:
                return None
            face = self._align_2d(picture, points) if self._flat else extractor.frontal_face()
            return ((face - face.min()) * (255 / (np.ptp(face) or 1))).round(), 0

        return describe

    def _align_2d(self, picture: Picture, points: Points) -> NDArray[np.float32]:
        right, left, mouth = points[self._corners].reshape(3, 2, 2).mean(axis=1)
        drop = _EYES_TO_MOUTH * self._crop.eye_distance
        return align_2d(picture.image, right, left, mouth, self._crop, drop)
