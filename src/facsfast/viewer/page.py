"""Writes the page, and a video for it that holds each frame with its frontal faces below."""

import base64
import hashlib
import json
from collections import defaultdict
from contextlib import ExitStack
from html import escape
from importlib.resources import files
from os import fsencode
from string import Template
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import facsfast
from facsfast.coded import Coded
from facsfast.coding import SeenFace
from facsfast.exports.head_box import FRONT_EDGES, OTHER_EDGES, head_boxes
from facsfast.exports.writer import Task, Writer
from facsfast.tally import Tally
from facsfast.video.decoding import Frame
from facsfast.video.film import Film, Window

_LONGEST_SIDE, _FEWEST_TILES = 854, 3
_SCRIPTS = ("codes", "player", "timeline", "corrections", "manifest", "event_list", "app")
_LEVEL_STEPS, _HIDDEN, _BOX_STEPS = 50, 255, 4  # for each unit of intensity; for each pixel
_EVENT_FIELDS = ("face_id", "au", "side", "onset_frame", "apex_frame", "offset_frame", "peak")


class Page(Writer):
    watches = True

    def __init__(self, task: Task, stack: ExitStack) -> None:
        super().__init__(task, stack)
        self._tile = [task.model.arrays[f"crop/{side}"].item() for side in ("columns", "rows")]
        self._stamps: list[float] = []
        self._pending: dict[int, tuple[tuple[int, int], list[int]]] = {}
        """By frame: its shape, and the faces in its tiles."""
        self._faces = defaultdict[int, defaultdict[str, list[NDArray[Any]]]](
            lambda: defaultdict(list)
        )

    def see(self, frame: Frame, faces: list[SeenFace]) -> None:
        width, height = self._tile
        if not self._stamps:
            self._window = window = Window(frame.picture, _LONGEST_SIDE)
            size = np.array([window.rows + height, max(window.columns, _FEWEST_TILES * width)])
            self._shape: tuple[int, int] = tuple((size + size % 2).tolist())
            path = self.task.path("view.mp4")
            self._film = Film(path, self._shape, self.task.footage, frame.time, self.stack)
        canvas, top = np.zeros((*self._shape, 3), np.uint8), self._window.rows
        self._window.paste(frame.picture, canvas)
        tiles = [(face.face_id, face.frontal) for face in faces if face.frontal is not None]
        del tiles[self._shape[1] // width :]
        for index, (_, frontal) in enumerate(tiles):
            canvas[top : top + height, index * width : (index + 1) * width] = frontal[..., None]
        self._stamps.append(self._film.write(canvas, frame.time))
        self._pending[frame.number] = frame.picture.shape, [face_id for face_id, _ in tiles]

    def add(self, run: Coded) -> None:
        seen = {number: self._pending.pop(number) for number in set(run.frames.tolist())}
        for face_id, own in run.by_face():
            shapes, tiles = zip(*(seen[number] for number in own.frames.tolist()), strict=True)
            boxes, camera = np.empty((len(shapes), 8, 2)), self.task.settings.camera_matrix
            for shape in set(shapes):
                rows = np.equal(shapes, shape).all(axis=1)
                boxes[rows] = head_boxes(own.poses[rows], shape, camera, self._window)
            levels = np.nan_to_num(own.intensity[:, : len(own.units)] * _LEVEL_STEPS, nan=_HIDDEN)
            for name, values, kind in (
                ("frames", own.frames, "<i4"),
                ("tiles", [each.index(face_id) if face_id in each else -1 for each in tiles], "i1"),
                ("levels", levels, "u1"),
                ("angles", np.degrees(own.angles).round(), "<i2"),
                ("boxes", (boxes * _BOX_STEPS).clip(-30_000, 30_000).round(), "<i2"),
            ):
                self._faces[face_id][name].append(np.asarray(values).astype(kind))

    def finish(self, tally: Tally) -> None:
        self._film.finish()
        task, settings = self.task, self.task.settings
        events = tally.events | {"peak": tally.events["peak"].round(2)}
        data = {
            "name": task.title,
            "fingerprint": task.fingerprint,
            "file": str(task.footage.path),
            "fps": task.footage.fps,
            "maxFaces": settings.max_faces,
            "trackedFrom": settings.tracked_from,
            "film": quote(fsencode(task.destination.name)) + ".view.mp4",
            "window": [self._window.columns, self._window.rows],
            "tile": self._tile,
            "units": task.model.units,
            "edges": [OTHER_EDGES, FRONT_EDGES],
            "scales": {"level": _LEVEL_STEPS, "hidden": _HIDDEN, "box": _BOX_STEPS},
            "firstFrame": tally.first_frame,
            "times": _packed(tally.times, "<f8"),
            "stamps": _packed(self._stamps, "<f8"),
            "faces": [
                {"id": face_id}
                | {key: _packed(np.concatenate(parts)) for key, parts in own.items()}
                for face_id, own in sorted(self._faces.items())
            ],
            "events": list(zip(*(events[key].tolist() for key in _EVENT_FIELDS), strict=True)),
        }
        identity = repr([data[key] for key in ("fingerprint", "firstFrame", "times", "events")])
        data["key"] = "facsfast " + hashlib.sha256(identity.encode()).hexdigest()
        parts = files(__package__)
        page = Template((parts / "page.html").read_text("utf-8")).substitute(
            title=escape(task.destination.name.encode(errors="replace").decode()),
            version=facsfast.__version__,
            style=(parts / "page.css").read_text("utf-8"),
            data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
            script="\n".join((parts / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        )
        task.write_text("view.html", page)


def _packed(values: ArrayLike, kind: DTypeLike | None = None) -> str:
    return base64.b64encode(np.asarray(values, kind).tobytes()).decode()
