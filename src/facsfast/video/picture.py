"""A frame as the planes that its decoder made, so that only the face is ever converted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core
from facsfast._arrays import pixels_of

Plane = NDArray[Any]

LARGEST_FRAME_PIXELS = 8192 * 8192

_RGB_MIX = (np.eye(3, 4) / 255).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Picture:
    """An upright frame."""

    image: Plane
    """What the core measures: the luma plane, or the grey or RGB picture."""
    planes: tuple[Plane, Plane, Plane]
    mix: NDArray[np.float32]
    """(3, 4): from the planes' values and 1 to red, green and blue in 0-1."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]

    def crop(self, affine: NDArray[np.float64], side: int) -> NDArray[np.float32]:
        """(side, side, 3) RGB in 0-1; `affine` maps its pixels to the picture's."""
        return _core.ColourCropper(side).crop(self.planes, affine, self.mix, None)

    @classmethod
    def from_array(cls, rgb: ArrayLike, name: str = "rgb") -> Picture:
        """Wraps RGB, RGBA or grey: uint8, uint16, or floats in 0-1 or 0-255."""
        image = pixels_of(rgb)
        if image.dtype.kind not in "uif":
            raise TypeError(f"{name} must be an array of pixel values, not {type(rgb).__name__}")
        if image.ndim == 3 and image.shape[2] == 1:
            image = image[..., 0]
        if image.size == 0 or image.ndim < 2 or image.shape[2:] not in ((), (3,), (4,)):
            raise ValueError(
                f"{name} must have shape (rows, columns) or (rows, columns, 3), not {image.shape}"
            )
        mix = _RGB_MIX
        if image.dtype != np.uint8:
            mix = (np.eye(3, 4) / _white_level(image, name)).astype(np.float32)
            image = image.astype(np.float32, copy=False)
        if image.ndim == 2:
            return cls(image, (image, image, image), mix)
        return cls(image, (image[..., 0], image[..., 1], image[..., 2]), mix)


def _white_level(image: Plane, name: str) -> int:
    low, high = image.min(), image.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError(f"{name} contains NaN or infinity")
    # Twice the nominal white allows for the overshoot of filtering.
    white = next((level for level in (1, 255, 1023, 4095) if high <= 2 * level), 65535)
    if -white / 4 <= low and high <= 2 * white:
        return white
    raise ValueError(f"{name} must lie in 0-1, 0-255 or 0-65535, not {low:g} to {high:g}")


def yuv_mix(red: float, blue: float, full_range: bool) -> NDArray[np.float32]:
    """`Picture.mix` for 8-bit YUV whose luma takes these shares of red and blue."""
    green = 1 - red - blue
    from_v, from_u = 2 * (1 - red), 2 * (1 - blue)
    matrix = np.array(
        [[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]]
    ) / ([255, 255, 255] if full_range else [219, 224, 224])
    black = [0 if full_range else 16, 128, 128]
    return np.column_stack([matrix, -matrix @ black]).astype(np.float32)
