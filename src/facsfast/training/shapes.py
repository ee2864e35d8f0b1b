"""ICT-FaceKit's expression shapes, carried over to the generic face."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import griddata
from scipy.ndimage import gaussian_filter

from facsfast.layouts import from_mesh
from facsfast.rbf import Rbf
from facsfast.synthesis.expression import Shape, pull
from facsfast.synthesis.portrait import Floats
from facsfast.warp import remap

# Each action as a mix of ICT's shapes, both sides together.
_MIXES = {
    "AU01": {"browInnerUp": 1.3},
    "AU02": {"browOuterUp": 0.9},
    "AU04": {"browDown": 1.0},
    "AU05": {"eyeWide": 0.6},
    "AU06": {"cheekSquint": 1.0},
    "AU07": {"eyeSquint": 1.0},
    "AU09": {"noseSneer": 1.0},
    "AU10": {"mouthShrugUpper": 1.0},
    "AU12": {"mouthSmile": 0.8},
    "AU15": {"mouthFrown": 0.7},
    "AU17": {"mouthShrugLower": 1.0},
    "AU18": {"mouthPucker": 0.6},
    "AU20": {"mouthStretch": 0.6},
}
# The points of the 68-point layout that coincide well with the mesh's.
_MATCHED = [0, 4, 8, 12, 16, 17, 19, 21, 22, 24, 26, 27, 30, 33, *range(36, 49), 51, 54, 57]
_FACE_VERTICES = 9409
_LEFT, _TOP, _STEP, _NODES = -110, -110, 2, 130  # mm


@dataclass(frozen=True)
class _SampledShape:
    planes: Floats

    def __call__(self, x: Floats, y: Floats) -> Floats:
        xs, ys = (x - _LEFT) / _STEP, (y - _TOP) / _STEP
        return np.stack([remap(plane, xs, ys) for plane in self.planes])


def load_shapes(file: Path, head_points: NDArray[np.float64]) -> dict[str, Shape]:
    with np.load(file) as kit:
        to_head_axes = np.array([10.0, -10.0, -10.0])
        vertices = kit["vertices"][:_FACE_VERTICES] * to_head_axes
        offsets = kit["expression_deltas"][:, :_FACE_VERTICES] * to_head_axes
        names = [name.split("_")[0] for name in kit["expression_names"]]
        anchors = vertices[kit["landmarks68"][_MATCHED]]
    placed = Rbf(anchors, from_mesh(head_points, 68)[_MATCHED], "linear")(vertices)
    nodes = np.mgrid[:_NODES, :_NODES][::-1].transpose(1, 2, 0) * _STEP + [_LEFT, _TOP]
    front = placed[:, 2] < 60

    # ICT's frown moves mostly the middle of the brow; many people knit its inner end.
    shapes: dict[str, Shape] = {"knit": pull((14, -20), (16, 20), (-2.5, 3))}
    for action, mix in _MIXES.items():
        moves = np.tensordot([mix.get(name, 0) for name in names], offsets, 1)
        field = griddata(placed[front, :2], moves[front], nodes, fill_value=0).transpose(2, 0, 1)
        shapes[action] = _SampledShape(gaussian_filter(field, (0, 0.7, 0.7)).astype(np.float32))
    return shapes
