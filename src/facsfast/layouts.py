"""The layouts of landmarks, each named by its number of points, as parts of the 468-point mesh."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facsfast.head import Head

MESH = 468


class Layout(NamedTuple):
    mesh_points: list[int]
    rigid: list[int]


_JAW = [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356]
_BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
_NOSE = [168, 197, 5, 4, 75, 97, 2, 326, 305]
_EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
_LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178]

LAYOUTS = {
    # The report's: ear lobes, eye corners, nose tip, and the base of the upper teeth.
    8: Layout([93, 323, 33, 133, 362, 263, 4, 0], list(range(8))),
    68: Layout(
        _JAW + _BROWS + _NOSE + _EYES + _LIPS, [0, 1, 15, 16, 27, 28, 29, 30, 33, 36, 39, 42, 45]
    ),
}


def from_mesh(mesh: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The rows of `mesh` that make the layout of `count` points."""
    if count == MESH:
        return mesh
    if count not in LAYOUTS:
        raise ValueError(
            f"the model takes {count} landmarks, and facsfast finds only layouts of 8, 68 or 468; "
            "give your own to facsfast.Pipeline"
        )
    return mesh[LAYOUTS[count].mesh_points]


def head_in_layout(mesh_head: Head, count: int) -> Head:
    if count == MESH:
        return mesh_head
    return Head(from_mesh(mesh_head.points, count), LAYOUTS[count].rigid, mesh_head.eye_distance)
