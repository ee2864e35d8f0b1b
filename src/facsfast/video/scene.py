"""Watches the whole picture for cuts, and decides when a search for faces is worth its cost."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facsfast.video.network import Square
from facsfast.video.picture import Picture

Thumbnail = NDArray[np.float32]

DISSOLVE_SECONDS = 0.24  # over which one is judged

_THUMBNAIL_SIDE = 32
# Mean changes of the thumbnail, as shares of white.
_CUT_CONTRAST, _DISSOLVE_CONTRAST, _FLASH_CONTRAST = 0.04, 0.01, 0.15
_CHANGED_CONTRAST, _LEAST_CHANGED = 0.1, 4  # of a thumbnail's pixel; and how many a face takes
_PAUSE = 3  # frames from one search to the next, at least
# A scene that never rests gets a search this often, and a calm one saves up a few.
_SEARCH_SECONDS, _MOST_SAVED = 1.0, 3.0


class Scene:
    """Takes the frames of one video, in order."""

    def __init__(self) -> None:
        self.dissolving = False
        """Whether one shot is blending into another."""
        self._thumbnail: Thumbnail = np.zeros((0, 0), np.float32)
        self._searched = [self._thumbnail] * 2  # what the near and far detectors last saw
        self._spaced = deque[tuple[float, Thumbnail]](maxlen=3)
        self._change, self._usual_change, self._contrast = 0.0, 0.0, 0.0
        self._shape, self._step, self._least_cut = (0, 0), 1, _CUT_CONTRAST
        self._time, self._saved = math.nan, 0.0
        self._frames, self._far = 0, False

    def is_cut(self, picture: Picture, time: float) -> bool:
        """Takes the next frame. A pan changes the picture as much as a cut, but not suddenly."""
        self._step = step = max(picture.shape) // _THUMBNAIL_SIDE + 1
        before, plane = self._thumbnail, picture.planes[picture.image.ndim - 2]  # luma or green
        self._thumbnail = now = plane[::step, ::step] * picture.mix[0, 0]
        resized, self._shape = self._shape != picture.shape, picture.shape
        self._change = 1.0 if resized else _mean_size(now - before)
        sudden = resized or self._change > self._least_cut + 2 * self._usual_change
        # Converted and screen-recorded video repeats frames, which is no pause in the motion.
        self._usual_change = (
            _CUT_CONTRAST if resized else max(self._change, 0.7 * self._usual_change)
        )
        if time > self._time:
            self._saved = min(self._saved + (time - self._time) / _SEARCH_SECONDS, _MOST_SAVED)
        self._time, self._frames = time, self._frames + 1
        if resized:
            self._spaced.clear()
        if self._spaced and 0 <= time - self._spaced[-1][0] < 0.499 * DISSOLVE_SECONDS:
            return sudden
        self._spaced.append((time, now))
        # A dim picture, or one between black bars, changes less at a cut.
        self._least_cut = _CUT_CONTRAST * min(max(_mean_size(now) / 0.5, 0.25), 1)
        was_dissolving, self.dissolving = self.dissolving, self._blends()
        return self._fades_out() or sudden or was_dissolving != self.dissolving

    def search_everywhere(self) -> tuple[bool, bool]:
        self._searched, self._frames = [self._thumbnail] * 2, 0
        return True, True

    def search(self, faces: Sequence[Square], missed: bool) -> tuple[bool, bool]:
        """Whether to run the near and the far detector on this frame. They take turns.

        `faces` are those already followed. While one is `missed`, the least change will do.
        """
        if missed and self._change > _FLASH_CONTRAST:
            return self.search_everywhere()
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

    def _fades_out(self) -> bool:
        contrast = float(self._thumbnail.max() - self._thumbnail.min())
        faded = contrast < 0.25 * self._contrast
        self._contrast = contrast if faded else max(contrast, 0.95 * self._contrast)
        return faded

    def _blends(self) -> bool:
        """Each pixel changes steadily, unlike in motion; and not like the next, unlike in light."""
        if len(self._spaced) < 3:
            return False
        first, middle, last = (thumbnail for _, thumbnail in self._spaced)
        change = _mean_size(last - first)
        if change < _DISSOLVE_CONTRAST or _mean_size(first + last - 2 * middle) > 0.5 * change:
            return False
        gains = np.log(np.maximum(last, 0.05) / np.maximum(first, 0.05))
        return len(gains) > 1 and _mean_size(np.diff(gains, axis=0)) > 0.48 * _mean_size(gains)

    def _changed_pixels(self, before: Thumbnail, faces: Sequence[Square]) -> int:
        if before.shape != self._thumbnail.shape:
            return self._thumbnail.size
        changed = np.abs(self._thumbnail - before) > _CHANGED_CONTRAST
        for face in faces:
            left, right, top, bottom = (
                max(math.ceil((middle + side * face.side / 2) / self._step), 0)
                for middle in (face.x, face.y)
                for side in (-1, 1)
            )
            changed[top:bottom, left:right] = False
        return int(np.count_nonzero(changed))


def _mean_size(values: Thumbnail) -> float:
    return float(np.abs(values).sum()) / values.size
