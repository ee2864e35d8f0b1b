"""Tells apart the people of one video, by where they are and how their heads look.

It compares coarse colour thumbnails, and is no face recognition.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from facsfast import _core
from facsfast.face_pipelines import SHORT_ABSENCE
from facsfast.video.network import Square
from facsfast.video.picture import Picture

Look = NDArray[np.float32]

_SIDE = 12  # of a thumbnail
_CELLS = np.c_[np.mgrid[:_SIDE, :_SIDE].reshape(2, -1)[::-1].T, np.ones(_SIDE * _SIDE)]
_MOST_LOOKS, _MOST_PEOPLE = 16, 64
_SAME_PLACE = 0.4  # of the side of a face's square
_MOMENT = 2.0  # seconds, in which one person is most unlikely to give way to another
# Mean differences of log colour. Of people who sit alike in one studio, 98% of pairs differ by
# over 0.08. One person differs by up to 0.06 while talking, and by 0.5 after a wide turn.
_NEW_LOOK, _AFTER_A_CUT, _AFTER_AN_ABSENCE, _AFTER_A_MOMENT, _UNBROKEN = 0.06, 0.08, 0.12, 0.35, 0.6


@dataclass(eq=False)
class Person:
    face_id: int
    take: int
    """Numbers a stretch of video in which one resting face serves them."""
    looks: list[tuple[float, Look]]
    """With their times: the first, some that differ from each other, and the last."""
    square: Square
    time: float
    shot: int
    pace: float = 0.0
    """How much their look has lately changed from one keyframe to the next."""

    def move(self, x: float, y: float, time: float, shot: int) -> None:
        self.square = Square(self.square.x + x, self.square.y + y, *self.square[2:])
        self.time, self.shot = time, shot

    def distances(self, look: Look) -> list[float]:
        """To each of their looks, where both lie inside the frame."""
        gaps = np.abs(np.array([own for _, own in self.looks]) - look)
        known = gaps >= 0
        means: list[float] = (gaps.sum(axis=1, where=known) / (known.sum(axis=1) + 1e-9)).tolist()
        return means


class People:
    def __init__(self) -> None:
        self.shot = 0
        self._known: list[Person] = []
        self._face_ids, self._takes = count(), count()
        self._cropper = _core.ColourCropper(_SIDE)

    def forget_since(self, time: float) -> None:
        """For looks that prove to have been part of a dissolve."""
        for person in self._known:
            person.looks[1:] = [each for each in person.looks[1:] if each[0] < time]
            person.pace = 0

    def stretch(self, across: float, down: float) -> None:
        """For a change in the frame's size."""
        for person in self._known:
            x, y, side, angle = person.square
            person.square = Square(x * across, y * down, side * math.sqrt(across * down), angle)

    def identify(
        self,
        picture: Picture,
        time: float,
        squares: Sequence[Square],
        expected: Sequence[Person | None],
        elsewhere: Sequence[Person],
    ) -> list[Person]:
        """Who is in each square. `expected` is whose track led there, if anyone's did."""
        looks = [self._look(picture, square) for square in squares]
        pairs = []
        for person in (each for each in self._known if each not in elsewhere):
            for index, look in enumerate(looks):
                distances, unbroken = person.distances(look), person is expected[index]
                moved = _sides_apart(person.square, squares[index])
                if min(distances) < self._tolerance(person, unbroken, moved, time):
                    # Looks decide, but between look-alikes the place does.
                    cost = min(distances) + 0.05 * min(moved, 2) - 0.05 * unbroken
                    pairs.append((cost, index, distances, person))
        found: dict[int, Person] = {}
        for _, index, distances, person in sorted(pairs, key=lambda pair: pair[0]):
            if index not in found and person not in found.values():
                found[index] = person
                self._see_again(person, looks[index], distances, squares[index], time)
        for index, (square, look) in enumerate(zip(squares, looks, strict=True)):
            if index not in found:
                found[index] = self._meet(look, square, time)
        return [found[index] for index in range(len(squares))]

    def _look(self, picture: Picture, square: Square) -> Look:
        """It does not change with the strength of the light, and is NaN outside the frame."""
        affine, (rows, columns) = square.affine(_SIDE), picture.shape
        rgb = np.maximum(self._cropper.crop(picture.planes, affine, picture.mix, None), 1e-3)
        skin = rgb[3:-3, 3:-3]
        look = np.log(rgb.reshape(-1, 3) * (skin.size / float(skin.sum())) + 0.12)
        if min(square.x, square.y, columns - square.x, rows - square.y) < square.side / 2:
            places = _CELLS @ affine.T
            look[((places < 0) | (places > (columns, rows))).any(axis=1)] = np.nan
        return np.asarray(look.ravel())

    def _tolerance(self, person: Person, unbroken: bool, moved: float, time: float) -> float:
        just_now = 0 <= time - person.time <= _MOMENT
        if person.shot != self.shot:
            # A flash or a new slide passes for a cut too, but the face carries on as it was.
            return _AFTER_A_CUT + 2 * person.pace * (just_now and moved < _SAME_PLACE)
        return _UNBROKEN if unbroken else _AFTER_A_MOMENT if just_now else _AFTER_AN_ABSENCE

    def _see_again(
        self, person: Person, look: Look, distances: list[float], square: Square, time: float
    ) -> None:
        same_view = person.shot == self.shot or _sides_apart(person.square, square) < _SAME_PLACE
        if not (same_view and 0 <= time - person.time <= SHORT_ABSENCE):
            person.take = next(self._takes)
        person.pace += 0.25 * (distances[-1] - person.pace)
        if len(distances) > 1 and min(distances[:-1]) < _NEW_LOOK:
            person.looks.pop()
        person.looks.append((time, look))
        del person.looks[1:-_MOST_LOOKS]
        person.square, person.time, person.shot = square, time, self.shot

    def _meet(self, look: Look, square: Square, time: float) -> Person:
        numbers = next(self._face_ids), next(self._takes)
        person = Person(*numbers, [(time, look)], square, time, self.shot)
        self._known = sorted([*self._known, person], key=lambda each: each.time)[-_MOST_PEOPLE:]
        return person


def _sides_apart(first: Square, second: Square) -> float:
    return math.hypot(first.x - second.x, first.y - second.y) / max(first.side, second.side)
