"""Chooses expressions that faces really make, and says how a coder would score them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facsfast.synthesis.expression import Expression, pulse

FRAME_RATE = 25
UPPER_FACE = tuple(f"AU{au:02}" for au in (1, 2, 4, 5, 6, 7, 43, 45))
LOWER_FACE = tuple(f"AU{au:02}" for au in (9, 10, 12, 14, 15, 17, 18, 20, 23, 24, 25, 26))
ACTIONS = tuple(sorted(UPPER_FACE + LOWER_FACE))
SIDED = ("AU02", "AU12", "AU14", "AU45")
STRENGTHS = np.array([0, 0.3, 0.45, 0.65, 0.85, 1.05])
"""Of intensities 0 to 5."""

Combination = Mapping[int, float]
"""Each action unit's chance of taking part."""

# Each list has a weight for each combination.
_WHOLE_FACE: list[tuple[float, Combination]] = [
    (2.0, {12: 1, 6: 0.7, 7: 0.3, 25: 0.7, 26: 0.2}),
    (2.0, {1: 0.95, 2: 0.9, 5: 0.7, 25: 0.8, 26: 0.75}),
    (2.0, {1: 0.85, 2: 0.5, 4: 0.7, 5: 0.7, 20: 0.6, 25: 0.85, 26: 0.4}),
    (2.0, {4: 1, 5: 0.2, 7: 0.6, 17: 0.45, 23: 0.4, 24: 0.5}),
    (0.7, {4: 1, 5: 0.3, 7: 0.6, 9: 0.3, 10: 0.7, 23: 0.3, 25: 1, 26: 0.3}),
    (2.0, {9: 0.7, 10: 0.7, 4: 0.7, 6: 0.4, 7: 0.7, 15: 0.2, 17: 0.3, 20: 0.1, 25: 0.55}),
    (2.0, {1: 0.7, 4: 0.8, 7: 0.2, 15: 0.75, 17: 0.7, 24: 0.1}),
    (0.6, {20: 1, 25: 0.9, 10: 0.5, 4: 0.5, 1: 0.3, 7: 0.4}),
    (0.8, {4: 0.9, 6: 0.8, 7: 0.9, 9: 0.5, 10: 0.6, 20: 0.5, 25: 0.8, 26: 0.2, 45: 0.4}),
]
_UPPER: list[tuple[float, Combination]] = [
    (5.0, {}),
    (2.0, {1: 1, 2: 1, 5: 0.3}),
    (0.7, {1: 1}),
    (1.0, {2: 1}),
    (2.0, {4: 1, 7: 0.3, 5: 0.1}),
    (1.0, {1: 1, 4: 1, 2: 0.2}),
    (1.0, {5: 1}),
    (1.0, {7: 1}),
    (0.8, {6: 1, 7: 0.5}),
]
_LOWER: list[tuple[float, Combination]] = [
    (3.0, {}),
    (0.8, {9: 1, 25: 0.3, 17: 0.2}),
    (1.0, {10: 1, 25: 0.6, 17: 0.2}),
    (1.6, {12: 1, 25: 0.4, 26: 0.15}),
    (1.6, {14: 1, 24: 0.15, 17: 0.15}),
    (1.0, {15: 1, 17: 0.3, 25: 0.15}),
    (1.0, {17: 1, 24: 0.2}),
    (1.2, {18: 1, 25: 0.3}),
    (1.2, {20: 1, 25: 0.65, 26: 0.2}),
    (1.0, {23: 1, 25: 0.15}),
    (1.0, {24: 1, 23: 0.2}),
    (1.5, {25: 1, 26: 0.55}),
]
# Speech borrows these actions, weakly and briefly.
_SOUNDS: list[tuple[float, Combination]] = [
    (2.0, {25: 1, 26: 0.7}),
    (1.0, {25: 1, 18: 1, 26: 0.5}),
    (1.0, {25: 1, 20: 0.7, 12: 0.3, 10: 0.3}),
    (0.5, {24: 1, 17: 0.3}),
]
_LOUDEST_SOUND = {"AU25": 0.9, "AU26": 0.6, "AU18": 0.4}
# An action on the left brings the look of those on the right with it, so they cannot be ruled out.
_RESEMBLES = {
    "AU02": ["AU01"],
    "AU06": ["AU07"],
    "AU09": ["AU04", "AU06", "AU07", "AU10"],
    "AU23": ["AU24"],
    "AU24": ["AU23"],
}
_ONE_SIDED = {"AU02": 0.5, "AU12": 0.25, "AU14": 0.45, "AU45": 0.3}
# Closures of the lids: below the first they are open, and from the others on they count.
_OPEN_BELOW, _CLOSED_FROM = 0.4, {"AU45": 0.65, "AU43": 0.8}


def _pick(choices: list[tuple[float, Combination]], rng: np.random.Generator) -> dict[str, float]:
    weights = np.array([weight for weight, _ in choices])
    chances = choices[rng.choice(len(choices), p=weights / weights.sum())][1]
    effort = rng.uniform(0.35, 1.1)
    actions = {
        f"AU{au:02}": float(np.clip(rng.normal(effort, 0.2), 0.15, 1.3))
        for au, chance in chances.items()
        if rng.random() < chance
    }
    # The jaw seldom drops far behind closed lips, or in a smile.
    if "AU26" in actions and actions.keys() & {"AU10", "AU12", "AU20"}:
        actions["AU26"] = max(0.3, 0.6 * actions["AU26"])
    if "AU26" in actions:
        actions["AU25"] = rng.uniform(0.25, 0.7)
    if "AU45" in actions:
        actions["AU45"] = 1
    return actions


