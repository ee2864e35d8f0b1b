"""The video with each head's pose and present units drawn on it."""

import math
from contextlib import ExitStack, closing
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from facsfast.coded import Coded
from facsfast.exports.head_box import FRONT_EDGES, OTHER_EDGES, head_boxes
from facsfast.exports.writer import Task, Writer
from facsfast.spans import WHOLE
from facsfast.tally import Tally
from facsfast.video.decoding import Frame
from facsfast.video.film import Film, Window

_LONGEST_SIDE = 1920
_FRONT, _BACK = (70, 230, 160), (30, 120, 90)


class Overlay(Writer):
    """Codes come up to a minute after their frames, so it decodes the video a second time."""

    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        footage = task.footage
        if footage.path.is_fifo():
            raise ValueError("an overlay needs a file that can be read twice, not a pipe")
        span = WHOLE if footage.is_still else (task.settings.tracked_from, math.inf)
        self._frames = stack.enter_context(closing(footage.frames(span, notify=lambda _: None)))
        self._screen: tuple[Window, Film] | None = None

    def add(self, run: Coded) -> None:
        numbers = run.frames
        for number in np.unique(numbers).tolist():
            frame = next(each for each in self._frames if each.number == number)
            window, film = self._screen = self._screen or self._open(frame)
            rgb = np.zeros((window.rows, window.columns, 3), np.uint8)
            window.paste(frame.picture, rgb)
            faces = run.rows((numbers == number) & run.success)
            camera = self.task.settings.camera_matrix
            boxes = head_boxes(faces.poses, frame.picture.shape, camera, window)
            film.write(_drawn(rgb, faces, boxes), frame.time)

    def finish(self, tally: Tally) -> None:
        if self._screen:
            self._screen[1].finish()

    def _open(self, first: Frame) -> tuple[Window, Film]:
        window, path = Window(first.picture, _LONGEST_SIDE), self.task.path("overlay.mp4")
        shape = window.rows, window.columns
        return window, Film(path, shape, self.task.footage, first.time, self.stack)


def _drawn(rgb: NDArray[np.uint8], faces: Coded, boxes: NDArray[np.float64]) -> NDArray[np.uint8]:
    image, size = Image.fromarray(rgb), max(11, min(rgb.shape[:2]) // 32)
    pen = ImageDraw.Draw(image)
    for row, box in enumerate(boxes):
        for edges, colour in ((OTHER_EDGES, _BACK), (FRONT_EDGES, _FRONT)):
            for edge in edges:
                pen.line(box[list(edge)].ravel().tolist(), colour, size // 11)
        lines = [f"face {faces.face_ids[row]}"] + [
            f"{unit}  {faces.intensity[row, index]:.1f}"
            for index, unit in enumerate(faces.units)
            if faces.present[row, index] > 0
        ]
        left = int(np.clip(box[:, 0].max() + 4, 0, max(image.width - 6 * size, 0)))
        top = int(max(min(box[:, 1].min(), image.height - 1.4 * size * len(lines)), 0))
        for line in lines:
            label = _label(line, size)
            image.paste(label, (left, top))
            top += label.height
    return np.asarray(image)


@lru_cache(1024)
def _label(text: str, size: int) -> Image.Image:
    font = ImageFont.load_default(size)
    label = Image.new("RGB", (int(font.getlength(text)) + 6, round(1.4 * size)))
    ImageDraw.Draw(label).text((3, label.height / 2), text, "white", font, "lm")
    return label
