"""One of the bundled MediaPipe networks, run by LiteRT on a square cut from a picture."""

import math
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from facsfast import _core
from facsfast.video.picture import Picture


class Square(NamedTuple):
    """A region of a picture, in pixels; `angle` is clockwise, in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def affine(self, pixels: int, mirrored: bool = False) -> NDArray[np.float64]:
        """(2, 3): from a pixel of a crop with this many to a side, to the picture."""
        cos = math.cos(self.angle) * self.side / pixels
        sin = math.sin(self.angle) * self.side / pixels
        across = -1 if mirrored else 1
        middle = (pixels - 1) / 2
        return np.array(
            [
                [across * cos, -sin, self.x - middle * (across * cos - sin)],
                [across * sin, cos, self.y - middle * (across * sin + cos)],
            ]
        )


class Network:
    """Not for two threads at once. It runs on one: these networks are too small to split."""

    def __init__(self, name: str) -> None:
        file = files("facsfast") / "models" / "mediapipe" / f"{name}.tflite"
        if not file.is_file():
            raise FileNotFoundError(
                "this facsfast was built without the landmark models "
                "(FACSFAST_LANDMARK_MODELS=none), so it cannot find faces"
            )
        self._interpreter = Interpreter(model_content=file.read_bytes(), num_threads=1)
        self._interpreter.allocate_tensors()
        (entry,) = self._interpreter.get_input_details()
        self.side = int(entry["shape"][1])
        self._input = self._interpreter.tensor(entry["index"])
        self._outputs = [entry["index"] for entry in self._interpreter.get_output_details()]
        self._cropper = _core.ColourCropper(self.side)

    def load(self, picture: Picture, affine: NDArray[np.float64]) -> NDArray[np.float32]:
        """Fills the input with RGB in 0-1, and returns a view of it to drop before `run`."""
        return self._cropper.crop(picture.planes, affine, picture.mix, self._input()[0])

    def run(self) -> list[NDArray[np.float32]]:
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def to_picture(points: NDArray[np.float32], affine: NDArray[np.float64]) -> NDArray[np.float64]:
    """A network's (n, 2) points, whose first pixel is centred on 0.5, in picture coordinates."""
    return np.asarray((points - 0.5) @ affine[:, :2].T + affine[:, 2])
