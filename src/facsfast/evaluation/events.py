"""Matches detected events to coded ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def count_events(truth: NDArray[np.floating[Any]], said: NDArray[np.bool_]) -> NDArray[np.intp]:
    """(units, 3): found, missed and made up, from (frames, units) of codes and of detections.

    An event is a run of frames. A detection finds at most one coded event, which it must overlap,
    and each of those is found once. Any other detection is made up, unless it lies wholly in
    frames whose code is unknown (NaN).
    """
    return np.array([_count(*pair) for pair in zip(truth.T, said.T, strict=True)])


def _count(truth: NDArray[np.floating[Any]], said: NDArray[np.bool_]) -> tuple[int, int, int]:
    coded = _runs(truth == 1)
    found = made_up = next_coded = 0
    for start, end in _runs(said):
        while next_coded < len(coded) and coded[next_coded][1] <= start:
            next_coded += 1
        if next_coded < len(coded) and coded[next_coded][0] < end:
            found, next_coded = found + 1, next_coded + 1
        else:
            made_up += not np.isnan(truth[start:end]).all()
    return found, len(coded) - found, made_up


def _runs(flags: NDArray[np.bool_]) -> list[list[int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())
