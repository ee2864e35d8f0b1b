"""ICT-FaceKit's expression shapes, carried over to the generic face."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import griddata
from scipy.ndimage import gaussian_filter

from facsfast.layouts import from_mesh
from facsfast.rbf import Rbf
from facsfast.synthesis.chart import COARSE
from facsfast.synthesis.expression import Shapes

# Each action as one of ICT's shapes, both sides together, and the share of it that is strong.
_SHAPES = {
    "AU01": ("browInnerUp", 1.1),
    "AU02": ("browOuterUp", 0.9),
    "AU04": ("browDown", 1.1),
    "AU06": ("cheekSquint", 0.9),
    "AU09": ("noseSneer", 0.7),
    "AU12": ("mouthSmile", 0.9),
    "AU14": ("mouthDimple", 0.9),
    "AU15": ("mouthFrown", 1.0),
    "AU17": ("mouthShrugLower", 0.55),
    "AU18": ("mouthPucker", 0.9),
    "AU20": ("mouthStretch", 0.9),
}
# The points of the 68-point layout that coincide well with the mesh's.
_MATCHED = [0, 4, 8, 12, 16, 17, 19, 21, 22, 24, 26, 27, 30, 33, *range(36, 49), 51, 54, 57]
_FACE_VERTICES = 9409


def load_shapes(file: Path, head_points: NDArray[np.float64]) -> Shapes:
    with np.load(file) as kit:
        to_head_axes = np.array([10.0, -10.0, -10.0])
        vertices = kit["vertices"][:_FACE_VERTICES] * to_head_axes
        offsets = kit["expression_deltas"][:, :_FACE_VERTICES] * to_head_axes
        names = [name.split("_")[0] for name in kit["expression_names"]]
        anchors = vertices[kit["landmarks68"][_MATCHED]]
    placed = Rbf(anchors, from_mesh(head_points, 68)[_MATCHED], "linear")(vertices)
    front, nodes = placed[:, 2] < 60, np.dstack(np.broadcast_arrays(COARSE.x, COARSE.y))
    mixes = [[share * (name == own) for name in names] for own, share in _SHAPES.values()]
    moves = np.tensordot(mixes, offsets[:, front], 1).transpose(1, 0, 2)
    fields = griddata(placed[front, :2], moves, nodes, fill_value=0).transpose(2, 3, 0, 1)
    smooth = gaussian_filter(fields, (0, 0, 1, 1)).astype(np.float32)
    return dict(zip(_SHAPES, smooth, strict=True))
