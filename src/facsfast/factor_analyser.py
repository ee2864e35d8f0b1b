"""Fills in hidden values from the visible ones (Bartlett et al. 2001, section 9.8)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core

_ROUNDS = 20
_LEAST_NOISE = 1e-3  # of the mean variance


class FactorAnalyser:
    """``x = mean + loadings @ z + noise``: the linear form of a product of experts.

    Parameters
    ----------
    mean, variances : (values,)
        `variances` are those of the noise.
    loadings : (values, factors)

    Examples
    --------
    >>> twins = FactorAnalyser([0, 0], [[1], [1]], [0.01, 0.01])
    >>> twins.complete([2, np.nan], hidden=[False, True]).round(1)
    array([2., 2.], dtype=float32)
    """

    def __init__(self, mean: ArrayLike, loadings: ArrayLike, variances: ArrayLike) -> None:
        self._core = _core.FactorAnalyser(mean, loadings, variances)
        self.mean, self.loadings, self.variances = (
            np.array(each, np.float32) for each in (mean, loadings, variances)
        )

    @classmethod
    def fit(cls, samples: ArrayLike, factors: int, seed: int = 0) -> Self:
        """By expectation-maximisation, from complete (n, values) samples."""
        data = np.asarray(samples, np.float32)
        if data.ndim != 2 or not 0 < factors < min(data.shape):
            raise ValueError(f"samples must be (n, values), each above factors, not {data.shape}")
        mean, spread = data.mean(axis=0), data.var(axis=0, dtype=float)
        if not 0 < spread.sum() < np.inf:
            raise ValueError("samples must be finite, and must vary")
        data, floor = data - mean, _LEAST_NOISE * spread.mean()
        start = np.random.default_rng(seed).standard_normal((len(data), factors), np.float32)
        loadings, variances = data.T @ start / np.sqrt(len(data) * factors), spread + floor
        for _ in range(_ROUNDS):
            weighted = loadings / variances[:, None]
            doubt = np.linalg.inv(np.eye(factors) + loadings.T @ weighted)
            means = data @ (weighted @ doubt).astype(np.float32)
            cross = data.T @ means / len(data)
            moments = doubt + means.T.astype(float) @ means / len(data)
            loadings = cross @ np.linalg.inv(moments)
            variances = np.maximum(spread - (loadings * cross).sum(axis=1), floor)
            # Rescaling the factors to unit variance (PX-EM) saves hundreds of rounds.
            loadings = loadings @ np.linalg.cholesky(moments)
        return cls(mean, loadings, variances)

    def complete(self, values: ArrayLike, hidden: ArrayLike) -> NDArray[np.float32]:
        """A copy of (values,) or (n, values), with each hidden one at its posterior mean."""
        flags = np.atleast_2d(np.asarray(hidden) != 0)
        return self._core.complete(np.atleast_2d(values), flags).reshape(np.shape(values))

    def __reduce__(self) -> tuple[type[FactorAnalyser], tuple[object, ...]]:
        return type(self), (self.mean, self.loadings, self.variances)
