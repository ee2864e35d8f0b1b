"""Finds and measures the face in every file of a manifest, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from facsfast.corpus.cache import Cache, Measured, Vector, store
from facsfast.corpus.checks import learnable, listing, notify
from facsfast.corpus.landmark_files import read_landmarks
from facsfast.corpus.manifest import Manifest
from facsfast.corpus.sources import Source
from facsfast.layouts import from_mesh
from facsfast.parallel import workers
from facsfast.spans import reaches
from facsfast.video.picture import Picture
from facsfast.video.progress import counted
from facsfast.video.tracking import FaceTracker, faces_in_still

Points = NDArray[np.float64]
Describe = Callable[[Picture, Points | None, float], tuple[Vector, int] | None]
"""From a frame, its landmarks and its time, to a vector and a count of changes of person."""

_MOST_COMPARED = 300  # frames


class Describer(Protocol):
    """What is kept of each frame."""

    settings: bytes
    """All that the vectors depend on."""
    points: int
    width: int
    dtype: type[np.generic]

    def start(self, one_person: bool = False) -> Describe:
        """For the frames of one source, in order. `one_person` is as for `Pipeline`."""


@dataclass(frozen=True)
class Corpus:
    manifest: Manifest
    """The rows that have a face. Every span is filled in, and its apex has the face."""
    measured: dict[int, Measured]
    """By index of source."""
    skipped: list[dict[str, Any]]
    """``row``, ``file`` and ``reason`` for each of the other rows."""
    cache: Cache
    """A temporary one lasts as long as the corpus."""


def measure(
    manifest: Manifest, describer: Describer, cache: Cache, notes: list[str], progress: bool = False
) -> Corpus:
    needed = np.setdiff1d([manifest.source, manifest.neutral], [-1]).tolist()
    stop = threading.Event()

    def stored(entry: Path) -> Measured:
        return Measured(entry, describer.width, describer.dtype)

    def look_up(index: int) -> tuple[Path, Measured | None]:
        entry = cache.entry(manifest.sources[index], describer.settings)
        with suppress(OSError, ValueError):
            os.utime(entry)  # marks it as in use
            return entry, stored(entry)
        return entry, None

    def measure_source(entry: Path, index: int) -> None:
        try:
            store(entry, _described(manifest.sources[index], describer, stop))
        except ValueError as error:
            line = manifest.lines[(manifest.source == index) | (manifest.neutral == index)][0]
            raise ValueError(f"{manifest.path}, row {line}: {error}") from None

    with workers() as pool:
        try:
            entries = dict(zip(needed, pool.map(look_up, needed), strict=True))
            new: dict[Path, int] = {}  # copies of one file share an entry
            for index, (entry, found) in entries.items():
                if found is None:
                    new.setdefault(entry, index)
            frames = sum(manifest.sources[index].expected_frames() for index in new.values())
            cache.require_room(frames * describer.width * np.dtype(describer.dtype).itemsize)
            list(counted(pool.map(measure_source, new, new.values()), "faces", len(new), progress))
        finally:
            stop.set()
    measured = {index: found or stored(entry) for index, (entry, found) in entries.items()}
    manifest, skipped = _rows_with_faces(manifest, measured, notes)
    _note_copies(manifest, measured, notes)
    return Corpus(learnable(manifest, notes), measured, skipped, cache)


def _note_copies(manifest: Manifest, measured: dict[int, Measured], notes: list[str]) -> None:
    firsts: dict[Path, tuple[int, int]] = {}
    copies = []
    for source, subject in np.unique([manifest.source, manifest.subject], axis=1).T.tolist():
        first, owner = firsts.setdefault(measured[source].path, (source, subject))
        if owner != subject:
            copies.append(f"{manifest.name_of(first)} and {manifest.name_of(source)}")
    if copies:
        notify(notes, f"some files are the same, but have different subjects:{listing(copies)}")


def _described(
    source: Source, describer: Describer, stop: threading.Event
) -> Iterator[tuple[float, int, Vector | None]]:
    """Landmarks come as in `analyze` and `analyze_image`, so that training sees what they will."""
    supplied = read_landmarks(source.landmarks) if source.landmarks else None
    face_id, max_faces, start = source.face or (None, 1, 0.0)
    describe, tracker = describer.start(), None if source.is_still else FaceTracker(max_faces)
    take, people_before, people = None, 0, 0
    for index, (picture, time, intact, *_) in enumerate(source.frames()):
        if stop.is_set():
            raise CancelledError
        candidates: list[Points | None]
        if supplied is not None:
            candidates = list(supplied[index : index + 1])
        elif tracker is None:
            faces = [face for face in faces_in_still(picture) if face_id in (None, face.face_id)]
            candidates = [from_mesh(face.points, describer.points) for face in faces]
        else:
            followed = tracker.follow(picture, time) if intact and reaches(time, start) else []
            followed = [face for face in followed if face_id in (None, face.face_id)]
            candidates = [from_mesh(face.points, describer.points) for face in followed]
            if followed and followed[0].take != take:
                describe, take, people_before = describer.start(True), followed[0].take, people
        results = (describe(picture, points, time) for points in candidates or [None])
        vector, person = next(filter(None, results), (None, 0))
        people = max(people, people_before + person + 1)
        yield time, people - 1, None if vector is None else vector.astype(describer.dtype)


def _rows_with_faces(
    manifest: Manifest, measured: dict[int, Measured], notes: list[str]
) -> tuple[Manifest, list[dict[str, Any]]]:
    spans, kept, skipped = manifest.spans.copy(), [], []
    for row, (source, (onset, apex, offset)) in enumerate(
        zip(manifest.source.tolist(), manifest.spans.tolist(), strict=True)
    ):
        found = measured[source].found
        first, last = max(onset, 0), len(found) - 1 if offset < 0 else offset
        faces = first + np.flatnonzero(found[first : last + 1])
        if max(first, apex) >= len(found):
            reason = f"it ends at frame {len(found)}"
        elif not len(faces) or (apex >= 0 and not found[apex]):
            reason = "no face was found"
        else:
            last = min(last, len(found) - 1)
            spans[row] = first, _likely_apex(measured[source], faces) if apex < 0 else apex, last
            kept.append(row)
            continue
        line = int(manifest.lines[row])
        skipped.append({"row": line, "file": manifest.name_of(source), "reason": reason})
    if not kept:
        raise ValueError(f"{manifest.path}: no row can be used:{_by_file(skipped)}")
    if skipped:
        count = f"{len(skipped):,} of {len(manifest):,}"
        notify(notes, f"{count} rows are left out:{_by_file(skipped)}")

    neutral = manifest.neutral.copy()
    for source in np.unique(neutral[neutral >= 0]).tolist():
        if not measured[source].found[0]:
            name = manifest.name_of(source)
            notify(notes, f"no face was found in {name}, so its rows have no neutral picture")
            neutral[neutral == source] = -1
    return replace(manifest, spans=spans, neutral=neutral).with_rows(np.array(kept)), skipped


def _likely_apex(measured: Measured, frames: NDArray[np.intp]) -> int:
    """The frame that is least like the first."""
    frames = frames[:: len(frames) // _MOST_COMPARED + 1]
    vectors = measured.read(frames).astype(np.float32)
    return int(frames[np.linalg.norm(vectors - vectors[0], axis=1).argmax()])


def _by_file(skipped: list[dict[str, Any]]) -> str:
    """A line for each file and reason, with runs of rows as ranges."""
    runs: dict[tuple[str, str], list[list[int]]] = {}
    for entry in skipped:
        own = runs.setdefault((entry["file"], entry["reason"]), [])
        if own and own[-1][1] + 1 == entry["row"]:
            own[-1][1] += 1
        else:
            own.append([entry["row"]] * 2)
    return "".join(
        f"\n  {file}: {reason} (row {', '.join(f'{a}-{b}' if b > a else str(a) for a, b in own)})"
        for (file, reason), own in runs.items()
    )
