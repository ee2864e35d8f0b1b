"""Follows one face through a video: the network on keyframes, and optic flow between them."""

import math
from dataclasses import replace

import numpy as np

from facsfast import _core
from facsfast.video.landmarks import Landmarks, landmark_finder, same_face
from facsfast.video.picture import Picture

KEYFRAME_SECONDS = 0.15  # the longest that flow stands in for the network

# Points of the mesh, mostly in pairs from the two sides.
_RIGID = [168, 197, 4, 2, 8, 64, 294, 244, 464, 35, 265, 230, 450, 100, 329, 117, 346, 174, 399]
_BROWS = [107, 336, 66, 296, 105, 334, 63, 293, 70, 300]
_MOUTH_AND_CHIN = [61, 291, 40, 270, 0, 91, 321, 17, 200, 175, 216, 436, 211, 431]
_EYES = [159, 386, 145, 374]
_FLOW_VIEW = 0.75  # of the network's crop: the face and little else

_SEARCH_CYCLE = 6  # frames
_CUT_CONTRAST = 0.04  # mean change, as a share of white
_THUMBNAIL_SIDE = 24


class FaceTracker:
    """Takes the frames of one video, in order."""

    def __init__(self, keyframe_seconds: float = KEYFRAME_SECONDS) -> None:
        self._keyframe_seconds = keyframe_seconds
        self._flow = _core.LandmarkFlow(468, _RIGID, _BROWS + _MOUTH_AND_CHIN, _EYES)
        self._face: Landmarks | None = None
        self._keyframe_time = -math.inf
        self._frames_without = 0
        self._thumbnail = np.zeros(0, np.float32)
        self._change, self._shape = 0.0, (0, 0)

    def follow(self, picture: Picture, time: float) -> Landmarks | None:
        """The face of the frame before or, once that is lost, the largest one."""
        # After a cut, the mesh network would see a face in whatever has taken its place.
        cut, last = self._is_cut(picture), self._face
        if last and not cut and 0 < time - self._keyframe_time < self._keyframe_seconds:
            points = self._flow.follow(picture.image)
            if points is not None:
                self._face = replace(last, points=points)
                return self._face
        face = landmark_finder().refine(picture, last.square) if last and not cut else None
        self._face = face = face or self._search(picture, cut)
        if face:
            square = face.square
            view = square._replace(side=_FLOW_VIEW * square.side).affine(self._flow.side)
            self._flow.start(picture.image, np.column_stack([face.points, face.depths]), view)
            self._keyframe_time, self._frames_without = time, 0
        return face

    def _search(self, picture: Picture, cut: bool) -> Landmarks | None:
        """At once after a loss or a cut. After that the two detectors take turns, with rests."""
        waited, self._frames_without = self._frames_without, self._frames_without + 1
        urgent = cut or waited < 2
        turn = waited % _SEARCH_CYCLE
        near, far = urgent or turn == _SEARCH_CYCLE // 2, urgent or turn == 0
        first = None
        for face in landmark_finder().search(picture, near=near, far=far):
            if self._face is None or same_face(face.square, self._face.square):
                return face
            first = first or face
        return first

    def _is_cut(self, picture: Picture) -> bool:
        """A pan changes the picture as much, but not suddenly."""
        step = max(picture.shape) // _THUMBNAIL_SIDE + 1
        now = picture.planes[0][::step, ::step] * picture.mix[0, 0]
        change = (
            float(np.abs(now - self._thumbnail).mean())
            if now.shape == self._thumbnail.shape
            else 1.0
        )
        resized, self._shape = self._shape != picture.shape, picture.shape
        usual, self._change, self._thumbnail = self._change, change, now
        return resized or change > _CUT_CONTRAST + 2 * usual
