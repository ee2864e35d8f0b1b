"""The synthesiser as users see it: a photograph in, coded pictures out."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast.model import Model
from facsfast.synthesis.acting import ACTIONS, SIDED, STRENGTHS, random_expression, strengths_in
from facsfast.synthesis.expression import Expression, Style, render
from facsfast.synthesis.filming import Filming, to_bytes
from facsfast.synthesis.portrait import PortraitMaker
from facsfast.video.landmarks import landmark_finder
from facsfast.video.picture import Picture
from facsfast.video.stills import read_picture

_WIDEST_TURN = 0.5  # radians
_USUAL_TURN = 0.12
_SHUT = np.array([0, 0.7, 0.8, 0.9, 0.95, 1])  # the lids' closure at each intensity


class CodedPicture(NamedTuple):
    image: NDArray[np.uint8]
    codes: dict[str, int | None]
    """As in a manifest: 0 is absent, 1 to 5 an intensity, and None doubtful."""


class Synthesiser:
    """Puts action units on the largest face in a picture, which should be at rest.

    Results are RGB, cut to the head, and at most 320 pixels square. One serves one thread.
    """

    def __init__(self, picture: ArrayLike | os.PathLike[str]) -> None:
        if isinstance(picture, str | os.PathLike):
            name, loaded = os.fspath(picture), read_picture(Path(picture))
        else:
            name, loaded = "picture", Picture.from_array(picture, "picture")
        faces = landmark_finder().find(loaded)
        if not faces:
            raise ValueError(f"{name}: it shows no face")
        self._portrait = PortraitMaker(Model.shipped().head.points).make(loaded, faces[0])

    def render(
        self, codes: Mapping[str, float | None], *, pitch: float = 0, yaw: float = 0, seed: int = 0
    ) -> NDArray[np.uint8]:
        """The face with these intensities, from 0 to 5, such as ``{"AU06": 2, "AU12L": 4}``.

        `pitch` and `yaw` are radians, up to 0.5. `seed` picks how the skin moves and wrinkles.
        """
        if not (abs(pitch) <= _WIDEST_TURN and abs(yaw) <= _WIDEST_TURN):
            raise ValueError("pitch and yaw are radians, and one photograph turns by up to 0.5")
        sides = {unit: [0.0, 0.0] for unit in ACTIONS if unit != "AU43"}
        for name, given in codes.items():
            unit, side, intensity = name[:4], name[4:], given or 0
            if unit not in ACTIONS or side not in (("", "L", "R") if unit in SIDED else ("",)):
                raise ValueError(
                    f"{name!r} is not one of {', '.join(ACTIONS)}; "
                    f"{', '.join(SIDED)} may end in L or R"
                )
            if not 0 <= intensity <= 5:
                raise ValueError(f"{name} must be from 0 to 5, not {intensity}")
            strength = float(np.interp(intensity, range(6), _scale_of(unit)))
            own = sides["AU45" if unit == "AU43" else unit]
            for index in {"R": [0], "L": [1], "": [0, 1]}[side]:
                own[index] = max(own[index], strength)
        actions = {unit: max(both) for unit, both in sides.items() if any(both)}
        lean = {unit: (sides[unit][1] - sides[unit][0]) / most for unit, most in actions.items()}
        style = Style.random(np.random.default_rng(seed), keep_looks=True)
        return to_bytes(render(self._portrait, Expression(actions, (pitch, yaw, 0), lean), style))

    def variants(self, count: int, seed: int = 0) -> Iterator[CodedPicture]:
        """Random expressions, each with its own turn, light, blur, size and compression."""
        rng = np.random.default_rng(seed)
        for _ in range(count):
            expression = random_expression(rng, _USUAL_TURN)
            pixels = render(self._portrait, expression, Style.random(rng, keep_looks=True))
            codes = dict(
                zip(
                    ACTIONS, map(_code, ACTIONS, strengths_in(expression), strict=True), strict=True
                )
            )
            yield CodedPicture(Filming.random(rng).apply(pixels, rng), codes)


def _scale_of(unit: str) -> NDArray[np.float64]:
    return _SHUT if unit in ("AU43", "AU45") else STRENGTHS


def _code(unit: str, sides: NDArray[np.float32]) -> int | None:
    strength = np.fmax(*sides)
    if strength >= STRENGTHS[1]:
        return int(np.abs(strength - _scale_of(unit)).argmin())
    return None if sides.any() else 0
