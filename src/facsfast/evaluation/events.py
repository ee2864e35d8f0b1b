"""Matches detected events to coded ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Codes = NDArray[np.floating[Any]]

_LEAST_BRIDGE = 5  # frames


def count_events(spans: Indices, codes: Codes, said: NDArray[np.bool_]) -> tuple[int, int, int]:
    """Found, missed and made up, from one clip's rows, their codes and each frame's detection.

    A run of detections finds at most one coded event, which it must overlap, and each of those is
    found once. Any other run is made up, unless it lies wholly in frames that were not coded.
    """
    known = ~np.isnan(codes)
    spans, codes = spans[known], codes[known]
    edges = np.zeros(len(said) + 1, np.intp)
    np.add.at(edges, spans[:, 0], 1)
    np.add.at(edges, spans[:, 2] + 1, -1)
    covered, coded = edges.cumsum() > 0, _coded_events(spans, codes)
    found = made_up = waiting = 0
    runs = np.flatnonzero(np.diff(said, prepend=False, append=False)).reshape(-1, 2)
    for start, end in runs.tolist():
        while waiting < len(coded) and coded[waiting][1] < start:
            waiting += 1
        if waiting < len(coded) and coded[waiting][0] < end:
            found, waiting = found + 1, waiting + 1
        else:
            made_up += bool(covered[start:end].any())
    return found, len(coded) - found, made_up


def _coded_events(spans: Indices, codes: Codes) -> list[tuple[int, int]]:
    """First and last frames. A sequence is an event; so is a run of single frames, however
    sparsely they were coded.
    """
    single = spans[:, 0] == spans[:, 2]
    events = {(onset, offset) for onset, _, offset in spans[~single & (codes == 1)].tolist()}
    frames = np.unique(spans[single, 1])
    if len(frames):
        present = np.isin(frames, spans[single & (codes == 1), 1])
        steps = np.diff(frames)
        bridge = max(2 * np.median(steps), _LEAST_BRIDGE) if len(steps) else 0
        joined = present[:-1] & present[1:] & (steps <= bridge)
        firsts, lasts = present & ~np.r_[False, joined], present & ~np.r_[joined, False]
        events.update(zip(frames[firsts].tolist(), frames[lasts].tolist(), strict=True))
    return sorted(events)
