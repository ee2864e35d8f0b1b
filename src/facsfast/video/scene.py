"""Watches the whole picture for cuts, and decides when a search for faces is worth its cost."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facsfast.video.network import Square
from facsfast.video.picture import Picture

_THUMBNAIL_SIDE = 32
_CUT_CONTRAST = 0.04  # mean change, as a share of white
_CHANGED_CONTRAST, _LEAST_CHANGED = 0.1, 4  # of a thumbnail's pixel; and how many a face takes
_PAUSE = 3  # frames from one search to the next, at least
# A scene that never rests gets a search this often, and a calm one saves up a few.
_SEARCH_SECONDS, _MOST_SAVED = 1.0, 3.0


class Scene:
    """Takes the frames of one video, in order."""

    def __init__(self) -> None:
        self._thumbnail = np.zeros((0, 0), np.float32)
        self._searched = [self._thumbnail] * 2  # what the near and far detectors last saw
        self._change, self._shape, self._step = 0.0, (0, 0), 1
        self._time, self._saved = math.nan, 0.0
        self._frames, self._far = 0, False

    def is_cut(self, picture: Picture, time: float) -> bool:
        """Takes the next frame. A pan changes the picture as much as a cut, but not suddenly."""
        self._step = step = max(picture.shape) // _THUMBNAIL_SIDE + 1
        before, usual = self._thumbnail, self._change
        self._thumbnail = now = picture.planes[0][::step, ::step] * picture.mix[0, 0]
        resized, self._shape = self._shape != picture.shape, picture.shape
        self._change = 1.0 if resized else float(np.abs(now - before).sum()) / now.size
        if time > self._time:
            self._saved = min(self._saved + (time - self._time) / _SEARCH_SECONDS, _MOST_SAVED)
        self._time, self._frames = time, self._frames + 1
        return resized or self._change > _CUT_CONTRAST + 2 * usual

    def search_everywhere(self) -> tuple[bool, bool]:
        self._searched, self._frames = [self._thumbnail] * 2, 0
        return True, True

    def search(self, faces: Sequence[Square], missed: bool) -> tuple[bool, bool]:
        """Whether to run the near and the far detector on this frame. They take turns.

        `faces` are those already followed. While one is `missed`, the least change will do.
        """
        if self._frames < _PAUSE or not (missed or self._saved >= 1):
            return False, False
        self._frames = 0
        for far in (not self._far, self._far):
            changed = self._changed_pixels(self._searched[far], faces)
            if changed >= (1 if missed else _LEAST_CHANGED) or (missed and self._saved >= 1):
                self._far, self._searched[far] = far, self._thumbnail
                self._saved = 0 if missed else self._saved - 1
                return not far, far
        return False, False

    def _changed_pixels(self, before: NDArray[np.float32], faces: Sequence[Square]) -> int:
        changed = np.abs(self._thumbnail - before) > _CHANGED_CONTRAST
        for face in faces:
            left, right, top, bottom = (
                max(math.ceil((middle + side * face.side / 2) / self._step), 0)
                for middle in (face.x, face.y)
                for side in (-1, 1)
            )
            changed[top:bottom, left:right] = False
        return int(np.count_nonzero(changed))
