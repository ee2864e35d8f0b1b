"""A large machine's support vectors, with faster forms of them that cannot go stale."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast._svm_route import Floats

_CALLS_BEFORE_CHECK = 8  # a check costs about as much as this many single decisions gain from it


class HeldVectors:
    """Stands for the float64 `support_vectors_`, which is made when someone first asks for it.

    Whoever has that array, or a view of it, may write to it. So the float32 vectors and the linear
    weights are trusted only while it has no other owner, and are checked after each loan.
    """

    def __init__(self, vectors: Floats) -> None:
        single = vectors.dtype == np.float32
        self._single = vectors if single else None
        self._public = None if single else vectors
        self._loans = self._loans_checked = self._calls_since_loan = 0
        self.linear_weights: tuple[tuple[bytes, bytes], Floats] | None = None

    def lend(self) -> Floats:
        if self._public is None:
            self._public = np.array(self._single, np.float64)
        self._loans += 1
        self._calls_since_loan = 0
        return self._public

    @property
    def trusted(self) -> bool:
        return self._loans == self._loans_checked

    def current(self, *, worth_a_check: bool) -> Floats:
        """The vectors as they are now: in float32 if that is known to hold the same values."""
        if not self.trusted:
            loans = self._loans
            self._calls_since_loan += 1
            returned = sys.getrefcount(self._public) == 2  # the attribute and the argument
            assert self._public is not None
            if not (worth_a_check or (returned and self._calls_since_loan > _CALLS_BEFORE_CHECK)):
                return self._public
            self.linear_weights = None
            if self._single is not None and not np.array_equal(self._public, self._single):
                self._single = None
            if returned:
                self._loans_checked = loans
        vectors = self._public if self._single is None else self._single
        assert vectors is not None
        return vectors

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.lend(), dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.current(worth_a_check=True),)


def _restored(vectors: Floats) -> HeldVectors:
    held = HeldVectors(vectors)
    if vectors.dtype != np.float32:
        held.lend()  # the same pickle may have given the array another owner
    return held
