"""EM with the core's expectation step, and hmmlearn's maximisation step under guard."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from facsfast import _core
from facsfast.compat import _hmm_guards as guards
from facsfast.compat._hmm_inference import IMPLEMENTATIONS, POSTERIOR_HOOKS, NativeInference
from facsfast.compat._hmm_inputs import MATRIX_TYPES, Array, as_frames, as_lengths, core_model
from facsfast.hmm import UnvisitedStateWarning

_EXPECTATION_HOOKS = (
    *POSTERIOR_HOOKS,
    "_fit_log",
    "_fit_scaling",
    "_accumulate_sufficient_statistics",
    "_accumulate_sufficient_statistics_log",
    "_accumulate_sufficient_statistics_scaling",
)
_STEP_HOOKS = (
    *_EXPECTATION_HOOKS,
    *("_estep_begin", "_do_estep", "_do_mstep", "_compute_lower_bound"),
    *("_initialize_sufficient_statistics", "_needs_sufficient_statistics_for_mean"),
    "_needs_sufficient_statistics_for_covars",
)


class Moments(NamedTuple):
    """For each state and component, sums over frames about the mean that it had."""

    counts: Array
    offsets: Array
    squares: Array


class Statistics(dict[str, Any]):
    """hmmlearn's statistics, with the moments that they came from."""

    moments: Moments | None = None


