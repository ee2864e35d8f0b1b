"""A progress bar over a video's frames."""

from collections.abc import Iterator

from tqdm import tqdm

from facsfast.video.decoding import Frame, Video


def progress_bar(video: Video) -> Iterator[Frame]:
    """The video's frames. The bar shows only on a terminal, and is cleared at the end."""
    yield from tqdm(
        video, video.path.name, video.expected_frames, leave=False, unit=" frames", disable=None
    )
