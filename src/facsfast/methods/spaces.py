"""The sequences' features as a classifier asks for them, each worked out once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.methods.representations import Representation
from facsfast.methods.sequences import Sequences

Floats = NDArray[np.floating[Any]]

_FRAMES_AT_ONCE = 256


class Space:
    """`peaks` is (rows, features). `blocks` gives every frame's features, a few rows at a time."""

    def __init__(self, peaks: Floats, blocks: Callable[[], Iterator[Floats]]) -> None:
        self.peaks, self._blocks = peaks, blocks

    @classmethod
    def of(cls, sequences: Sequences, represent: Representation) -> "Space":
        pairs = list(zip(sequences.pictures, sequences.neutrals, strict=True))

        def blocks() -> Iterator[Floats]:
            waiting: list[Floats] = []
            for pictures, neutral in pairs:
                for start in range(0, len(pictures), _FRAMES_AT_ONCE):
                    waiting.append(represent(pictures[start : start + _FRAMES_AT_ONCE], neutral))
                    if sum(map(len, waiting)) >= _FRAMES_AT_ONCE:
                        yield np.concatenate(waiting)
                        waiting = []
            if waiting:
                yield np.concatenate(waiting)

        peaks = [
            represent(pictures[peak, None], neutral)
            for (pictures, neutral), peak in zip(pairs, sequences.peaks, strict=True)
        ]
        return cls(np.concatenate(peaks), blocks)

    def mapped(self, change: Callable[[Floats], Floats]) -> "Space":
        return Space(change(self.peaks), lambda: iter([change(self.frames)]))

    @cached_property
    def frames(self) -> Floats:
        return np.concatenate(list(self._blocks()))

    @cached_property
    def gram(self) -> Floats:
        return self.peaks @ self.peaks.T

    @cached_property
    def frame_products(self) -> tuple[Floats, Floats]:
        """Of each frame with each peak, and with itself. The frames are never all in memory."""
        parts = [(block @ self.peaks.T, np.vecdot(block, block)) for block in self._blocks()]
        with_peaks, with_itself = zip(*parts, strict=True)
        return np.concatenate(with_peaks), np.concatenate(with_itself)
