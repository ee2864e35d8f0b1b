"""Moves the lids. A smooth warp cannot: a lid has to cover the eye, not squash it."""

from dataclasses import dataclass

import numpy as np

from facsfast.synthesis.chart import Floats, ramp, sample
from facsfast.synthesis.portrait import PIXELS, SIDE, Eye


@dataclass(frozen=True)
class LidStyle:
    """How one person's closed lids look. Lengths are in mm."""

    reach: float = 7.0
    """Height of the skin above the lashes that unfolds."""
    fresh_skin: float = 0.7
    """Share of the lid that is skin hidden while the eye is open, not a stretch of the crease."""
    brightness: float = 0.95
    lash_length: float = 1.5
    lash_darkness: float = 0.5

    @classmethod
    def random(cls, rng: np.random.Generator) -> LidStyle:
        return cls(*rng.uniform([5, 0.2, 0.75, 0.6, 0.1], [10, 1, 1.25, 2.4, 0.65]))


class EyeRegion:
    """Edits the pixels around one eye, in place; `mm` is pixels per mm."""

    def __init__(self, pixels: Floats, eye: Eye, mm: float) -> None:
        top, bottom = eye.upper[:, 1].min() - 11 * mm, eye.lower[:, 1].max() + 12 * mm
        rows, columns = (
            slice(*np.clip([low, high], 0, SIDE).astype(int))
            for low, high in ((top, bottom), (eye.upper[0, 0], eye.upper[-1, 0] + 2))
        )
        self._pixels, self._view, self._eye, self._mm = pixels, pixels[:, rows, columns], eye, mm
        self._x, self._y = PIXELS[:, rows, columns]
        self._upper = np.interp(PIXELS[0, 0, columns], *eye.upper.T).astype(np.float32)
        self._lower = np.interp(PIXELS[0, 0, columns], *eye.lower.T).astype(np.float32)

    @property
    def _gap(self) -> Floats:
        return np.asarray(np.maximum(self._lower - self._upper, 0))

    def _at(self, y: Floats) -> Floats:
        return sample(self._pixels, self._x, y)

    def raise_lower_lid(self, share: float) -> None:
        """By a share of the opening."""
        y, mm, travel = self._y, self._mm, share * self._gap
        edge = self._lower - travel
        lid = self._at(y + travel * ramp((self._lower + 11 * mm - y) / (9 * mm)))
        self._view += ramp(y - edge + 1) * (lid - self._view)
        self._lower = edge

    def widen(self, share: float) -> None:
        """Lifts the upper lid by a share of the opening, and bares the white above the iris."""
        x, y, mm, eye = self._x, self._y, self._mm, self._eye
        opening = (y > self._upper) & (y < self._lower)
        if not opening.any():
            return
        travel = share * self._gap
        edge = self._upper - travel
        lid = self._at(y + travel * ramp((y - self._upper + 11 * mm) / (7 * mm)))
        white = np.quantile(self._view[:, opening], 0.9, axis=1)[:, None, None]
        # The iris's lower half stands in for the part that the lid hid.
        across, down, radius = eye.iris
        iris = self._at(np.minimum(down + abs(y - down), self._lower - 1.5 * mm))
        ball = white + ramp(radius - np.hypot(x - across, y - down) + 0.5) * (0.8 * iris - white)
        ball *= 0.6 + 0.4 * ramp((y - edge) / (1.8 * mm))
        bared = ramp((self._upper + 1.5 * mm - y) / mm) * ramp(travel / mm)
        ball = self._view + bared * (ball - self._view)
        self._view[:] = ball + ramp(edge - y + 1) * (lid - ball)
        self._upper = edge

    def close(self, closure: float, gaze_drop: float, style: LidStyle) -> None:
        """Lowers the upper lid by a share of the opening.

        `gaze_drop` is the share of the lid's travel that the iris makes too: 1 when looking down.
        """
        y, mm, upper, lower, gap = self._y, self._mm, self._upper, self._lower, self._gap
        if not y.size:
            return
        travel = closure * (gap + 0.3 * mm * ramp(gap / mm))
        edge = upper + travel

        # The lashes ride down with the edge, and the skin between them and `fixed` stretches.
        lashes, fixed = 1.2 * mm, upper - style.reach * mm
        along = ramp((y - fixed) / (edge - lashes - fixed))
        lid = self._at(y - travel * along)

        moved = ramp(travel / (3 * mm))
        beside = np.concatenate([lower + 7 * mm, lower + 9 * mm, upper - 6 * mm])
        skin = np.median(sample(self._pixels, np.tile(self._x[0], 3), beside), axis=1)
        bulge = style.brightness * (0.8 + 0.25 * np.sin(np.pi * along) * gap / (gap.max() + 1e-6))
        fresh = ramp((y - upper + 3.5 * mm) / (2.5 * mm)) * ramp((edge - lashes - y) / mm)
        lid += style.fresh_skin * moved * fresh * (skin[:, None, None] * bulge - lid)

        below = self._at(y - gaze_drop * 0.8 * travel * ramp((lower + 3 * mm - y) / (3 * mm)))
        result = below + ramp(edge - y + 0.5) * (lid - below)
        fringe = np.exp(-(((y - edge - 0.3 * mm) / (style.lash_length * mm * 0.7)) ** 2))
        self._view[:] = result * (1 - style.lash_darkness * moved * fringe)
