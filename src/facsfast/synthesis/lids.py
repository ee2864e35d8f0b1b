"""Lowers the upper lids. A smooth warp cannot: the lid has to cover the eye, not squash it."""

from dataclasses import dataclass

import numpy as np

from facsfast.synthesis.portrait import PIXELS, SIDE, Floats, Lids
from facsfast.warp import remap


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
    def random(cls, rng: np.random.Generator) -> "LidStyle":
        return cls(*rng.uniform([5, 0.2, 0.75, 0.6, 0.1], [10, 1, 1.25, 2.4, 0.65]))


def _ramp(values: Floats) -> Floats:
    return values.clip(0, 1)


def lower_lid(
    pixels: Floats, eye: Lids, closure: float, gaze_drop: float, mm: float, style: LidStyle
) -> None:
    """Closes `eye` by a share of its opening, in place; `mm` is pixels per mm.

    `gaze_drop` is the share of the lid's travel that the iris makes too: 1 when looking down.
    """
    left, right = eye.upper[0, 0], eye.upper[-1, 0]
    top, bottom = eye.upper[:, 1].min() - 11 * mm, eye.lower[:, 1].max() + 6 * mm
    rows, columns = (
        slice(*np.clip([low, high], 0, SIDE).astype(int))
        for low, high in ((top, bottom), (left, right + 2))
    )
    x, y = PIXELS[:, rows, columns]
    if x.size == 0 or right - left < 4:
        return
    upper = np.interp(x[0], *eye.upper.T).astype(np.float32)
    lower = np.interp(x[0], *eye.lower.T).astype(np.float32)
    gap = np.maximum(lower - upper, 0)
    travel = closure * (gap + 0.3 * mm * _ramp(gap / mm))
    edge = upper + travel

    # The lashes ride down with the edge, and the skin between them and `fixed` stretches.
    lashes, fixed = 1.2 * mm, upper - style.reach * mm
    along = _ramp((y - fixed) / (edge - lashes - fixed))
    lid = np.stack([remap(plane, x, y - travel * along) for plane in pixels])

    moved = _ramp(travel / (3 * mm))
    beside = np.concatenate([lower + 7 * mm, lower + 9 * mm, upper - 6 * mm])
    skin = [np.median(remap(plane, np.tile(x[0], 3), beside)) for plane in pixels]
    bulge = style.brightness * (0.8 + 0.25 * np.sin(np.pi * along) * gap / (gap.max() + 1e-6))
    fresh = _ramp((y - upper + 3.5 * mm) / (2.5 * mm)) * _ramp((edge - lashes - y) / mm)
    lid += style.fresh_skin * moved * fresh * (np.reshape(skin, (3, 1, 1)) * bulge - lid)

    eyeball = _ramp((lower + 3 * mm - y) / (3 * mm))
    below = np.stack([remap(plane, x, y - gaze_drop * 0.8 * travel * eyeball) for plane in pixels])
    result = below + _ramp(edge - y + 0.5) * (lid - below)
    fringe = np.exp(-(((y - edge - 0.3 * mm) / (style.lash_length * mm * 0.7)) ** 2))
    pixels[:, rows, columns] = result * (1 - style.lash_darkness * moved * fringe)
