"""How each action unit moves the skin, with the differences between one person and the next."""

from typing import NamedTuple

import numpy as np

from facsfast.synthesis.chart import COARSE, SEAM, Floats, bump, ease


class Pull(NamedTuple):
    """Skin around a point and its mirror image moves. Pairs are (outwards, down) in mm."""

    centre: tuple[float, float]
    reach: tuple[float, float]
    move: tuple[float, float]
    doubt: float = 0.35
    """How much people differ in the direction of the move, in mm."""


_PULLS = {
    "AU01": [Pull((11, -27), (20, 26), (0.2, -6))],
    "AU02": [Pull((42, -26), (20, 26), (0.6, -6.5))],
    "AU04": [Pull((16, -21), (17, 19), (-3.4, 4)), Pull((40, -23), (18, 18), (-1.8, 2.6))],
    "AU06": [
        Pull((42, 24), (20, 17), (-0.3, -4.5)),
        Pull((52, -14), (14, 12), (-0.6, 1.3)),
        Pull((30, 60), (18, 20), (0.3, -0.8), 0.6),
    ],
    "AU07": [Pull((30, 11), (14, 6), (-0.9, -1))],
    "AU09": [
        Pull((17, 33), (15, 21), (0.6, -5.5)),
        Pull((8, 58), (26, 14), (0, -2.4)),
        Pull((9, -17), (18, 15), (-0.8, 3)),
        Pull((32, 52), (18, 26), (0, -2), 1.2),
    ],
    "AU10": [
        Pull((21, 42), (14, 15), (1.5, -3.2)),
        Pull((8, 62), (22, 13), (0, -1.5)),
        Pull((32, 52), (18, 26), (0.3, -1.6), 1.2),
    ],
    "AU12": [Pull((29, 64), (20, 20), (8, -7.5), 0.8), Pull((42, 36), (22, 20), (1.8, -2.8))],
    "AU14": [Pull((27, 66), (11, 12), (3.6, -1.3))],
    "AU15": [Pull((26, 69), (12, 15), (1, 5.5))],
    "AU17": [Pull((0, 94), (25, 19), (0, -5.5)), Pull((0, 69), (19, 14), (0, -2.8))],
    "AU18": [Pull((25, 66), (19, 19), (-7, -0.4))],
    "AU20": [Pull((28, 70), (19, 19), (7, 2), 1.3)],
    "AU23": [Pull((24, 66), (14, 13), (-2.6, 0))],
    "AU24": [Pull((26, 66), (12, 12), (0.3, 0), 0.8), Pull((0, 88), (28, 18), (0, -1.6))],
    # What AU01 and AU04 do together beyond their sum: the inner ends of the brows peak.
    "oblique": [Pull((13, -22), (11, 17), (-1, -3), 0.8), Pull((36, -22), (14, 15), (-0.8, 0.8))],
    # These two are no action units. They turn a real smile, with its real teeth, into a grimace.
    "level": [Pull((28, 66), (17, 19), (-0.5, 9)), Pull((42, 36), (22, 20), (-1, 2))],
    "narrow": [Pull((28, 66), (20, 20), (-6, 0))],
}
# The share of their height that the lips lose.
_THINNING = {"AU12": 0.2, "AU14": 0.25, "AU18": -0.35, "AU20": 0.22, "AU23": 0.55, "AU24": 0.75}
_FORWARD = {"AU12": -5, "AU14": -2, "AU17": 3, "AU18": 8, "AU20": -3}  # mm, of the mouth


def skin_moves(action: str, rng: np.random.Generator) -> Floats:
    """Planes of x, y and z on `COARSE`, in mm, for one person's strong action."""
    x, y = COARSE.x, COARSE.y
    moves = np.zeros((3, *COARSE.shape), np.float32)
    for pull in _PULLS.get(action, ()):
        across, down = (pull.centre + rng.normal(0, 1.3, 2)).tolist()
        wide, tall = (pull.reach * rng.uniform(0.85, 1.2, 2)).tolist()
        outwards, lower = (
            pull.move * rng.uniform(0.65, 1.3, 2) + rng.normal(0, pull.doubt, 2)
        ).tolist()
        # The eye sits in its socket, while the skin on either side of it slides.
        rows = bump(y, down, tall) * ease(np.sign(down) * (y + 2) / 14 + 0.1)
        left, right = bump(x, across, wide), bump(x, -across, wide)
        moves[0] += outwards * rows * (left - right)
        moves[1] += lower * rows * (left + right - left * right)
    lips = bump(x, 0, 30)
    thinning = _THINNING.get(action, 0) * rng.uniform(0.65, 1.2)
    moves[1] -= thinning * (y - SEAM) * bump(y, SEAM, 17) * lips
    moves[2] -= _FORWARD.get(action, 0) * bump(y, SEAM, 20) * lips
    return moves