def _sound(rng: np.random.Generator) -> dict[str, float]:
    return {
        name: strength * _LOUDEST_SOUND.get(name, 0.3)
        for name, strength in _pick(_SOUNDS, rng).items()
    }


def random_expression(rng: np.random.Generator, turn: float = 0.0) -> Expression:
    """`turn` is the standard deviation of pitch and yaw, in radians."""
    kind = rng.choice(["whole", "parts", "speech"], p=[0.42, 0.5, 0.08])
    actions = _pick(_WHOLE_FACE if kind == "whole" else _UPPER, rng)
    if kind != "whole":
        actions |= _sound(rng) if kind == "speech" else _pick(_LOWER, rng)
    gaze_drop, lids = 0.0, rng.random()
    if not actions.keys() & {"AU05", "AU45"} and lids < (0.14 if kind == "whole" else 0.42):
        shut = rng.random() < 0.5
        actions["AU45"] = min(1, rng.uniform(0.65, 1.2)) if shut else rng.uniform(0.05, 0.5)
        gaze_drop = 0 if shut else rng.uniform(0.3, 1.2)
    lean = {name: float(rng.normal(0, 0.1)) for name in actions if name != "AU45"}
    for name in SIDED if kind == "parts" and not gaze_drop else ():
        if name in actions and rng.random() < _ONE_SIDED[name]:
            lean[name] = float(rng.choice([-1, 1]))
    if abs(lean.get("AU02", 0)) == 1:
        lean["AU01"] = lean["AU02"]
    if abs(lean.get("AU45", 0)) == 1:  # a wink squeezes its side
        for name in ("AU06", "AU07"):
            actions[name], lean[name] = rng.uniform(0, 0.8), lean["AU45"]
    return Expression(actions, random_turn(rng, turn), lean, gaze_drop, kind == "speech")


def grimace(smile: float, rng: np.random.Generator) -> tuple[Expression, dict[str, float]]:
    """For a face with an open smile of this strength; and the strengths of the lower face after it.

    Without these, real teeth and folds would occur in smiles alone, and be learnt as AU12.
    """
    upper = _pick(_UPPER, rng)
    actions = upper | {"level": (0.35 + smile) * rng.uniform(0.8, 1.15)}
    after = {"AU12": 0.0, "AU15": np.nan, "AU06": np.nan, "AU07": np.nan}
    if rng.random() < 0.5:
        actions["AU20"] = rng.uniform(0, 0.4)
        return Expression(actions), after | {"AU20": smile + actions["AU20"], "AU10": np.nan}
    actions |= {"narrow": smile * rng.uniform(0.7, 1.4), "AU10": rng.uniform(0.2, 0.7)}
    if not upper.keys() & {"AU02", "AU05"} and rng.random() < 0.5:
        actions["AU09"] = rng.uniform(0.4, 1)
    return Expression(actions), after | {"AU10": 0.3 + actions["AU10"], "AU20": np.nan}


def random_turn(rng: np.random.Generator, deviation: float) -> tuple[float, float, float]:
    pitch, yaw = rng.normal(0, deviation, 2).clip(-0.45, 0.45).tolist()
    return pitch, yaw, 0


def limited_to(expression: Expression, names: tuple[str, ...]) -> Expression:
    return replace(expression, actions={n: s for n, s in expression.actions.items() if n in names})


def strengths_in(expression: Expression) -> NDArray[np.float32]:
    """(actions, 2): each of `ACTIONS` on the subject's right and left; NaN where it is doubtful."""
    sides = np.array([-1.0, 1.0])
    found = {name: expression.strength(name, sides) for name in ACTIONS}
    if expression.speaking:
        found |= {name: np.zeros(2) for name in LOWER_FACE if name not in ("AU25", "AU26")}
    closure = found["AU45"]
    for name, least in _CLOSED_FROM.items():
        found[name] = np.select([closure >= least, closure > _OPEN_BELOW], [closure, np.nan], 0)
    doubts = [(other, found[name] >= 0.3) for name, each in _RESEMBLES.items() for other in each]
    for other, resembled in doubts:
        found[other] = np.where(resembled & (found[other] == 0), np.nan, found[other])
    return np.array(list(found.values()), np.float32)


def random_script(seconds: float, rng: np.random.Generator) -> Iterator[Expression]:
    """Events in each part of the face, with pauses between them, on a head that sways."""
    times = np.arange(0, seconds, 1 / FRAME_RATE)
    curves = {name: np.zeros_like(times) for name in ACTIONS}
    for choices in (_UPPER, _LOWER, None):
        start = rng.uniform(0, 2)
        while start < seconds:
            actions = _pick(choices, rng) if choices else {"AU45": rng.uniform(0.8, 1)}
            length = rng.uniform(0.6, 2.5) if choices else rng.uniform(0.16, 0.36)
            for name, strength in actions.items():
                curves[name] += strength * pulse(times, start, length)
            start += length + 0.15 + rng.exponential(0.7 if choices else 1.5)
    sway = 0.15 * np.sin(times[:, None] * rng.uniform(0.5, 3, 3) + rng.uniform(0, 7, 3))
    for index, turn in enumerate(sway):
        yield Expression({n: c[index] for n, c in curves.items() if c[index] > 0}, tuple(turn))
