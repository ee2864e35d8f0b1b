"""Nearest-neighbour classification of the peak frames (section 2)."""

import numpy as np
from numpy.typing import NDArray

from facsfast.methods.spaces import Floats


def nearest_neighbour(gram: Floats, classes: NDArray[np.intp], count: int, cosine: bool) -> Floats:
    """(rows, count): minus the distance to the nearest row of each class.

    Rows of class -1 are nobody's neighbour. With `cosine`, vectors are first scaled to length 1.
    """
    if cosine:
        lengths = np.sqrt(gram.diagonal()).clip(1e-12)
        gram = gram / lengths / lengths[:, None]
    distances = np.sqrt((gram.diagonal()[:, None] + gram.diagonal() - 2 * gram).clip(0))
    beyond = 2 * distances[np.ix_(classes >= 0, classes >= 0)].max() + 1
    nearest = [
        distances[:, classes == k].min(axis=1) if k in classes else distances.max(axis=1) + beyond
        for k in range(count)
    ]
    return -np.column_stack(nearest)
