"""The sequences' features as a classifier asks for them, each worked out once."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.methods.representations import Representation
from facsfast.methods.sequences import Pictures, Sequences
from facsfast.parallel import parallel_map

Floats = NDArray[np.floating[Any]]
Piece = tuple[Pictures, Pictures | None]

_FRAMES_AT_ONCE = 256


class Space:
    """`peaks` is (rows, features). Each of `blocks` works out the next few frames' features."""

    def __init__(self, peaks: Floats, blocks: Sequence[Callable[[], Floats]]) -> None:
        self.peaks, self._blocks = peaks, blocks

    @classmethod
    def of(cls, sequences: Sequences, represent: Representation) -> Space:
        def features(pieces: list[Piece]) -> Floats:
            return np.concatenate([represent(*piece) for piece in pieces])

        peaks: list[Piece] = []
        blocks: list[list[Piece]] = []
        size = _FRAMES_AT_ONCE
        for pictures, neutral, peak in zip(
            sequences.pictures, sequences.neutrals, sequences.peaks, strict=True
        ):
            peaks.append((pictures[peak, None], neutral))
            for start in range(0, len(pictures), _FRAMES_AT_ONCE):
                if size >= _FRAMES_AT_ONCE:
                    blocks.append([])
                    size = 0
                blocks[-1].append((pictures[start : start + _FRAMES_AT_ONCE], neutral))
                size += len(blocks[-1][-1][0])
        at_peaks = np.concatenate(parallel_map(lambda piece: represent(*piece), peaks))
        return cls(at_peaks, [partial(features, pieces) for pieces in blocks])

    def mapped(self, change: Callable[[Floats], Floats]) -> Space:
        return Space(change(self.peaks), [lambda: change(self.frames)])

    @cached_property
    def frames(self) -> Floats:
        return np.concatenate(self._each_block(lambda block: block))

    @cached_property
    def gram(self) -> Floats:
        return np.asarray(self.peaks @ self.peaks.T)

    @cached_property
    def frame_products(self) -> tuple[Floats, Floats]:
        """Of each frame with each peak, and with itself. The frames are never all in memory."""
        parts = self._each_block(lambda block: (block @ self.peaks.T, np.vecdot(block, block)))
        with_peaks, with_itself = zip(*parts, strict=True)
        return np.concatenate(with_peaks), np.concatenate(with_itself)

    def _each_block(self, use: Callable[[Floats], Any]) -> list[Any]:
        if len(self._blocks) == 1:  # it may start workers of its own
            return [use(self._blocks[0]())]
        return parallel_map(lambda block: use(block()), self._blocks)
