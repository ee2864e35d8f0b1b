"""Follows the faces through a video: the network on keyframes, and flexible flow between them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facsfast.face_pipelines import checked_limit
from facsfast.flow import FlexibleFlow, Points
from facsfast.video.landmarks import Landmarks, landmark_finder, same_face, square_around
from facsfast.video.network import Square
from facsfast.video.people import People, Person
from facsfast.video.picture import Picture
from facsfast.video.scene import DISSOLVE_SECONDS, Scene

KEYFRAME_SECONDS = 0.4  # the longest that flow stands in for the network
_BRIDGE = 197  # of the nose
_SURE_OF_ANOTHER = 5  # log odds; beside a face, a hand can reach 2
_MISSED_SECONDS = 2.0  # for which a lost face is sought at any cost, while others are in view


class TrackedFace(NamedTuple):
    face_id: int
    take: int
    """Changes when the resting face must be found afresh: after a cut or a long absence."""
    points: Points
    confidence: float
    """The network's, on the last keyframe."""
    keyframe: bool


def faces_in_still(picture: Picture) -> list[TrackedFace]:
    """The largest first."""
    found = enumerate(landmark_finder().find(picture))
    return [TrackedFace(index, index, face.points, face.confidence, True) for index, face in found]


@dataclass(slots=True, eq=False)
class _Track:
    person: Person
    flow: FlexibleFlow
    face: TrackedFace
    keyframe_time: float


class FaceTracker:
    """Takes the frames of one video, in order.

    With `max_faces`, the largest are followed, each until it is lost. With `keyframe_seconds` at
    0, the network's own points are given for every frame.
    """

    def __init__(
        self, max_faces: int | None = None, keyframe_seconds: float = KEYFRAME_SECONDS
    ) -> None:
        self._most, self._keyframe_seconds = checked_limit(max_faces), keyframe_seconds
        self._scene, self._people = Scene(), People()
        self._tracks: list[_Track] = []
        self._loss_time, self._shape = -math.inf, (1, 1)

    def follow(self, picture: Picture, time: float) -> list[TrackedFace]:
        """The faces in the next frame, in order of `face_id`."""
        if self._shape != picture.shape:
            (rows, columns), self._shape = self._shape, picture.shape
            self._people.stretch(picture.shape[1] / columns, picture.shape[0] / rows)
            self._tracks = []
        before, cut = self._tracks, self._scene.is_cut(picture, time)
        self._people.shot += cut
        if self._scene.dissolving:
            self._people.forget_since(time - 2 * DISSOLVE_SECONDS)
            self._tracks = []
            return []
        flowed = [track for track in before if self._flow(track, picture, time)]
        # After a cut, the mesh network would see a face in whatever has taken its place.
        due = [] if cut else [track for track in before if track not in flowed]
        taken = [track.person.square for track in flowed]
        found: list[tuple[Landmarks, _Track | None]] = []
        for track in due:
            face = landmark_finder().refine(picture, square_around(track.face.points))
            # As two people cross, the track of the one behind slips onto the other.
            if face and not any(same_face(face.square, square) for square in taken):
                found.append((face, track))
                taken.append(face.square)
        found += [(face, None) for face in self._search(picture, time, taken, cut)]
        self._tracks = flowed + self._take_keyframes(picture, time, found, flowed)
        if len(self._tracks) != len(before):
            self._loss_time = time if len(self._tracks) < len(before) else -math.inf
        return sorted([track.face for track in self._tracks], key=lambda face: face.face_id)

    def main_face(self, picture: Picture, time: float) -> Points | None:
        """For a tracker of one face: its points in the next frame."""
        return next((face.points for face in self.follow(picture, time)), None)

    def _flow(self, track: _Track, picture: Picture, time: float) -> bool:
        """Moves the track's points on, and says whether they will do."""
        if not self._keyframe_seconds:
            return False
        points, confidence = track.flow.follow(picture.image)
        if confidence > 0:
            x, y = (points[_BRIDGE] - track.face.points[_BRIDGE]).tolist()
            track.person.move(x, y, time, self._people.shot)
        track.face = TrackedFace(*track.face[:2], points, track.face.confidence, False)
        return confidence > 0 and 0 < time - track.keyframe_time < self._keyframe_seconds

    def _search(
        self, picture: Picture, time: float, taken: list[Square], cut: bool
    ) -> list[Landmarks]:
        """For faces besides those `taken`: at once after a loss or a cut, and else in time."""
        if len(taken) >= self._most:
            return []
        if cut or len(taken) < len(self._tracks):
            near, far = self._scene.search_everywhere()
        else:
            missed = not taken or 0 <= time - self._loss_time < _MISSED_SECONDS
            near, far = self._scene.search(taken, missed)
        if not (near or far):
            return []

        def rank(face: Landmarks) -> tuple[bool, float]:
            followed = any(same_face(face.square, track.person.square) for track in self._tracks)
            return not followed, -face.square.side

        found = sorted(landmark_finder().search(picture, near, far, taken), key=rank)
        faces = [face for face in found if not taken or face.logit > _SURE_OF_ANOTHER]
        return faces[: self._most - len(taken)]

    def _take_keyframes(
        self,
        picture: Picture,
        time: float,
        found: list[tuple[Landmarks, _Track | None]],
        flowed: list[_Track],
    ) -> list[_Track]:
        if not found:
            return []
        people = self._people.identify(
            picture,
            time,
            [face.square for face, _ in found],
            [track.person if track else None for _, track in found],
            [track.person for track in flowed],
        )
        tracks = []
        for (face, track), person in zip(found, people, strict=True):
            flow = track.flow if track else FlexibleFlow.of_mesh()
            points, mesh = face.points, np.column_stack([face.points, face.depths])
            if self._keyframe_seconds and track and track.person is person:
                points = flow.correct(picture.image, mesh)
            else:
                flow.start(picture.image, mesh)
            seen = TrackedFace(person.face_id, person.take, points, face.confidence, True)
            tracks.append(_Track(person, flow, seen, time))
        return tracks
