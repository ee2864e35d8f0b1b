"""Many SVMs from one kernel matrix: every fold, output and cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast import _core
from facsfast._svm_route import PRECOMPUTED

Floats = NDArray[np.floating[Any]]

# For a kernel whose diagonal averages 1.
COSTS = (4.5, 1.5, 0.5, 0.15)
LEAST_GAIN = 0.001  # in mean AUC; less is noise, which would give each fold another scale

_SETTINGS = _core.SvmSolverSettings(1e-3, 10_000_000, True, 200 << 20, 0)


@dataclass(frozen=True)
class Machines:
    coefficients: NDArray[np.float32]
    """(sets, outputs, samples)."""
    intercepts: NDArray[np.float64]
    """(sets, outputs)."""

    def margins(self, index: int, kernel_rows: Floats) -> Floats:
        """(rows, outputs), by one set, from kernel values (rows, samples)."""
        return np.asarray(kernel_rows @ self.coefficients[index].T + self.intercepts[index])


def fit_machines(
    kernel: Floats, labels: Floats, sets: Sequence[NDArray[np.bool_]], cost: float
) -> Machines:
    """A machine for each set of samples and each column of `labels`: 1, 0, or NaN for unknown.

    One that sees a single class gives that class's margin, 1 or -1, everywhere.
    """
    coefficients = np.zeros((len(sets), *labels.T.shape), np.float32)
    intercepts = np.zeros(coefficients.shape[:2])
    problems, places = [], []
    for output, column in enumerate(labels.T):
        known, costs = ~np.isnan(column), np.where(column == 1, cost, -cost)
        for index, chosen in enumerate(sets):
            members = np.flatnonzero(chosen & known)
            positives = np.count_nonzero(column[members])
            if 0 < positives < len(members):
                problems.append((members, costs[members], members[:0]))
                places.append((index, output, members))
            else:
                intercepts[index, output] = 1 if positives else -1
    solutions = _core.solve_svms(PRECOMPUTED, kernel, problems, _SETTINGS) if problems else []
    for (index, output, members), solution in zip(places, solutions, strict=True):
        coefficients[index, output, members], intercepts[index, output] = solution[:2]
    return Machines(coefficients, intercepts)


def choose_cost(kernel: Floats, labels: Floats, folds: NDArray[np.intp]) -> tuple[float, Machines]:
    """Lowers the cost while the held-out margins' mean AUC gains. Returns it with its machines.

    Machine k learns from every fold but k. Samples of fold -1 take no part.
    """
    used = folds >= 0
    sets = [used & (folds != fold) for fold in range(folds.max() + 1)]
    best: tuple[float, float, Machines] | None = None
    for cost in COSTS:
        machines = fit_machines(kernel, labels, sets, cost)
        margins = np.zeros(labels.shape)
        for fold in range(len(sets)):
            margins[folds == fold] = machines.margins(fold, kernel[folds == fold])
        merit = sum(map(auc, margins[used].T, labels[used].T, strict=True)) / labels.shape[1]
        if best is not None and merit < best[0] + LEAST_GAIN:
            break
        best = merit, cost, machines
    assert best is not None
    return best[1:]


def wins(positives: Floats, negatives: Floats) -> NDArray[np.float64]:
    """How many of the negatives each positive lies above. A tie counts as half."""
    ordered = np.sort(negatives)
    return (ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")) / 2


def auc(margins: Floats, labels: Floats) -> float:
    positives, negatives = margins[labels == 1], margins[labels == 0]
    return float(wins(positives, negatives).sum() / max(len(positives) * len(negatives), 1))
