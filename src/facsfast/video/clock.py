"""Seconds from a video's first frame, by the container's stamps."""


class Clock:
    """`step` is a frame's usual length, and `origin` the stamp of time 0: by default, the first."""

    def __init__(self, step: float, origin: float | None = None) -> None:
        self._step, self._last, self._origin = step, -step, origin

    def advance(self, stamp: float | None) -> float:
        if stamp is None:  # a raw stream has no stamps, only a rate
            self._last += self._step
            return self._last
        # Joined recordings start their stamps again; time carries on from the frame before.
        if self._origin is None or stamp - self._origin < self._last - 4 * self._step:
            self._origin = stamp - (self._last + self._step)
        self._last = max(self._last, stamp - self._origin)
        return self._last
