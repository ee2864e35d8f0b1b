"""What the tracker saw of each face: its landmarks, and its aligned crop."""

from contextlib import ExitStack

from PIL import Image

from facsfast.coding import SeenFace
from facsfast.exports.writer import Task, Writer
from facsfast.layouts import MESH
from facsfast.video.decoding import Frame

_LANDMARK_ROW = "%d,%d,%.6f" + ",%.2f" * (2 * MESH) + "\n"


class LandmarkTable(Writer):
    """Under OpenFace's names, so that a manifest takes it."""

    watches = True

    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        self._file = stack.enter_context(task.text_file("landmarks.csv"))
        names = [f"{axis}_{index}" for axis in "xy" for index in range(MESH)]
        self._file.write(",".join(["frame", "face_id", "timestamp", *names]) + "\n")

    def see(self, frame: Frame, faces: list[SeenFace]) -> None:
        for face in faces:
            values = face.landmarks.T.ravel().tolist()
            self._file.write(_LANDMARK_ROW % (frame.number, face.face_id, frame.time, *values))


class Crops(Writer):
    watches = True

    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        self._folder = task.path("crops")
        self._folder.mkdir()

    def see(self, frame: Frame, faces: list[SeenFace]) -> None:
        for face in faces:
            if face.frontal is not None:
                path = self._folder / f"face{face.face_id}_{frame.number:06}.png"
                Image.fromarray(face.frontal).save(path, compress_level=1)
