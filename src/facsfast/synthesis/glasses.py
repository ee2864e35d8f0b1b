"""Spectacles, drawn over a rendered face."""

from dataclasses import dataclass

import numpy as np

from facsfast.synthesis.chart import Floats, bump, ramp


@dataclass(frozen=True)
class Glasses:
    """Lengths are mm."""

    half_width: float = 25
    half_height: float = 16
    drop: float = 4
    """Of the lenses' centres, below the eyes."""
    squareness: float = 3
    rim: float = 1.2
    grey: float = 0.1
    glare: float = 0.1

    @classmethod
    def random(cls, rng: np.random.Generator) -> Glasses:
        *shape, grey, glare = rng.uniform([22, 12, 1, 2, 0.4, 0, -0.2], [27, 21, 8, 5, 2.2, 1, 0.3])
        return cls(*[*shape, 0.7 * grey**3, max(glare, 0)])

    def draw(self, pixels: Floats, x: Floats, y: Floats) -> None:
        """In place; `x` and `y` are each pixel's position from the bridge."""
        near = (abs(x) < 72) & (abs(y) < 32)
        x, y, seen = x[near], y[near] - self.drop, pixels[:, near]
        across, down = abs(abs(x) - 33) / self.half_width, abs(y) / self.half_height
        radius = (across**self.squareness + down**self.squareness) ** (1 / self.squareness)
        bar = abs(y + 0.45 * self.half_height) + 99 * (radius < 1)
        frame = ramp(self.rim + 0.5 - np.minimum(abs(radius - 1) * self.half_height, bar))
        glint = self.glare * bump(x % 66 + 0.6 * y, 40, 8) * bump(y, -5, 9)
        seen += (radius < 1) * (glint - 0.08 * seen)
        pixels[:, near] = seen + frame * (self.grey - seen)
