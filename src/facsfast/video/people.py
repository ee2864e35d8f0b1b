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

_SIDE = 12  # of a thumbnail
_MOST_LOOKS, _MOST_PEOPLE = 16, 64
# Mean differences of log colour. Of people who sit alike in one studio, 98% of pairs differ by
# over 0.08. One person differs by up to 0.06 while talking, and by 0.5 after a wide turn.
_NEW_LOOK, _AFTER_A_CUT, _AFTER_AN_ABSENCE, _UNBROKEN = 0.06, 0.08, 0.2, 0.45


@dataclass(eq=False)
class Person:
    face_id: int
    looks: NDArray[np.float32]
    """Thumbnails that differ from each other, the newest first."""
    square: Square
    time: float
    shot: int
    take: int
    """Numbers a stretch of video in which one resting face serves them."""
    variety: float = 0.0
    """How far their looks have strayed in it."""

    def move(self, x: float, y: float, time: float) -> None:
        self.square = Square(self.square.x + x, self.square.y + y, *self.square[2:])
        self.time = time


class People:
    def __init__(self) -> None:
        self._known: list[Person] = []
        self._face_ids, self._takes, self._shot = count(), count(), 0
        self._cropper = _core.ColourCropper(_SIDE)

    def note_cut(self) -> None:
        self._shot += 1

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
                distance = float(np.abs(person.looks - look).sum(axis=1).min()) / look.size
                unbroken = person is expected[index]
                if distance < self._tolerance(person, unbroken):
                    moved = _sides_apart(person.square, squares[index])
                    # Looks decide, but between look-alikes the place does.
                    cost = distance + 0.05 * min(moved, 2) - 0.05 * unbroken
                    pairs.append((cost, index, distance, person))
        found: dict[int, Person] = {}
        for _, index, distance, person in sorted(pairs, key=lambda pair: pair[0]):
            if index not in found and person not in found.values():
                found[index] = person
                self._see_again(person, looks[index], distance, squares[index], time)
        for index, (square, look) in enumerate(zip(squares, looks, strict=True)):
            if index not in found:
                found[index] = self._meet(look, square, time)
        return [found[index] for index in range(len(squares))]

    def _look(self, picture: Picture, square: Square) -> NDArray[np.float32]:
        rgb = self._cropper.crop(picture.planes, square.affine(_SIDE), picture.mix, None)
        logs = np.log(np.maximum(rgb, 0) + 0.05)
        skin = logs[3:-3, 3:-3]
        return np.asarray(logs.ravel() - skin.sum() / skin.size)

    def _tolerance(self, person: Person, unbroken: bool) -> float:
        if person.shot != self._shot:
            return _AFTER_A_CUT
        return (_UNBROKEN if unbroken else _AFTER_AN_ABSENCE) + person.variety / 2

    def _see_again(
        self,
        person: Person,
        look: NDArray[np.float32],
        distance: float,
        square: Square,
        time: float,
    ) -> None:
        # A flash or a sudden cover passes for a cut too, but leaves the face as it was.
        unmoved = distance <= _NEW_LOOK and _sides_apart(person.square, square) < 0.1
        soon = 0 <= time - person.time <= SHORT_ABSENCE
        if not (soon and (person.shot == self._shot or unmoved)):
            person.take, person.variety = next(self._takes), 0.0
        if distance > _NEW_LOOK:
            strayed = np.abs(person.looks - look).mean(axis=1).max()
            person.variety = max(person.variety, min(float(strayed), _UNBROKEN))
            # The first stays, since the last may all be of a face that is turning away.
            person.looks = np.r_[
                look[None], person.looks[:-1][: _MOST_LOOKS - 2], person.looks[-1:]
            ]
        person.square, person.time, person.shot = square, time, self._shot

    def _meet(self, look: NDArray[np.float32], square: Square, time: float) -> Person:
        person = Person(
            next(self._face_ids), look[None], square, time, self._shot, next(self._takes)
        )
        self._known = sorted([*self._known, person], key=lambda each: each.time)[-_MOST_PEOPLE:]
        return person


def _sides_apart(first: Square, second: Square) -> float:
    return math.hypot(first.x - second.x, first.y - second.y) / max(first.side, second.side)
