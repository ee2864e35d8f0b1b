"""The check of an array argument, for the calls that use it before the core does."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def real_array(value: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length") from None
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of real numbers")
    return array
