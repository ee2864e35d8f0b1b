"""From frames and one face box to landmarks, with no neural runtime."""

from functools import cache

from numpy.typing import ArrayLike

from facsfast import _core
from facsfast.flow import Points, tracker_arrays
from facsfast.model_file import to_bytes
from facsfast.pose import as_count


class BoxTracker:
    """Follows one face. Give its points to a `Pipeline` of ``Model.shipped(landmarks)``.

    Images are grey or RGB. `landmarks` is 8, 68 or 468.
    """

    def __init__(self, landmarks: int = 468) -> None:
        self._core = _core.BoxTracker(_shipped(), as_count(landmarks))

    def start(self, image: ArrayLike, box: ArrayLike) -> Points | None:
        """The (landmarks, 2) pixels of the face in `box`, or None if there is none.

        `box` is left, top, width and height, from about the brows to the chin.
        """
        return self._core.track(image, () if box is None else box)

    def follow(self, image: ArrayLike) -> Points | None:
        """The same for the next frame. A lost face is sought where it was last seen."""
        return self._core.track(image, None)


@cache
def _shipped() -> _core.TrackerModel:
    return _core.TrackerModel(to_bytes(tracker_arrays()))
