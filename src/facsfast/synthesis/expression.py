"""Renders a portrait with chosen actions and a head turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from facsfast.synthesis.chart import COARSE, FINE, SEAM, Floats, bump, ease, ramp, sample
from facsfast.synthesis.glasses import Glasses
from facsfast.synthesis.lids import EyeRegion, LidStyle
from facsfast.synthesis.mouth import MouthStyle, Opening, inside_of_mouth, lip_moves
from facsfast.synthesis.muscles import skin_moves
from facsfast.synthesis.portrait import GRID, GRID_STEP, PIXELS, SIDE, Portrait, enlarge
from facsfast.synthesis.wrinkles import wrinkles

Shapes = Mapping[str, Floats]
"""For some actions, planes on `COARSE` of how far the skin moves along x, y and z, in mm."""

# The share of the eye's opening that each action takes from below, and from above.
_NARROWING = {"AU04": (0, 0.08), "AU06": (0.2, 0.08), "AU07": (0.27, 0.2), "AU09": (0.1, 0.08)}
_WIDENING = 0.36


def pulse(times: NDArray[np.float64], start: float, seconds: float) -> Floats:
    """0 to 1 and back: a quick onset, a hold, and a slower offset."""
    rise, fall = min(0.35 * seconds, 0.25), min(0.55 * seconds, 0.5)
    return ease(np.minimum((times - start) / rise, (start + seconds - times) / fall))


@dataclass(frozen=True)
class Expression:
    actions: Mapping[str, float] = field(default_factory=dict)
    """Strengths by names such as ``AU12``; 1 is a strong action, and shut eyes for ``AU45``."""
    turn: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Pitch, yaw and roll in radians. One photograph is convincing up to about 0.4."""
    lean: Mapping[str, float] = field(default_factory=dict)
    """1 keeps an action to the subject's left, and -1 to the right."""
    gaze_drop: float = 0.0
    """The share of the lids' travel that the irises make too: 1 when looking down."""
    speaking: bool = False
    """The mouth's actions are the shape of a sound."""

    def strength(self, action: str, side: float | Floats) -> Floats:
        """On the subject's left (1), right (-1) or between."""
        lean = self.lean.get(action, 0)
        return np.asarray(self.actions.get(action, 0) * (1 - (abs(lean) - lean * side) / 2))


@dataclass(frozen=True)
class Style:
    """What differs between two people who make the same expression."""

    seed: int = 0
    """Picks how their skin moves and wrinkles."""
    lids: LidStyle = field(default_factory=LidStyle)
    mouth: MouthStyle = field(default_factory=MouthStyle)
    light: tuple[float, float] = (0.0, 0.6)
    """The way that it falls across wrinkles."""
    tone: float = 1.0
    """A factor on the skin's brightness."""
    relief: float = 1.0
    """A factor on the face's depth."""
    glasses: Glasses | None = None
    reshaping: Floats | None = None
    """Planes on GRID that move the face, in mm, to make it somebody else's."""

    @classmethod
    def random(cls, rng: np.random.Generator, keep_looks: bool = False) -> Style:
        """With `keep_looks`, the face at rest is the photograph's."""
        seed, lids, mouth = int(rng.integers(1 << 32)), LidStyle.random(rng), MouthStyle.random(rng)
        light = rng.normal(0, 0.5), rng.uniform(0, 1.1)
        if keep_looks:
            return cls(seed, lids, mouth, light)
        coarse = rng.normal(0, rng.uniform(0, 1.5), (3, 9, 9)).astype(np.float32)
        coarse[2] *= 2.5
        return cls(
            seed,
            lids,
            mouth,
            light,
            min(1, rng.uniform(0.35, 2.5)),
            rng.uniform(0.8, 1.25),
            Glasses.random(rng) if rng.random() < 0.12 else None,
            sample(coarse, *(GRID * (8 / GRID.max()))),
        )

    def generator(self, action: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, crc32(action.encode())])