class NativeTraining(NativeInference):
    """Comes before one of hmmlearn's classes among the bases."""

    means_: Array
    _floor: guards.VarianceFloor  # only during a fit

    def fit(self, X: ArrayLike, lengths: ArrayLike | None = None) -> Self:
        """Estimate the parameters by EM, from the same start as hmmlearn; see its ``fit``."""
        frames = np.ascontiguousarray(as_frames(X))
        if not np.isfinite(frames).all():
            check_array(frames)
        sizes = as_lengths(lengths, frames)
        if sizes is None:
            sizes = np.array([len(frames)])
        floor = self._floor = guards.VarianceFloor(self.min_covar, self.covariance_type, frames)
        try:
            self._init(frames, sizes)
            self._check()
            self.monitor_._reset()
            held, comparable = floor.held, True
            for _, score in zip(range(self.n_iter), self._steps(frames, sizes), strict=False):
                self.monitor_.report(score)
                if comparable and self.monitor_.converged:
                    break
                # A new floor lowers the next score, which is no sign of convergence.
                held, comparable = floor.held, not (floor.held & ~held).any()
            return self
        finally:
            self.__dict__.pop("_floor", None)

    def _steps(self, X: Array, lengths: Array | None) -> Iterator[float]:
        """Takes an EM step for each score that is asked for."""
        if self.implementation in IMPLEMENTATIONS and not self._overrides(*_STEP_HOOKS):
            yield from self._quick_steps(X, lengths)
        while True:
            stats, score = self._do_estep(X, lengths)
            bound = self._compute_lower_bound(score)
            self._do_mstep(stats)
            yield bound

    def _quick_steps(self, X: Array, lengths: Array | None) -> Iterator[float]:
        """As many of those steps as can be taken without hmmlearn's methods."""
        return iter(())

    def _do_estep(self, X: Array, lengths: ArrayLike | None) -> tuple[dict[str, Any], float]:
        if self.implementation not in IMPLEMENTATIONS or self._overrides(*_EXPECTATION_HOOKS):
            return super()._do_estep(X, lengths)  # type: ignore[no-any-return]
        stats = Statistics(self._initialize_sufficient_statistics())
        self._estep_begin()
        sizes = as_lengths(lengths, X)
        core = core_model(self._parameters(), self.covariance_type)
        expected = self._attempt(_core.Hmm.expect, core, X, sizes)
        if expected is None:
            return super()._do_estep(X, sizes)  # type: ignore[no-any-return]
        score, start, transitions, *moments, underflows = expected
        if underflows and self.implementation == "scaling":
            raise ValueError(
                "forward pass failed with underflow; consider using implementation='log' instead"
            )
        stats["nobs"] += 1 if sizes is None else len(sizes)
        if "s" in self.params:
            stats["start"] += start
        if "t" in self.params:
            stats["trans"] += transitions
        with np.errstate(under="ignore"):
            self._add_moments(stats, Moments(*moments))
        if not self._overrides("_do_estep", "_do_mstep", "_initialize_sufficient_statistics"):
            stats.moments = Moments(*moments)
        return stats, score

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        before, chosen = self._parameters(), "".join(self.params)
        counts = self._counts(stats)
        with np.errstate(all="ignore"):
            # Means are mended first, since a NaN among them would spoil a tied covariance.
            with self._temporarily(params=chosen.replace("c", "")):
                super()._do_mstep(stats)
            for code, name in (("s", "startprob_"), ("t", "transmat_"), ("w", "weights_")):
                if code in chosen and name in before:
                    setattr(self, name, guards.keep_empty_rows(getattr(self, name), before[name]))
            idle = (counts < guards.NO_COUNT) & (not np.any(self.means_weight))
            if "m" in chosen:
                idle = idle | ~np.isfinite(self.means_).all(axis=-1)
                self.means_ = guards.keep(self.means_, before["means_"], idle)
            if "c" in chosen:
                with self._temporarily(params="c"):
                    self._maximise_covariances(stats, before["means_"])
                idle = self._mend_covariances(before, counts, idle)
        if idle.any() and (states := np.flatnonzero(idle.reshape(len(idle), -1).all(axis=1))).size:
            message = f"states {states.tolist()} have no data, and keep their parameters"
            warnings.warn(message, UnvisitedStateWarning, stacklevel=4)

    def _mend_covariances(self, before: dict[str, Array], counts: Array, idle: Array) -> Array:
        """Returns the components that keep their mean and covariance for want of data."""
        name, kind = self._PARAMETERS[3], self.covariance_type
        new, matrices = getattr(self, name), kind in MATRIX_TYPES
        scalars = not matrices and new.ndim == counts.ndim
        new = new[..., None] if scalars else new
        owners = new.shape[: -2 if matrices else -1]

        def for_owner(marks: Array) -> Array:  # whether all who share a covariance are marked
            return np.asarray(marks.reshape(*owners, -1).all(axis=-1))

        if np.prod(owners) > counts.size:  # a prior of the wrong shape, which the next step reports
            return idle
        broken = ~for_owner(np.isfinite(new))
        new = guards.keep(new, before[name], broken | for_owner(idle))
        floor = getattr(self, "_floor", None) or guards.VarianceFloor(self.min_covar, kind)
        collapsed = floor.collapsed(new, self.means_)
        lost = (broken | collapsed) & for_owner(counts < guards.SLIGHT_COUNT)
        if lost.any():
            new = guards.keep(new, before[name], lost)
            self.means_ = guards.keep(self.means_, before["means_"], lost)
            idle = guards.keep(idle, np.array(True), lost)
        floored = (collapsed | floor.held) & ~lost
        if floored.any():
            new, floor.held = guards.keep(new, floor.raised(new), floored), floored
        setattr(self, name, new[..., 0] if scalars else new)
        return idle

    def _maximise_covariances(self, stats: dict[str, Any], old_means: Array) -> None:
        super()._do_mstep(stats)

    def _add_moments(self, stats: dict[str, Any], moments: Moments) -> None:
        raise NotImplementedError

    def _counts(self, stats: dict[str, Any]) -> Array:
        """The expected frames of each component."""
        raise NotImplementedError

    def _initial_covariance(self, X: Array) -> Array:
        return np.asarray(np.cov(X.T) + self.min_covar * np.eye(X.shape[1]))

    @contextmanager
    def _temporarily(self, **values: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        try:
            for name, value in values.items():
                setattr(self, name, value)
            yield
        finally:
            for name, value in before.items():
                setattr(self, name, value)
