"""Things that come between a face and the camera: hands, patches, masks and other objects."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from facsfast.synthesis.chart import Floats, ramp
from facsfast.synthesis.portrait import PIXELS, SIDE
from facsfast.warp import remap

# Where they tend to go, in mm on the face: an eye, both eyes, a brow, the mouth, a cheek, the chin.
_TARGETS = [
    (32, 0),
    (32, -5),
    (0, -3),
    (25, -28),
    (0, 68),
    (0, 62),
    (0, 75),
    (35, 50),
    (10, 30),
    (10, 105),
]
_EYE_ROW = 0.41 * SIDE  # a portrait has about a pixel to a mm


def cover(pixels: Floats, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Covers part of a portrait's planes, in place, and returns which pixels."""
    across, down = np.array(_TARGETS[rng.integers(len(_TARGETS))]) + rng.normal(0, 7, 2)
    x: Floats = PIXELS[0] - float(SIDE / 2 + rng.choice([-1, 1]) * across)
    y: Floats = PIXELS[1] - float(_EYE_ROW + down)
    if rng.random() < 0.55:
        cheeks = pixels[:, SIDE // 2 - 10 : SIDE // 2 + 10, SIDE // 3 : -SIDE // 3]
        share, shade = _hand(*_turned(x, y, rng.uniform(-2, 2)), rng)
        colour = np.median(cheeks, axis=(1, 2))[:, None, None] * rng.uniform(0.75, 1.4) * shade
    else:
        x, y = _turned(x, y, rng.normal(0, 0.2) * (rng.random() < 0.5))
        wide, tall = rng.uniform(20, 32 if abs(across) > 18 else 68), rng.uniform(13, 32)
        power = rng.choice([2, 4, 12])
        radius = (abs(x / wide) ** power + abs(y / tall) ** power) ** (1 / power)
        share, colour = ramp((1 - radius) * tall), _material(rng)
    pixels *= 1 - rng.uniform(0, 0.6) * gaussian_filter(share, 3)  # its shadow
    pixels += share * (colour.clip(0, 1) - pixels)
    return share > 0.5


def _turned(x: Floats, y: Floats, angle: float) -> tuple[Floats, Floats]:
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return cos * x - sin * y, sin * x + cos * y


def _hand(x: Floats, y: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Its share of each pixel, and its brightness. The fingers point up."""
    width, knuckles, spread = rng.uniform(7.5, 11), rng.uniform(-10, 60), rng.uniform(0, 0.2)
    height = 1 - ((x / (4 * width)) ** 4 + ((y - knuckles - 45) / 55) ** 4)
    for finger, length in enumerate(rng.uniform(0.85, 1.1) * np.array([66, 80, 76, 58])):
        along = (knuckles - y).clip(-25, length)
        axis = (finger - 1.5) * (1.9 * width + spread * along)
        height = np.maximum(height, 1 - ((x - axis) ** 2 + (knuckles - y - along) ** 2) / width**2)
    shade = 1 - rng.uniform(0.2, 0.8) * (1 - np.sqrt(ramp(height)))
    return ramp(5 * height), shade * np.exp(0.05 * _blotches(rng, 50))


def _material(rng: np.random.Generator) -> Floats:
    grey = float(rng.choice([0, 0.5, 1, *rng.random(3)]))
    colour = grey + (rng.random() < 0.5) * rng.normal(0, 0.08, (3, 1, 1))
    pattern = _blotches(rng, int(rng.choice([8, 25, 70, 200])))
    return np.asarray(colour + max(0, rng.uniform(-0.2, 0.25)) * pattern, np.float32)


def _blotches(rng: np.random.Generator, count: int) -> Floats:
    xs, ys = PIXELS * (count / SIDE)
    return remap(rng.standard_normal((count + 1, count + 1)), xs, ys)