def render(
    portrait: Portrait, expression: Expression, style: Style, scanned: Shapes | None = None
) -> Floats:
    """The portrait's pixels with the expression on them. `scanned` shapes join the built-in."""
    if oblique := min(expression.actions.get(name, 0) for name in ("AU01", "AU04")):
        expression = replace(expression, actions={**expression.actions, "oblique": oblique})
    pixels = _surface(portrait, expression, style)
    rigid = _head_flow(portrait, expression, style)
    rotation = Rotation.from_euler("XYZ", expression.turn).as_matrix()
    view = (portrait.view @ rotation).astype(np.float32)
    moves, opening = _skin_moves(expression, style, scanned or {}), Opening.of(expression.actions)

    def sources(lips: Floats) -> Floats:
        flow = rigid + np.tensordot(view, COARSE.sample(moves + lips, *portrait.place[:2]), 1)
        return np.asarray(PIXELS - enlarge(_inverted(flow)))

    def positions_from(y: float, depth: float) -> Floats:
        """Of each pixel in mm, on a plane that lies `depth` behind the face's midline at `y`."""
        row, column = portrait.node_at(0, y)
        origin = GRID[:, row, column] + rigid[:, row, column] + depth * view[:, 2]
        return np.tensordot(np.linalg.inv(view[:, :2]), PIXELS - origin[:, None, None], 1)

    if not any(opening):
        result = sample(pixels, *sources(np.zeros(1, np.float32)))
    else:
        above, below = map(sources, lip_moves(opening, style.mouth))
        past_upper, past_lower = (
            ys - portrait.seam[(xs + 0.5).astype(np.intp).clip(0, SIDE - 1)]
            for xs, ys in (above, below)
        )
        result = sample(pixels, *np.where(past_upper + past_lower < 0, above, below))
        gap = ramp(np.minimum(past_upper, -past_lower) + 0.5) * ramp(past_upper - past_lower)
        torn = gap > 0
        x, y = positions_from(SEAM, 5)[:, torn]
        inside = inside_of_mouth(x, y, opening, portrait.skin, style.mouth)
        inside *= 0.55 + 0.45 * ramp(past_upper[torn] / (2 * portrait.pixels_per_mm))
        result[:, torn] += gap[torn] * (inside - result[:, torn])
    if style.glasses:
        style.glasses.draw(result, *positions_from(0, 0))
    return result.clip(0, 1)


def _surface(portrait: Portrait, expression: Expression, style: Style) -> Floats:
    """The skin before it moves: with its lids, wrinkles and tone."""
    pixels = portrait.pixels.copy()
    for eye, side in zip(portrait.eyes, (-1, 1), strict=True):
        rng, region = style.generator("lids"), EyeRegion(pixels, eye, portrait.pixels_per_mm)
        narrowing = [expression.strength(name, side) for name in _NARROWING] @ (
            np.array(list(_NARROWING.values())) * rng.uniform(0.5, 1.4, (len(_NARROWING), 2))
        )
        below, above = np.minimum(narrowing, [0.45, 0.35]).tolist()
        wide = float(expression.strength("AU05", side))
        closure = 1 - (1 - float(expression.strength("AU45", side))) * (1 - above * (not wide))
        if below:
            region.raise_lower_lid(below)
        if wide:
            region.widen(_WIDENING * wide * rng.uniform(0.8, 1.2))
        if closure:
            region.close(closure, expression.gaze_drop, style.lids)
    sides = np.tanh(FINE.x / 12)
    shading = np.zeros(FINE.shape, np.float32)
    for action in expression.actions:
        # A fold shows little until the skin has taken up its slack.
        strength = expression.strength(action, sides) ** 1.3
        shading += strength * wrinkles(action, style.light, style.generator(action))
    eyes = bump(abs(FINE.x), 31.5, 11) * bump(FINE.y, -1, 4)
    shading += np.log(style.tone) * (1 - 0.8 * eyes) * ease(3 - np.hypot(FINE.x / 32, FINE.y / 56))
    return pixels * np.exp(FINE.sample(shading[None], *portrait.pixel_place))


def _skin_moves(expression: Expression, style: Style, scanned: Shapes) -> Floats:
    sides = np.tanh(COARSE.x / 12)
    moves = np.zeros((3, *COARSE.shape), np.float32)
    for action in expression.actions:
        rng = style.generator(action)
        own = skin_moves(action, rng)
        if action in scanned:
            own += float(np.clip(rng.uniform(-0.4, 1.1), 0, 1)) * (scanned[action] - own)
        moves += expression.strength(action, sides) * own
    return moves


def _head_flow(portrait: Portrait, expression: Expression, style: Style) -> Floats:
    """How far the turn and the reshaping move each node of GRID, in pixels."""
    x, y, z = portrait.place
    moves = np.zeros_like(portrait.place)
    if style.reshaping is not None:
        moves[:2], z = style.reshaping[:2], z + style.reshaping[2]
    # The face stands out from its surroundings, and drags them less and less as it turns.
    radius = np.hypot(x / 75, (y - 20) / 105)
    outline_depth, pivot_depth = 60, 25
    height = style.relief * np.minimum(z - outline_depth, 0) * ramp(3.5 - 2.5 * radius)
    relief = np.stack([x, y - 20, height + outline_depth - pivot_depth])
    turning = Rotation.from_euler("XYZ", expression.turn).as_matrix() - np.eye(3)
    moves += np.tensordot(turning.astype(np.float32), relief, 1) * ramp(2.2 - radius)
    return np.tensordot(portrait.view.astype(np.float32), moves, 1)


def _inverted(flow: Floats) -> Floats:
    """The flow that arrives at each node. Half steps converge even where skin is stretched."""
    back = flow
    for _ in range(8):
        back = (back + sample(flow, *((GRID - back) / GRID_STEP))) / 2
    return back
