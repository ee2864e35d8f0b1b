"""An SVM for each pair of classes, on the peak frames (sections 5.3 and 7.2)."""

from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from facsfast import _core
from facsfast.learning.folds import inner_folds
from facsfast.learning.machines import choose_cost, fit_machines
from facsfast.methods.spaces import Floats, Space


class FoldKernel:
    """A kernel that is centred and scaled on the training rows alone.

    With s their mean squared distance from their mean, p the product of two centred vectors over s,
    and d their distance, it is p, (1 + p)^3 / 8, exp(-d^2 / s) or 1 / (1 + d^2 / 2s).
    """

    def __init__(self, space: Space, name: str, training: NDArray[np.bool_]) -> None:
        self._space, self._name = space, name
        self._shares = (training / training.sum()).astype(np.float32)
        self._with_mean = space.gram @ self._shares
        self._mean_square = self._with_mean @ self._shares
        self._scale = max(float(space.gram.diagonal() @ self._shares - self._mean_square), 1e-20)
        self.peaks = self._values(space.gram, space.gram.diagonal())

    @cached_property
    def frames(self) -> Floats:
        return self._values(*self._space.frame_products)

    def _values(self, products: Floats, squares: Floats) -> Floats:
        if self._name in ("linear", "polynomial"):
            own = products @ self._shares - self._mean_square
            centred = (products - own[:, None] - self._with_mean) / self._scale
            return np.asarray(centred if self._name == "linear" else (1 + centred) ** 3 / 8)
        distances = (squares[:, None] + self._space.gram.diagonal() - 2 * products).clip(0)
        distances /= self._scale
        return np.asarray(np.exp(-distances) if self._name == "gaussian" else 2 / (2 + distances))


class PairwiseSvms:
    """`classes` counts from 0 to `count`, and is -1 in every row that must not be learnt from."""

    def __init__(
        self, kernel: FoldKernel, classes: NDArray[np.intp], count: int, subjects: NDArray[np.intp]
    ) -> None:
        self._kernel, self._count = kernel, count
        first, second = np.array(list(combinations(range(count), 2))).T
        labels = np.select([classes[:, None] == first, classes[:, None] == second], [1, 0], np.nan)
        self._folds = inner_folds(subjects, classes >= 0)
        self.cost, self._blind = choose_cost(kernel.peaks, labels, self._folds)
        self._whole = fit_machines(kernel.peaks, labels, [classes >= 0], self.cost)

    def scores(self) -> Floats:
        """(rows, classes): the margin for two classes; for more, votes, and margins for ties."""
        margins = self._whole.margins(0, self._kernel.peaks)
        if self._count == 2:
            return np.hstack([margins / 2, -margins / 2])
        return _core.score_classes(margins, self._count)

    def trajectories(self, lengths: NDArray[np.intp]) -> Floats:
        """(frames, pairs) of margins, each from SVMs that never saw the frame's subject (7.1)."""
        margins = self._whole.margins(0, self._kernel.frames)
        if self._folds.max() > 0:
            folds = self._folds.repeat(lengths)
            for fold in range(folds.max() + 1):
                own = folds == fold
                margins[own] = self._blind.margins(fold, self._kernel.frames[own])
        return margins
