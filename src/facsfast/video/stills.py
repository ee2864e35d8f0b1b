"""A picture file, as a viewer would show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from facsfast.video.picture import LARGEST_FRAME_PIXELS, Picture

# Pillow would hand some others to outside programs.
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Reads the header. Damage, found then or within the block, raises `ValueError`."""
    with path.open("rb") as file:
        try:
            with Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > LARGEST_FRAME_PIXELS:
                    raise Image.DecompressionBombError
                yield image
        except Image.DecompressionBombError:
            raise ValueError(f"{path}: it is larger than 8192 x 8192 pixels") from None
        except OSError, SyntaxError:
            raise ValueError(f"{path}: not a picture, or damaged") from None


def read_picture(path: Path) -> Picture:
    with open_picture(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return Picture.from_array(cast(ArrayLike, image), str(path))
