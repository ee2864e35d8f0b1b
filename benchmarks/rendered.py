"""Rendered sequences with known actions and head turns, shaped like the report's data.

Each is a real neutral photograph, bent by the synthesiser. It starts at rest.
"""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import facsfast
from facsfast.synthesis.expression import Expression, Style, render
from facsfast.synthesis.filming import Filming
from facsfast.synthesis.portrait import PortraitMaker
from facsfast.training.shapes import load_shapes
from facsfast.video.landmarks import landmark_finder
from facsfast.video.stills import read_picture

_STRENGTHS = np.linspace(0.3, 1.1, 5)  # of intensities A to E
_UPPER = [(1,), (2,), (4,), (5,), (6,), (7,)]
_LOWER = [(9,), (10,), (15,), (17,), (18,), (20,)]


class Design(NamedTuple):
    people: int
    frames: int
    actions: list[tuple[int, ...]]
    """What each person does, a sequence for each."""
    least_intensity: int = 1
    turn: float = 0.02
    """The standard deviation of the first pose and of its change, in radians. The report's blinks
    and brows were spontaneous; in its other data the head was nearly still."""


DESIGNS = {
    "blinks": Design(10, 15, [(45,), ()] * 18, turn=0.1),
    "brows": Design(20, 10, [(1, 2)] * 5 + [(4,)] * 3 + [()] * 8, turn=0.1),
    "actions": Design(20, 6, _UPPER + _LOWER, 3),
    "smiles": Design(30, 6, [(12,), (6, 12)] * 3 + [()], 2),
    "combinations": Design(
        20,
        6,
        [(), *_UPPER, (1, 2), (1, 4), (4, 5), (4, 7), (6, 7), (1, 2, 4), (1, 2, 5), (4, 6, 7)],
        3,
    ),
}


def rendered(name: str, data: Path, folder: Path) -> list[dict[str, Any]]:
    """Renders a design into `folder`, and returns its manifest's rows."""
    with ProcessPoolExecutor(initializer=facsfast.set_num_threads, initargs=(1,)) as pool:
        people = pool.map(partial(_person, name, data, folder), range(DESIGNS[name].people))
        return [row for rows in people for row in rows]


def _person(name: str, data: Path, folder: Path, person: int) -> list[dict[str, Any]]:
    design, head = DESIGNS[name], facsfast.Model.shipped().head
    rng = np.random.default_rng([list(DESIGNS).index(name), person])
    photographs = sorted((data / "open/london/images").glob("*_03.jpg"))
    picture = read_picture(photographs[person * len(photographs) // design.people])
    portrait = PortraitMaker(head.points).make(picture, landmark_finder().find(picture)[0])
    shapes = load_shapes(data / "open/ict_facekit/ict_light.npz", head.points)
    style, filming, rows = Style.random(rng), Filming.random(rng), []
    units = sorted({au for action in design.actions for au in action})
    for index, action in enumerate(design.actions):
        clip = folder / f"{person}-{index}"
        clip.mkdir(parents=True, exist_ok=True)
        intensity = int(rng.integers(design.least_intensity, 6))
        apex = int(rng.integers(design.frames // 3 + 1, design.frames - 2 * (design.frames > 6)))
        script = list(_script(action, intensity, apex, design, rng))
        for frame, expression in enumerate(script, 1):
            image = filming.apply(render(portrait, expression, style, shapes), rng)
            Image.fromarray(image).save(clip / f"{frame}.jpg", quality=95)
        np.save(clip / "turns.npy", [expression.turn for expression in script])
        rows.append(
            {"file": clip, "subject": person, "onset": 1, "apex": apex + 1, "offset": len(script)}
            | {f"AU{au:02}": (au in action) * (1 if au == 45 else intensity) for au in units}
        )
    return rows


def _script(
    action: tuple[int, ...], intensity: int, apex: int, design: Design, rng: np.random.Generator
) -> Iterator[Expression]:
    times = np.arange(design.frames)
    rise = 2.5 if action == (45,) else apex
    curve = np.sin(np.pi / 2 * (1 - abs(times - apex) / np.where(times < apex, rise, 4)).clip(0))
    start, change = rng.normal(0, design.turn, (2, 3)) * [1, 1, 0.5]
    glance = rng.uniform(0, 0.4) * (rng.random() < 0.3)  # looking down lowers the lids too
    closure = rng.uniform(0.7, 1) if action == (45,) else 0
    for time, share in zip(times / design.frames, curve**2, strict=True):
        actions = {f"AU{au:02}": share * _STRENGTHS[intensity - 1] for au in action if au != 45}
        turn = (start + change * np.sin(np.pi * time / 1.2)).clip(-0.3, 0.3)
        lowered = glance * time
        actions["AU45"] = max(closure * share, lowered)
        yield Expression(actions, tuple(turn), gaze_drop=float(not closure))
