"""What light, lens, sensor and codec do to a picture."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from facsfast.synthesis.chart import Floats
from facsfast.synthesis.portrait import GRID, SIDE, enlarge
from facsfast.warp import remap


@dataclass(frozen=True)
class Filming:
    light: Floats
    """(1, SIDE, SIDE) factor on brightness."""
    gamma: float
    side: int
    """Of the result, in pixels."""
    blur: float
    noise: float
    quality: int

    @classmethod
    def random(cls, rng: np.random.Generator) -> Filming:
        xs, ys = GRID / SIDE
        patches = remap(rng.normal(0, rng.uniform(0, 0.25), (9, 9)), 8 * xs, 8 * ys)
        sideways = rng.normal(0, 0.25) * np.tanh((xs - rng.normal(0.5, 0.05)) * rng.uniform(3, 20))
        light = np.exp(
            patches + sideways + rng.normal(0, 0.4) * (ys - 0.5) + rng.normal(-0.1, 0.15)
        )
        return cls(
            enlarge(light[None]),
            np.exp(rng.normal(0, 0.25)),
            int(SIDE * rng.uniform(0.38, 1)),
            max(0, rng.uniform(-0.8, 1.2)),
            rng.uniform(0, 4),
            int(rng.integers(35, 96)),
        )

    def apply(self, pixels: Floats, rng: np.random.Generator) -> NDArray[np.uint8]:
        """From a portrait's planes to (side, side, 3)."""
        lit = (pixels * self.light).clip(1e-4, 1) ** np.float32(self.gamma)
        image = Image.fromarray(to_bytes(lit)).resize((self.side, self.side))
        sensed = np.asarray(image.filter(ImageFilter.GaussianBlur(self.blur)), np.float32)
        sensed += self.noise * rng.standard_normal((self.side, self.side, 1), np.float32)
        file = io.BytesIO()
        Image.fromarray(sensed.clip(0, 255).astype(np.uint8)).save(
            file, "JPEG", quality=self.quality
        )
        return np.asarray(Image.open(file))


def to_bytes(pixels: Floats) -> NDArray[np.uint8]:
    """From planes in 0-1 to (rows, columns, 3)."""
    return np.ascontiguousarray((pixels * 255 + 0.5).astype(np.uint8).transpose(1, 2, 0))
