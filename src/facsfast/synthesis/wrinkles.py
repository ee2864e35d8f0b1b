"""The folds that brow actions make, which a warp of smooth skin lacks."""

from collections.abc import Mapping

import numpy as np

from facsfast.synthesis.portrait import Floats


def _bump(values: Floats, centre: float | Floats, width: float) -> Floats:
    exponent: Floats = ((values - centre) / width) ** 2
    return np.exp(-np.minimum(exponent, 30))


def _fold(distance: Floats, width: float, side_light: float) -> Floats:
    """A dark crease between two lighter ridges; light from one side tilts it."""
    t = distance / width
    return (side_light * t + 0.8 * t**2 - 1) * _bump(t, 0, 1.2)


def _forehead_lines(x: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    shading = np.zeros_like(x)
    arch, light, spacing = rng.uniform(-1, 4), rng.uniform(0, 1), rng.uniform(5, 9)
    first = rng.uniform(-37, -31)
    for line in range(rng.integers(2, 5)):
        wave = rng.uniform(0, 1.2) * np.sin(x / rng.uniform(5, 12) + rng.uniform(0, 7))
        height = first - line * spacing + wave + arch * np.cos(x / 11) / 2 + (x / 30) ** 2
        shading += rng.uniform(0.5, 1) * _fold(y - height, rng.uniform(0.8, 1.5), light)
    return shading


def _frown_lines(x: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    shading = np.zeros_like(x)
    light, apart = rng.uniform(-1.3, 1.3), rng.uniform(4, 9)
    for centre in [(-apart, apart), (-apart, apart), (0,), (-apart, 0, apart)][rng.integers(4)]:
        middle, length = rng.uniform(-27, -15), rng.uniform(6, 13)
        lean = np.sign(centre) * rng.uniform(-0.3, 0.1) + rng.normal(0, 0.05)
        course = centre + rng.normal(0, 1) + lean * (y - middle)
        fold = _fold(x - course, rng.uniform(1.2, 3.4), light)
        shading += rng.uniform(0.6, 1.3) * fold * _bump(y, middle, length)
    # The muscle bunches above the inner end of each brow, and dimples the skin beside it.
    dimples = _bump(np.abs(x), rng.uniform(20, 28), 5) * _bump(y, rng.uniform(-35, -29), 4)
    shading -= max(0, rng.uniform(-0.4, 0.8)) * dimples
    # The nose's root creases across, and the lowered brows shade the sockets.
    root = _fold(y - rng.uniform(-8, -3), 1.3, 0.5) * _bump(x, 0, 8)
    sockets = _bump(np.abs(x), 19, 11) * _bump(y, -10, 5)
    return shading + max(0, rng.uniform(-0.5, 0.8)) * root - rng.uniform(0, 0.8) * sockets


def wrinkle_shading(x: Floats, y: Floats, actions: Mapping[str, float], seed: int) -> Floats:
    """The factor on brightness at generic-face positions (mm). `seed` picks the person's folds."""
    forehead, frown = np.random.default_rng(seed).spawn(2)
    shading = np.zeros_like(x)
    inner, outer, lowered = (actions.get(name, 0) for name in ("AU01", "AU02", "AU04"))
    if inner or outer:
        spread = inner * _bump(x, 0, 24) + outer * _bump(np.abs(x), 36, 15)
        depth = max(0, forehead.uniform(-0.08, 0.3))  # many young foreheads stay smooth
        shading += depth * spread * _forehead_lines(x, y, forehead)
    if lowered:
        shading += frown.uniform(0.06, 0.42) * lowered * _frown_lines(x, y, frown)
    return np.exp(shading)
