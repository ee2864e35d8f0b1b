"""Scoring, decoding and sampling on the core, for both of hmmlearn's Gaussian classes."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from hmmlearn.base import DECODER_ALGORITHMS, BaseHMM
from hmmlearn.hmm import GMMHMM, GaussianHMM
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from facsfast import _core
from facsfast.compat import _hmm_cache, _hmm_sampling
from facsfast.compat._hmm_inputs import Array, as_frames, as_lengths, require_features
from facsfast.compat._k_means import Seed

IMPLEMENTATIONS = ("log", "scaling")

# The methods of hmmlearn's that each native call stands for.
_DENSITY_HOOKS = (
    "_compute_log_likelihood",
    "_compute_likelihood",
    "_compute_log_weighted_gaussian_densities",
)
POSTERIOR_HOOKS = (*_DENSITY_HOOKS, "_compute_posteriors_log", "_compute_posteriors_scaling")
_SCORE_HOOKS = (*POSTERIOR_HOOKS, "_score_log", "_score_scaling")
_DECODE_HOOKS = {
    "viterbi": (*_DENSITY_HOOKS, "_decode_viterbi"),
    "map": (*_SCORE_HOOKS, "_decode_map", "score_samples", "_score"),
}

# What hmmlearn's _check() reads, besides the parameters.
_SETTINGS = (
    *("n_components", "n_mix", "n_features", "covariance_type", "weights_prior"),
    *("means_prior", "means_weight", "covars_prior", "covars_weight"),
)


class NativeInference(BaseHMM):
    """Comes before one of hmmlearn's classes among the bases."""

    # Start, transitions, means, covariances, and weights if there are any.
    _PARAMETERS: ClassVar[tuple[str, ...]]
    _ORIGINALS: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls, "_ORIGINALS") and issubclass(cls, GaussianHMM | GMMHMM):
            cls._ORIGINALS = {name: getattr(cls, name, None) for name in dir(cls)}

    def _score(
        self, X: ArrayLike, lengths: ArrayLike | None = None, *, compute_posteriors: bool
    ) -> tuple[float, Array]:
        def run(core: _core.Hmm, frames: Array, sizes: Array | None) -> tuple[float, Array]:
            if compute_posteriors:
                return core.posteriors(frames, sizes, None)
            return core.score(frames, sizes), np.empty((0, self.n_components))

        if self.implementation in IMPLEMENTATIONS and not self._overrides(*_SCORE_HOOKS):
            prepared = self._prepared()
            X = as_frames(X)
            lengths = as_lengths(lengths, X)
            if result := self._attempt(run, prepared.core, X, lengths):
                return result
        return super()._score(X, lengths, compute_posteriors=compute_posteriors)  # type: ignore[no-any-return]

    def decode(
        self, X: ArrayLike, lengths: ArrayLike | None = None, algorithm: str | None = None
    ) -> tuple[float, Array]:
        """The likeliest states and their score, by "viterbi" or "map"; see hmmlearn."""
        chosen = algorithm or self.algorithm
        if chosen in DECODER_ALGORITHMS and not self._overrides(*_DECODE_HOOKS[chosen]):
            if chosen == "map":
                posteriors = self.score_samples(X, lengths)[1]
                states = posteriors.argmax(axis=1)
                return np.take_along_axis(posteriors, states[:, None], axis=1).sum(), states
            prepared = self._prepared()
            X = as_frames(X)
            lengths = as_lengths(lengths, X)
            if result := self._attempt(_viterbi, prepared.core, X, lengths):
                return result
        return super().decode(X, lengths, algorithm)  # type: ignore[no-any-return]

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> tuple[Array, Array]:
        """Random frames and their states, the same as hmmlearn's for the same `random_state`."""
        if not self._overrides("_generate_sample_from_state"):
            prepared = self._prepared()
            if prepared.core is not None:
                seed = self.random_state if random_state is None else random_state
                count, generator = operator.index(n_samples), check_random_state(seed)
                return _hmm_sampling.draw(prepared, self._covariance, count, generator, currstate)
        return super().sample(n_samples, random_state, currstate)  # type: ignore[no-any-return]

    def _covariance(self, state: int, component: int) -> Array:
        raise NotImplementedError

    def _overrides(self, *names: str) -> bool:
        """Whether a subclass or the instance has replaced any of these methods."""
        kind, own, originals = type(self), vars(self), self._ORIGINALS
        for name in names:
            if name in originals and (name in own or getattr(kind, name) is not originals[name]):
                return True
        return False

    def _parameters(self) -> dict[str, Array]:
        return {name: np.asarray(getattr(self, name)) for name in self._PARAMETERS}

    def _settings(self) -> list[Any]:
        return list(map(vars(self).get, _SETTINGS + self._PARAMETERS))

    def _prepared(self) -> _hmm_cache.Prepared:
        """Runs hmmlearn's checks, unless nothing has changed since they last passed."""
        known = _hmm_cache.recall(self)
        if known is None or self._overrides("_check", "_check_sum_1") or not self._is(known):
            check_is_fitted(self, "startprob_")
            self._check()
            if known is None or not self._is(known):
                known = _hmm_cache.Prepared(
                    self._settings(), self._parameters(), self.covariance_type
                )
                _hmm_cache.remember(self, known)
        return known

    def _is(self, prepared: _hmm_cache.Prepared) -> bool:
        try:
            return prepared.describes(self._settings(), self._parameters())
        except AttributeError, ValueError:  # deleted or ragged, which the checks will report
            return False

    def _attempt[Result](
        self,
        run: Callable[[_core.Hmm, Array, Array | None], Result],
        core: _core.Hmm | None,
        X: Array,
        lengths: Array | None,
    ) -> Result | None:
        """The result of `run`, or None if the model or the frames are out of the core's range."""
        require_features(X, np.asarray(self.means_))
        if core is not None:
            try:
                return run(core, X, lengths)
            except ValueError, TypeError:
                pass
        check_array(X)
        return None


def _viterbi(core: _core.Hmm, X: Array, lengths: Array | None) -> tuple[float, Array]:
    return core.viterbi(X, lengths, None)
