"""Makes the labelled pictures and sequences that the detectors learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facsfast.head import Head
from facsfast.synthesis import acting
from facsfast.synthesis.chart import Floats
from facsfast.synthesis.covers import cover
from facsfast.synthesis.expression import Expression, Shapes, Style, render
from facsfast.synthesis.filming import Filming
from facsfast.synthesis.portrait import SIDE, SQUARE, Portrait, PortraitMaker
from facsfast.training.heads import TexturedHead, as_valid_shapes
from facsfast.training.sources import Labels, Source
from facsfast.video.decoding import Video
from facsfast.video.landmarks import Landmarks, landmark_finder
from facsfast.video.network import Square
from facsfast.video.picture import Picture
from facsfast.video.stills import read_picture
from facsfast.video.tracking import FaceTracker

_COVERED_SHARE = 0.15
_FRAMES_USED = 0.15  # of those in a clip that show no action
_LOOKS_OF_A_BLINK = 10
_HEAD_LOOKS, _HEAD_SHOTS = 5, 16
_LOWER = np.isin(acting.ACTIONS, acting.LOWER_FACE)


@dataclass(frozen=True)
class Shot:
    image: NDArray[np.uint8]
    """Grey."""
    landmarks: NDArray[np.float64] | None
    labels: Labels
    person: str
    look: str = ""
    """Shots of one person and look share a resting face."""
    time: float = 0.0
    filmed: bool = False
    """Whether it is a still with a simulated camera."""
    mask: NDArray[np.bool_] | None = None
    """The pixels that something covers."""
    depths: NDArray[np.float32] | None = None
    """Of the landmarks, if it is `filmed`."""


class Studio:
    """Each method's shots depend on its arguments and the seed alone."""

    def __init__(self, head: Head, shapes: Shapes, seed: int) -> None:
        self._portraits = PortraitMaker(head.points)
        self._shapes, self._seed = shapes, seed

    def vary_still(self, source: Source) -> Iterator[Shot]:
        rng, picture = self._generator(source.path.name), read_picture(source.path)
        for face in landmark_finder().find(picture)[:1]:
            portrait = self._portraits.make(picture, face)
            for look in range(source.looks):
                yield from self._vary(portrait, source, source.labels[0], look, rng)

    def vary_clip(self, source: Source) -> Iterator[Shot]:
        """Variants of every frame that shows an action, and of some others."""
        rng = self._generator(source.path.name)
        for (picture, face), labels in zip(meshes_in(source.path), source.labels, strict=False):
            if (labels > 0).any() or rng.random() < _FRAMES_USED:
                portrait = self._portraits.make(picture, face)
                blink = labels[acting.ACTIONS.index("AU45"), 0] > 0
                for look in range(_LOOKS_OF_A_BLINK if blink else 1):
                    yield from self._vary(portrait, source, labels, look % 2, rng)

    def vary_head(self, file: Path) -> Iterator[Shot]:
        rng, head = self._generator(file.name), TexturedHead(file)
        for look, index in np.ndindex(_HEAD_LOOKS, _HEAD_SHOTS):
            wanted = acting.random_expression(rng) if index % 2 else Expression()
            shapes, expression = as_valid_shapes(wanted)
            pitch, yaw = (index > 0) * rng.uniform([-0.5, -0.8], [0.5, 0.8])
            pixels = head.render(
                shapes, (pitch, yaw, 0), (rng.normal(0, 0.6), rng.normal(0.3, 0.5))
            )
            blank = Shot(_NO_IMAGE, None, acting.strengths_in(expression), file.stem, str(look))
            yield from _film(pixels, Filming.random(rng), blank, rng)

    def replay(self, source: Source) -> Iterator[Shot]:
        """A picture or clip as it is."""
        if len(source.labels) == 1:
            picture = read_picture(source.path)
            for face in landmark_finder().find(picture)[:1]:
                image, labels = _grey(picture.image), source.labels[0]
                yield Shot(image, face.points, labels, source.person, source.sitting)
            return
        tracker = FaceTracker(1)
        with Video(source.path) as video:
            for (picture, time, *_), labels in zip(video, source.labels, strict=False):
                image, points = _grey(picture.image), tracker.main_face(picture, time)
                yield Shot(image, points, labels, source.person, source.sitting, time)

    def perform(self, source: Source, seconds: float) -> Iterator[Shot]:
        """A still, acting a random script."""
        rng, picture = self._generator(source.person), read_picture(source.path)
        portrait = self._portraits.make(picture, landmark_finder().find(picture)[0])
        style, filming, tracker = Style.random(rng), Filming.random(rng), FaceTracker(1)
        for index, expression in enumerate(acting.random_script(seconds, rng)):
            time = index / acting.FRAME_RATE
            image = filming.apply(render(portrait, expression, style, self._shapes), rng)
            points = tracker.main_face(Picture.from_array(image), time)
            labels = _combined(source.labels[0], expression)
            yield Shot(_grey(image), points, labels, source.person, "", time)

    def _generator(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, crc32(name.encode())])

    def _vary(
        self, portrait: Portrait, source: Source, base: Labels, look: int, rng: np.random.Generator
    ) -> Iterator[Shot]:
        """The portrait's own expression, and then others, wherever the face is free for them."""
        name = f"{source.sitting}/{look}"
        shared = self._generator(source.person + name)
        looks, filming = Style.random(shared), Filming.random(shared)
        free = (() if (base[_LOWER] > 0).any() else acting.LOWER_FACE) + (
            () if (base[~_LOWER] != 0).any() else acting.UPPER_FACE
        )
        turn = source.turn * rng.choice([0.3, 1.5], 1 + source.acts * bool(free))
        wanted = [acting.random_expression(rng, each) for each in turn]
        acts = [acting.limited_to(each, free if i else ()) for i, each in enumerate(wanted)]
        scenes = [(expression, _combined(base, expression)) for expression in acts]
        smile, parted = (base[acting.ACTIONS.index(unit)].min() for unit in ("AU12", "AU25"))
        if min(smile, parted) >= acting.STRENGTHS[2]:
            expression, after = acting.grimace(smile, rng)
            labels = _combined(base, expression)
            for unit, strength in after.items():
                labels[acting.ACTIONS.index(unit)] = strength
            scenes.append((replace(expression, turn=acting.random_turn(rng, source.turn)), labels))
        if smile >= acting.STRENGTHS[2]:  # posed for a portrait, real smiles are seldom broad
            broader = Expression(
                {"AU12": rng.uniform(0.2, 0.6)}, acting.random_turn(rng, source.turn)
            )
            scenes.append((broader, base + acting.strengths_in(broader)))
        for expression, labels in scenes:
            style = replace(
                Style.random(rng, keep_looks=True),
                tone=looks.tone,
                relief=looks.relief,
                glasses=looks.glasses,
                reshaping=looks.reshaping,
            )
            pixels = render(portrait, expression, style, self._shapes)
            blank = Shot(_NO_IMAGE, None, labels, source.person, name)
            yield from _film(
                pixels, filming if rng.random() < 0.6 else Filming.random(rng), blank, rng
            )


