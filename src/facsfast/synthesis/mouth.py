"""Parts the lips and drops the jaw. A smooth warp cannot: it has to tear and show the teeth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facsfast.synthesis.chart import COARSE, LIP_CORNER, SEAM, Floats, bump, ease, ramp

_JAW_TRAVEL = 18  # mm, of a strong AU26
# How far each action draws the upper lip up and the lower one down, once they are apart, in mm.
_PARTING = {
    "AU09": (2, 0),
    "AU10": (4, 0.5),
    "AU12": (4, 2.5),
    "AU20": (0.5, 4),
    "AU25": (1.2, 4.5),
}
_GAPS_BETWEEN_TEETH = np.array([0, 8.5, 15, 20.5, 24.5, 28, 31, 34])  # mm from the middle


@dataclass(frozen=True)
class MouthStyle:
    overbite: float = 1.5
    """How far the upper teeth hang below the closed lips, in mm."""
    whiteness: float = 1.1
    """Of the teeth, against the skin."""
    tongue: float = 0.3
    """Its brightness, likewise."""
    squareness: float = 0.7
    """Lower opens the lips further towards their corners."""
    tooth_width: float = 1.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> MouthStyle:
        return cls(*rng.uniform([-2, 0.7, 0.08, 0.5, 0.85], [3.5, 1.35, 0.6, 1, 1.1]).tolist())


class Opening(NamedTuple):
    """The first three are mm."""

    upper_lip: float
    lower_lip: float
    jaw: float
    stretch: float
    """AU20's strength. It draws the lower lip down as far as its corners."""

    @classmethod
    def of(cls, actions: Mapping[str, float]) -> Opening:
        apart = min(1, 4 * actions.get("AU25", 0))
        upper, lower = np.dot([actions.get(name, 0) for name in _PARTING], list(_PARTING.values()))
        jaw = _JAW_TRAVEL * actions.get("AU26", 0) ** 1.3
        return cls(float(apart * upper), float(apart * lower), jaw, apart * actions.get("AU20", 0))


def lip_moves(opening: Opening, style: MouthStyle) -> tuple[Floats, Floats]:
    """Planes on `COARSE` for the skin above the seam and below it. They agree beyond the lips."""
    x, y = COARSE.x, COARSE.y
    inside = ramp(1 - (x / (LIP_CORNER - 0.5)) ** 2)
    profile = inside**style.squareness
    jaw = opening.jaw * ease((92 - abs(x)) / 60) * ease((170 - y) / 50)
    stretched = jaw * ease((y - 36) / 62)
    above, below = np.zeros((2, 3, *COARSE.shape), np.float32)
    # Away from the seam, the pull of a lip spreads beyond its corners.
    for moves, depth, lip in (
        (above, SEAM - y, -opening.upper_lip * bump(np.minimum(y, SEAM - 5), SEAM - 5, 14)),
        (below, y - SEAM, opening.lower_lip * bump(np.maximum(y, SEAM + 8), SEAM + 8, 16)),
    ):
        arch = profile ** (0.7 / (1 + opening.stretch * (moves is below)))
        moves[1] = lip * (arch + ease(depth / 16) * (bump(x, 0, 22) - arch))
        moves[0] = -0.13 * opening.jaw * np.tanh(x / 22) * bump(y, SEAM, 28) * bump(x, 0, 60)
        moves[2] = 0.5 * stretched
    above[1] += stretched * (1 - profile)
    below[1] += stretched + (jaw - stretched) * profile
    return above, below


def inside_of_mouth(
    x: Floats, y: Floats, opening: Opening, skin: Floats, style: MouthStyle
) -> Floats:
    """Colour planes at positions (mm) from the middle of the closed lips; `skin` is RGB."""
    brightness = float(0.55 * skin.mean() + 0.33)
    flesh = brightness * np.array([1.05, 0.52, 0.52], np.float32)[:, None]
    enamel = brightness * style.whiteness * np.array([1.08, 0.99, 0.86], np.float32)[:, None]
    upper_edge = style.overbite - (x / 17) ** 2
    lower_edge = style.overbite - 1 + 0.95 * opening.jaw - (x / 22) ** 2 * (1 + opening.jaw / 6)
    tongue = style.tongue * bump(x, 0, 17) * ease((y - lower_edge + 0.6 * opening.jaw + 1) / 7)
    colour = flesh * (0.13 + tongue)
    for depth, width, light in ((y - lower_edge, 0.66, 0.85), (upper_edge - y, 1, 1)):
        tooth = np.interp(abs(x) / (width * style.tooth_width), _GAPS_BETWEEN_TEETH, range(8))
        gap = bump(tooth - tooth.round(), 0, 0.13)
        shade = light * bump(x, 0, 31) * ramp((31 - abs(x)) / 7)
        crown = enamel * (1 - 0.22 * gap)
        crown += ramp(depth - 9.5 + 2.5 * gap) * (flesh - crown)
        shadow = 1 - 0.6 * ramp(depth + 2)
        colour = colour * shadow + ramp(depth - 0.8 * gap + 0.3) * (shade * crown - colour * shadow)
    return np.asarray(colour)
