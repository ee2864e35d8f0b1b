"""Renders a portrait with chosen actions and a head turn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from facsfast.synthesis.lids import LidStyle, lower_lid
from facsfast.synthesis.portrait import GRID, GRID_STEP, PIXELS, Floats, Portrait, enlarge
from facsfast.synthesis.wrinkles import wrinkle_shading
from facsfast.warp import remap

Shape = Callable[[Floats, Floats], Floats]
"""From x and y on the generic face to planes of how far the skin moves along x, y and z, in mm."""


def pull(
    centre: tuple[float, float], reach: tuple[float, float], move: tuple[float, float]
) -> Shape:
    """A shape that moves the skin above the eyes, around `centre` and its mirror image.

    All are (outwards, down) in mm.
    """

    def shape(x: Floats, y: Floats) -> Floats:
        spread = ((np.abs(x) - centre[0]) / reach[0]) ** 2 + ((y - centre[1]) / reach[1]) ** 2
        weight = np.exp(-np.minimum(spread, 30)) * np.clip((-y - 2) / 14, 0, 1)
        return np.stack([move[0] * np.tanh(x / 6) * weight, move[1] * weight, 0 * weight])

    return shape


def pulse(times: NDArray[np.float64], start: float, seconds: float) -> NDArray[np.float64]:
    """0 to 1 and back: a quick onset, a hold, and a slower offset."""
    rise, fall = min(0.35 * seconds, 0.25), min(0.55 * seconds, 0.5)
    share = np.minimum((times - start) / rise, (start + seconds - times) / fall).clip(0, 1)
    eased: NDArray[np.float64] = share**2 * (3 - 2 * share)
    return eased


@dataclass(frozen=True)
class Expression:
    actions: Mapping[str, float] = field(default_factory=dict)
    """Strength of each shape by name; 1 is a strong action."""
    closure: float = 0.0
    gaze_drop: float = 0.0
    turn: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Pitch, yaw and roll in radians. One photograph is convincing up to about 0.3."""


@dataclass(frozen=True)
class Style:
    """What differs between two people who make the same expression."""

    lids: LidStyle = field(default_factory=LidStyle)
    wrinkle_seed: int = 0
    action_axes: tuple[float, float] = (1.0, 1.0)
    """Factors on the sideways and vertical parts of each action."""
    asymmetry: float = 0.0
    reshaping: Floats | None = None
    """Planes on GRID that move the face, in mm, to make it somebody else's."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Style":
        coarse = rng.normal(0, rng.uniform(0, 1.3), (2, 7, 7)).astype(np.float32)
        xs, ys = GRID * (6 / GRID.max())
        return cls(
            LidStyle.random(rng),
            int(rng.integers(1 << 32)),
            (rng.uniform(0.4, 1.1), rng.uniform(0.85, 1.2)),
            rng.normal(0, 0.12),
            np.stack([remap(plane, xs, ys) for plane in coarse]),
        )


def render(
    portrait: Portrait, shapes: Mapping[str, Shape], expression: Expression, style: Style
) -> Floats:
    """The portrait's pixels, with the expression on them."""
    pixels = portrait.pixels.copy()
    if expression.closure > 0:
        for eye in portrait.eyes:
            mm = portrait.pixels_per_mm
            lower_lid(pixels, eye, expression.closure, expression.gaze_drop, mm, style.lids)
    if any(expression.actions.values()):
        x, y = enlarge(portrait.place[:2])
        upper = (np.abs(x) < 70) & (y > -72) & (y < 8)
        pixels[:, upper] *= wrinkle_shading(
            x[upper], y[upper], expression.actions, style.wrinkle_seed
        )
    xs, ys = PIXELS - enlarge(_inverted(_flow(portrait, shapes, expression, style)))
    return np.stack([remap(plane, xs, ys) for plane in pixels]).clip(0, 1)


def _flow(
    portrait: Portrait, shapes: Mapping[str, Shape], expression: Expression, style: Style
) -> NDArray[np.float64]:
    """Where each node of GRID moves to, in pixels."""
    x, y, z = portrait.place
    moves = np.zeros(portrait.place.shape)
    for name, strength in expression.actions.items():
        moves += strength * shapes[name](x, y)
    moves *= np.reshape([*style.action_axes, 1], (3, 1, 1)) * (
        1 + style.asymmetry * np.tanh(x / 20)
    )
    if style.reshaping is not None:
        moves[:2] += style.reshaping

    # The face stands out from its surroundings, and drags them less and less as it turns.
    radius = np.hypot(x / 75, (y - 20) / 105)
    outline_depth, pivot_depth = 60, 25
    height = np.minimum(z - outline_depth, 0) * np.clip(3.5 - 2.5 * radius, 0, 1)
    relief = np.stack([x, y - 20, height + outline_depth - pivot_depth])
    rotation = Rotation.from_euler("XYZ", expression.turn).as_matrix()
    moves += np.tensordot(rotation - np.eye(3), relief, 1) * np.clip(2.2 - radius, 0, 1)
    return np.tensordot(portrait.view, moves, 1)


def _inverted(flow: NDArray[np.float64]) -> Floats:
    """The flow that arrives at each node. Half steps converge even where skin is stretched."""
    back: Floats = flow.astype(np.float32)
    for _ in range(8):
        xs, ys = (GRID - back) / GRID_STEP
        back = (back + np.stack([remap(plane, xs, ys) for plane in flow])) / 2
    return back
