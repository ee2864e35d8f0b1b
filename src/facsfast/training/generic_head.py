"""The generic head: the mean of the landmark network's meshes over frontal, neutral faces."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from facsfast.head import Head
from facsfast.video.landmarks import landmark_finder
from facsfast.video.picture import Picture

EYE_DISTANCE = 63.0  # mm, the adult mean

_RIGHT_EYE, _LEFT_EYE = [33, 133], [362, 263]
# Not the corners themselves: the outer ones drop 1.5 mm in a blink, which looks like a brow raise.
_BESIDE_THE_EYES = [35, 243, 463, 265, 143, 372]
_NOSE = [168, 6, 197, 195, 5, 4, 1, 2, 188, 412, 174, 399]
_BEFORE_THE_EARS = [234, 454, 127, 356, 162, 389]
# Without these the nose alone sets the height, and a smile that shortens it lifts the brows.
_TOP_OF_THE_FOREHEAD = [10, 109, 338, 103, 332, 21, 251]
RIGID = _BESIDE_THE_EYES + _NOSE + _BEFORE_THE_EARS + _TOP_OF_THE_FOREHEAD

# With the network's own depths, turns of real heads come out a tenth short.
_DEPTH_SCALE = 0.9


def mean_head(photographs: Iterable[NDArray[np.uint8]]) -> Head:
    finder = landmark_finder()
    meshes = []
    for photograph in photographs:
        for view in (photograph, photograph[:, ::-1]):  # mirrored too, for a symmetric mean
            face = finder.find(Picture.from_array(view))[0]
            meshes.append(centred(np.column_stack([face.points, _DEPTH_SCALE * face.depths])))
    return Head(centred(np.mean(meshes, axis=0)), RIGID, EYE_DISTANCE)


def centred(mesh: NDArray[np.float64]) -> NDArray[np.float64]:
    right, left = mesh[_RIGHT_EYE].mean(axis=0), mesh[_LEFT_EYE].mean(axis=0)
    scaled: NDArray[np.float64] = (mesh - (right + left) / 2) / np.linalg.norm(left - right)
    return EYE_DISTANCE * scaled
