"""Makes the labelled pictures and sequences that the detectors learn from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facsfast.head import Head
from facsfast.synthesis.expression import Expression, Shape, Style, render
from facsfast.synthesis.filming import Filming
from facsfast.synthesis.portrait import SIDE, Portrait, PortraitMaker
from facsfast.training.acting import FRAME_RATE, labels_of, random_expression, random_script
from facsfast.training.sources import Labels, Source
from facsfast.video.decoding import Video
from facsfast.video.landmarks import landmark_finder
from facsfast.video.network import Square
from facsfast.video.picture import Picture
from facsfast.video.tracking import FaceTracker

_VARIANTS_OF_A_RARE_FRAME = 12


@dataclass(frozen=True)
class Shot:
    image: NDArray[np.uint8]
    landmarks: NDArray[np.float64] | None
    labels: Labels
    person: str
    time: float = 0.0
    look: int = 0
    """Shots of one person and look differ only in expression, pose and filming."""


def read_photograph(source: Source) -> NDArray[np.uint8]:
    with Image.open(source.path) as image:
        return np.asarray(image.convert("RGB"))


class Studio:
    def __init__(self, head: Head, shapes: Mapping[str, Shape], rng: np.random.Generator) -> None:
        self._portraits = PortraitMaker(head.points)
        self._finder = landmark_finder()
        self._shapes = shapes
        self._rng = rng

    def vary_still(self, source: Source) -> Iterator[Shot]:
        picture = Picture.from_array(read_photograph(source))
        for face in self._finder.find(picture)[:1]:
            portrait = self._portraits.make(picture, face)
            yield from self._vary(portrait, source.labels[0], source.person, source.variants)

    def vary_clip(self, source: Source) -> Iterator[Shot]:
        """Variants of a sample of the frames, and of every frame that shows a real action."""
        tracker = FaceTracker()
        positives = (source.labels == 1).sum(axis=0)
        with Video(source.path) as video:
            for (picture, time, _), labels in zip(video, source.labels, strict=False):
                face = tracker.follow(picture, time)
                count = int(self._rng.random() < source.variants / 100)
                if (labels == 1).any():
                    rare = positives[labels == 1].min() < 20
                    count = _VARIANTS_OF_A_RARE_FRAME if rare else 2
                if face and count:
                    portrait = self._portraits.make(picture, face)
                    yield from self._vary(portrait, labels, source.person, count, plain=0.6)

    def replay(self, source: Source) -> Iterator[Shot]:
        """A clip as it is."""
        tracker = FaceTracker()
        with Video(source.path) as video:
            for (picture, time, _), labels in zip(video, source.labels, strict=False):
                face = tracker.follow(picture, time)
                points = face.points if face else None
                yield Shot(picture.image.copy(), points, labels, source.person, time)

    def perform(self, source: Source, seconds: float) -> Iterator[Shot]:
        """A still, acting a random script."""
        picture = Picture.from_array(read_photograph(source))
        portrait = self._portraits.make(picture, self._finder.find(picture)[0])
        style, filming, tracker = (
            Style.random(self._rng),
            Filming.random(self._rng),
            FaceTracker(),
        )
        for index, expression in enumerate(random_script(seconds, self._rng)):
            image = filming.apply(render(portrait, self._shapes, expression, style), self._rng)
            face = tracker.follow(Picture.from_array(image), index / FRAME_RATE)
            labels = labels_of(expression, source.labels[0])
            points = face.points if face else None
            yield Shot(image, points, labels, source.person, index / FRAME_RATE)

    def _vary(
        self, portrait: Portrait, base: Labels, person: str, count: int, plain: float = 0.15
    ) -> Iterator[Shot]:
        """`plain` is the share that keep the photograph's own expression."""
        rng = self._rng
        for _ in range(count):
            expression = Expression() if rng.random() < plain else random_expression(base, rng)
            pixels = render(portrait, self._shapes, expression, Style.random(rng))
            mirrored = rng.random() < 0.5
            image = Filming.random(rng).apply(pixels[..., ::-1] if mirrored else pixels, rng)
            middle = (len(image) - 1) / 2
            square = Square(middle, middle, portrait.square.side * len(image) / SIDE)
            face = self._finder.refine(Picture.from_array(image), square, least_passes=2)
            if face:
                yield Shot(image, face.points, labels_of(expression, base), person, look=mirrored)
