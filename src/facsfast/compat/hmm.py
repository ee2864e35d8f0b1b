"""hmmlearn's `GaussianHMM` and `GMMHMM` on facsfast's core."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from hmmlearn import hmm as upstream
from hmmlearn._utils import distribute_covar_matrix_to_match_covariance_type
from hmmlearn.base import BaseHMM
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from facsfast.compat._hmm_inputs import MATRIX_TYPES, Array
from facsfast.compat._hmm_quick_steps import quick_steps
from facsfast.compat._hmm_training import Moments, NativeTraining
from facsfast.compat._k_means import k_means, skip_k_means

__all__ = ["GMMHMM", "GaussianHMM"]


class GaussianHMM(NativeTraining, upstream.GaussianHMM):
    """An HMM with Gaussian emissions, with the interface of `hmmlearn.hmm.GaussianHMM`.

    Examples
    --------
    >>> X = [[0.1], [-0.1], [0.0], [5.1], [4.9], [5.0], [0.2], [4.8]]
    >>> model = GaussianHMM(2, random_state=0).fit(X)
    >>> np.sort(model.means_, axis=None).round(2).tolist()
    [0.05, 4.95]
    """

    _PARAMETERS = ("startprob_", "transmat_", "means_", "_covars_")

    def _init(self, X: Array, lengths: ArrayLike | None = None) -> None:
        BaseHMM._init(self, X, lengths)
        if self._needs_init("m", "means_"):
            self.means_ = k_means(X, self.n_components, self.random_state)[0]
        if self._needs_init("c", "covars_"):
            self.covars_ = distribute_covar_matrix_to_match_covariance_type(
                self._initial_covariance(X), self.covariance_type, self.n_components
            )

    def _covariance(self, state: int, component: int) -> Array:
        if self.covariance_type == "diag":
            return np.diag(self._covars_[state])
        if self.covariance_type == "spherical":
            return np.asarray(np.eye(self.n_features) * np.ravel(self._covars_)[state])
        return np.asarray(self._covars_ if self.covariance_type == "tied" else self._covars_[state])

    def _quick_steps(self, X: Array, lengths: Array | None) -> Iterator[float]:
        return quick_steps(self, X, lengths)

    def _add_moments(self, stats: dict[str, Any], moments: Moments) -> None:
        counts, offsets, squares = (values[:, 0] for values in moments)
        means, matrices = self.means_, self.covariance_type in MATRIX_TYPES
        sums = offsets + counts[:, None] * means
        # With fixed means hmmlearn leaves these at zero, and then divides matrices by that.
        if self._needs_sufficient_statistics_for_mean() or (matrices and "c" in self.params):
            stats["post"] += counts
            stats["obs"] += sums
        if not self._needs_sufficient_statistics_for_covars():
            return
        if matrices:
            stats["obs*obs.T"] += squares + offsets[..., None] * means[:, None]
            stats["obs*obs.T"] += means[..., None] * sums[:, None]
        else:
            stats["obs**2"] += squares + (offsets + sums) * means

    def _counts(self, stats: dict[str, Any]) -> Array:
        if moments := getattr(stats, "moments", None):
            return np.asarray(moments.counts[:, 0])
        return np.asarray(stats["post"] if np.any(stats["post"]) else np.ones(self.n_components))

    def _maximise_covariances(self, stats: dict[str, Any], old_means: Array) -> None:
        moments = getattr(stats, "moments", None)
        if moments is None or not stats["post"].any():
            super()._maximise_covariances(stats, old_means)
            return
        # With each state's old mean as its origin, an offset in the data cancels nothing.
        squares = moments.squares[:, 0]
        centred = stats | {"obs": moments.offsets[:, 0], "obs**2": squares, "obs*obs.T": squares}
        with self._temporarily(
            means_=self.means_ - old_means,
            means_prior=self.means_prior - old_means.astype(np.float64),
        ):
            super()._maximise_covariances(centred, old_means)


class GMMHMM(NativeTraining, upstream.GMMHMM):
    """An HMM with Gaussian-mixture emissions, with the interface of `hmmlearn.hmm.GMMHMM`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 2))
    >>> GMMHMM(2, n_mix=2, random_state=0).fit(X, [20, 40]).predict_proba(X).shape
    (60, 2)
    """

    _PARAMETERS = ("startprob_", "transmat_", "means_", "covars_", "weights_")

    def _init(self, X: Array, lengths: ArrayLike | None = None) -> None:
        BaseHMM._init(self, X, None)
        self._init_covar_priors()
        self._fix_priors_shape()
        shape = (self.n_components, self.n_mix)
        if self._needs_init("w", "weights_"):
            self.weights_ = np.full(shape, 1 / self.n_mix)
        if self._needs_init("m", "means_"):
            self.means_ = self._initial_means(X)
        else:
            skip_k_means(X, self.n_components, self.random_state)
            for _ in range(self.n_components if len(X) >= self.n_mix else 0):
                skip_k_means(X, self.n_mix, self.random_state)
        if self._needs_init("c", "covars_"):
            matrix = self._initial_covariance(X)
            forms = {"diag": matrix.diagonal(), "spherical": matrix.mean()}
            each = forms.get(self.covariance_type, matrix)
            owners = shape[:1] if self.covariance_type == "tied" else shape
            self.covars_ = np.broadcast_to(each, owners + each.shape).copy()

    def _initial_means(self, X: Array) -> Array:
        """Clusters within clusters; random points for a state with too few frames."""
        centres, labels = k_means(X, self.n_components, self.random_state)
        generator, means = None, []
        for state in range(self.n_components):
            own = X[labels == state]
            if len(own) >= self.n_mix:
                means.append(k_means(own, self.n_mix, self.random_state)[0])
                continue
            generator = generator or check_random_state(self.random_state)
            spread = self._initial_covariance(X)
            means.append(generator.multivariate_normal(centres.mean(axis=0), spread, self.n_mix))
        return np.stack(means)

    def _covariance(self, state: int, component: int) -> Array:
        if self.covariance_type == "tied":
            return np.asarray(self.covars_[state])
        own = self.covars_[state, component]
        return np.asarray(own if self.covariance_type == "full" else np.eye(self.n_features) * own)

    def _add_moments(self, stats: dict[str, Any], moments: Moments) -> None:
        counts, offsets, squares = moments
        stats["post_mix_sum"] += counts
        stats["post_sum"] += counts.sum(axis=1)
        if "m" in self.params:
            stats["m_n"] = stats["m_n"] + offsets + counts[..., None] * self.means_
        if "c" in self.params:
            shared_axes = {"spherical": (2,), "tied": (1,)}.get(self.covariance_type, ())
            stats["c_n"] = stats["c_n"] + squares.sum(axis=shared_axes)

    def _counts(self, stats: dict[str, Any]) -> Array:
        return np.asarray(stats["post_mix_sum"])
