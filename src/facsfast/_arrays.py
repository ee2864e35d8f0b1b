"""Array arguments, for the calls that use it before the core does."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_INDIRECT_MODES = ("1", "P", "PA", "LA", "CMYK", "YCbCr", "HSV", "LAB")


def pixels_of(picture: Any) -> NDArray[Any]:  # noqa: ANN401
    """A Pillow image's own values may be palette indices, or inks."""
    indirect = getattr(picture, "mode", None) in _INDIRECT_MODES
    return np.asarray(picture.convert("RGB") if indirect else picture)


def real_array(value: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length") from None
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of real numbers")
    return array
