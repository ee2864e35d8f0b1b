"""Hidden Markov models with Gaussian-mixture emissions."""

import warnings
from collections.abc import Collection
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facsfast import _core, _hmm_initial

PARAMETER_GROUPS = ("start", "transitions", "weights", "means", "variances")

Doubles = NDArray[np.float64]


class UnvisitedStateWarning(UserWarning):
    """Training found no data for a state, and left it as it was."""


class GaussianMixtureHMM:
    """An immutable HMM whose states emit mixtures of diagonal Gaussians, in float64.

    Observations `X` are (frames, features). `lengths` cuts them into independent sequences.
    Logarithms are natural. See Bartlett et al. 2001, sections 7.1 and 7.2.

    Parameters
    ----------
    start : (states,)
    transitions : (states, states)
        From the row's state to the column's.
    weights : (states, mixtures)
    means, variances : (states, mixtures, features)

    Examples
    --------
    >>> X = [[0.1], [-0.1], [0.0], [5.1], [4.9]]
    >>> model = GaussianMixtureHMM.from_data(X, states=2, topology="left-to-right").fit(X)
    >>> model.viterbi(X)[1].tolist()
    [0, 0, 0, 1, 1]
    >>> model.filter().step([0.05]).round(3).tolist()
    [1.0, 0.0]
    """

    def __init__(
        self,
        start: ArrayLike,
        transitions: ArrayLike,
        weights: ArrayLike,
        means: ArrayLike,
        variances: ArrayLike,
    ) -> None:
        self._native = _core.Hmm(start, transitions, weights, means, variances)
        self._history: tuple[float, ...] = ()

    @classmethod
    def from_data(
        cls,
        X: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        states: int,
        mixtures: int = 1,
        topology: Literal["ergodic", "left-to-right"] = "ergodic",
        seed: int = 0,
    ) -> Self:
        """A starting point for `fit`; the same seed gives the same one.

        ``ergodic`` takes its states from k-means and allows every transition. ``left-to-right``
        cuts each sequence into equal parts, starts in state 0, and only stays or moves on by one.
        """
        return cls(*_hmm_initial.parameters(X, lengths, states, mixtures, topology, seed))

    @property
    def start(self) -> Doubles:
        return self._native.start()

    @property
    def transitions(self) -> Doubles:
        return self._native.transitions()

    @property
    def weights(self) -> Doubles:
        return self._native.weights()

    @property
    def means(self) -> Doubles:
        return self._native.means()

    @property
    def variances(self) -> Doubles:
        return self._native.variances()

    @property
    def history(self) -> tuple[float, ...]:
        """Log-likelihoods in the `fit` that made this model: at its start, and after each step."""
        return self._history

    def score(self, X: ArrayLike, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all the sequences."""
        return self._native.score(X, lengths)

    def score_sequences(
        self, X: ArrayLike, lengths: ArrayLike | None = None, out: Doubles | None = None
    ) -> Doubles:
        """The log-likelihood of each sequence, (sequences,)."""
        return self._native.score_sequences(X, lengths, out)

    def posteriors(
        self, X: ArrayLike, lengths: ArrayLike | None = None, out: Doubles | None = None
    ) -> Doubles:
        """Each state's probability given the frame's whole sequence, (frames, states)."""
        return self._native.posteriors(X, lengths, out)[1]

    def viterbi(
        self, X: ArrayLike, lengths: ArrayLike | None = None, out: NDArray[np.int64] | None = None
    ) -> tuple[float, NDArray[np.int64]]:
        """log p(path, X) and the likeliest path, (frames,)."""
        return self._native.viterbi(X, lengths, out)

    def fit(
        self,
        X: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        iterations: int = 100,
        tolerance: float | None = 1e-4,
        update: Collection[str] = PARAMETER_GROUPS,
        variance_floor: ArrayLike | None = None,
    ) -> Self:
        """A new model, trained from this one by Baum-Welch, with its `history`.

        Zeros stay zero. A state with no data stays as it was, with an `UnvisitedStateWarning`.

        Parameters
        ----------
        iterations
            The most steps to take.
        tolerance
            Stop once a step changes the log-likelihood by less than this per frame. With None,
            take every step.
        update
            Which of ``start``, ``transitions``, ``weights``, ``means`` and ``variances`` change.
        variance_floor : scalar or (features,)
            The least variance that a step gives. By default 1e-6 of the feature's variance in `X`,
            or 1e-6 for a constant feature.
        """
        if iterations < 1:
            raise ValueError("iterations must be at least 1")
        if tolerance is not None and not tolerance >= 0:
            raise ValueError("tolerance must be None or at least 0")
        if not set(update) <= set(PARAMETER_GROUPS):
            raise ValueError(f"update must be a collection of names from {PARAMETER_GROUPS}")
        frames = _hmm_initial.checked_frames(X)
        lengths = _hmm_initial.checked_lengths(lengths, len(frames))
        if variance_floor is None:
            variance_floor = _hmm_initial.RELATIVE_FLOOR * _hmm_initial.feature_variances(frames)
        elif np.ndim(variance_floor) == 0:
            variance_floor = np.full(frames.shape[1], variance_floor)
        chosen = [group in update for group in PARAMETER_GROUPS]
        least_change = (tolerance or 0) * len(frames)

        native, history = self._native, list[float]()
        for _ in range(iterations):
            following, score, unvisited = native.reestimate(
                frames, lengths, variance_floor, *chosen
            )
            history.append(score)
            if len(history) > 1 and abs(score - history[-2]) < least_change:
                break
            native = following
        else:
            history.append(native.score(frames, lengths))
        if unvisited:
            message = f"states {unvisited} have no data, and keep their parameters"
            warnings.warn(message, UnvisitedStateWarning, stacklevel=2)
        model = object.__new__(type(self))
        model._native, model._history = native, tuple(history)
        return model

    def filter(self) -> HmmFilter:
        """A new streaming filter, before its first frame."""
        return HmmFilter(self)

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = tuple(getattr(self, group) for group in PARAMETER_GROUPS)
        return type(self), arrays, {"_history": self._history}


class HmmFilter:
    """The forward pass of a `GaussianMixtureHMM`, one frame at a time."""

    def __init__(self, model: GaussianMixtureHMM) -> None:
        self._native = _core.HmmFilter(model._native)

    def step(
        self, observation: ArrayLike, fraction: float = 1.0, out: Doubles | None = None
    ) -> Doubles:
        """Take a frame, (features,), and return P(state | the frames so far), (states,).

        `fraction`, in (0, 1], is the frame's share of a model step, for video faster than the
        model's rate: the transitions into it are (1 - fraction) I + fraction A, and its emission
        log-likelihood is multiplied by `fraction`.
        """
        return self._native.step(observation, fraction, out)

    def smoothed(
        self, later_observations: ArrayLike, fractions: ArrayLike = 1.0, out: Doubles | None = None
    ) -> Doubles:
        """The last frame's state probabilities given (k, features) later frames too.

        `fractions` is a scalar or (k,). The filter does not advance.
        """
        return self._native.smoothed(later_observations, fractions, out)

    @property
    def log_likelihood(self) -> float:
        """Of the frames so far."""
        return self._native.log_likelihood()

    def reset(self) -> None:
        """Forget all frames."""
        self._native.reset()
