"""Finds faces with MediaPipe's two BlazeFace detectors."""

import math

import numpy as np

from facsfast.video.network import Network, Square, to_picture
from facsfast.video.picture import Picture

_MESH_MARGIN = 1.5  # the mesh network wants a crop of 1.5 times the face


class FaceDetector:
    def __init__(self, name: str, anchor_grids: list[tuple[int, int]]) -> None:
        """`anchor_grids` lists (cells to a side, anchors to a cell)."""
        self._network = Network(name)
        self._anchors = np.concatenate(
            [
                (np.mgrid[:cells, :cells].reshape(2, -1)[::-1].T.repeat(repeats, axis=0) + 0.5)
                * (self._network.side / cells)
                for cells, repeats in anchor_grids
            ]
        )

    @classmethod
    def near(cls) -> FaceDetector:
        """For faces that fill a fair part of the frame."""
        return cls("face_detection_short_range", [(16, 2), (8, 6)])

    @classmethod
    def far(cls) -> FaceDetector:
        """For small faces, at three times the cost."""
        return cls("face_detection_full_range_sparse", [(48, 1)])

    def detect(self, picture: Picture) -> list[Square]:
        """Upright crops for the mesh network, the largest face first."""
        rows, columns = picture.shape
        side = self._network.side
        whole = Square((columns - 1) / 2, (rows - 1) / 2, max(rows, columns))
        affine = whole.affine(side)
        pixels = self._network.load(picture, affine)
        # The detectors learned from pictures with black bars, in -1 to 1.
        top, left = (round(side * (1 - size / whole.side) / 2) for size in (rows, columns))
        pixels[:top] = pixels[side - top :] = pixels[:, :left] = pixels[:, side - left :] = 0
        pixels *= 2
        pixels -= 1
        del pixels
        boxes, logits = self._network.run()

        found = np.flatnonzero(logits[0, :, 0] > 0)
        # Per anchor: centre, size, then keypoints, of which the first two are the eyes.
        boxes = boxes[0, found, :8].reshape(-1, 4, 2)
        boxes[:, [0, 2, 3]] += self._anchors[found, None]
        weights = 1 / (1 + np.exp(-logits[0, found, 0]))
        faces = []
        while len(boxes):
            best = boxes[weights.argmax()]
            same = np.hypot(*(boxes[:, 0] - best[0]).T) <= abs(best[1].max()) / 2
            box = np.average(boxes[same], axis=0, weights=weights[same])
            centre, first_eye, second_eye = to_picture(box[[0, 2, 3]], affine)
            across, down = second_eye - first_eye
            size = float(box[1].max()) * whole.side / side
            faces.append(
                Square(centre[0], centre[1], _MESH_MARGIN * size, math.atan2(down, across))
            )
            boxes, weights = boxes[~same], weights[~same]
        return sorted((face for face in faces if face.side > 0), key=lambda face: -face.side)
