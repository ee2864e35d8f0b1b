"""The folds and bulges that actions make, which a warp of smooth skin lacks."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter

from facsfast.synthesis.chart import FINE, SEAM, Floats, bump

Point = tuple[float, float]

_ALONG = np.linspace(0, 1, 7, dtype=np.float32)[:, None]
_THROUGH_THREE = np.hstack(
    [(1 - _ALONG) * (1 - 2 * _ALONG), 4 * _ALONG * (1 - _ALONG), _ALONG * (2 * _ALONG - 1)]
)


class _Skin:
    """One side of a face at a time, in (outwards, down), as the logarithm of its brightness."""

    def __init__(self, rng: np.random.Generator, light: Point) -> None:
        self.rng, self.side, self._light = rng, 1, light
        self.shading = np.zeros(FINE.shape, np.float32)

    def some(self, low: float, high: float) -> float:
        """A negative `low` leaves some people without the feature."""
        return max(0, self.rng.uniform(low, high))

    def crease(self, start: Point, middle: Point, end: Point, width: float, depth: float) -> None:
        """A dark line between lighter ridges, fading towards its ends."""
        if not depth:
            return
        knots = np.array([start, middle, end]) + self.rng.normal(0, 0.6, (3, 2))
        curve = _THROUGH_THREE @ (knots * [self.side, 1]).astype(np.float32)
        width *= self.rng.uniform(0.8, 1.3)
        rows, columns = FINE.window(curve.min(axis=0) - 3 * width, curve.max(axis=0) + 3 * width)
        starts, steps = (
            each.T.reshape(2, -1, 1, 1) for each in (curve[:-1], np.diff(curve, axis=0))
        )
        x, y = FINE.x[:, columns] - starts[0], FINE.y[rows] - starts[1]
        share = ((x * steps[0] + y * steps[1]) / (steps**2 + 1e-6).sum(axis=0)).clip(0, 1)
        x, y = (x - share * steps[0]) / width, (y - share * steps[1]) / width
        squared = x**2 + y**2
        nearest = squared.argmin(axis=0)[None]
        x, y, squared, share = (
            np.take_along_axis(each, nearest, 0)[0] for each in (x, y, squared, share)
        )
        along = (nearest[0] + share) / len(steps[0])
        lit = x * self._light[0] + y * self._light[1]
        profile = (lit + 0.45 * squared - 1) * np.exp(-np.minimum(squared / 1.5, 30))
        self.shading[rows, columns] += depth * profile * np.sqrt(4 * along * (1 - along) + 1e-3)

    def patch(self, centre: Point, reach: Point, brightness: float) -> None:
        """A bulge that catches the light, or a hollow."""
        across, down = (centre + self.rng.normal(0, 0.8, 2)).tolist()
        columns = bump(FINE.x, self.side * across, reach[0])
        self.shading += brightness * bump(FINE.y, down, reach[1]) * columns


def _forehead(skin: _Skin, inner: bool) -> None:
    depth, spacing = skin.some(-0.06, 0.3), skin.rng.uniform(5, 8)  # young foreheads stay smooth
    first, arch = skin.rng.uniform(-37, -31), skin.rng.uniform(-1, 3)
    for line in range(skin.rng.integers(2, 5)):
        y, own = first - line * spacing, depth * skin.some(0.4, 1)
        if inner:
            skin.crease((-14, y), (7, y - arch / 2), (28, y + arch), 1.2, 0.8 * own)
        else:
            skin.crease((12, y + 1), (36, y - 2), (58, y + 6), 1.2, own)
    # The lifted brow uncovers the socket.
    skin.patch((17 if inner else 40, -12), (12, 5), skin.some(0, 0.2))


def _frown(skin: _Skin) -> None:
    depth, apart = skin.some(0, 0.4), skin.rng.uniform(3, 9)
    lean, top = skin.rng.uniform(-2, 3), skin.rng.uniform(-38, -26)
    skin.crease((apart + lean, top), (apart, -21), (apart + 1, -8), skin.some(1.3, 3), depth)
    skin.crease((0, -32), (0, -22), (0, -11), 1.6, skin.some(-0.2, 0.15))
    skin.crease((-7, -6), (0, -6), (8, -5), 1.3, skin.some(-0.12, 0.15))
    skin.crease((12, -36), (22, -31), (30, -31), 3, skin.some(-0.1, 0.16))
    skin.patch((19, -10), (12, 5), -skin.some(0, 0.3))


def _oblique_brows(skin: _Skin) -> None:
    skin.crease((9, -40), (19, -32), (30, -29), 2.6, skin.some(0.03, 0.26))
    skin.crease((3, -30), (8, -38), (20, -46), 1.8, skin.some(-0.1, 0.22))
    skin.patch((12, -32), (6, 5), skin.some(0, 0.14))
    skin.patch((16, -10), (9, 6), skin.some(0, 0.2))


def _raised_cheek(skin: _Skin) -> None:
    depth = skin.some(0.02, 0.34)
    for slope in (-0.35, 0.1, 0.55, 1.1):
        y = 1 + 4 * slope
        skin.crease((46, y), (53, y + 6 * slope), (61, y + 15 * slope), 1, depth * skin.some(0, 1))
    y = skin.rng.uniform(10, 15)
    skin.crease((17, y - 4), (34, y + 1), (53, y - 4), 1.8, skin.some(0.08, 0.34))
    skin.crease((19, 13), (33, 21), (50, 21), 2.4, skin.some(-0.08, 0.14))
    skin.patch((41, 29), (14, 9), skin.some(0, 0.15))


def _tight_lids(skin: _Skin) -> None:
    y = skin.rng.uniform(7.5, 11)
    skin.crease((17, y - 4), (31, y), (47, y - 3), 1.3, skin.some(0.04, 0.3))
    skin.crease((14, 2), (19, 9), (27, 14), 1, skin.some(-0.1, 0.18))
    skin.patch((31, -1), (14, 5), -skin.some(0, 0.22))


def _wrinkled_nose(skin: _Skin) -> None:
    depth = skin.some(0.1, 0.42)
    for y in (-3, 3, 9):
        skin.crease((14, y - 1), (9, y + 5), (5, y + 13), 1.1, depth * skin.some(0.1, 1))
    for y in (-8, -3):
        skin.crease((-8, y), (0, y), (10, y + 1), 1.3, depth * skin.some(-0.2, 0.7))
    skin.crease((12, 4), (22, 15), (40, 21), 1.8, skin.some(0.03, 0.28))
    skin.crease((11, 22), (22, 33), (31, 54), 2.6, skin.some(0.15, 0.5))
    skin.patch((14, 0), (6, 9), -skin.some(0, 0.25))
    skin.patch((27, 25), (10, 7), skin.some(0, 0.13))


def _raised_lip(skin: _Skin) -> None:
    out = skin.rng.uniform(-2, 2)
    skin.crease((14, 28), (27 + out, 43), (33 + out, 70), 2.2, skin.some(0.15, 0.5))
    skin.crease((17, 27), (30 + out, 42), (36 + out, 64), 4.5, skin.some(0, 0.16))
    skin.patch((0, 47), (14, 3), -skin.some(0, 0.14))
    skin.patch((34, 32), (13, 10), skin.some(-0.05, 0.12))
    skin.patch((24.5, SEAM), (3.5, 2.5), -skin.some(-0.2, 0.4))


def _smile(skin: _Skin) -> None:
    out = skin.rng.uniform(-2, 2)
    skin.crease((16, 32), (29 + out, 53), (30 + out, 80), 1.9, skin.some(0.12, 0.45))
    skin.crease((20, 32), (33 + out, 52), (35 + out, 72), 4.5, skin.some(0.03, 0.2))
    skin.crease((39, 58), (38, 76), (28, 98), 2, skin.some(-0.15, 0.22))
    skin.patch((24.5, SEAM), (3.5, 2.5), -skin.some(0.1, 0.5))
    skin.patch((40, 38), (14, 11), skin.some(0, 0.13))


def _dimple(skin: _Skin) -> None:
    skin.crease((25, 57), (28, 66), (25.5, 77), 1.7, skin.some(0.15, 0.45))
    skin.crease((33, 56), (35, 67), (32, 80), 2.2, skin.some(-0.1, 0.22))
    skin.patch((25, SEAM), (4, 3), -skin.some(0.2, 0.55))


def _drooping_corner(skin: _Skin) -> None:
    skin.crease((20, 64), (27, 69), (31, 85), 1.7, skin.some(0.1, 0.42))
    skin.crease((19, 37), (30, 54), (35, 74), 2.6, skin.some(-0.08, 0.18))
    skin.crease((6, 80), (18, 80), (28, 89), 3, skin.some(-0.03, 0.2))


def _chin_boss(skin: _Skin) -> None:
    y = skin.rng.uniform(79, 84)
    skin.crease((-12, y + 1), (7, y), (25, y + 11), 2.2, skin.some(0.08, 0.34))
    skin.patch((5, 92), (13, 6), skin.some(0, 0.1))
    skin.patch((5, 107), (16, 7), -skin.some(0, 0.14))
    rows, columns = FINE.window(np.array([-30.0, 80.0]), np.array([30.0, 120.0]))
    boss = bump(FINE.x[:, columns], 0, 16) * bump(FINE.y[rows], 99, 10)
    pits = gaussian_filter(skin.rng.normal(size=boss.shape), skin.rng.uniform(1.1, 2.2))
    skin.shading[rows, columns] += skin.some(0.015, 0.085) * boss * pits / pits.std()


def _gathered_lips(skin: _Skin, depth: float) -> None:
    for x in (4, 10, 16):
        skin.crease((x, 64), (1.15 * x, 58), (1.3 * x, 51), 1, depth * skin.some(0, 1))
        skin.crease((x, 67), (1.15 * x, 74), (1.3 * x, 82), 1, depth * skin.some(0, 1))
    skin.crease((-10, 82), (5, 82), (20, 80), 2.8, skin.some(0, 0.22))


def _pucker(skin: _Skin) -> None:
    _gathered_lips(skin, skin.some(0.05, 0.3))
    skin.patch((42, 58), (10, 16), -skin.some(0, 0.14))


def _stretch(skin: _Skin) -> None:
    skin.crease((24, 50), (30, 68), (28, 90), 2, skin.some(0.04, 0.3))
    skin.crease((19, 36), (29, 52), (32, 72), 2.4, skin.some(-0.15, 0.25))
    skin.crease((36, 62), (38, 80), (33, 104), 2.2, skin.some(-0.1, 0.18))
    skin.patch((25, SEAM + 1), (4, 2.5), -skin.some(0, 0.35))


def _press(skin: _Skin) -> None:
    skin.crease((-20, SEAM), (4, SEAM), (28, SEAM + 1), 2.2, skin.some(0.05, 0.4))
    skin.patch((7, 80), (15, 4), skin.some(0, 0.16))
    skin.patch((7, 53), (15, 4), skin.some(0, 0.08))
    skin.crease((-10, 89), (7, 88), (25, 88), 3.2, skin.some(-0.03, 0.14))
    skin.crease((25, 60), (27, 67), (26, 76), 1.6, skin.some(-0.1, 0.2))


def _dropped_jaw(skin: _Skin) -> None:
    skin.patch((42, 62), (10, 20), -skin.some(0, 0.12))
    skin.crease((20, 38), (29, 56), (30, 80), 3, skin.some(-0.08, 0.12))


_DRAWINGS: dict[str, Callable[[_Skin], None]] = {
    "AU01": lambda skin: _forehead(skin, inner=True),
    "AU02": lambda skin: _forehead(skin, inner=False),
    "AU04": _frown,
    "oblique": _oblique_brows,
    "AU06": _raised_cheek,
    "AU07": _tight_lids,
    "AU09": _wrinkled_nose,
    "AU10": _raised_lip,
    "AU12": _smile,
    "AU14": _dimple,
    "AU15": _drooping_corner,
    "AU17": _chin_boss,
    "AU18": _pucker,
    "AU20": _stretch,
    "AU23": lambda skin: _gathered_lips(skin, skin.some(0, 0.2)),
    "AU24": _press,
    "AU26": _dropped_jaw,
}


def wrinkles(action: str, light: Point, rng: np.random.Generator) -> Floats:
    """The change in log brightness on `FINE`, for one person's strong action.

    `light` is the way that light travels across the face, with a length of about 1.
    """
    seed, skin = rng.integers(1 << 32), _Skin(rng, light)
    for side in (1, -1) if action in _DRAWINGS else ():
        # Most people's two sides wrinkle alike.
        skin.side, skin.rng = side, np.random.default_rng(seed + (rng.random() < 0.2))
        _DRAWINGS[action](skin)
    return skin.shading
