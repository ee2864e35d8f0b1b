"""Draws VALID's textured heads, which unlike a photograph can turn to any side."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.sparse import coo_array
from scipy.spatial.transform import Rotation

from facsfast.synthesis.acting import limited_to
from facsfast.synthesis.chart import Floats, sample
from facsfast.synthesis.expression import Expression
from facsfast.synthesis.portrait import SIDE

_MIDDLE = (0, -28, -10)  # mm: the point of the head that stays in the middle of the picture
_PIXELS_PER_MM, _DISTANCE = 1.0, 900
# The actions that the heads can make, each as shapes with {} for the side. The brows travel little.
_SHAPES: dict[str, dict[str, float]] = {
    "AU02": {"{0}{0}browUp": 2},
    "AU05": {"{}eyeOpen": 1},
    "AU07": {"{}lowLid": 1, "{}squint": 0.25},
    "AU12": {"{}smileClose": 1.3},
    "AU15": {"{}mouthSad": 1.2},
    "AU18": {"Kiss": 0.45},
    "AU24": {"MPB_Up": 0.4, "MPB_Down": 0.4},
    "AU25": {"{}lipDown": 0.7, "{}lipUp": 0.2},
    "AU26": {"MouthOpen": 0.5},
    "AU45": {"{}eyeClose": 1},
}


def as_valid_shapes(wanted: Expression) -> tuple[dict[str, float], Expression]:
    """The heads' shapes for an expression, and the part of it that they show."""
    shapes = defaultdict[str, float](float)
    for action, mix in _SHAPES.items():
        for (name, share), side in product(mix.items(), (-1, 1)):
            shapes[name.format("RL"[side > 0])] += share * float(wanted.strength(action, side))
    return {name: share for name, share in shapes.items() if share}, limited_to(wanted, (*_SHAPES,))


class TexturedHead:
    def __init__(self, file: Path) -> None:
        with np.load(file) as kit:
            self._vertices = kit["vertices"] - np.array(_MIDDLE, np.float32)
            self._triangles = kit["triangles"].astype(np.intp)
            self._shapes = dict(zip(kit["shape_names"], kit["shape_deltas"], strict=True))
            uv, texture = kit["uv"], kit["texture"]
            self._in_mouth = np.char.find(kit["part_names"], "Teeth")[kit["part"]] >= 0
        sheets = []
        for path in sorted(file.parent.glob(f"{file.stem}.tex*.webp")):
            with Image.open(path) as image:
                sheets.append(np.asarray(image.convert("RGB").resize((1024, 1024))))
        self._atlas = np.hstack(sheets).transpose(2, 0, 1).astype(np.float32) / 255
        self._texels = 1024 * (uv + np.outer(texture, [1, 0])) - 0.5
        corners = self._triangles.ravel()
        ones, owners = np.ones(corners.size), np.arange(corners.size) // 3
        self._around = coo_array((ones, (corners, owners)), (len(uv), len(self._triangles))).tocsr()

    def render(
        self,
        shapes: Mapping[str, float],
        turn: tuple[float, float, float],
        light: tuple[float, float] = (0, 0.3),
    ) -> Floats:
        """Planes like a portrait's. `shapes` has VALID's names; `light` travels right and down."""
        vertices = self._vertices + sum(share * self._shapes[n] for n, share in shapes.items())
        points = Rotation.from_euler("XYZ", turn).apply(vertices * [1, -1, -1])
        first, second, third = points[self._triangles.T]
        facing = np.cross(second - first, third - first)
        normals = self._around @ facing
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        lit = (normals @ [-light[0], -light[1], -1] / np.hypot(1, np.hypot(*light))).clip(0)
        brightness = (0.45 + 0.65 * lit) * np.where(self._in_mouth, 0.75, 1)
        screen = _PIXELS_PER_MM * points[:, :2] / (1 + points[:, 2:] / _DISTANCE) + (SIDE - 1) / 2
        pixels, corners, shares = _rasterise(screen, points[:, 2], self._triangles)
        u, v, shade = np.einsum(
            "pc,pck->kp", shares, np.column_stack([self._texels, brightness])[corners]
        )
        planes = np.full((3, SIDE * SIDE), 0.6, np.float32)
        planes[:, pixels] = sample(self._atlas, u, v) * shade
        return planes.reshape(3, SIDE, SIDE).clip(0, 1)


def _rasterise(
    screen: Floats, depths: Floats, triangles: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The covered pixels, each with the nearest triangle's corners and their shares in it."""
    corners = screen[triangles]
    low = np.ceil(corners.min(axis=1)).clip(0, SIDE).astype(np.intp)
    size = (np.floor(corners.max(axis=1)).clip(-1, SIDE - 1).astype(np.intp) - low + 1).clip(0)
    counts = size.prod(axis=1)
    owner = np.arange(len(triangles)).repeat(counts)
    down, across = np.divmod(
        np.arange(len(owner)) - (counts.cumsum() - counts)[owner], size[owner, 0]
    )
    column, row = low[owner, 0] + across, low[owner, 1] + down
    x, y = corners[owner, :, 0].T - column, corners[owner, :, 1].T - row
    areas = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
    inside = (areas <= 0).all(axis=0) & (areas < 0).any(axis=0)  # the other way round faces away
    shares = (areas[:, inside] / areas[:, inside].sum(axis=0)).T
    pixels, vertices = (row * SIDE + column)[inside], triangles[owner[inside]]
    order = (shares * depths[vertices]).sum(axis=1).argsort()
    nearest = order[np.unique(pixels[order], return_index=True)[1]]
    return pixels[nearest], vertices[nearest], shares[nearest]
