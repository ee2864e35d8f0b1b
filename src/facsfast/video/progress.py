"""Progress bars. They show only on a terminal, and are cleared at the end."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

from facsfast.video.decoding import Frame, Video

Item = TypeVar("Item")


def counted(items: Iterable[Item], title: str, total: int, shown: bool) -> Iterator[Item]:
    yield from tqdm(items, title, total, leave=False, disable=None if shown else True)


def progress_bar(video: Video) -> Iterator[Frame]:
    yield from tqdm(
        video, video.path.name, video.expected_frames, leave=False, unit=" frames", disable=None
    )
