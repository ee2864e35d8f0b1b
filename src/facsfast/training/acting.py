"""Chooses expressions to render: random ones for stills, and scripts for sequences."""

from collections.abc import Iterator

import numpy as np

from facsfast.synthesis.expression import Expression, pulse
from facsfast.training.sources import Labels
from facsfast.training.units import UNITS

FRAME_RATE = 25

_BROWS = {
    (): 0.40,
    ("AU01", "AU02"): 0.22,
    ("AU01",): 0.05,
    ("AU02",): 0.05,
    ("AU04",): 0.18,
    ("AU01", "AU04"): 0.08,
    ("AU01", "AU02", "AU04"): 0.02,
}
_MOUTHS = {(): 0.6, ("AU12",): 0.2, ("AU15",): 0.07, ("AU18",): 0.06, ("AU20",): 0.07}
# What a script may do in each part of the face, and its mean pause in seconds.
_TRACKS: list[tuple[dict[tuple[str, ...], float], float]] = [
    ({names: chance for names, chance in _BROWS.items() if names}, 2.0),
    ({("AU12",): 1}, 4.0),
    ({("AU45",): 1}, 1.5),
]
# Strengths between these two are neither clearly absent nor clearly present.
_ABSENT_BELOW = {"AU45": 0.35}
_PRESENT_FROM = {"AU45": 0.65}


def _pick(chances: dict[tuple[str, ...], float], rng: np.random.Generator) -> tuple[str, ...]:
    weights = np.array(list(chances.values()))
    return list(chances)[rng.choice(len(chances), p=weights / weights.sum())]


def labels_of(expression: Expression, base: Labels) -> Labels:
    """The labels of a picture that had `base` before the expression was put on it."""
    labels = base.copy()
    for index, name in enumerate(UNITS):
        strength = expression.closure if name == "AU45" else expression.actions.get(name, 0)
        if strength > _ABSENT_BELOW.get(name, 0.1):
            labels[index] = 1 if strength >= _PRESENT_FROM.get(name, 0.45) else np.nan
    # The outer brow takes the inner end up a little. Calling that "no AU01" would teach the
    # detector to subtract one from the other, and to miss the usual raise of both.
    inner, outer = (list(UNITS).index(name) for name in ("AU01", "AU02"))
    if labels[outer] == 1 and labels[inner] == 0:
        labels[inner] = np.nan
    return labels


def random_expression(base: Labels, rng: np.random.Generator) -> Expression:
    """Adds actions only where the picture is known to have none."""
    free = {name for name, label in zip(UNITS, base, strict=True) if label == 0}
    names = _pick(_BROWS, rng) if {"AU01", "AU02", "AU04"} <= free else ()
    names += _pick(_MOUTHS, rng) if "AU12" in free else ()
    actions = {name: rng.uniform(0.45, 1.15) for name in names}
    if "AU04" in actions:
        actions["knit"] = actions["AU04"] * rng.uniform(0, 1)
    closure = gaze_drop = 0.0
    lids = rng.choice(
        ["closed", "lowered", "narrowed", "wide", "open"], p=[0.25, 0.3, 0.12, 0.08, 0.25]
    )
    if "AU45" in free and lids == "closed":
        closure = min(1, rng.uniform(0.65, 1.15))
    elif "AU45" in free and lids == "lowered":
        closure, gaze_drop = rng.uniform(0.05, 0.55), rng.uniform(0.3, 1.2)
    if lids == "wide":
        actions["AU05"] = rng.uniform(0.3, 1)
    elif lids == "narrowed" or rng.random() < 0.2:
        actions |= {"AU06": rng.uniform(0, 1), "AU07": rng.uniform(0, 1)}
    pitch, yaw = rng.normal(0, 0.12, 2).clip(-0.3, 0.3)
    return Expression(actions, closure, gaze_drop, (pitch, yaw, 0))


def random_script(seconds: float, rng: np.random.Generator) -> Iterator[Expression]:
    """Events of every unit, with pauses between them, on a head that sways."""
    times = np.arange(0, seconds, 1 / FRAME_RATE)
    curves = {name: np.zeros_like(times) for name in UNITS}
    for choices, pause in _TRACKS:
        start = rng.uniform(0, 2 * pause)
        while start < seconds:
            names = _pick(choices, rng)
            length = rng.uniform(*UNITS[names[0]].action_seconds)
            for name in names:
                least = 0.8 if name == "AU45" else 0.5
                curves[name] += rng.uniform(least, 1) * pulse(times, start, length)
            start += length + 0.15 + rng.exponential(pause)
    sway = 0.15 * np.sin(times[:, None] * rng.uniform(0.5, 3, 3) + rng.uniform(0, 7, 3))
    closures = curves.pop("AU45")
    for index, closure in enumerate(closures):
        actions = {name: curve[index] for name, curve in curves.items() if curve[index] > 0}
        yield Expression(actions, closure, 0, tuple(sway[index]))
