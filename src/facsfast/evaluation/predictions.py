"""What a method said about each row, having learnt from other people."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Predictions:
    scores: NDArray[np.float64]
    """(rows, units); higher is more evidence."""
    present: NDArray[np.bool_]
    events: NDArray[np.float64] | None = None
    """(subjects, units, 3): events found, missed and made up, if there is video to follow."""
    choices: list[dict[str, Any]] = field(default_factory=list)
    """What was chosen inside the folds."""
    flagged: NDArray[np.bool_] | None = None
    """What the product marks as present. Of classes, that may be several or none."""


def highest(scores: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Flags one class in each row."""
    return np.asarray(scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1]))
