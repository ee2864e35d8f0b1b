"""Intervals over subjects: a figure is worked out again for many draws of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facsfast.learning.folds import deal
from facsfast.learning.machines import wins

Draws = NDArray[np.float64]
"""A figure for the subjects as they are, and then for each draw. NaN where it is undefined."""

_DRAWS = 2000
_LEAST_SUBJECTS = 5  # fewer give intervals that are far too narrow, so they get none
_MOST_GROUPS = 500  # more subjects than this are drawn in groups


class Bootstrap:
    def __init__(self, subjects: NDArray[np.intp]) -> None:
        """`subjects` has one for each row."""
        self._groups = deal(subjects, _MOST_GROUPS)
        self._count = count = int(self._groups.max()) + 1
        drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _DRAWS)
        self._weights = np.vstack([np.ones(count), drawn[: _DRAWS * (count >= _LEAST_SUBJECTS)]])

    def total(self, values: NDArray[Any]) -> Draws:
        return np.asarray(self._weights @ np.bincount(self._groups, values, self._count))

    def mean(self, values: NDArray[Any], counted: NDArray[Any] | None = None) -> Draws:
        counted = np.ones(len(values), bool) if counted is None else counted
        return ratio(self.total(np.where(counted, values, 0)), self.total(counted))

    def auc(self, scores: NDArray[Any], truth: NDArray[Any]) -> Draws:
        """Of all rows together, not a mean over subjects."""
        positive, negative = truth == 1, truth == 0
        above, owners = scores[positive], self._groups[positive]
        below, others = scores[negative], self._groups[negative]
        pairs = [
            np.bincount(owners, wins(above, below[others == group]), self._count)
            for group in range(self._count)
        ]
        won = ((self._weights @ np.array(pairs)) * self._weights).sum(axis=1)
        return ratio(won, self.total(positive) * self.total(negative))

    def correlation(self, x: NDArray[Any], y: NDArray[Any], counted: NDArray[np.bool_]) -> Draws:
        """Pearson's."""
        x, y = x.astype(float), y.astype(float)
        mx, my, xx, yy, xy = (self.mean(v, counted) for v in (x, y, x * x, y * y, x * y))
        spreads = np.array([xx - mx * mx, yy - my * my])
        spreads[spreads < 1e-10] = 0
        return ratio(xy - mx * my, np.sqrt(spreads.prod(axis=0)))


def ratio(top: Draws, bottom: Draws) -> Draws:
    quotients = np.full(np.shape(top), np.nan)
    np.divide(top, bottom, out=quotients, where=bottom > 0)
    return quotients


def value_of(draws: Draws) -> float | None:
    return None if np.isnan(draws[0]) else float(draws[0])


def interval_of(draws: Draws) -> list[float] | None:
    """The middle 95%."""
    defined = draws[1:][~np.isnan(draws[1:])]
    if np.isnan(draws[0]) or not len(defined):
        return None
    return list(np.quantile(defined, [0.025, 0.975]).tolist())