_NO_IMAGE = np.zeros((0, 0), np.uint8)


def meshes_in(clip: Path) -> Iterator[tuple[Picture, Landmarks]]:
    """The network's own, for a clip with a face in every frame."""
    finder, face = landmark_finder(), None
    with Video(clip) as video:
        for picture, *_ in video:
            face = (face and finder.refine(picture, face.square)) or finder.find(picture)[0]
            yield picture, face


def _film(
    pixels: Floats, filming: Filming, blank: Shot, rng: np.random.Generator
) -> Iterator[Shot]:
    """Completes `blank`, if a face is still to be found."""
    mask = None
    if rng.random() < _COVERED_SHARE:
        covered = Image.fromarray(cover(pixels, rng))
        mask = np.asarray(covered.resize((filming.side, filming.side)))
    image = filming.apply(pixels, rng)
    middle = (filming.side - 1) / 2
    square = Square(middle, middle, SQUARE * filming.side / SIDE)
    face = landmark_finder().refine(Picture.from_array(image), square, least_passes=2)
    if face:
        yield replace(
            blank,
            image=_grey(image),
            landmarks=face.points,
            filmed=True,
            mask=mask,
            depths=face.depths,
        )


def _combined(base: Labels, expression: Expression) -> Labels:
    added = acting.strengths_in(expression)
    return np.where((added == 0) | (base > 0), base, added)


def _grey(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(Image.fromarray(image).convert("L"))
